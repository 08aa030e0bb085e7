"""Run code that a model wrote, cut off from the user's files, network and secrets."""

from gaugeblock.sandbox.availability import unavailable_reason
from gaugeblock.sandbox.pool import Sandbox
from gaugeblock.sandbox.records import Job, Limits, Outcome, Run

# Part of every cache key: raise it with any change that could alter an outcome.
VERSION = 2

__all__ = ["VERSION", "Job", "Limits", "Outcome", "Run", "Sandbox", "unavailable_reason"]
