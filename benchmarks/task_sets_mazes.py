"""ACCEL, Robust PLR and random levels, with one learner on grid mazes.

`tune` gives each arm the same trials, on validation levels. `test` runs each arm's best on the
held-out levels, with other seeds. `sparse` gives all three the demo's poor generator.
"""

import argparse
from functools import partial

import numpy as np

from gaugeblock.demo import mazes
from gaugeblock.methods import accel
from gaugeblock.search.rl import ppo
from gaugeblock.search.rl.levels import Levels, as_text, each
from gaugeblock.search.rl.pupil import Pupil

POINTS = 10
# The learner; the fewest and most walls of a generated level; the buffer, for arms that have one.
TRIALS = [
    ({"rate": 1e-3}, (0, 60), {"temperature": 1.0, "children": 8}),
    ({"rate": 4e-4}, (20, 80), {"temperature": 1.0, "children": 8}),
    ({"rate": 4e-4, "entropy": 0.03}, (40, 90), {"temperature": 0.3, "children": 8}),
    ({"rate": 1e-3, "discount": 0.98, "entropy": 0.03}, (20, 80), {"temperature": 0.5}),
]
BEST = {"random": TRIALS[3], "accel": TRIALS[2], "robust-plr": TRIALS[2]}
SPARSE = dict.fromkeys(BEST, (TRIALS[0][0], (0, 10), TRIALS[0][2]))


def run(arm, trial, seed, tested, steps, counts_scoring):
    """Rows of training steps, all steps and the solve rate."""
    learner, (fewest, most), search = trial
    settings, chance = (
        accel.Settings(buffer=256, replay=0.95, **search),
        np.random.default_rng(seed),
    )
    generate = partial(mazes.scattered, fewest=fewest, most=most)
    editor, held_out = each(mazes.edit) if arm == "accel" else None, mazes.designed(tested)
    levels = Levels(mazes.Maze, generate, editor, mazes.distance)
    levels.held_out = dict.fromkeys(map(as_text, held_out))
    pupil = Pupil(levels, ppo.Settings(**learner), chance, settings.regret_of, mazes.MOST_STEPS)
    turn, buffer, curve = accel.control if arm == "random" else accel.turn, settings.empty(), []
    while pupil.trained + counts_scoring * pupil.scored < steps:
        while pupil.trained + pupil.scored < steps * (len(curve) + 1) / POINTS:
            turn(pupil, levels, buffer, settings, chance)
        rate = pupil.solve_rates(2, chance).mean()
        curve.append((pupil.trained, pupil.trained + pupil.scored, rate))
    return np.array(curve)


def tune(steps):
    for number, trial in enumerate(TRIALS):
        for arm in BEST:
            rates = run(arm, trial, 100, mazes.VALIDATION, steps, True)[:, 2]
            print(f"{arm}, trial {number}: {rates[-3:].mean():.3f}", rates.round(2), flush=True)


def interval(values):
    from scipy import stats

    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{np.mean(values):.3f} ({low:.3f} to {high:.3f})"


def test(arms, steps, seeds):
    curves, grid = {arm: [] for arm in BEST}, steps * np.arange(1, POINTS + 1) / POINTS
    for seed in range(seeds):
        for arm, trial in arms.items():
            curves[arm].append(curve := run(arm, trial, seed, mazes.HELD_OUT, steps, False))
            print(arm, seed, curve.round(3).tolist(), flush=True)
    for axis, name in enumerate(("training steps", "all steps")):
        rates = {
            arm: np.array([np.interp(grid, curve[:, axis], curve[:, 2]) for curve in its])
            for arm, its in curves.items()
        }
        final = rates["random"][:, -1]
        print(f"\nCounting {name}, with 95% intervals over {seeds} seeds")
        for arm, its in rates.items():
            half, reached = its[:, POINTS // 2 - 1], grid[its.mean(axis=0) >= final.mean()]
            print(f"{arm}: {interval(its[:, -1])}; at half the steps {interval(half)}")
            print(f"  first at random's final rate: {reached[0] if len(reached) else 'never'}")
            if arm != "random":
                print(f"  over random's final rate: {interval(its[:, -1] - final)}")
                print(f"  the same, at half the steps: {interval(half - final)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["tune", "test", "sparse"])
    parser.add_argument("--steps", type=int, default=600_000)
    parser.add_argument("--seeds", type=int, default=8)
    given = parser.parse_args()
    if given.job == "tune":
        tune(given.steps)
    else:
        test(BEST if given.job == "test" else SPARSE, given.steps, given.seeds)
