"""ACCEL, Robust PLR and random levels, with one learner that trains on 13 by 13 mazes.

`tune` gives each arm the same trials, on validation levels. `test` runs each arm's best on the
held-out levels, with other seeds. `sparse` gives all three the demo's poor generator.

ACCEL beats random levels if the 95% interval of its gain at the end is above zero. It halves their
steps if its mean at half the steps is at least theirs at the end.
"""

import argparse
from functools import cache, partial

import numpy as np
from protocol import interval

from gaugeblock.demo import mazes
from gaugeblock.methods import accel
from gaugeblock.search.rl import ppo
from gaugeblock.search.rl.levels import Levels, as_text, each
from gaugeblock.search.rl.pupil import Pupil

POINTS, SIDE = 4, 31
# The learner; the fewest and most walls of a generated level; the batch and the buffer.
TRIALS = [
    ({"rate": 1e-3}, (0, 60), {"children": 32}),
    ({"rate": 4e-4}, (20, 80), {"children": 32}),
    ({"rate": 4e-4}, (50, 90), {"children": 16, "temperature": 1.0}),
    ({"rate": 4e-4, "discount": 0.97}, (40, 70), {"batch": 16, "buffer": 64}),
    ({"rate": 1e-3, "discount": 0.98, "entropy": 0.03}, (50, 80), {"children": 32, "buffer": 64}),
    ({"rate": 6e-4, "discount": 0.995}, (30, 80), {"children": 32, "temperature": 0.5}),
    ({"rate": 1e-3, "minibatch": 512, "trace": 0.8}, (50, 80), {"temperature": 1.0}),
    ({"rate": 6e-4, "entropy": 0.003}, (40, 80), {"regret": "positive-value-loss"}),
    ({"rate": 6e-4, "entropy": 0.03, "trace": 0.8}, (60, 90), {"children": 32, "temperature": 1.0}),
    ({"rate": 4e-4, "trace": 0.8}, (50, 90), {"temperature": 1.0}),
    ({"rate": 4e-4, "trace": 0.6, "entropy": 0.02}, (40, 80), {"children": 8, "temperature": 1.0}),
]
ARMS = ("random", "accel", "robust-plr")
BEST = {"random": TRIALS[9], "accel": TRIALS[9], "robust-plr": TRIALS[6]}
BEST["random, the paper's walls"] = (BEST["random"][0], (0, 60), {})
SPARSE = dict.fromkeys(ARMS, ({}, (0, 10), {"temperature": 1.0, "children": 8}))


def run(arm, trial, seed, tested, steps, counts=2):
    """Solve rates at even intervals of training steps and, for a second count, of all steps."""
    learner, (fewest, most), search = trial
    settings = accel.Settings(**{"buffer": 256, "replay": 0.95} | search)
    chance, marking = np.random.default_rng(seed).spawn(2)
    generate = partial(mazes.scattered, fewest=fewest, most=most)
    editor = each(mazes.edit) if arm == "accel" else None
    levels = Levels(mazes.Maze, generate, editor, mazes.distance)
    levels.held_out = dict.fromkeys(map(as_text, mazes.designed(tested, SIDE)))
    pupil = Pupil(levels, ppo.Settings(**learner), chance, settings.regret_of, 2 * SIDE**2)
    turn, buffer = accel.control if "random" in arm else accel.turn, settings.empty()
    solve_rate = cache(lambda trained: float(pupil.solve_rates(1, marking).mean()))
    curves = [[] for _ in range(counts)]
    while len(curves[0]) < POINTS:
        turn(pupil, levels, buffer, settings, chance)
        for curve, spent in zip(
            curves, (pupil.trained, pupil.trained + pupil.scored), strict=False
        ):
            if len(curve) < min(POINTS, spent * POINTS // steps):
                curve.append(solve_rate(pupil.trained))
    return np.array(curves)


def tune(arm):
    """The best three of nine short trials, and the last two trials, are run in full."""

    def rate(number, seeds=(100,), steps=400_000):
        curves = [run(arm, TRIALS[number], seed, mazes.VALIDATION, steps, 1)[0] for seed in seeds]
        found = np.mean(curves, axis=0)[1:].mean()
        print(f"{arm}, trial {number}, {steps:,} steps: {found:.3f}", flush=True)
        return found

    finalists = [*sorted(range(9), key=rate)[-3:], 9, 10]
    print("Best:", max(finalists, key=partial(rate, seeds=(101, 102), steps=600_000)))


def compare(arms, tested, steps, seeds):
    curves = {arm: [] for arm in arms}
    for seed in range(seeds):
        for arm, trial in arms.items():
            curves[arm].append(curve := run(arm, trial, seed, tested, steps))
            print(arm, seed, curve.round(3).tolist(), flush=True)
    for count, name in enumerate(("training steps", "all steps")):
        rates = {arm: np.array(its)[:, count] for arm, its in curves.items()}
        print(f"\nCounting {name}, with 95% intervals over {seeds} seeds")
        for arm, its in rates.items():
            half, end = its[:, POINTS // 2 - 1], its[:, -1]
            print(f"{arm}: {interval(end)}; at half the steps {interval(half)}")
            for control in (other for other in arms if "random" in other and other != arm):
                final = rates[control][:, -1]
                print(f"  over the final rate of {control}: {interval(end - final)}")
                print(f"    at half the steps: {interval(half - final)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["tune", "test", "sparse"])
    job = parser.parse_args().job
    if job == "tune":
        for arm in ARMS:
            tune(arm)
    elif job == "test":
        compare(BEST, mazes.HELD_OUT, 600_000, 8)
    else:
        compare(SPARSE, mazes.VALIDATION, 300_000, 5)
