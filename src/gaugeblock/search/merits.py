"""What a card is worth, from its marks: how it sorts outputs, and what else it merely echoes."""

import numpy as np

from gaugeblock.rules import Rubric
from gaugeblock.rules.expressions import Numbers
from gaugeblock.search.anchors import Anchor

NEAR_DUPLICATE = 0.9
_TRACKS_LENGTH = 0.6
_SAYS_MORE = 0.2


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


def correlation(one: Numbers, other: Numbers) -> float:
    """Of centred values; 0 if either is constant."""
    return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-12))


def discrimination(met: Numbers, anchor: Anchor) -> float:
    """The chance that the better of two labelled outputs gets the higher mark; ties count half."""
    if anchor.data.kind == "pairwise":
        lead, worse = np.subtract(*met.reshape(2, -1)), np.subtract(*anchor.badness.reshape(2, -1))
    else:
        lead, worse = (np.subtract.outer(x, x) for x in (met, anchor.badness))
    decided = np.nan_to_num(worse) != 0
    agreement = np.nan_to_num(np.sign(lead) * -np.sign(worse))[decided]
    return float((1 + agreement.mean()) / 2) if decided.any() else 0.5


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
