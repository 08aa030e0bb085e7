"""Means of arrays of rows, gathered by task."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gaugeblock.stats.mean import BINS, Mean

Array = NDArray[np.float64]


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
    return gathered(
        estimate, np.bincount(task_of, influences), np.bincount(task_of, weights), bounds
    )


def gathered(
    estimate: float, contributions: NDArray[Any], shares: NDArray[Any], bounds: tuple[float, float]
) -> Mean:
    """Tasks that are close are replaced by their average, so that a million are of few kinds."""
    kinds = np.unique(binned(contributions) * (BINS + 1) + binned(shares), return_inverse=True)[1]
    repeats = np.bincount(kinds)
    contributions, shares = (np.bincount(kinds, part) / repeats for part in (contributions, shares))
    return Mean(estimate, contributions.tolist(), shares.tolist(), repeats.tolist(), *bounds)


def binned(values: Array) -> NDArray[np.intp]:
    bins: NDArray[np.intp] = np.rint((values - values.min()) / (np.ptp(values) or 1) * BINS).astype(
        np.intp
    )
    return bins


def codes(keys: Iterable[Hashable], seen: dict[Hashable, int] | None = None) -> NDArray[np.intp]:
    """Numbers in order of first appearance, carrying on from those `seen`."""
    seen = {} if seen is None else seen
    return np.array([seen.setdefault(key, len(seen)) for key in keys], np.intp)
