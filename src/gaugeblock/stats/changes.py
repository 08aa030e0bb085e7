"""Scores, and changes of score, from one value for each task. NaN marks a task that is left out."""

from collections.abc import Sequence

import numpy as np

from gaugeblock.core.intervals import Interval
from gaugeblock.stats.clustered import Array, binned
from gaugeblock.stats.mean import Mean

Bounds = tuple[float, float]


def level(values: Array, bounds: Bounds) -> Mean:
    values = values[~np.isnan(values)]
    return _mean(float(values.mean()), values, *bounds)


def difference(before: Array, after: Array) -> float:
    """Of their means. It is divided once, so that equal rates differ by exactly nothing."""
    (old, olds), (new, news) = ((np.nansum(v), np.count_nonzero(v == v)) for v in (before, after))
    return float((new * olds - old * news) / (olds * news))


def change(before: Array, after: Array, bounds: Bounds) -> Mean:
    """Paired on the tasks that both sides count, though each may count others too."""
    counted = ~(np.isnan(before) & np.isnan(after))
    estimate = difference(before, after)
    influences, lowest, highest = np.full(counted.sum(), estimate), estimate, estimate
    for sign, values in ((-1, before[counted]), (1, after[counted])):
        mean, weight = np.nanmean(values), sign / np.mean(~np.isnan(values))
        influences += weight * np.nan_to_num(values - mean)
        down, up = sorted(float(weight * (end - mean)) for end in bounds)
        lowest, highest = lowest + down, highest + up
    return _mean(estimate, influences, lowest, highest)


def change_interval(before: Array, after: Array, bounds: Bounds) -> Interval:
    found, span = change(before, after, bounds).interval(), bounds[1] - bounds[0]
    return Interval(found.estimate, max(found.low, -span), min(found.high, span))


def holm(p_values: Sequence[float], tests: int) -> list[float]:
    """Adjusted for `tests` tests, of which those that are not given could never reject."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(np.argsort(p_values)):
        adjusted[at] = highest = min(1.0, max(highest, (tests - rank) * p_values[at]))
    return adjusted


def _mean(estimate: float, values: Array, lowest: float, highest: float) -> Mean:
    """Close values are merged, without sorting, so that a million tasks cost little."""
    bins = binned(values)
    repeats, sums = np.bincount(bins), np.bincount(bins, values)
    held, share = repeats > 0, 1 / len(values)
    contributions = (sums[held] / repeats[held] * share).tolist()
    shares = [share] * len(contributions)
    return Mean(estimate, contributions, shares, repeats[held].tolist(), lowest, highest)
