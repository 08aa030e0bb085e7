"""What a run of the Double Ratchet reports. It is stored in the ledger: add fields, change none."""

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.decisions import Step
from gaugeblock.core.results import Result
from gaugeblock.engine.coevolve.results import Checkpoint, Finding, Shift, Tested, Version
from gaugeblock.engine.final_audit.report import FinalAudit
from gaugeblock.search.skills.records import Skill


class Learnt(Struct, frozen=True):
    """A skill of the final bank."""

    skill: Skill
    trials: int
    contribution: float | None
    """On those training tasks, under the last metric. It was kept for this, so it flatters."""
    routed: int
    """Test tasks."""
    lost: int | None
    """Those of them on which the auditor preferred the output made with no skill."""


class Round(Struct, frozen=True):
    round: int
    skills: int
    validation: float
    """The share that the last metric passes. The bank was chosen on it, so it flatters."""


class Ratcheted(Struct, Result, frozen=True, kw_only=True):
    summary: str
    method: str
    run: str
    folder: str
    evaluations: int
    """Runs of the agent, apart from those on the test set."""
    rounds: int
    chosen_round: int
    skills: list[Learnt]
    """In the order in which the router is offered them."""
    fates: dict[str, int]
    """How many of the skills that were born ended in each state."""
    metric: Tested | None
    """On the test set, under the last metric. Skills can please a metric and be no better."""
    outcome: Tested | None
    """On the test set, under the role's fixed check."""
    audit: FinalAudit | None
    evaluators: dict[str, list[Version]]
    checkpoints: list[Checkpoint]
    """The only evidence here on how accurate a metric is."""
    course: list[Round]
    """Left out of `--json`."""
    shift: Shift | None = None
    """On the test set, from no skill under the first metric to the bank under the last.

    Its nodes are rounds.
    """
    dynamics: list[Finding] = []
    cost: Cost | None = None
    unproven: list[str] = []
    next: list[Step] = []
