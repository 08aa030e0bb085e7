"""The atomic rules of a rubric, each with what it takes to trust it."""

from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from gaugeblock.rules.base import Positive
from gaugeblock.rules.expressions import Expression

Words = Annotated[str, Meta(pattern=r"\S")]


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """How a card fared on development labels, under one judge."""

    by: str
    judge: str
    labels: int
    discrimination: float
    """The chance that it rates a better output above a worse one."""


class Card(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    name: Words
    text: Words
    """One thing that a good output does."""
    source: str = "person"
    when: str = ""
    """When it applies; always, if empty."""
    meets: tuple[str, ...] = ()
    breaks: tuple[str, ...] = ()
    """Examples on either side of it."""
    weight: Positive = 1.0
    veto: bool = False
    conflicts: tuple[str, ...] = ()
    """The cards that cannot both count with it. The one of higher priority does."""
    priority: int = 0
    priority_source: str = ""
    dimension: str = ""
    key: bool = False
    """Whether a search must leave it in."""
    detector: Expression | None = None
    """Finds that the card is broken, in place of a model."""
    calibration: tuple[Calibration, ...] = ()

    @property
    def is_fixed(self) -> bool:
        return self.veto or self.key

    def calibrated(self, entry: Calibration) -> "Card":
        return replace(self, calibration=tuple(dict.fromkeys((*self.calibration, entry))))


class Mark(NamedTuple):
    """One card on one output."""

    card: Card
    met: float | None
    """From 0 to 1; None if the card does not apply, or has a `fault`."""
    evidence: str = ""
    is_unfounded: bool = False
    """Whether the judge quoted words that the output does not have."""
    fault: str = ""

    @property
    def is_broken(self) -> bool:
        return self.met is not None and self.met < 0.5
