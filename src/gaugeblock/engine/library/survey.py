"""Every card's marks on a project's open cases, which the library's measures all read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine import naming
from gaugeblock.engine.judging import frame_of
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Panel, Rubric, Rule
from gaugeblock.rules.cards import Mark
from gaugeblock.rules.expressions import Numbers
from gaugeblock.rules.rubric import Sheet
from gaugeblock.search.anchors import ANCHORS, Anchor
from gaugeblock.search.development import Development
from gaugeblock.search.exam import Exam


class Marking(NamedTuple):
    """What one rubric made of the cases."""

    rubric: Rubric
    judgments: list[Judgment]
    sheets: list[Sheet]
    """For each output, in the order of a bench."""
    disputes: dict[str, dict[int, bool]]
    """For each card, whether another judge marks an output otherwise, where one could be read."""


class Survey(NamedTuple):
    rows: list[Row]
    anchor: Anchor
    markings: list[Marking]
    marks: dict[str, list[Mark]]
    """Each card's, on every output."""

    def met(self, card: str) -> Numbers:
        return np.array([mark.met for mark in self.marks[card]], float)

    def row_of(self, output: int) -> Row:
        return self.rows[output % len(self.rows)]


def rubrics_in(rule: Rule) -> list[tuple[Rubric, float]]:
    """Those with cards, each with its share of the vote. Of several, the cards are numbered."""
    found = list(_members(rule, 1.0))
    if len(found) == 1:
        return found
    return [(_prefixed(rubric, f"{n}/"), share) for n, (rubric, share) in enumerate(found, 1)]


def _members(rule: Rule, share: float) -> Iterator[tuple[Rubric, float]]:
    if isinstance(rule, Rubric) and rule.cards:
        yield rule, share
    elif isinstance(rule, Panel):
        for member, weight in zip(rule.of, rule.votes, strict=True):
            yield from _members(member, share * weight / sum(rule.votes))


def _prefixed(rubric: Rubric, prefix: str) -> Rubric:
    cards = (
        replace(card, name=prefix + card.name, conflicts=tuple(prefix + n for n in card.conflicts))
        for card in rubric.cards
    )
    return replace(rubric, cards=tuple(cards))


def survey_of(space: Workspace, named: naming.Named) -> Survey | None:
    """On the labelled development cases or, without any, on unlabelled ones. None without those."""
    criterion = named.criterion
    rows = Sample.unsealed(space, is_costly=True).rows
    rows = [row for row in rows if not criterion.exclusion(row.case)]
    if not rows:
        return None
    named = naming.with_judges(space, named)
    naming.check_fit(space, named, rows, "the project")
    rule, whole = named.criterion.rule, frame_of(space, criterion, rows).batch
    labelled = [at for at, row in enumerate(rows) if row.label is not None]
    chosen = labelled or range(len(rows))
    # Without any grades there is nothing to rank.
    kind = "pass_fail" if rule.gives == "graded" and not labelled else rule.gives
    exam = Exam(Development(kind, whole, [row.label for row in rows]), chosen)
    markings = [_marking(rubric, exam, space.judges) for rubric, _ in rubrics_in(rule)]
    marks = {
        card.name: [sheet[place] for sheet in marking.sheets]
        for marking in markings
        for place, card in enumerate(marking.rubric.cards)
    }
    labels = [rows[at].label for at in chosen]
    data = Development(kind, exam.batch, labels, standard=criterion, can_execute=False)
    return Survey([rows[at] for at in chosen], ANCHORS[kind](data), markings, marks)


def _marking(rubric: Rubric, exam: Exam, judges: list[str]) -> Marking:
    batch, places = exam.setting(rubric)

    def sheets_of(marker: Rubric) -> list[Sheet]:
        by_case = marker.sheets(batch)
        sides = zip(*(by_case[place] for place in places), strict=True)
        return [sheet for side in sides for sheet in side]

    sheets, judgments = sheets_of(rubric), rubric.judge(batch)
    others = [sheets_of(replace(rubric, model=m, buffer=None)) for m in judges if m != rubric.model]
    disputes: dict[str, dict[int, bool]] = {}
    for place, card in enumerate(rubric.cards):
        views = (
            [sheet[place].is_broken for sheet in (own, *theirs) if not sheet[place].fault]
            for own, *theirs in zip(sheets, *others, strict=True)
        )
        if not card.detector:
            disputes[card.name] = {at: len(set(v)) > 1 for at, v in enumerate(views) if len(v) > 1}
    return Marking(rubric, [judgments[place] for place in places], sheets, disputes)
