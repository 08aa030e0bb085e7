"""Checks on worked solutions and short answers."""

from gaugeblock.checks.reasoning.answers import ANSWER
from gaugeblock.checks.reasoning.steps import MATHS

__all__ = ["ANSWER", "MATHS"]
