"""A mean corrected for the judge's errors, and how many labels would narrow it.

The labels say what each of the judge's verdicts is really worth, and all the rows say how often it
is given. The variance and the skew are summed over tasks. Each end of the interval is worked out
beside imagined labels that lean its way, so that no errors seen is not taken for no errors.
"""

from bisect import bisect_left
from collections.abc import Hashable, Sequence
from functools import cached_property
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from gaugeblock.core.cases import Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.stats.clustered import Array, codes

_Z = 1.96
# Imagined tasks for each verdict, at the end of the scale that is being bounded and at the other.
# With 0.35 and 0.15, coverage on 30 labels falls below 94%.
_NEAR, _FAR = 0.5, 0.25


class _Fit(NamedTuple):
    mean: float
    variance: float
    skew: float
    residuals: Array
    noise: float
    """The variance of one label about the worth of its verdict."""
    shrinkable: float
    """The part of `variance` that comes from the labels."""


class Correction:
    """From the judge's verdicts on all rows, and the truth about a random few."""

    def __init__(
        self,
        verdicts: Sequence[Verdict | None],
        truths: Sequence[float | None],
        tasks: Sequence[Hashable],
        bounds: tuple[float, float] = (0, 1),
    ) -> None:
        """Having no verdict is one more verdict. All grades are one, with a line through them."""
        self._low, self._span = bounds[0], bounds[1] - bounds[0]
        scaled = (np.array(truths, float) - self._low) / self._span
        self._known = np.flatnonzero(~np.isnan(scaled))
        self._tasks = codes(tasks)
        self._groups = codes([float if isinstance(v, float) else v for v in verdicts])
        self._shares = np.bincount(self._groups) / len(verdicts)
        self._counts = self._by_group(np.ones(len(self._known)))
        grades = np.array([v if isinstance(v, float) else None for v in verdicts], float)
        self._trend, self._leverage = _line(grades, scaled)
        self._levels = (scaled - self._trend)[self._known]
        per_task = self._by_task(np.ones(len(self._known)))
        self._heft = float(per_task @ per_task) / len(self._known)

    def interval(self) -> Interval:
        means = self._by_group(self._levels) / np.maximum(self._counts, 1)
        estimate = self._shares @ np.where(self._counts, means, self._levels.mean())
        ends = min(self._end(-1), estimate), max(self._end(1), estimate)
        return Interval(*(self._low + self._span * np.clip([estimate, *ends], 0, 1)).tolist())

    def labels_needed(self, precision: float, most: int) -> int | None:
        """In all, for a half-width of `precision`; None if `most` are too few."""
        held, now = len(self._known), self.interval()
        are_enough = (now.high - now.low) / 2 <= precision
        counts = range(1, held) if are_enough else range(held + 1, most + 1)
        at = bisect_left(counts, True, key=lambda labels: self.half_width(labels) <= precision)
        return counts[at] if at < len(counts) else held if are_enough else None

    def half_width(self, labels: int) -> float:
        """To be expected with this many labels, drawn as the present ones were."""
        held, rows, fit = len(self._known), len(self._tasks), self._even
        # Whether rows or whole tasks are drawn, the variance is linear in one over their number.
        if labels <= held:
            variance = fit.variance + fit.shrinkable * (held / labels - 1)
        else:
            variance = fit.variance - self._saving * (1 - held / labels) / (1 - held / rows)
        lean = (_NEAR - _FAR) * self._heft / labels
        return self._span * (_Z * sqrt(max(0, variance)) + lean)

    @cached_property
    def _even(self) -> _Fit:
        return self._fit(*[(_NEAR + _FAR) / 2] * 2)

    @cached_property
    def _saving(self) -> float:
        """The variance that labelling every row would remove."""
        fit, rows = self._even, len(self._tasks)
        sizes, sums = np.bincount(self._tasks), self._by_task(fit.residuals)
        pairs = (self._heft - 1) * len(self._known)
        # How far the judge errs alike within a task: a half, until pairs of labels show otherwise.
        products = (sums @ sums - fit.residuals @ fit.residuals) / fit.noise
        alike = float(np.clip((products + 5) / (pairs + 10), 0, 1))
        remaining = fit.noise * (1 + alike * float(sizes @ (sizes - 1)) / rows) / rows
        return max(0, fit.shrinkable - remaining)

    def _end(self, side: int) -> float:
        fit = self._fit(*(_FAR, _NEAR)[::side])
        return fit.mean + sqrt(fit.variance) * (side * _Z + fit.skew * (_Z**2 - 1) / 6)

    def _fit(self, bottom: float, top: float) -> _Fit:
        """With so many imagined tasks, of a usual size, at either end of the scale."""
        shares, heft, groups = self._shares, self._heft, self._groups[self._known]
        # A judge with one verdict gets as many as a judge with two.
        imagined = np.array([[bottom], [top]]) * max(1, 2 / len(shares))
        totals = self._counts + heft * imagined.sum()
        means = (self._by_group(self._levels) + heft * imagined[1]) / totals
        mean, residuals = float(shares @ means), self._levels - means[groups]
        misses = np.array([-means, 1 - means])
        spread = np.bincount(self._tasks, means[self._groups] + self._trend - mean) / len(
            self._tasks
        )

        def moment(power: int, of_verdicts: Array | float) -> float:
            # On single rows of 0 and 1, these weights give the moments of a Beta posterior.
            weights = shares / np.prod([totals + heft * k for k in range(power)], 0) ** (1 / power)
            pulls = of_verdicts + self._by_task((weights[groups] + self._leverage) * residuals)
            return float(
                (pulls**power).sum() + (imagined * (heft * weights * misses) ** power).sum()
            )

        variance = moment(2, spread)
        squares = self._by_group(residuals**2) + heft * (imagined * misses**2).sum(axis=0)
        noise, skew = float(shares @ (squares / totals)), 2 * moment(3, spread) / variance**1.5
        return _Fit(mean, variance, skew, residuals, noise, moment(2, 0))

    def _by_group(self, of_labels: Array) -> Array:
        return np.bincount(self._groups[self._known], of_labels, len(self._shares)).astype(float)

    def _by_task(self, of_labels: Array) -> Array:
        return np.bincount(self._tasks[self._known], of_labels, self._tasks.max() + 1).astype(float)


def labels_alone(variance: float, span: float, precision: float) -> int:
    """How many labels an exact interval needs with no judge, given the variance of one."""
    return ceil(variance * (_Z / precision) ** 2 + span / precision)


def label_variance(values: Sequence[float], tasks: Sequence[Hashable], span: float) -> float:
    """Of one label, raised where those of a task go together. Never zero, however few there are."""
    sums = np.bincount(codes(tasks), np.array(values) - np.mean(values))
    return float(sums @ sums + span**2 / 4) / len(values)


def _line(grades: Array, truths: Array) -> tuple[Array, Array]:
    """What each row's grade adds to its expected truth, and each label's pull on that slope."""
    is_graded, is_known = ~np.isnan(grades), ~np.isnan(truths)
    both = is_graded & is_known
    # A line through a handful of points would hide their scatter.
    if both.sum() < 8 or not np.ptp(grades[both]):
        return np.zeros(len(grades)), np.zeros(is_known.sum())
    centred = np.where(is_graded, grades - grades[is_graded].mean(), 0)
    offset = centred[both].mean()
    pulls = np.where(both, centred - offset, 0)
    pulls /= pulls @ pulls
    return centred * (pulls[both] @ truths[both]), -offset * is_graded.mean() * pulls[is_known]
