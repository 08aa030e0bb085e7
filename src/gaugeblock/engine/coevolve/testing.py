"""From successes and failures on tasks to rates with intervals."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.coevolve.results import Tested
from gaugeblock.stats.clustered import clustered_mean

Successes: TypeAlias = Sequence[bool | None]
"""One for each task; None where the judge gave no verdict."""


def tested(
    evidence: Literal["outcome", "internal"], successes: Successes, start: Successes | None = None
) -> Tested:
    """`start` holds the starting agent's, on the same tasks."""
    rate = _mean([success for success in successes if success is not None], 0)
    gain = change(start, successes) if start else None
    return Tested(evidence, len(successes), successes.count(None), rate, gain)


def change(old: Successes, new: Successes) -> Interval | None:
    """Over the tasks on which both have a verdict."""
    pairs = zip(old, new, strict=True)
    return _mean([b - a for a, b in pairs if a is not None and b is not None], -1)


def _mean(values: Sequence[float], lowest: int) -> Interval | None:
    return clustered_mean(values, range(len(values)), (lowest, 1)).interval() if values else None
