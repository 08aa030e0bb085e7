"""What a card is worth, from its marks: how it sorts outputs, and what else it merely echoes."""

import numpy as np

from gaugeblock.rules import Rubric
from gaugeblock.rules.expressions import Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.stats.agreement import correlation

NEAR_DUPLICATE = 0.9
_TRACKS_LENGTH = 0.6
_SAYS_MORE = 0.2
_ALIKE = 0.1


def of_cards(rubric: Rubric, anchor: Anchor) -> dict[str, Numbers]:
    """How far each output meets each card, with NaN where there is no mark."""
    table = rubric.table(anchor.bench, rubric.cards)
    return {row[0].card.name: np.array([mark.met for mark in row], float) for row in table}


def centred(values: Numbers, anchor: Anchor) -> Numbers:
    """About the mean, or for pairs about their own, with 0 where there is no value."""
    if anchor.data.kind == "pairwise":
        sides = values.reshape(2, -1)
        means: Numbers = np.tile(sides.mean(axis=0), 2)
        return np.nan_to_num(values - means)
    known = values[~np.isnan(values)]
    return np.nan_to_num(values - (known.mean() if len(known) else 0))


def discrimination(met: Numbers, anchor: Anchor) -> float:
    """The chance that the better of two labelled outputs gets the higher mark; ties count half."""
    return near_boundary(met, np.zeros(len(met)), anchor)[0]


def near_boundary(met: Numbers, rest: Numbers, anchor: Anchor) -> tuple[float, int]:
    """Discrimination where the other cards' scores are alike, and the cases that it rests on.

    The card's own marks play no part in choosing them. Of single outputs, the better and the worse
    are counted apart, and the fewer is given.
    """
    outputs = np.stack([met, anchor.badness, rest])
    if anchor.data.kind == "pairwise":
        worse, rightly = _duels(*np.split(outputs, 2, axis=1))
        cases = int(np.count_nonzero(worse))
        return (1 + float(rightly.sum()) / max(cases, 1)) / 2, cases
    # Each output meets each other, so those that are alike go together.
    outputs = outputs[:, anchor.labelled]
    filled = np.nan_to_num(outputs, nan=np.inf)
    _, firsts, counts = np.unique(filled, return_index=True, return_counts=True, axis=1)
    kinds, sides, agreement, duels = outputs[:, firsts], np.zeros(2, int), 0.0, 0
    for at, count in enumerate(counts):
        worse, rightly = _duels(kinds[:, [at]], kinds)
        agreement += count * (counts @ rightly)
        duels += count * counts[worse != 0].sum()
        sides += count * np.array([worse.max() > 0, worse.min() < 0])
    return float(1 + agreement / max(duels, 1)) / 2, int(sides.min())


def _duels(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers]:
    """Whether `one` is the worse, and whether the marks agree: 1, -1, or 0 for no telling."""
    lead, badness, gap = one - other
    worse = np.nan_to_num(np.sign(badness)) * (np.abs(gap) <= _ALIKE + 1e-9)
    return worse, -worse * np.nan_to_num(np.sign(lead))


def luck(anchor: Anchor) -> float:
    """How far from a half a useless card's discrimination strays, 19 times in 20."""
    bad, good = int(anchor.bad.sum()), int(anchor.good.sum())
    is_paired = anchor.data.kind == "pairwise"
    variance = 1 / (4 * bad) if is_paired else (bad + good + 1) / (12 * bad * good)
    return min(0.5, 1.96 * float(np.sqrt(variance)))


def lengths(anchor: Anchor) -> Numbers:
    return centred(np.log1p([float(len(case.output)) for case in anchor.bench.cases]), anchor)


def stands_in_for_length(met: Numbers, anchor: Anchor) -> bool:
    """Whether it follows length closely, and says next to nothing of the labels beyond it."""
    length, marks, merit = lengths(anchor), centred(met, anchor), centred(-anchor.badness, anchor)

    def beyond_length(values: Numbers) -> Numbers:
        rest: Numbers = values - length * (values @ length) / (length @ length + 1e-12)
        return rest

    is_close = abs(correlation(marks, length)) >= _TRACKS_LENGTH
    return is_close and correlation(beyond_length(marks), beyond_length(merit)) < _SAYS_MORE
