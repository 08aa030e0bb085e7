"""The 2x2 table of two systems under two rulers, and the changes that it splits into."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.compare.marks import System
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


def by_task(old: System, new: System, plan: Plan) -> dict[str, Array]:
    """Each cell's score on each task that all of the plan's cells can rest on."""
    if not all(set(rulers) <= set(s.judges) for s, rulers in zip((old, new), plan, strict=True)):
        return {}
    found = np.searchsorted(new.tasks, old.tasks).clip(max=len(new.tasks) - 1)
    shared = new.tasks[found] == old.tasks
    means = old.means(plan[0])[:, shared], new.means(plan[1])[:, found[shared]]
    for ruler in set(plan[0]) & set(plan[1]):
        unpaired = np.isnan(means[0][ruler]) | np.isnan(means[1][ruler])
        means[0][ruler, unpaired] = means[1][ruler, unpaired] = np.nan
    cells = {f"{AGES[s]}_{AGES[r]}": means[s][r] for s in (0, 1) for r in plan[s]}
    counted = ~np.isnan(list(cells.values()))
    used = counted.any(axis=0) if _has_own_tasks(old) else counted.all(axis=0)
    if not counted[:, used].any(axis=1).all():
        return {}
    return {name: scores[used] for name, scores in cells.items()}


def _has_own_tasks(system: System) -> bool:
    return system.crossed.old.criterion.tasks != system.crossed.new.criterion.tasks


def guessed(old: System, new: System, plan: Plan) -> list[dict[str, Array]]:
    """The cells on either system's tasks, with every lost verdict at its lowest, then its highest.

    A task that only one system has is lost to the other. Empty if nothing was lost.
    """
    crossed, sides = old.crossed, (old, new)
    cells = [(side, ruler) for side in (0, 1) for ruler in plan[side]]
    is_judged = all(crossed.rulers[r].ok[sides[s].rows].all() for s, r in cells)
    if is_judged and np.array_equal(old.tasks, new.tasks):
        return []
    is_whole = not any(crossed.rulers[r].lost[sides[s].rows].any() for s, r in cells)
    found = []
    for guess in (0, 1):
        scores = np.full((2, 2, max(old.tasks[-1], new.tasks[-1]) + 1), np.nan)
        for at, side in enumerate(sides):
            scores[at][:, side.tasks] = side.means(plan[at], guess)
        due = ~(np.isnan(scores[0]) & np.isnan(scores[1]))
        if not _has_own_tasks(old):
            due[:] = due.any(axis=0)
        for s, r in cells:
            absent = due[r] & np.isnan(scores[s, r])
            scores[s, r, absent] = crossed.bounds[r][guess]
            is_whole &= not absent.any()
        found.append({f"{AGES[s]}_{AGES[r]}": scores[s, r] for s, r in cells})
    return [] if is_whole else found


def cells_of(scores: dict[str, Array]) -> Cells:
    return Cells(**{name: float(np.nanmean(values)) for name, values in scores.items()})


def decompose(old: System, new: System) -> Decomposition:
    """If `old` is `new`, the system did not change."""
    crossed = old.crossed
    plan, scores = _fullest(old, new)
    changes: dict[str, Interval] = {}
    for name, (before, after) in CHANGES.items():
        same_ruler = before[-3:] == after[-3:]
        if before in scores and after in scores and (same_ruler or not crossed.incomparable):
            is_still = _is_alike(old, new, name) or (
                crossed.is_unchanged and _has_one_ruler(old, name)
            )
            bounds = crossed.bounds[after.endswith("new")]
            changes[name] = (
                NO_CHANGE if is_still else change_interval(scores[before], scores[after], bounds)
            )
    if {"system", "ruler"} <= changes.keys():
        total = changes["system"].estimate + changes["ruler"].estimate
        low, high = changes["observed"].low, changes["observed"].high
        changes["observed"] = Interval(total, min(low, total), max(high, total))
    found = Decomposition(tasks=_tasks(old, new, scores), cells=cells_of(scores))
    return replace(
        found,
        **changes,
        task_set=_task_set(new, scores, changes.get("ruler")),
        extremes={
            name: Extremes(difference(*worst), difference(*best))
            for name, (worst, best) in _scenarios(old, new, plan, list(changes)).items()
        },
    )


def extreme_intervals(old: System, new: System, name: str) -> list[Interval]:
    """A change, had the lost verdicts gone the worst and the best way. Empty if none was lost."""
    scenarios = _scenarios(old, new, _fullest(old, new)[0], [name]).get(name, ())
    bounds = old.crossed.bounds[CHANGES[name][1].endswith("new")]
    return [change_interval(before, after, bounds) for before, after in scenarios]


def _fullest(old: System, new: System) -> tuple[Plan, dict[str, Array]]:
    plans = [p for p in _PLANS if old is not new or p[0] == p[1]]
    return next(((p, s) for p in plans if (s := by_task(old, new, p))), (FULL, {}))


def _has_one_ruler(system: System, change: str) -> bool:
    before, after = CHANGES[change]
    return before[-3:] == after[-3:] or system.crossed.old is system.crossed.new


def _is_alike(old: System, new: System, change: str) -> bool:
    """Whether its two cells are one and the same."""
    before, after = CHANGES[change]
    return (before[:3] == after[:3] or old is new) and _has_one_ruler(old, change)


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
    if before.applied == after.applied:
        return ruler.estimate
    moved = scores["new_new"] - scores["new_old"]
    return None if np.isnan(moved).all() else ruler.estimate - float(np.nanmean(moved))


def _scenarios(
    old: System, new: System, plan: Plan, changes: Sequence[str]
) -> dict[str, list[tuple[Array, Array]]]:
    """Each change's scores before and after: at its worst, and at its best."""
    if not changes or not (guesses := guessed(old, new, plan)):
        return {}
    (low, high), found = guesses, {}
    for name in changes:
        before, after = CHANGES[name]
        if _is_alike(old, new, name):
            continue
        found[name] = [(high[before], low[after]), (low[before], high[after])]
        if old.crossed.is_unchanged and _has_one_ruler(old, name):
            # Whatever its verdict, an output gets the same one as its twin.
            shared = np.zeros(len(low[before]), bool)
            shared[np.intersect1d(old.tasks, new.tasks, assume_unique=True)] = True
            found[name] = [(np.where(shared, now, was), now) for was, now in found[name]]
    return found
