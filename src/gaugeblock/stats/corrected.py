"""A mean corrected for the judge's errors, and how many labels would narrow it.

The labels say what each of the judge's verdicts is really worth, and all the rows say how often it
is given. The variance and the skew are summed over tasks. Each end of the interval is worked out
beside imagined labels that lean its way, so that no errors seen is not taken for no errors.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from math import inf, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.cases import Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.core.spool import Codec, spooled
from gaugeblock.stats.clustered import Array, codes
from gaugeblock.stats.mean import Z

Part: TypeAlias = tuple[Sequence[Verdict | None], Sequence[float | None], Sequence[Hashable]]
"""The verdicts, truths and tasks of the rows of some whole tasks."""

# Imagined tasks for each verdict, at the end of the scale that is being bounded and at the other.
# With 0.35 and 0.15, coverage on 30 labels falls below 94%.
_NEAR, _FAR = 0.5, 0.25


class _Fit(NamedTuple):
    mean: float
    variance: float
    skew: float
    products: float
    """The sum over pairs of labels in one task of their residuals' product."""
    noise: float
    """The variance of one label about the worth of its verdict."""
    shrinkable: float
    """The part of `variance` that comes from the labels."""


class _Rows(NamedTuple):
    """A part. What only labelled rows have is zero on the others."""

    tasks: NDArray[np.intp]
    groups: NDArray[np.intp]
    known: Array
    trend: Array
    levels: Array
    leverage: Array


class Correction:
    """From the judge's verdicts on all rows, and the truth about a random few.

    Every figure is a sum over tasks, so only one part is in memory at a time.
    """

    def __init__(self, parts: Iterable[Part], bounds: tuple[float, float] = (0, 1)) -> None:
        """Having no verdict is one more verdict. All grades are one, with a line through them."""
        self._low, self._span = bounds[0], bounds[1] - bounds[0]
        groups: dict[Hashable, int] = {}
        given = _stored((self._coded(part, groups) for part in parts if len(part[0])), 4)
        line = _line(given)
        self._stored = _stored((np.vstack([part[:2], *line(*part[2:])]) for part in given), 6)
        sizes, self._counts, self._levels = np.zeros((3, len(groups)))
        self._row_pairs = squares = 0.0
        for part in self._parts():
            sizes += np.bincount(part.groups, minlength=len(groups))
            self._counts += np.bincount(part.groups, part.known, len(groups))
            self._levels += np.bincount(part.groups, part.levels, len(groups))
            rows, labels = np.bincount(part.tasks), np.bincount(part.tasks, part.known)
            self._row_pairs += float(rows @ (rows - 1))
            squares += float(labels @ labels)
        self._rows, self._held = int(sizes.sum()), int(self._counts.sum())
        self._shares, self._heft = sizes / self._rows, squares / self._held

    def _coded(self, part: Part, seen: dict[Hashable, int]) -> Array:
        verdicts, truths, tasks = part
        groups = codes((float if isinstance(v, float) else v for v in verdicts), seen)
        grades = np.array([v if isinstance(v, float) else None for v in verdicts], float)
        scaled = (np.array(truths, float) - self._low) / self._span
        return np.array([codes(tasks), groups, grades, scaled])

    def _parts(self) -> Iterator[_Rows]:
        return (_Rows(*part[:2].astype(np.intp), *part[2:]) for part in self._stored)

    def interval(self) -> Interval:
        means = self._levels / np.maximum(self._counts, 1)
        estimate = self._shares @ np.where(self._counts, means, self._levels.sum() / self._held)
        ends = min(self._end(-1), estimate), max(self._end(1), estimate)
        return Interval(*(self._low + self._span * np.clip([estimate, *ends], 0, 1)).tolist())

    def labels_needed(self, precision: float, most: int) -> int | None:
        """In all, for a half-width of `precision`; None if `most` are too few."""
        held, now = self._held, self.interval()
        are_enough = (now.high - now.low) / 2 <= precision
        counts = range(1, held) if are_enough else range(held + 1, most + 1)
        at = bisect_left(counts, True, key=lambda labels: self.half_width(labels) <= precision)
        return counts[at] if at < len(counts) else held if are_enough else None

    def half_width(self, labels: int) -> float:
        """To be expected with this many labels, drawn as the present ones were."""
        held, rows, fit = self._held, self._rows, self._even
        # Whether rows or whole tasks are drawn, the variance is linear in one over their number.
        if labels <= held:
            variance = fit.variance + fit.shrinkable * (held / labels - 1)
        else:
            variance = fit.variance - self._saving * (1 - held / labels) / (1 - held / rows)
        lean = (_NEAR - _FAR) * self._heft / labels
        return self._span * (Z * sqrt(max(0, variance)) + lean)

    @cached_property
    def _even(self) -> _Fit:
        return self._fit(*[(_NEAR + _FAR) / 2] * 2)

    @cached_property
    def _saving(self) -> float:
        """The variance that labelling every row would remove."""
        fit, rows, pairs = self._even, self._rows, (self._heft - 1) * self._held
        # How far the judge errs alike within a task: a half, until pairs of labels show otherwise.
        alike = float(np.clip((fit.products / fit.noise + 5) / (pairs + 10), 0, 1))
        remaining = fit.noise * (1 + alike * self._row_pairs / rows) / rows
        return max(0, fit.shrinkable - remaining)

    def _end(self, side: int) -> float:
        fit = self._fit(*(_FAR, _NEAR)[::side])
        return fit.mean + sqrt(fit.variance) * (side * Z + fit.skew * (Z**2 - 1) / 6)

    def _fit(self, bottom: float, top: float) -> _Fit:
        """With so many imagined tasks, of a usual size, at either end of the scale."""
        shares, heft = self._shares, self._heft
        # A judge with one verdict gets as many as a judge with two.
        imagined = np.array([[bottom], [top]]) * max(1, 2 / len(shares))
        totals = self._counts + heft * imagined.sum()
        means = (self._levels + heft * imagined[1]) / totals
        mean, misses = float(shares @ means), np.array([-means, 1 - means])
        # On single rows of 0 and 1, these weights give the moments of a Beta posterior.
        second = shares / np.sqrt(totals * (totals + heft))
        third = shares / np.cbrt(totals * (totals + heft) * (totals + 2 * heft))
        variance = shrinkable = float((imagined * (heft * second * misses) ** 2).sum())
        cubes, products = float((imagined * (heft * third * misses) ** 3).sum()), 0.0
        squares = heft * (imagined * misses**2).sum(axis=0)
        for tasks, groups, known, trend, levels, leverage in self._parts():
            residuals = levels - known * means[groups]
            spread = np.bincount(tasks, means[groups] + trend - mean) / self._rows
            pulls = np.bincount(tasks, (second[groups] + leverage) * residuals)
            skewed = spread + np.bincount(tasks, (third[groups] + leverage) * residuals)
            sums = np.bincount(tasks, residuals)
            variance += float((spread + pulls) @ (spread + pulls))
            shrinkable += float(pulls @ pulls)
            cubes += float(skewed**2 @ skewed)
            products += float(sums @ sums - residuals @ residuals)
            squares += np.bincount(groups, residuals**2, len(shares))
        noise, skew = float(shares @ (squares / totals)), 2 * cubes / variance**1.5
        return _Fit(mean, variance, skew, products, noise, shrinkable)


def label_variance(
    parts: Iterable[tuple[Sequence[float], Sequence[Hashable]]], mean: float, span: float
) -> float:
    """Of one label, raised where those of a task go together. Never zero, however few there are."""
    squares, labels = span**2 / 4, 0
    for values, tasks in parts:
        sums = np.bincount(codes(tasks), np.array(values, float) - mean)
        squares, labels = squares + float(sums @ sums), labels + len(values)
    return squares / labels


def _stored(arrays: Iterable[Array], height: int) -> Sequence[Array]:
    """Arrays of one height, to be gone through more than once, on disk if there are several."""
    codec = Codec(np.ndarray.tobytes, lambda data: np.frombuffer(data).reshape(height, -1))
    return spooled(arrays, codec, most=1)


def _line(parts: Sequence[Array]) -> Callable[[Array, Array], list[Array]]:
    """Fits the truths to the grades. The result gives the last four fields of `_Rows`."""
    sums, low, high = np.zeros(5), inf, -inf
    for _, _, grades, truths in parts:
        graded = grades[~np.isnan(grades)]
        both = grades[~np.isnan(grades + truths)]
        sums += len(grades), len(graded), graded.sum(), len(both), both.sum()
        low, high = both.min(initial=low), both.max(initial=high)
    rows, graded, of_graded, labelled, of_labelled = sums
    centre = middle = slope = tilt = 0.0
    # A line through a handful of points would hide their scatter.
    if labelled >= 8 and low < high:
        centre, middle, moments = of_graded / graded, of_labelled / labelled, np.zeros(2)
        for _, _, grades, truths in parts:
            is_both = ~np.isnan(grades + truths)
            pulls = grades[is_both] - middle
            moments += pulls @ pulls, pulls @ truths[is_both]
        slope, tilt = moments[1] / moments[0], (centre - middle) * graded / rows / moments[0]

    def fitted(grades: Array, truths: Array) -> list[Array]:
        known, is_graded = ~np.isnan(truths), ~np.isnan(grades)
        trend = np.where(is_graded, (grades - centre) * slope, 0)
        leverage = np.where(known & is_graded, (grades - middle) * tilt, 0)
        return [known.astype(float), trend, np.where(known, truths - trend, 0), leverage]

    return fitted
