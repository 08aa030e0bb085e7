"""The answer to a challenge."""

from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result

Outcome: TypeAlias = Literal["promoted", "kept", "undecided", "needs_approval"]
Evidence: TypeAlias = Literal["sealed", "development", "outcome", "internal"]


class Step(Struct, frozen=True):
    """A command worth running next."""

    command: str
    purpose: str


class Decision(Struct, Result, frozen=True, kw_only=True):
    decision: Outcome
    evidence: Evidence
    version: str | None
    """The current version afterwards; None while the project has none."""
    summary: str
    reasons: list[str]
    candidate: str | None = None
    """The finalist's name, by which it can be scored, shown or approved."""
    rule: list[str] = []
    needs: list[str] = []
    gain: Interval | None = None
    """Over the incumbent, on the evidence that is named."""
    detectable_gain: float | None = None
    """The smallest true gain that this try was likely to promote, stated before it was spent."""
    more_labels: int | None = None
    """Roughly how many labels, drawn by `label`, would settle an undecided challenge."""
    weights: dict[str, Interval] | None = None
    """If the aggregation weighs dimensions, the shares that the open labels allow each."""
    cost: Cost | None = None
    """What this command spent on models, if it asked any."""
    unproven: list[str] = []
    next: list[Step] = []
