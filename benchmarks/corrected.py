"""The corrected rate beside ppi-python's on the same simulated files, and a test of its plans."""

import argparse
from collections import defaultdict
from dataclasses import replace
from statistics import fmean, median
from tempfile import TemporaryDirectory

import numpy as np
from corrected_worlds import World, coverage_and_width, ours
from ppi_py import ppi_mean_ci

import gaugeblock as gb

SETTINGS = {
    **{
        f"judge {passes:.0%}/{fails:.0%}": {"recalls": (passes, fails)}
        for passes, fails in [
            *((right, right) for right in (0.6, 0.75, 0.85, 0.9, 0.95, 0.98)),
            *((0.98, 0.6), (0.7, 0.95), (1, 0.86)),
        ]
    },
    "30% of fails unjudged": {"silent": 0.3},
    "5 a task, rows labelled": {"per_task": 5},
    "5 a task, tasks labelled": {"per_task": 5, "whole_tasks": True},
    "5 a task, unrelated": {"per_task": 5, "alike": 0},
    "grades": {"graded": True},
}


def ppi(file):
    """PPI++ with its default tuning. It takes no missing verdicts, so they get the middle."""
    worth = {"pass": 1, "fail": 0, None: fmean(file.bounds)}
    said = np.array([worth.get(verdict, verdict) for verdict in file.verdicts], float)
    truths = np.array(file.truths, float)
    known = ~np.isnan(truths)
    ends = ppi_mean_ci(truths[known], said[known], said[~known], alpha=0.05)
    return tuple(float(np.squeeze(end)) for end in ends)


def intervals(runs):
    print("| Setting | Rate | Labels | Ours covers | Width | ppi covers | Width | Ratio | Miss |")
    for name, setting in SETTINGS.items():
        for world in (World(mean, n, **setting) for mean in (0.5, 0.9) for n in (30, 100)):
            both = zip(*((ours(file), ppi(file)) for file in world.files(runs)), strict=True)
            (covers, width), (theirs, wide) = (coverage_and_width(f, world.truth) for f in both)
            misses = {"coverage": covers < 0.94, "width": theirs >= 0.94 and width > 1.1 * wide}
            print(
                f"| {name} | {world.mean} | {world.labels} | {covers:.1%} | {width:.3f} "
                f"| {theirs:.1%} | {wide:.3f} | {width / wide:.2f} "
                f"| {' '.join(miss for miss in misses if misses[miss])} |",
                flush=True,
            )


def plans(runs):
    """Plan from a pilot, then label that many rows of a new file."""
    print("\n| Setting | Rate | Pilot | Wanted | Median plan | Half-width: 10%, median, 90% |")
    for name in ("judge 85%/85%", "judge 98%/60%", *list(SETTINGS)[-5:]):
        for mean, pilot in ((0.5, 30), (0.5, 100), (0.9, 30), (0.9, 100)):
            world = World(mean, pilot, rows=5000, **SETTINGS[name])
            wanted, chance = 0.08 if world.graded else 0.04, np.random.default_rng(1)
            planned = [
                file.correction().labels_needed(wanted, world.rows) or world.rows
                for file in world.files(runs)
            ]
            got = [np.ptp(ours(replace(world, labels=n).draw(chance))) / 2 for n in planned]
            spread = ", ".join(f"{half:.3f}" for half in np.quantile(got, [0.1, 0.5, 0.9]))
            print(f"| {name} | {mean} | {pilot} | {wanted} | {median(planned):.0f} | {spread} |")


def after_evolve(runs):
    """Twenty judges are equally poor, so whichever the search picks has been lucky."""
    print("\n| Rate | Labels | Criterion | Runs | Corrected covers | Labels alone cover |")
    for mean, labels in ((0.5, 30), (0.5, 100), (0.9, 30), (0.9, 100)):
        chance, found = np.random.default_rng(2), defaultdict(list)
        for _ in range(runs):
            passes = chance.random(400) < mean
            said = passes[:, None] == (chance.random((400, 20)) < 0.7)
            rows = [
                {"input": f"Q{n}", "output": "A", "label": int(passes[n])}
                | {f"judge.j{judge}": int(said[n, judge]) for judge in range(20)}
                for n in range(400)
            ]
            first, later = (
                [row | {"label": None} if n >= count else row for n, row in enumerate(rows)]
                for count in (labels, 2 * labels)
            )
            with TemporaryDirectory() as folder:
                project = gb.open(folder)
                decision = project.evolve(first, from_="column:j0", without=["text"])
                found["current, same file"].append(project.score(first))
                finalist = project.score(later, criterion=decision.candidate or "current")
                found["finalist, as many new labels"].append(finalist)
        for name, scores in found.items():
            pairs = [(s.corrected, s.labels_only) for s in scores if s.corrected]
            covers = [fmean(i.low <= mean <= i.high for i in f) for f in zip(*pairs, strict=True)]
            shown = " | ".join(f"{share:.1%}" for share in covers)
            print(f"| {mean} | {labels} | {name} | {len(pairs)} | {shown} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--only", choices=["intervals", "plans", "after_evolve"])
    given = parser.parse_args()
    for part, cost in ((intervals, 1), (plans, 20), (after_evolve, 20)):
        if given.only in (None, part.__name__):
            part(max(1, given.runs // cost))
