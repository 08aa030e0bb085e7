"""Choosing cases to label, and taking the answers."""
