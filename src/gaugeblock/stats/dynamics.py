"""Tests for a judge that goes round in a circle, and for a score that outruns its anchor.

Each claim has two parts, and its p-value is the larger of theirs, which needs no correction.
NaN marks a missing verdict, and its row is left out.
"""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gaugeblock.stats.clustered import Array, clustered_mean

LEVEL = 0.05


class Return(NamedTuple):
    p_value: float
    """Corrected for every pair of judges that was tried."""
    earlier: int
    between: int
    changed: int
    """Rows on which those two differ."""
    undone: int
    """Those of them on which the last judge is nearer to the earlier."""


def likeliest_return(verdicts: Sequence[Array], tasks: Sequence[Hashable]) -> Return | None:
    """Whether the last judge went back to an earlier one, from one that came between.

    It did if it is nearer to the earlier than the one between was, and nearer to the earlier than
    to the one between. Going further the same way fails both, and noise passes neither.
    """
    *before, last = verdicts
    pairs, found = list(combinations(range(len(before)), 2)), []
    for first, second in pairs:
        known = np.flatnonzero(~np.isnan(before[first] + before[second] + last))
        earlier, between, new = before[first][known], before[second][known], last[known]
        away, back, left = abs(between - earlier), abs(new - earlier), abs(new - between)
        if away.any():
            own, span = [tasks[at] for at in known.tolist()], float(np.ptp([earlier, between, new]))
            p_value = max(_above_zero(far - back, own, span) for far in (away, left))
            counts = int(np.count_nonzero(away)), int(np.count_nonzero(back < left))
            found.append(Return(min(1.0, len(pairs) * p_value), first, second, *counts))
    return min(found, default=None)


def outruns(internal: Array, anchor: Array) -> float:
    """The p-value for a score that rose, and by more than its anchor did.

    Each array holds one change for each task, from -1 to 1.
    """
    known = ~np.isnan(internal + anchor)
    if not known.any():
        return 1.0
    rise, gap, tasks = internal[known], (internal - anchor)[known], range(known.sum())
    return max(_above_zero(rise, tasks, 1), _above_zero(gap, tasks, 2))


def _above_zero(values: Array, tasks: Sequence[Hashable], span: float) -> float:
    return clustered_mean(values, tasks, (-span, span)).p_value()
