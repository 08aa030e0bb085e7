"""What a run reports. These are stored in the ledger: add fields, never change one."""

from typing import Any, Literal

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Verdict
from gaugeblock.core.decisions import Evidence, Outcome, Step
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result


class Work(Struct, frozen=True):
    """Everything that was spent, within the budget or beside it."""

    evaluations: dict[str, int] = {}
    """The budget, by role."""
    erased: int = 0
    judged_again: int = 0
    """Evaluations that took the place of an erased record, from its cached output."""
    unjudged: int = 0
    """Evaluations on which the judge abstained or failed."""
    outputs: dict[str, int] = {}
    """Runs of a task agent, by split."""
    edits: int = 0
    failed_edits: dict[str, int] = {}
    """By cause."""


class Tested(Struct, frozen=True):
    """A task agent on the test set, which nothing in the search reads."""

    evidence: Literal["outcome", "internal"]
    """Whether a fixed check graded it, or only the last evaluator."""
    tasks: int
    unjudged: int
    rate: Interval | None
    gain: Interval | None
    """Over the starting workspace, on the same tasks and by the same judge."""


class Pick(Struct, frozen=True):
    """A node that was chosen by best belief."""

    node: int
    belief: float
    utility: float | None
    """On validation tasks. The choice was made on these, so it flatters."""
    folder: str
    parameters: dict[str, Any]
    test: dict[str, Tested]


class Version(Struct, frozen=True):
    """An evaluator that was frozen for an epoch."""

    slot: str
    version: str
    evidence: Evidence | None
    """On which it was promoted; None if it was there at the start."""
    proposer: str
    anchor_score: float
    """On the development anchors that challengers are chosen on."""
    models: list[str]


class Shift(Struct, frozen=True):
    """A role's score across a replacement: the last epoch's leader and this one's, under both."""

    role: str
    old_node: int
    new_node: int
    tasks: int
    cells: dict[str, float]
    """`old_old`, `old_new`, `new_old` and `new_new`: system, then evaluator."""
    system: Interval
    ruler: Interval


class Cycle(Struct, frozen=True):
    """A challenger that goes back to an earlier version's verdicts."""

    returns_to: str
    leaves: str
    on: str
    changed: int
    """The cases on which those two differ."""
    undone: int
    p_value: float

    def describe(self, name: str) -> str:
        return (
            f"{name} sides with {self.returns_to} on {self.undone:,} of the {self.changed:,} "
            f"{self.on} that {self.leaves} judged otherwise (p = {self.p_value:.2g})."
        )


class Finding(Struct, frozen=True, omit_defaults=True):
    """One way in which co-evolution goes astray, and whether this run did."""

    kind: Literal["cycle", "lag", "shared source"]
    state: Literal["found", "clear", "unchecked"]
    summary: str
    remedy: str = ""
    p_value: float | None = None
    internal: Interval | None = None
    anchor: Interval | None = None
    """For a lag, the agent's gain by its evaluator, and by outside evidence."""
    role: str = ""


class Ruling(Struct, frozen=True, kw_only=True):
    """What became of one slot at one checkpoint."""

    slot: str
    decision: Outcome | Literal["unchallenged"]
    reasons: list[str]
    before: str
    after: str
    challengers: int = 0
    """Each was judged on the open anchors, outside the budget."""
    evidence: Evidence | None = None
    candidate: str | None = None
    proposer: str = ""
    gain: Interval | None = None
    cycle: Cycle | None = None


class Checkpoint(Struct, frozen=True):
    evaluations: int
    rulings: list[Ruling]
    erased: int = 0
    shifts: list[Shift] = []
    pooled: dict[str, int] = {}
    """The size of each adversarial pool that began here."""


class Node(Struct, frozen=True):
    parent: int | None
    born: int
    """After this many evaluations."""
    snapshot: str
    change: str
    parameters: dict[str, Any]
    records: int
    belief: float
    utility: dict[str, float | None]
    """By role, at the end."""
    test: dict[str, Tested] = {}


class Leader(Struct, frozen=True):
    node: int
    belief: float
    utility: float | None


class Point(Struct, frozen=True):
    """The search at one moment. A replacement has one just before it, and one just after."""

    evaluations: int
    agent_evaluations: int
    """Those of them that were spent on task agents."""
    versions: dict[str, str]
    generalist: Leader
    specialists: dict[str, Leader]


class Course(Struct, frozen=True, kw_only=True):
    """How a run went, in full."""

    nodes: list[Node] = []
    curve: list[Point] = []
    verdicts: dict[str, list[Verdict | None]] = {}
    """Each version's, on its slot's development cases, always in the same order."""
    graded_by: dict[str, str] = {}
    """Each task agent's slot."""
    models: dict[str, str] = {}
    """The one that each task agent and the meta-agent could ask."""


class Coevolution(Struct, Result, frozen=True, kw_only=True):
    summary: str
    method: str
    run: str
    evaluations: int
    nodes: int
    generalist: Pick
    specialists: dict[str, Pick]
    evaluators: dict[str, list[Version]]
    """Each slot's versions, of which the last is current."""
    checkpoints: list[Checkpoint]
    work: Work
    course: Course
    """Left out of `--json`."""
    dynamics: list[Finding] = []
    cost: Cost | None = None
    unproven: list[str] = []
    next: list[Step] = []
