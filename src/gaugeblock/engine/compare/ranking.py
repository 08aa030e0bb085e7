"""Both leaderboards, and the pairs of systems whose order the new ruler turns round."""

from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np
from msgspec.structs import replace

from gaugeblock.engine.compare.cells import FULL, by_task, cells_of, guessed
from gaugeblock.engine.compare.marks import Positions, System
from gaugeblock.engine.compare.results import Flip, Leaderboards, Standing
from gaugeblock.stats.changes import change, difference, holm, level

_LEVEL = 0.05
_DIGITS = 10


def leaderboards(systems: Sequence[System]) -> Leaderboards:
    """On the tasks that all share, unless that would throw away most of a usual system's."""
    judged = [s for s in systems if not np.isnan(s.means(s.judges)).all()]
    if not judged:
        return Leaderboards([], [], None)
    own = [s.tasks[~np.isnan(s.means(s.judges)).all(axis=0)] for s in judged]
    common = np.flatnonzero(np.bincount(np.concatenate(own)) == len(judged))
    shared = common if len(common) >= np.median([len(tasks) for tasks in own]) / 2 else None
    old = _board(judged, 0, shared)
    new = old if judged[0].crossed.old is judged[0].crossed.new else _board(judged, 1, shared)
    return Leaderboards(old, new, None if shared is None else len(shared))


def _board(systems: Sequence[System], ruler: int, shared: Positions | None) -> list[Standing]:
    entries = []
    for system in systems:
        scores = system.means(system.judges)[ruler]
        scores = scores if shared is None else scores[np.isin(system.tasks, shared)]
        if tasks := int((~np.isnan(scores)).sum()):
            score = level(scores, system.crossed.bounds[ruler]).interval()
            entries.append(Standing(0, system.name, score, tasks))
    rounded = [round(entry.score.estimate, _DIGITS) for entry in entries]
    ranked = [
        replace(entry, rank=1 + sum(other > score for other in rounded))
        for entry, score in zip(entries, rounded, strict=True)
    ]
    return sorted(ranked, key=lambda entry: (entry.rank, entry.system))


def flip_set(systems: Sequence[System]) -> tuple[list[Flip], int]:
    """The flips, the surest first, and how many pairs were looked at.

    A flip is significant only if both orders are: otherwise one of them may be a tie.
    """
    flips, pairs = [], 0
    for one, other in combinations(systems, 2):
        if not (scores := by_task(one, other, FULL)):
            continue
        pairs += 1
        was, now = (
            round(difference(scores[f"old_{ruler}"], scores[f"new_{ruler}"]), _DIGITS)
            for ruler in ("old", "new")
        )
        if now and was * now <= 0:
            flips.append(_flip(one, other) if now > 0 else _flip(other, one))
    # Each pair could have flipped either way.
    adjusted = holm([2 * flip.p_value for flip in flips], pairs)
    tested = [
        replace(flip, p_value=p, significant=p <= _LEVEL)
        for flip, p in zip(flips, adjusted, strict=True)
    ]
    order = sorted(zip(flips, tested, strict=True), key=lambda both: both[0].p_value)
    return [flip for _, flip in order], pairs


def could_flip(systems: Sequence[System], pairs: int) -> bool:
    """Whether some flip would be significant, had the lost verdicts all gone its way."""
    for fell, rose in permutations(systems, 2):
        if by_task(fell, rose, FULL) and (guesses := guessed(fell, rose, FULL)):
            (low, high), bounds = guesses, fell.crossed.bounds
            leads = (low["new_old"], high["old_old"]), (low["old_new"], high["new_new"])
            if all(difference(*lead) > 0 for lead in leads) and all(
                2 * pairs * change(*lead, its).p_value() <= _LEVEL
                for lead, its in zip(leads, bounds, strict=True)
            ):
                return True
    return False


def _flip(fell: System, rose: System) -> Flip:
    scores, bounds = by_task(fell, rose, FULL), fell.crossed.bounds
    p_value = max(
        change(scores["new_old"], scores["old_old"], bounds[0]).p_value(),
        change(scores["old_new"], scores["new_new"], bounds[1]).p_value(),
    )
    return Flip(fell.name, rose.name, cells_of(scores), len(scores["old_old"]), p_value, False)
