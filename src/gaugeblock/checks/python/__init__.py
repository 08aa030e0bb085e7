"""Checks on Python programs."""

from gaugeblock.checks.python import appearance, behaviour
from gaugeblock.checks.python.reply import PYTHON

__all__ = ["PYTHON", "appearance", "behaviour"]
