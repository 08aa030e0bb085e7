"""Agreement in order, agreement between raters, and how much raters repeat one another."""

from collections.abc import Hashable, Sequence

import numpy as np

from gaugeblock.core.intervals import Interval
from gaugeblock.stats.clustered import Array, clustered_mean, codes, gathered
from gaugeblock.stats.mean import Mean

_MOST_LEVELS = 100


def balanced_mean(
    values: Array, tasks: Sequence[Hashable], bounds: tuple[float, float], classes: Array
) -> Mean:
    """The mean of the classes' means, whose interval holds even if one task makes up a class.

    A task counts by its distance from its own class's mean, so the imagined one has to be able to
    go as far from any of them. The interval may leave the bounds; see `clipped`.
    """
    mean = clustered_mean(values, tasks, bounds, classes.tolist())
    means = [float(values[classes == one].mean()) for one in np.unique(classes)]
    lowest, highest = bounds[0] - max(means), bounds[1] - min(means)
    return mean._replace(lowest=mean.estimate + lowest, highest=mean.estimate + highest)


def clipped(mean: Mean, bounds: tuple[float, float] = (0.0, 1.0)) -> Interval:
    wide = mean.interval()
    return Interval(wide.estimate, max(bounds[0], wide.low), min(bounds[1], wide.high))


def concordance(
    scores: Array,
    labels: Array,
    tasks: Sequence[Hashable],
    gaps: tuple[float, float] = (0, np.inf),
    within_tasks: bool = False,
) -> Interval | None:
    """How often two rows' scores are ordered as their labels are. For two classes, it is the AUC.

    Two rows count if their labels differ by more than one of `gaps` and at most the other. Equal
    scores earn half, and a NaN nothing.
    """
    if not len(labels):
        return None
    task_of = codes(tasks)
    if len(np.unique(labels)) > _MOST_LEVELS:
        step = np.ptp(labels) / _MOST_LEVELS
        labels = np.round(labels / step) * step
    # Each pool takes its own stretch of the line, so that one search serves them all.
    starts, known = task_of * within_tasks * (len(labels) + 1), ~np.isnan(scores)
    places, ends = starts + np.unique(scores, return_inverse=True)[1], starts + len(labels) + 1
    right, compared = np.zeros(len(labels)), np.zeros(len(labels))
    for level in np.unique(labels):
        gap = np.round(np.abs(labels - level), 9)
        counts = (gap > gaps[0]) & (gap <= gaps[1])
        rivals, scored = (np.sort(places[(labels == level) & which]) for which in (True, known))
        first, last = scored.searchsorted(starts), scored.searchsorted(ends)
        middle = (scored.searchsorted(places) + scored.searchsorted(places, "right")) / 2
        right += counts * known * np.where(labels > level, middle - first, last - middle)
        compared += counts * (rivals.searchsorted(ends) - rivals.searchsorted(starts))
    if not (total := compared.sum()):
        return None
    estimate, shares = float(right.sum() / total), np.bincount(task_of, compared) / total
    # A comparison across tasks rests on two of them, which doubles the influence of each.
    reach = 1 if within_tasks else 2
    excess = reach * (np.bincount(task_of, right) / total - estimate * shares)
    lowest, highest = estimate - reach * estimate, estimate + reach * (1 - estimate)
    return clipped(gathered(estimate, excess + estimate * shares, shares, (lowest, highest)))


def krippendorff_alpha(units: Sequence[Sequence[float]], is_nominal: bool) -> float | None:
    """1 for raters who always agree, 0 for chance. None if they only ever give one answer."""

    def disagreement(ratings: Sequence[float]) -> float:
        """Between two of them, drawn without replacement."""
        size = len(ratings)
        if is_nominal:
            counts = np.unique(ratings, return_counts=True)[1]
            return 1 - float(counts @ (counts - 1)) / (size * (size - 1))
        return 2 * float(np.var(ratings, ddof=1))

    everything = [rating for unit in units for rating in unit]
    if len(set(everything)) < 2:
        return None
    known = {unit: len(unit) * disagreement(unit) for unit in set(map(tuple, units))}
    observed = sum(known[tuple(unit)] for unit in units) / len(everything)
    return 1 - observed / disagreement(everything)


def residuals(scores: Array, labels: Array) -> Array:
    """What a straight line through the labels leaves of the scores. NaN stays NaN."""
    known = ~np.isnan(scores)
    if not known.any():
        return scores
    x, y = labels - labels[known].mean(), scores - scores[known].mean()
    left: Array = y - x * (x[known] @ y[known]) / (x[known] @ x[known] or 1)
    return left


def correlation(one: Array, other: Array) -> float:
    """Pearson's; 0 if either is constant or empty."""
    if not len(one):
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / max(np.sqrt((one @ one) * (other @ other)), 1e-9))


def effective_count(correlations: Array) -> float:
    """How many independent raters would average away as much error as these do (Kish)."""
    raters = len(correlations)
    return float(raters**2 / max(correlations.sum(), raters))
