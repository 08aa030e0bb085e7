"""What labels from before a sequential test say about the share of outputs that pass.

People often label as many bad outputs as good, and do not say so. So the labels are not counted.
They show only how often the judges approve of each class; how often they approve of the unlabelled
outputs then gives the share (Rogan and Gladen's estimate).
"""

from collections.abc import Sequence
from typing import NamedTuple

_FEWEST_OF_A_CLASS = 4
_LEAST_SEPARATION = 0.25
# The estimate is a ratio of rough rates, so it counts for less than its variance suggests.
_TRUST = 0.6


class Counts(NamedTuple):
    """As good as so many random labels."""

    passes: float = 0.0
    fails: float = 0.0


def share_of_passes(
    good: Sequence[bool], bad: Sequence[bool], approved: float, unlabelled: int
) -> Counts:
    """`good` and `bad` say whether each labelled case was approved of, one case from each task.

    `approved` is the rate on so many `unlabelled` tasks.
    """
    if min(len(good), len(bad), unlabelled) < _FEWEST_OF_A_CLASS:
        return Counts()
    on_good, on_bad = sum(good) / len(good), sum(bad) / len(bad)
    if (separation := on_good - on_bad) < _LEAST_SEPARATION:
        return Counts()
    share = min(max((approved - on_bad) / separation, 0.02), 0.98)
    variance = (
        share**2 * _variance(on_good, len(good))
        + (1 - share) ** 2 * _variance(on_bad, len(bad))
        + _variance(approved, unlabelled)
    ) / separation**2
    worth = _TRUST * share * (1 - share) / variance
    return Counts(worth * share, worth * (1 - share))


def _variance(rate: float, count: int) -> float:
    """With one imagined case each way, so that a perfect record is not taken as certain."""
    rate = (rate * count + 1) / (count + 2)
    return rate * (1 - rate) / count
