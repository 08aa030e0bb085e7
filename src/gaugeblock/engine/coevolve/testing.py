"""From successes and failures on tasks to rates with intervals."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from gaugeblock.core.cases import Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.engine.coevolve.results import Shift, Tested
from gaugeblock.stats.clustered import clustered_mean

Successes: TypeAlias = Sequence[bool | None]
"""One for each task; None where the judge gave no verdict."""

_CELLS = ("old_old", "new_old", "old_new", "new_new")


def is_pass(verdict: Verdict | None) -> bool | None:
    return None if verdict is None else verdict == "pass"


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


def shift(role: str, nodes: tuple[int, int], columns: Sequence[Successes]) -> Shift | None:
    """From both nodes under the old evaluator, then under the new, where all have a verdict."""
    if not (rows := [row for row in zip(*columns, strict=True) if None not in row]):
        return None
    cells = dict(zip(_CELLS, zip(*rows, strict=True), strict=True))
    system, ruler = (change(cells[a], cells[b]) for a, b in (_CELLS[:2], _CELLS[1::2]))
    means = {cell: marks.count(True) / len(rows) for cell, marks in cells.items()}
    return Shift(role, *nodes, len(rows), means, system, ruler) if system and ruler else None


def in_words(role: str, test: Tested, judge: str, start: Interval | None = None) -> str | None:
    """Beside the starting rate or, without one, with its change. None if nothing was judged."""
    if not (test.rate and test.gain):
        return None
    verb = "passes" if test.evidence == "outcome" else f"satisfies its {judge} on"
    judged = f"the {test.tasks - test.unjudged:,} of {test.tasks:,} test tasks that got a verdict"
    beside = f"a change of {100 * test.gain.estimate:+.0f} points"
    return (
        f"{role} {verb} {test.rate.estimate:.0%} of {judged if test.unjudged else 'its test tasks'}"
        f", {f'against {start.estimate:.0%} at the start' if start else beside}"
        f"{' (which may be chance)' * (test.gain.low <= 0 < test.gain.estimate)}"
    )


def _mean(values: Sequence[float], lowest: int) -> Interval | None:
    return clustered_mean(values, range(len(values)), (lowest, 1)).interval() if values else None
