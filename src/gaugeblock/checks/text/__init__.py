"""Checks on prose."""

from gaugeblock.checks.text.form import TEXT
from gaugeblock.checks.text.grounding import GROUNDING

__all__ = ["GROUNDING", "TEXT"]
