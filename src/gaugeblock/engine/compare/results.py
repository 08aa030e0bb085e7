"""What a comparison finds. `Crossing` is the part that promotion records hold too."""

from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.intervals import Interval

Age: TypeAlias = Literal["old", "new"]
AGES: tuple[Age, Age] = ("old", "new")

_WHYS = {
    "abstain": "abstained on",
    "error": "errors",
    "out_of_scope": "out of scope",
    "other_tasks": "outside its tasks",
    "missing": "never judged",
    "sealed": "sealed",
}


class Pair(Struct, frozen=True):
    """A figure under each criterion; None where it gave no verdict, or there is no old one."""

    old: float | None
    new: float | None


class Cells(Struct, frozen=True):
    """Scores, named by system and then by criterion. An empty cell is None."""

    old_old: float | None = None
    old_new: float | None = None
    new_old: float | None = None
    new_new: float | None = None


class Tasks(Struct, frozen=True):
    used: int
    dropped: int = 0
    """The sum of the next three."""
    only_old: int = 0
    only_new: int = 0
    unjudged: int = 0
    """Both systems answered them, but some cell has no verdict."""
    old_ruler: int = 0
    new_ruler: int = 0
    """How many each criterion counts: all that are used, unless their `tasks` differ."""

    @property
    def causes(self) -> dict[str, int]:
        """How many were dropped for each reason."""
        counts = {
            "answered only by the old system": self.only_old,
            "answered only by the new system": self.only_new,
            "without a verdict in some cell": self.unjudged,
        }
        return {cause: count for cause, count in counts.items() if count}


class Extremes(Struct, frozen=True):
    """A change, had every case without a verdict gone the worst or the best way."""

    worst: float
    best: float


class Decomposition(Struct, frozen=True, kw_only=True):
    tasks: Tasks
    cells: Cells = Cells()
    system: Interval | None = None
    """`new_old` - `old_old`."""
    ruler: Interval | None = None
    """`new_new` - `new_old` or, for one file of many systems, the same over all their outputs."""
    observed: Interval | None = None
    """`new_new` - `old_old`: the sum of the two."""
    system_new: Interval | None = None
    """`new_new` - `old_new`: the system's change under the new ruler."""
    task_set: float | None = None
    """The part of `ruler` that comes from counting other tasks, if the criteria do."""
    extremes: dict[str, Extremes] = {}
    """By the name of the change. Empty if no verdict was lost."""


class Standing(Struct, frozen=True):
    rank: int
    system: str
    score: Interval
    tasks: int


class Leaderboards(Struct, frozen=True):
    old: list[Standing]
    new: list[Standing]
    shared_tasks: int | None
    """How many tasks every score rests on; None if each system is scored on its own."""


class Flip(Struct, frozen=True):
    """`fell` was at least as good as `rose` under the old ruler, and is worse under the new."""

    fell: str
    rose: str
    cells: Cells
    """With `fell` as the old system, on the tasks that the two share."""
    tasks: int
    p_value: float
    """That either order is a tie, allowing for the number of pairs."""
    significant: bool


class Layer(Struct, frozen=True):
    """Cases on which the two rulers are set side by side."""

    cases: int
    score: Pair
    accuracy: Pair
    """On those with a label that is not sealed."""
    judged: int
    """How many both rulers gave a verdict on."""
    disagreements: int
    ruler: Interval | None


class Identical(Struct, frozen=True):
    """Outputs that are the same in both files."""

    outputs: int
    differing: int
    """How many got one verdict in the old file and another in the new."""


class Unjudged(Struct, frozen=True):
    system: str
    ruler: Age
    why: str
    """A key of `_WHYS`."""
    cases: int
    example: str

    @property
    def in_words(self) -> str:
        return _WHYS[self.why]


class Crossing(Decomposition, frozen=True, kw_only=True):
    """Stored outputs under two criteria."""

    systems: list[str]
    """The old and the new, the only one, or none if there are many."""
    incomparable: str | None
    """Why one ruler's scores cannot be subtracted from the other's."""
    bridge: Layer | None
    """Every output that both rulers judged; None if there is one ruler, or no such output."""
    leaderboards: Leaderboards
    pairs: int
    """How many pairs of systems both rulers could rank."""
    flips: list[Flip]
    unjudged: list[Unjudged]


class RulerInfo(Struct, frozen=True):
    name: str
    hash: str
    kind: Kind
    objective: float | None = None
    """Its agreement with the open labels by its own aggregation, if that is what changed."""


class Disagreement(Struct, frozen=True, gc=False):
    id: str
    task: str
    system: str
    layer: str
    """Empty for a row of the files."""
    input: str
    output: str
    output_b: str | None
    old: Verdict
    new: Verdict
    old_reason: str
    new_reason: str
    label: Verdict | None
    """None if it has none, or it is sealed."""


class Check(Struct, frozen=True):
    condition: str
    holds: bool | None
    """None if its figure is missing or lost verdicts could decide it, which fails too."""
    why: str
