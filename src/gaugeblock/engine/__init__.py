"""The commands, as functions of a workspace."""
