"""Each card of a library: what it says, what it lacks, how it does, and which others it repeats."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np
from msgspec import Struct

from gaugeblock.engine.library.survey import Marking, Survey
from gaugeblock.rules import Card, Rubric
from gaugeblock.rules.graph import clash
from gaugeblock.search import merits
from gaugeblock.stats.agreement import correlation

# Two cards that are each broken once, on the same output, would correlate perfectly.
_FEWEST_ON_EACH_SIDE = 3
_UNLIKE = 0.5


class Measures(Struct, frozen=True, kw_only=True):
    """Counts are of outputs."""

    applies: int
    broken: int
    unreadable: int
    discrimination: float | None
    near_boundary: float | None
    """Discrimination among the outputs that the other cards score alike."""
    close_cases: int
    """How many cases that rests on."""
    length_correlation: float
    stands_in_for_length: bool | None
    quoted: int
    misquoted: int
    compared: int
    disputed: int
    """Of those that several judges marked, how many they differ on."""


class CardReport(Struct, frozen=True):
    card: Card
    share: float
    """Of the criterion's weight."""
    lacks: list[str]
    measures: Measures | None


class Duplicates(Struct, frozen=True):
    cards: list[str]
    by: list[str]
    """`marks`, `wording` or both."""
    share: float


def reports(rubrics: Sequence[tuple[Rubric, float]], survey: Survey | None) -> list[CardReport]:
    return [
        CardReport(
            card,
            round(share * _share(card, rubric), 6),
            list(_lacks(card, rubric)),
            _measures(card.name, survey.markings[seat], survey) if survey else None,
        )
        for seat, (rubric, share) in enumerate(rubrics)
        for card in rubric.cards
    ]


def _share(card: Card, rubric: Rubric) -> float:
    if not (dimensions := rubric.dimensions):
        return card.weight / sum(other.weight for other in rubric.cards)
    within = sum(other.weight for other in rubric.cards if other.dimension == card.dimension)
    used = sum(dimensions[name] for name in {other.dimension for other in rubric.cards})
    return card.weight / within * dimensions[card.dimension] / used


def _lacks(card: Card, rubric: Rubric) -> Iterator[str]:
    sides = {"meets": card.meets, "breaks": card.breaks}
    yield from (f"an example that {side} it" for side, examples in sides.items() if not examples)
    for rival in (other for other in rubric.cards if clash(card, other)):
        if rival.priority > card.priority and not (rival.when or rival.detector):
            yield f"any say: {rival.name} always applies, and overrules it"
        if rival.priority == card.priority:
            yield f"a priority that settles its conflict with {rival.name}"
        elif card.priority > rival.priority and not card.priority_source:
            yield f"a source for its priority over {rival.name}"


def _measures(name: str, marking: Marking, survey: Survey) -> Measures:
    anchor, marks, met = survey.anchor, survey.marks[name], survey.met(name)
    rest = [
        marking.rubric.score([mark for mark in sheet if mark.card.name != name], unknown=0.5) or 0
        for sheet in marking.sheets
    ]
    near, close_cases = merits.near_boundary(met, np.array(rest, float), anchor)
    can_tell = bool(anchor.bad.any() and anchor.good.any())
    quoting = [m for m in marks if m.evidence.strip() and not (m.fault or m.card.detector)]
    disputes = marking.disputes.get(name, {})
    length = correlation(merits.centred(met, anchor), merits.lengths(anchor))
    return Measures(
        applies=sum(mark.met is not None for mark in marks),
        broken=sum(mark.is_broken for mark in marks),
        unreadable=sum(bool(mark.fault) for mark in marks),
        discrimination=merits.discrimination(met, anchor) if can_tell else None,
        near_boundary=near if close_cases else None,
        close_cases=close_cases,
        length_correlation=round(length, 6),
        stands_in_for_length=merits.stands_in_for_length(met, anchor) if can_tell else None,
        quoted=len(quoting),
        misquoted=sum(mark.is_unfounded for mark in quoting),
        compared=len(disputes),
        disputed=sum(disputes.values()),
    )


def duplicates(cards: Sequence[CardReport], survey: Survey | None) -> list[Duplicates]:
    """Groups in which each card is a near-duplicate of another, the heaviest first."""
    groups = {report.card.name: {report.card.name} for report in cards}
    likenesses: dict[str, set[str]] = {name: set() for name in groups}
    for one, other in combinations((report.card for report in cards), 2):
        if likeness := _likeness(one, other, survey):
            joined = groups[one.name] | groups[other.name]
            groups |= dict.fromkeys(joined, joined)
            likenesses[one.name] |= likeness
    found = [
        Duplicates(
            [report.card.name for report in cards if report.card.name in group],
            sorted({way for name in group for way in likenesses[name]}),
            round(sum(report.share for report in cards if report.card.name in group), 4),
        )
        for group in dict.fromkeys(map(frozenset, groups.values()))
        if len(group) > 1
    ]
    return sorted(found, key=lambda group: -group.share)


def _likeness(one: Card, other: Card, survey: Survey | None) -> set[str]:
    first, second = (f"{card.text} {card.when}".casefold() for card in (one, other))
    scores = {"wording": SequenceMatcher(None, first, second, autojunk=False).ratio()}
    if survey and all(_is_exercised(survey, card) for card in (one, other)):
        votes = (merits.centred(survey.met(card.name), survey.anchor) for card in (one, other))
        scores["marks"] = correlation(*votes)
        # One word can turn a card into another, which its marks then show.
        if scores["marks"] < _UNLIKE:
            return set()
    return {way for way, score in scores.items() if score >= merits.NEAR_DUPLICATE}


def _is_exercised(survey: Survey, card: Card) -> bool:
    met = survey.met(card.name)
    return bool(min((met < 0.5).sum(), (met >= 0.5).sum()) >= _FEWEST_ON_EACH_SIDE)
