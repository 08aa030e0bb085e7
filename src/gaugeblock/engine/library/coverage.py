"""Which known kinds of failure a library's cards catch."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from gaugeblock.checks import Trust
from gaugeblock.engine.library.survey import Survey
from gaugeblock.judges.opinion import texts
from gaugeblock.search.catalogue import Catalogue
from gaugeblock.search.development import Brief

_COLUMNS = ("failure", "slice")
_SELDOM = 0.2


class Family(Struct, frozen=True):
    name: str
    outputs: int
    covered: bool
    card: str | None
    """The one that catches most of it, of those that are seldom broken on good outputs."""
    caught: int


class Coverage(Struct, frozen=True):
    source: str
    """Where the families come from: `failure`, `slice` or `checks`."""
    families: list[Family]
    bad: int
    uncaught: list[str]
    """The ids of the cases whose bad output breaks no card."""


def coverage_of(survey: Survey) -> tuple[Coverage, dict[int, str]]:
    """With the card that ought to catch each output whose failure a person has named."""
    good, bad = survey.anchor.good, np.flatnonzero(survey.anchor.bad).tolist()
    broken = {name: survey.met(name) < 0.5 for name in survey.marks}
    choosy = [name for name in broken if broken[name][good].sum() <= _SELDOM * good.sum()]
    source, members = _families(survey, bad)
    families = []
    due: dict[int, str] = {}
    for name, outputs in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        catches = {card: n for card in choosy if (n := int(broken[card][outputs].sum()))}
        best = max(catches, key=lambda card: catches[card], default="")
        is_covered = 2 * (caught := catches.get(best, 0)) > len(outputs)
        families.append(Family(name, len(outputs), is_covered, best or None, caught))
        if is_covered and source == "failure":
            due |= dict.fromkeys(outputs, best)
    uncaught = [survey.row_of(at).id for at in bad if not any(b[at] for b in broken.values())]
    return Coverage(source, families, len(bad), uncaught), due


def _families(survey: Survey, bad: list[int]) -> tuple[str, dict[str, list[int]]]:
    members = defaultdict(list)
    for column in _COLUMNS:
        for at in bad:
            if name := texts(survey.row_of(at).case).get(column):
                members[name.strip()].append(at)
        if members:
            return column, members
    for found in Catalogue(survey.anchor, Brief(without=("recorded",))).gauges:
        if found.trust >= Trust.STRONG and (found.check.fires_at or found.check.root):
            detector = found.at(min(found.check.fires_at, default=1))
            fires = detector.findings(survey.anchor.bench).drawback
            members[found.check.failure] += [at for at in bad if fires[at]]
    return "checks", {name: sorted(set(outputs)) for name, outputs in members.items() if outputs}
