"""Evolve an evaluator from a few labels, and promote it only on evidence the search never saw."""

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import (
    CriterionError,
    GaugeblockError,
    InputError,
    ModelError,
    ProjectError,
    SandboxUnavailableError,
    SuspendedError,
)
from gaugeblock.core.intervals import Interval
from gaugeblock.demo import demo
from gaugeblock.project import Project

open = Project

__all__ = [
    "CriterionError",
    "Decision",
    "GaugeblockError",
    "InputError",
    "Interval",
    "ModelError",
    "Project",
    "ProjectError",
    "SandboxUnavailableError",
    "SuspendedError",
    "demo",
    "open",
]
