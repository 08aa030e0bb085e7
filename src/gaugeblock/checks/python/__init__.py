"""Checks on Python programs."""

from gaugeblock.checks.python import behaviour
from gaugeblock.checks.python.source import PYTHON

__all__ = ["PYTHON", "behaviour"]
