"""How often the intervals of `compare` cover the truth, and how often it calls a tie a flip.

    python benchmarks/compare_coverage.py [--runs 2000]

Worlds are simulated. An interval covers a value if neither one-sided test rejects it at 0.025,
which is how the interval is defined and is forty times cheaper than finding its ends.
"""

import argparse
from itertools import product

import numpy as np

from gaugeblock.engine.compare.cells import CHANGES, FULL, by_task
from gaugeblock.engine.compare.marks import Crossed, Marks, State
from gaugeblock.engine.compare.ranking import flip_set
from gaugeblock.rules import Column, Standard
from gaugeblock.rules.criterion import Tasks
from gaugeblock.stats.changes import change, level

SHAPES = ("single", "clustered", "other tasks")
HARD = Standard(tasks=Tasks({"slice": ("hard",)}))


def marks(values, standard=None):
    criterion = (standard or Standard()).with_rule(Column("judge.a", "pass_fail"))
    found = Marks.missing(criterion, len(values))
    found.states[:], found.values[:] = State.OK, values
    return found


def world(chance, tasks, rate, shape):
    """Two systems, and the true score of each cell.

    Clustered tasks have one to six rows for each system, most of which share one draw.
    """
    truth = {"old_old": rate, "old_new": rate - 0.1, "new_old": rate + 0.05, "new_new": rate - 0.02}
    sizes = chance.integers(1, 2 if shape == "single" else 7, 2 * tasks)
    unit = np.repeat(np.arange(2 * tasks), sizes)
    task, is_new = unit % tasks, unit >= tasks
    draws = np.where(
        chance.random(2 * tasks) < 0.5, np.tile(chance.random(tasks), 2), chance.random(2 * tasks)
    )[unit]
    draws = np.where(chance.random(len(unit)) < 0.8, draws, chance.random(len(unit)))
    old, new = (
        draws < np.where(is_new, truth[f"new_{ruler}"], truth[f"old_{ruler}"])
        for ruler in ("old", "new")
    )
    crossed = Crossed(task, marks(old), marks(new, HARD if shape == "other tasks" else None))
    if shape == "other tasks":
        crossed.new.withhold((chance.random(tasks) < 0.6)[task], State.OTHER_TASKS, "")
    return [crossed.system("", np.flatnonzero(is_new == side)) for side in (0, 1)], truth


def covers(scores, truth, before, after):
    """The upper end is the lower end of the mirrored scores."""
    if before is None:
        sides = level(scores[after], (0, 1)), level(-scores[after], (-1, 0))
    else:
        sides = (
            change(scores[a], scores[b], (0, 1)) for a, b in ((before, after), (after, before))
        )
    true = truth[after] - truth.get(before, 0)
    return all(mean.p_value(null) > 0.025 for mean, null in zip(sides, (true, -true), strict=True))


def coverage(tasks, rate, shape, runs):
    chance, figures = np.random.default_rng(0), CHANGES | {"score": (None, "old_old")}
    hits = []
    for _ in range(runs):
        systems, truth = world(chance, tasks, rate, shape)
        scores = by_task(*systems, FULL)
        hits.append([covers(scores, truth, *cells) for cells in figures.values()])
    return dict(zip(figures, np.mean(hits, axis=0), strict=True))


def false_flips(systems, tasks, runs):
    """The old ruler really ranks the systems, and under the new they really tie."""
    chance, wrong = np.random.default_rng(0), 0
    rates = np.repeat(np.linspace(0.05, 0.95, systems), tasks)
    for _ in range(runs):
        old, new = (marks(chance.random(len(rates)) < rate) for rate in (rates, 0.5))
        crossed = Crossed(np.arange(len(rates)) % tasks, old, new)
        parts = np.split(np.arange(len(rates)), systems)
        flips, _ = flip_set([crossed.system("", rows) for rows in parts])
        wrong += any(flip.significant for flip in flips)
    return wrong / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print(f"| Tasks | Rate | Rows | {' | '.join(CHANGES)} | score |\n{'|---' * 8}|")
    for cell in product((30, 100), (0.5, 0.9), SHAPES):
        shares = [f"{share:.1%}" for share in coverage(*cell, runs).values()]
        print(f"| {' | '.join([*map(str, cell), *shares])} |", flush=True)
    for systems in (2, 8):
        share = false_flips(systems, 200, runs)
        print(f"{systems} systems that tie: a significant flip in {share:.1%} of runs")


if __name__ == "__main__":
    main()
