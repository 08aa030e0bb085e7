"""Calling models: providers, retries and spending caps. Start at `runner.py`."""

from gaugeblock.models.runner import Models, ModelSpec
from gaugeblock.models.terms import Terms

__all__ = ["ModelSpec", "Models", "Terms"]
