"""What a proposer is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from msgspec import Struct

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.progress import Progress, silent
from gaugeblock.rules import Batch, Detector, Rule, Standard


@dataclass(frozen=True)
class Development:
    """The development cases and a sample of unlabelled ones. No sealed task is among them."""

    kind: Kind
    batch: Batch
    labels: Sequence[Verdict | None]
    floor: Sequence[bool] = ()
    """Which cases no version may get wrong."""
    standard: Standard = field(default_factory=Standard)
    can_execute: bool = True


@dataclass(frozen=True)
class Brief:
    """What the user asked of a search."""

    seed: int = 0
    start: Rule | None = None
    detectors: Sequence[Detector] = ()
    """The user's own, offered beside the built-in ones."""
    without: Sequence[str] = ()
    """Checks to leave out, named in full, by family, by last word or by what they need."""
    progress: Progress = silent
    note: Callable[[str], None] = silent
    """Takes what the user should know about the search, whatever comes of it."""


class Proposal(Struct, frozen=True):
    rule: Rule
    odds: float
    """That the fit to the development labels is real, against its being luck."""
    history: list[str] = []
    """What the search did, for a person to read."""


class Proposer(Protocol):
    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        """Search freely and freeze one finalist, or none if nothing was usable."""
