"""Why a rubric disagrees with a label, from the part of its graph that fired."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.core.cases import Verdict
from gaugeblock.core.verdicts import worth
from gaugeblock.engine.library.survey import Marking, Survey
from gaugeblock.rules.cards import Mark
from gaugeblock.rules.floors import matches
from gaugeblock.rules.graph import Subgraph

Blame: TypeAlias = Literal["missing", "judge", "conflict", "strict", "weight", "unreadable"]

BLAMES: dict[Blame, str] = {
    "missing": "a rule is missing",
    "judge": "the judge misapplied a card",
    "conflict": "cards are in conflict",
    "strict": "a card is broken where the label sees no fault",
    "weight": "the weights or the bar are off",
    "unreadable": "a mark could not be read",
}


class Disagreement(Struct, frozen=True):
    id: str
    label: Verdict
    verdict: Verdict | None
    cause: Blame
    cards: list[str]
    """Those involved."""


def disagreements(survey: Survey, due: Mapping[int, str]) -> Iterator[Disagreement]:
    """`due` has the card that ought to catch an output. In a panel, each rubric answers alone."""
    for marking in survey.markings:
        for at, (row, judgment) in enumerate(zip(survey.rows, marking.judgments, strict=True)):
            label, verdict = row.label, judgment.verdict
            if label is None or matches(verdict, label):
                continue
            outputs = range(at, len(marking.sheets), len(survey.rows))
            cause: Blame = "unreadable"
            marks = [mark for output in outputs for mark in marking.sheets[output] if mark.fault]
            if judgment.status != "error":
                sides = at, outputs[1] if len(outputs) > 1 else None
                is_too_low = worth(label) > (0.5 if verdict is None else worth(verdict))
                cause, marks = _blame(marking, due, *(sides if is_too_low else sides[::-1]))
            names = list(dict.fromkeys(mark.card.name for mark in marks))
            yield Disagreement(row.id, label, verdict, cause, names)


def _blame(
    marking: Marking, due: Mapping[int, str], too_low: int | None, too_high: int | None
) -> tuple[Blame, list[Mark]]:
    """Given the output that was rated too low, the one rated too high or, for a pair, both."""
    under, over = (
        Subgraph.of(() if at is None else marking.sheets[at]) for at in (too_low, too_high)
    )

    def is_doubted(mark: Mark, at: int) -> bool:
        name = mark.card.name
        is_missed = due.get(at) == name and not mark.card.detector
        return mark.is_unfounded or is_missed or marking.disputes.get(name, {}).get(at, False)

    if deadlocks := under.deadlocks + over.deadlocks:
        return "conflict", [mark for both in deadlocks for mark in both]
    if too_low is not None and (against := _broken_only_in(under, over)):
        if under.cause == "conflict":
            return "conflict", [mark for both in under.overruled for mark in both]
        upheld = [mark for mark in against if not is_doubted(mark, too_low)]
        return ("strict", upheld) if upheld else ("judge", against)
    if too_high is None:
        return "weight" if under.standing else "missing", []
    if silenced := [mark for both in over.overruled if both[1].is_broken for mark in both]:
        return "conflict", silenced
    if outweighed := _broken_only_in(over, under):
        return "weight", outweighed
    doubted = [m for m in over.standing if not m.is_broken and is_doubted(m, too_high)]
    return "judge" if doubted else "missing", doubted


def _broken_only_in(graph: Subgraph, rival: Subgraph) -> list[Mark]:
    """A card that both outputs of a pair break decides nothing."""
    shared = {mark.card.name for mark in rival.standing if mark.is_broken}
    return [mark for mark in graph.standing if mark.is_broken and mark.card.name not in shared]
