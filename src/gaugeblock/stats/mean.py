"""Tests and intervals for a bounded mean whose independent units are tasks, not rows.

Each task is reweighted by an independent exponential draw, beside one imagined task that is as
heavy as the heaviest and goes entirely the wrong way. The p-value is the chance that the
reweighted mean falls to the null value (Gaffke's test). On rows of -1, 0 and 1 it is the exact
sign test, and its intervals on rows of 0 and 1 are Clopper and Pearson's. The imagined task is
what keeps a rare class with no observed losses from passing for a class with none.

Tasks come in few kinds, for which plain Python is quicker than NumPy, and `score` need not load it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from math import ceil, copysign, erfc, exp, log, sqrt, tau
from operator import mul
from statistics import NormalDist
from typing import NamedTuple

from gaugeblock.core.intervals import Interval

Z = 1.96
BINS = 2000
"""Tasks that are closer than this share of the scale may be taken for one kind."""

_SMALLEST_CHANCE = 1e-300
_probit = NormalDist().inv_cdf


class Mean(NamedTuple):
    """A mean as the sum of its tasks' contributions. Tasks that are alike are stored once."""

    estimate: float
    contributions: list[float]
    shares: list[float]
    repeats: list[float]
    lowest: float
    highest: float

    @property
    def tasks(self) -> int:
        return int(sum(self.repeats))

    @property
    def standard_error(self) -> float:
        return sqrt(_dot(self.repeats, [excess**2 for excess in self._excesses(self.estimate)]))

    def negated(self) -> "Mean":
        opposite = [-contribution for contribution in self.contributions]
        return Mean(
            -self.estimate, opposite, self.shares, self.repeats, -self.highest, -self.lowest
        )

    def p_value(self, null: float = 0.0) -> float:
        """For the hypothesis that the true mean is at most `null`."""
        imagined = (self.lowest - null) * max(self.shares)
        return _chance_not_positive([*self._excesses(null), imagined], [*self.repeats, 1])

    def interval(self) -> Interval:
        return Interval(self.estimate, self._low_end(), 0 - self.negated()._low_end())

    def _low_end(self) -> float:
        def rising(null: float) -> float:
            # On this scale it is nearly a line, whose root is soon found.
            return _probit(min(self.p_value(null), 0.999)) - _probit(0.025)

        return min(root(rising, self.lowest, self.estimate), self.estimate)

    def _excesses(self, null: float) -> list[float]:
        return [c - null * share for c, share in zip(self.contributions, self.shares, strict=True)]


def mean_of_parts(
    parts: Iterable[tuple[Sequence[float], Sequence[Hashable]]], bounds: tuple[float, float]
) -> Mean:
    """In the memory of one part: the values and the tasks of the rows of some whole tasks."""
    unit = (bounds[1] - bounds[0]) / BINS or 1
    repeats = Counter[tuple[int, int]]()
    sums = defaultdict[tuple[int, int], float](float)
    for values, tasks in parts:
        totals = dict.fromkeys(sizes := Counter(tasks), 0.0)
        for value, task in zip(values, tasks, strict=True):
            totals[task] += value
        for (total, size), count in Counter(
            zip(totals.values(), sizes.values(), strict=True)
        ).items():
            repeats[kind := (size, round(total / size / unit))] += count
            sums[kind] += total * count
    # In order, so that how the rows were parted cannot move the result.
    kinds = sorted(repeats)
    rows = sum(size * count for (size, _), count in repeats.items())
    return Mean(
        sum(sums[kind] for kind in kinds) / rows,
        [sums[kind] / repeats[kind] / rows for kind in kinds],
        [size / rows for size, _ in kinds],
        [repeats[kind] for kind in kinds],
        *bounds,
    )


def labels_alone(variance: float, span: float, precision: float) -> int:
    """How many labels an exact interval needs with no judge, given the variance of one."""
    return ceil(variance * (Z / precision) ** 2 + span / precision)


def _chance_not_positive(scales: list[float], repeats: list[float]) -> float:
    """P(Σ scale × Exp(1) ≤ 0), by the saddlepoint formula of Lugannani and Rice."""
    least, most = min(scales), max(scales)
    if most <= 0 or least >= 0:
        return 1.0 if most <= 0 else _SMALLEST_CHANCE
    largest = max(most, -least)
    scales = [scale / largest for scale in scales]
    saddle = _saddle(scales, repeats)
    logs = [log(1 - saddle * scale) for scale in scales]
    signed_root = copysign(sqrt(max(0.0, 2 * _dot(repeats, logs))), saddle)
    if abs(signed_root) < 1e-3:
        return 0.5
    standardised = saddle * sqrt(_tilted_moments(scales, repeats, saddle)[1])
    density = exp(-(signed_root**2) / 2) / sqrt(tau)
    tail = erfc(-signed_root / sqrt(2)) / 2 + density * (1 / signed_root - 1 / standardised)
    return min(1.0, max(_SMALLEST_CHANCE, tail))


def _saddle(scales: list[float], repeats: list[float]) -> float:
    """Where the tilted mean is zero, by Newton's steps, which stop short of the poles."""
    low, high, at = 1 / min(scales), 1 / max(scales), 0.0
    for _ in range(100):
        mean, variance = _tilted_moments(scales, repeats, at)
        low, high = (at, high) if mean < 0 else (low, at)
        at += min(max(-mean / variance, 0.9 * (low - at)), 0.9 * (high - at))
        if mean**2 <= 1e-16 * variance:
            break
    return round(at, 10)


def _tilted_moments(scales: list[float], repeats: list[float], at: float) -> tuple[float, float]:
    mean = variance = 0.0
    for scale, count in zip(scales, repeats, strict=True):
        tilted = scale / (1 - at * scale)
        mean += count * tilted
        variance += count * tilted * tilted
    return mean, variance


def _dot(left: Iterable[float], right: Iterable[float]) -> float:
    return float(sum(map(mul, left, right)))


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    """By the Illinois rule. It halves the range until it has seen a value on either side."""
    below = above = 0.0
    close, was_low = (high - low) * 1e-12, None
    for _ in range(100):
        if high - low <= close:
            break
        step = (high - low) * (below / (below - above) if below and above else 0.5)
        at = min(max(low + step, low + close / 2), high - close / 2)
        if is_low := (value := rising(at)) < 0:
            low, below, above = at, value, above / 2 if was_low else above
        else:
            high, above, below = at, value, below / 2 if was_low is False else below
        was_low = is_low
    return round(float(low + high) / 2, 10)
