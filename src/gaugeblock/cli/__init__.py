"""The `gaugeblock` command."""

from gaugeblock.cli.commands import main

__all__ = ["main"]
