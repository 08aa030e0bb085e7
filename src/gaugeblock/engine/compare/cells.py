"""The 2x2 table of two systems under two rulers, and the changes that it splits into."""

from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.compare.marks import State, System
from gaugeblock.engine.compare.results import AGES, Cells, Decomposition, Extremes, Tasks
from gaugeblock.stats.changes import change_interval, difference
from gaugeblock.stats.clustered import Array

Plan: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]
"""The rulers whose verdicts are used, for the old system and for the new."""

CHANGES = {
    "system": ("old_old", "new_old"),
    "ruler": ("new_old", "new_new"),
    "observed": ("old_old", "new_new"),
    "system_new": ("old_new", "new_new"),
}
FULL: Plan = ((0, 1), (0, 1))
NO_CHANGE = Interval(0.0, 0.0, 0.0)

# The fullest table that any task supports is the one that is given.
_PLANS: list[Plan] = [
    FULL,
    ((0,), (0, 1)),
    ((0, 1), (1,)),
    ((0,), (1,)),
    ((0,), (0,)),
    ((1,), (1,)),
]


def by_task(old: System, new: System, plan: Plan, guess: int | None = None) -> dict[str, Array]:
    """Each cell's score on each task that all of the plan's cells can rest on."""
    if not all(set(rulers) <= set(s.judges) for s, rulers in zip((old, new), plan, strict=True)):
        return {}
    found = np.searchsorted(new.tasks, old.tasks).clip(max=len(new.tasks) - 1)
    shared = new.tasks[found] == old.tasks
    means = old.means(plan[0], guess)[:, shared], new.means(plan[1], guess)[:, found[shared]]
    for ruler in set(plan[0]) & set(plan[1]):
        unpaired = np.isnan(means[0][ruler]) | np.isnan(means[1][ruler])
        means[0][ruler, unpaired] = means[1][ruler, unpaired] = np.nan
    cells = {f"{AGES[s]}_{AGES[r]}": means[s][r] for s in (0, 1) for r in plan[s]}
    counted = ~np.isnan(list(cells.values()))
    has_own_tasks = old.crossed.old.criterion.tasks != old.crossed.new.criterion.tasks
    used = counted.any(axis=0) if has_own_tasks else counted.all(axis=0)
    if not counted[:, used].any(axis=1).all():
        return {}
    return {name: scores[used] for name, scores in cells.items()}


def cells_of(scores: dict[str, Array]) -> Cells:
    return Cells(**{name: float(np.nanmean(values)) for name, values in scores.items()})


def decompose(old: System, new: System) -> Decomposition:
    """If `old` is `new`, the system did not change."""
    crossed = old.crossed
    plans = [p for p in _PLANS if old is not new or p[0] == p[1]]
    plan, scores = next(((p, s) for p in plans if (s := by_task(old, new, p))), (FULL, {}))
    changes: dict[str, Interval] = {}
    for name, (before, after) in CHANGES.items():
        same_system, same_ruler = before[:3] == after[:3], before[-3:] == after[-3:]
        if before in scores and after in scores and (same_ruler or not crossed.incomparable):
            is_still = (same_system or old is new) and (same_ruler or crossed.old is crossed.new)
            bounds = crossed.bounds[after.endswith("new")]
            changes[name] = (
                NO_CHANGE if is_still else change_interval(scores[before], scores[after], bounds)
            )
    if {"system", "ruler"} <= changes.keys():
        total = changes["system"].estimate + changes["ruler"].estimate
        low, high = changes["observed"].low, changes["observed"].high
        changes["observed"] = Interval(total, min(low, total), max(high, total))
    found = Decomposition(tasks=_tasks(old, new, scores), cells=cells_of(scores))
    moving = [name for name, interval in changes.items() if interval is not NO_CHANGE]
    return replace(
        found,
        **changes,
        task_set=_task_set(new, scores, changes.get("ruler")),
        extremes=_extremes(old, new, plan, moving),
    )


def _tasks(old: System, new: System, scores: dict[str, Array]) -> Tasks:
    shared = int(np.isin(old.tasks, new.tasks).sum())
    used = max(map(len, scores.values()), default=0)
    dropped = len(old.tasks) - shared, len(new.tasks) - shared, shared - used
    counted = {name[-3:]: int((~np.isnan(values)).sum()) for name, values in scores.items()}
    return Tasks(used, sum(dropped), *dropped, counted.get("old", 0), counted.get("new", 0))


def _task_set(new: System, scores: dict[str, Array], ruler: Interval | None) -> float | None:
    """The ruler's movement, less its movement on the tasks that both criteria count."""
    before, after = (marks.criterion for marks in new.crossed.rulers)
    if ruler is None or before.tasks == after.tasks:
        return None
    if before.rule == after.rule:
        return ruler.estimate
    moved = scores["new_new"] - scores["new_old"]
    return None if np.isnan(moved).all() else ruler.estimate - float(np.nanmean(moved))


def _extremes(old: System, new: System, plan: Plan, changes: list[str]) -> dict[str, Extremes]:
    states = [
        system.crossed.rulers[ruler].states[system.rows]
        for system, rulers in zip((old, new), plan, strict=True)
        for ruler in rulers
    ]
    if not any(((one == State.ABSTAIN) | (one == State.ERROR)).any() for one in states):
        return {}
    low, high = (by_task(old, new, plan, guess) for guess in (0, 1))
    return {
        name: Extremes(difference(high[before], low[after]), difference(low[before], high[after]))
        for name, (before, after) in CHANGES.items()
        if name in changes
    }
