"""A rolling challenge set: ACCEL's buffer, with the systems under test in the learner's place.

A task's regret is how far the worst system falls short of the field. It is nothing for a task that
all solve or that none does, and greatest where a failure is plainly avoidable.
Results are a table of tasks by systems, with NaN where a system has no verdict.
"""

from collections.abc import Collection, Sequence

import numpy as np

from gaugeblock.search.development import Method
from gaugeblock.search.replay import Buffer
from gaugeblock.stats.clustered import Array

SHARE, BRIDGE_SHARE = 0.2, 0.25
_TEMPERATURE, _STALENESS = 1.0, 0.3


class Frontier(Method):
    needs_model = False
    anchor = "results"


def regrets(results: Array) -> Array:
    """A system that has not met a task adds nothing to it, so stale tasks sink."""
    worst = np.fmin.reduce(results, axis=1, keepdims=True)
    found: Array = np.nan_to_num(results - worst).mean(axis=1)
    return found


def choose(
    tasks: Sequence[str], results: Array, size: int, held: Collection[str] = ()
) -> list[str]:
    """Up to `size` tasks that tell systems apart. A tie keeps one that is `held`."""
    scores = dict(zip(tasks, regrets(results).round(9).tolist(), strict=True))
    return sorted(filter(scores.get, tasks), key=lambda task: (-scores[task], task not in held))[
        :size
    ]


def replayed(
    tasks: Sequence[str], results: Array, count: int, chance: np.random.Generator
) -> list[str]:
    """Tasks to edit or to run again. One is as stale as the systems that have not met it."""
    scores = dict(zip(tasks, regrets(results).tolist(), strict=True))
    met = dict(zip(tasks, np.isfinite(results).sum(axis=1).tolist(), strict=True))
    return Buffer(len(tasks), _TEMPERATURE, _STALENESS, scores, met, results.shape[1]).draw(
        count, chance
    )


def bridge(by_difficulty: Sequence[str]) -> list[str]:
    """Evenly spaced through the old set, so that they link the scales at every difficulty."""
    return list(by_difficulty[:: round(1 / BRIDGE_SHARE)])


def agreement(results: Array, chosen: Sequence[int]) -> float | None:
    """The share of pairs of systems that these tasks order as all tasks do. A tie is half."""
    whole, part = _order(results), _order(results[list(chosen)])
    return float((1 + whole * part)[whole != 0].mean() / 2) if whole.any() else None


def _order(results: Array) -> Array:
    """For each pair of systems, which leads on the tasks that both have met."""
    totals = np.nan_to_num(results).T @ np.isfinite(results)
    order: Array = np.sign((totals - totals.T).round(6))
    return order


def trial(results: Array, size: int, chance: np.random.Generator) -> tuple[float, float] | None:
    """Choose on half the systems. The agreement on the rest, and that of random tasks."""
    tasks = chance.permutation(len(results))
    seen, unseen = np.array_split(chance.permutation(results[tasks], axis=1), 2, axis=1)
    chosen = list(map(int, choose(list(map(str, range(len(seen)))), seen, size)))
    ours, random = (
        agreement(unseen, chosen),
        agreement(unseen, chance.permutation(len(unseen))[:size].tolist()),
    )
    return None if ours is None or random is None else (ours, random)
