"""Tests and intervals for a bounded mean whose independent units are tasks, not rows.

Each task is reweighted by an independent exponential draw, beside one imagined task that is as
heavy as the heaviest and goes entirely the wrong way. The p-value is the chance that the
reweighted mean falls to the null value (Gaffke's test). On rows of -1, 0 and 1 it is the exact
sign test, and its intervals on rows of 0 and 1 are Clopper and Pearson's. The imagined task is
what keeps a rare class with no observed losses from passing for a class with none.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import copysign, erfc, exp, sqrt, tau

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaugeblock.core.intervals import Interval
from gaugeblock.core.spool import Codec, spooled

Array = NDArray[np.float64]

_SMALLEST_CHANCE = 1e-300


@dataclass(frozen=True)
class Mean:
    """A mean as the sum of its tasks' contributions. Tasks that are alike are stored once."""

    estimate: float
    contributions: Array
    shares: Array
    repeats: Array
    lowest: float
    highest: float

    @property
    def tasks(self) -> int:
        return int(self.repeats.sum())

    def p_value(self, null: float = 0.0) -> float:
        """For the hypothesis that the true mean is at most `null`."""
        return self._tail(null, self.lowest, 1)

    def interval(self) -> Interval:
        low = root(lambda at: self._tail(at, self.lowest, 1) - 0.025, self.lowest, self.estimate)
        high = root(
            lambda at: 0.025 - self._tail(at, self.highest, -1), self.estimate, self.highest
        )
        return Interval(self.estimate, min(low, self.estimate), max(high, self.estimate))

    def _tail(self, null: float, worst: float, sign: int) -> float:
        excess = self.contributions - null * self.shares
        imagined = (worst - null) * self.shares.max()
        return _chance_not_positive(sign * np.append(excess, imagined), np.append(self.repeats, 1))


def clustered_mean(
    values: ArrayLike,
    tasks: Sequence[Hashable],
    bounds: tuple[float, float],
    classes: Sequence[Hashable] | None = None,
) -> Mean:
    """The mean of the rows or, given their classes, the mean of the classes' means."""
    values = np.asarray(values, float)
    task_of = codes(tasks)
    class_of = np.zeros(len(values), np.intp) if classes is None else codes(classes)
    sizes = np.bincount(class_of)
    class_means = np.bincount(class_of, values) / sizes
    estimate = float(class_means.mean())
    weights = 1 / (len(sizes) * sizes[class_of])
    # Centring within each class carries the uncertainty in how many rows each class got.
    influences = weights * (values - class_means[class_of] + estimate)
    return _gathered(estimate, [_by_task(task_of, influences, weights)], bounds)


def mean_of_parts(
    parts: Iterable[tuple[Sequence[float], Sequence[Hashable]]], bounds: tuple[float, float]
) -> Mean:
    """As `clustered_mean`, in the memory of one part: the values and tasks of some whole tasks."""
    kept = stored((np.array([values, codes(tasks)], float) for values, tasks in parts if values), 2)
    rows = sum(len(values) for values, _ in kept)
    estimate = float(sum(values.cumsum()[-1] for values, _ in kept)) / rows

    def sums(part: Array) -> Array:
        values, weights = part[0], np.full(part.shape[1], 1 / rows)
        return _by_task(part[1].astype(np.intp), weights * (values - estimate + estimate), weights)

    return _gathered(estimate, stored(map(sums, kept), 2), bounds)


def stored(arrays: Iterable[Array], height: int) -> Sequence[Array]:
    """Arrays of one height, to be gone through more than once, on disk if there are several."""
    codec = Codec(np.ndarray.tobytes, lambda data: np.frombuffer(data).reshape(height, -1))
    return spooled(arrays, codec, most=1)


def _by_task(task_of: NDArray[np.intp], influences: Array, weights: Array) -> Array:
    return np.array([np.bincount(task_of, influences), np.bincount(task_of, weights)])


def _gathered(estimate: float, parts: Sequence[Array], bounds: tuple[float, float]) -> Mean:
    """Rounds to a ten-thousandth of the spread, so that a million tasks have few values."""
    low = reduce(np.minimum, (part.min(1, keepdims=True) for part in parts))
    high = reduce(np.maximum, (part.max(1, keepdims=True) for part in parts))
    unit = np.where(high > low, (high - low) / 10_000, 1)
    distinct, repeats = np.zeros(0, complex), np.zeros(0)
    for part in parts:
        contributions, shares = low + np.round((part - low) / unit) * unit
        # As complex numbers, the pairs can be sorted and counted in one pass.
        pairs = np.concatenate([distinct, contributions + 1j * shares])
        distinct, places = np.unique(pairs, return_inverse=True)
        repeats = np.bincount(places, np.concatenate([repeats, np.ones(len(shares))])).astype(float)
    return Mean(estimate, distinct.real, distinct.imag, repeats, *bounds)


def codes(keys: Iterable[Hashable], seen: dict[Hashable, int] | None = None) -> NDArray[np.intp]:
    """Numbers in order of first appearance, carrying on from those `seen`."""
    seen = {} if seen is None else seen
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.intp)


def _chance_not_positive(scales: Array, repeats: Array) -> float:
    """P(Σ scale × Exp(1) ≤ 0), by the saddlepoint formula of Lugannani and Rice."""
    if scales.max() <= 0 or scales.min() >= 0:
        return 1.0 if scales.max() <= 0 else _SMALLEST_CHANCE
    scales = scales / np.abs(scales).max()
    saddle = _saddle(scales, repeats)
    tilted = 1 - saddle * scales
    signed_root = copysign(sqrt(max(0.0, 2 * repeats @ np.log(tilted))), saddle)
    if abs(signed_root) < 1e-3:
        return 0.5
    standardised = saddle * sqrt(repeats @ (scales / tilted) ** 2)
    density = exp(-(signed_root**2) / 2) / sqrt(tau)
    tail = erfc(-signed_root / sqrt(2)) / 2 + density * (1 / signed_root - 1 / standardised)
    return min(1.0, max(_SMALLEST_CHANCE, tail))


def _saddle(scales: Array, repeats: Array) -> float:
    """Where the tilted mean is zero, by Newton's steps, which stop short of the poles."""
    low, high, at = 1 / float(scales.min()), 1 / float(scales.max()), 0.0
    for _ in range(100):
        tilted = scales / (1 - at * scales)
        mean, variance = float(repeats @ tilted), float(repeats @ tilted**2)
        low, high = (at, high) if mean < 0 else (low, at)
        at += min(max(-mean / variance, 0.9 * (low - at)), 0.9 * (high - at))
        if mean**2 <= 1e-16 * variance:
            break
    return round(at, 10)


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return round(float(low + high) / 2, 10)
