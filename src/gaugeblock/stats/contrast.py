"""How two kinds of row differ, like for like."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.mean import Mean

# Fewer tasks than this show nothing of their own spread.
_FEWEST = 5


def contrast(
    values: ArrayLike, sides: ArrayLike, strata: ArrayLike, tasks: Sequence[Hashable]
) -> Mean | None:
    """The mean on side 1 less that on side -1, averaged over the strata that hold enough of both.

    Values lie in [0, 1]. Rows on side 0, or whose value is NaN, are left out.
    """
    values, sides = np.asarray(values, float), np.asarray(sides, int)
    stratum = np.unique(strata, return_inverse=True)[1]
    cell, known = 2 * stratum + (sides > 0), (sides != 0) & ~np.isnan(values)
    present = {(one, tasks[at]) for at, one in enumerate(cell.tolist()) if known[at]}
    cells = np.array([one for one, _ in present], int)
    sizes = np.bincount(cells, minlength=2 * len(stratum)).reshape(-1, 2)
    kept = np.flatnonzero(known & (sizes.min(axis=1) >= _FEWEST)[stratum])
    if not len(kept):
        return None
    signed = sides[kept] * (2 * values[kept] - 1)
    return clustered_mean(signed, [tasks[at] for at in kept.tolist()], (-1, 1), cell[kept].tolist())


def two_sided(mean: Mean) -> float:
    """The p-value for a true mean of zero."""
    return min(1.0, 2 * min(mean.p_value(), mean.negated().p_value()))
