"""What a rule says about a case."""

from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.cases import Verdict
from gaugeblock.core.verdicts import worth

Status: TypeAlias = Literal["ok", "abstain", "error"]
Cause: TypeAlias = Literal["output", "judge", "conflict"]
"""Why a card is broken: the output breaks it, the judge misapplied it, or another forced it."""


class Fired(Struct, frozen=True):
    """A detector that found a drawback, and what it found."""

    detector: str
    on: str


class Vertex(Struct, frozen=True, omit_defaults=True):
    """A card that applied to an output."""

    card: str
    state: Literal["met", "broken", "overruled"]
    evidence: str = ""
    unfounded: bool = False
    """Whether the judge's evidence is not in the output."""
    side: str = ""


class Edge(Struct, frozen=True, omit_defaults=True):
    """A conflict between two cards that both applied."""

    card: str
    against: str
    why: str
    side: str = ""


class Trace(Struct, frozen=True):
    """The part of a rubric's graph that fired."""

    cards: tuple[Vertex, ...]
    conflicts: tuple[Edge, ...]
    cause: Cause | None


class Judgment(Struct, frozen=True):
    """A verdict, an abstention or an error. Only the first has a `verdict`."""

    status: Status
    verdict: Verdict | None = None
    fired: tuple[Fired, ...] = ()
    note: str = ""
    """A model's reason for its verdict, or why there is none."""
    trace: Trace | None = None

    def __bool__(self) -> bool:
        """Whether it is a pass, so that `assert judge(...)` can fail."""
        if self.verdict not in ("pass", "fail"):
            raise TypeError(
                "Only a pass or a fail is true or false; test `.status` and `.verdict`.\n"
                f"{self.feedback}"
            )
        return self.verdict == "pass"

    @property
    def value(self) -> float | None:
        """1 for a pass or a win for `a`, 0.5 for a tie, 0 for their opposites, or the grade."""
        return None if self.verdict is None else float(worth(self.verdict))

    @property
    def reason(self) -> str:
        """Its note, or else what its detectors found."""
        return self.note or "; ".join(fired.on for fired in self.fired)

    @property
    def feedback(self) -> str:
        """The verdict and its grounds, in words for a person or an optimiser."""
        head = {"ok": f"Verdict: {self.verdict}.", "abstain": "No verdict.", "error": "Error."}
        found = (f"{fired.detector}: {fired.on}" for fired in self.fired)
        return "\n".join(filter(None, [head[self.status], self.note, *found]))


def abstention(note: str) -> Judgment:
    return Judgment("abstain", note=note)


def error(note: str, *fired: Fired) -> Judgment:
    return Judgment("error", fired=fired, note=note)
