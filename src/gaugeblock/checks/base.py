"""A check measures one thing about an output. A detector is a check with a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from gaugeblock.checks.bench import Analysis, Bench
from gaugeblock.core.cases import Case

T = TypeVar("T")

Need: TypeAlias = Literal["peers", "database", "execution", "model"]


class Reading(NamedTuple):
    """What a check measured, and on what. Higher is worse, unless the check is two-sided."""

    value: float
    evidence: str = ""


class Fault(NamedTuple):
    """The check itself broke on this output."""

    message: str


Result: TypeAlias = Reading | Fault | None
"""None is an abstention."""


class Trust(IntEnum):
    """How much a high reading says against an output before any label has been seen."""

    NONE = 0
    """Either end may be the bad one, so only labels can make a detector of it."""
    HINT = 1
    STRONG = 2
    CERTAIN = 3


@dataclass(frozen=True)
class Check:
    name: str
    summary: str
    family: "Family"
    read: Callable[..., Sequence[Result]]
    """Takes a bench and the check's settings; gives one result for each output."""
    failure: str
    """The failure class that it looks for."""
    trust: Trust = Trust.NONE
    fires_at: tuple[float, ...] = ()
    """Thresholds that mean something on any data. Without them, thresholds are fitted."""
    needs: tuple[Need, ...] = ()
    root: bool = False
    """Whether it is a fixed root check, which stands outside the evolved expression."""
    settings: dict[str, type] = field(default_factory=dict)

    @property
    def aliases(self) -> set[str]:
        """The words by which a user can leave it out of a search."""
        return {self.name, *self.name.split("."), *self.needs}


CHECKS: dict[str, Check] = {}


@dataclass(frozen=True)
class Family:
    """Checks for one kind of output."""

    name: str
    suits: Callable[[Case], bool]
    """Whether a case is of that kind. The checks are trusted where most cases are."""
    general: bool = False
    """Whether labels may recruit the checks for cases of any other kind too."""

    def add(self, name: str, summary: str, read: Callable[..., Any], **traits: Any) -> None:
        name = f"{self.name}.{name}"
        CHECKS[name] = Check(name, summary, self, read, **traits)

    def check(
        self, analysis: Analysis[T], **traits: Any
    ) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
        """Register a function of one analysed output."""

        def register(measure: Callable[..., Result]) -> Callable[..., Result]:
            def read(bench: Bench, **settings: object) -> list[Result]:
                items = bench.analyse(analysis)
                return [None if item is None else measure(item, **settings) for item in items]

            self.add(measure.__name__, measure.__doc__ or "", read, **traits)
            return measure

        return register

    def comparison(
        self, analysis: Analysis[T], needs: tuple[Need, ...] = (), **traits: Any
    ) -> Callable[[Callable[[list[T]], Sequence[Result]]], Callable[[list[T]], Sequence[Result]]]:
        """Register a function of all the analysed outputs that answer one question."""

        def register(
            compare: Callable[[list[T]], Sequence[Result]],
        ) -> Callable[[list[T]], Sequence[Result]]:
            def read(bench: Bench) -> list[Result]:
                items = bench.analyse(analysis)
                results: dict[int, Result] = {}
                for pool in bench.pools:
                    members = {at: item for at in pool if (item := items[at]) is not None}
                    if len(members) > 1:
                        results.update(zip(members, compare([*members.values()]), strict=True))
                return [results.get(at) for at in range(len(bench))]

            summary = compare.__doc__ or ""
            self.add(compare.__name__, summary, read, needs=("peers", *needs), **traits)
            return compare

        return register


def count(found: Sequence[object], what: str) -> Reading:
    """A reading of how many things were found, naming the first few."""
    if not found:
        return Reading(0)
    named = ", ".join(excerpt(str(item)) for item in found[:4])
    return Reading(len(found), f"{what}: {named}" + (", …" if len(found) > 4 else ""))


def flag(evidence: str | None) -> Reading:
    """A reading of 1 if there is evidence of the drawback, else 0."""
    return Reading(1, evidence) if evidence else Reading(0)


def excerpt(text: str, length: int = 80) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"
