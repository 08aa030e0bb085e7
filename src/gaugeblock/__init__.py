"""Evolve an evaluator from a few labels, and promote it only on evidence the search never saw."""

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import (
    CriterionError,
    GaugeblockError,
    Halt,
    InputError,
    ModelError,
    ProjectError,
    SandboxUnavailableError,
    SuspendedError,
)
from gaugeblock.core.intervals import Interval
from gaugeblock.core.judgments import Judgment
from gaugeblock.demo import demo
from gaugeblock.project import Project
from gaugeblock.scorer import Scorer

open = Project
load = Scorer

__all__ = [
    "CriterionError",
    "Decision",
    "GaugeblockError",
    "Halt",
    "InputError",
    "Interval",
    "Judgment",
    "ModelError",
    "Project",
    "ProjectError",
    "SandboxUnavailableError",
    "Scorer",
    "SuspendedError",
    "demo",
    "load",
    "open",
]
