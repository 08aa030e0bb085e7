"""What a rule says about a case."""

from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.cases import Verdict

Status: TypeAlias = Literal["ok", "abstain", "error"]


class Fired(Struct, frozen=True):
    """A detector that found a drawback, and what it found."""

    detector: str
    on: str


class Judgment(Struct, frozen=True):
    """A verdict, an abstention or an error. Only the first has a `verdict`."""

    status: Status
    verdict: Verdict | None = None
    fired: tuple[Fired, ...] = ()
    note: str = ""
    """Why there is no verdict."""


def abstention(note: str) -> Judgment:
    return Judgment("abstain", note=note)


def error(note: str) -> Judgment:
    return Judgment("error", note=note)
