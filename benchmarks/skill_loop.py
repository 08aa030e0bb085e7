"""The Double Ratchet on a replay of recorded systems: what each metric is worth to the skill loop.

python benchmarks/skill_loop.py FILE.jsonl ... --cache FILE.sqlite

docs/figures.md has the protocol.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from coevolve_replay import accuracy
from coevolve_replay_world import callables, opened
from protocol import empty_project, points

ARMS = "true labels", "evolved", "frozen"
SKILL_PHASES_ONLY = [[0, 25]] * 4
TRAIN_SHARE, RESAMPLES = 0.6, 10_000


def config(world, arm, seed, budget):
    """The arms differ only in what grades the skill loop."""
    tasks, start = world.task_rows(seed), world.first_agent(seed)
    searched = [row for row in tasks if row["split"] != "test"]
    # Tasks that are worded alike stay together.
    wordings = sorted({row["input"] for row in searched})
    train = set(random.Random(seed).sample(wordings, round(TRAIN_SHARE * len(wordings))))
    for row in searched:
        row["split"] = "train" if row["input"] in train else "validation"
    role = {
        **callables(world.path, world.cache),
        "tasks": tasks,
        "graded_by": None if arm == "true labels" else "judge",
    }
    peers = world.recorded(row["task"] for row in tasks)
    slot = {"criterion": "judge.toml", "anchors": world.anchors(seed), "peers": peers}
    return {
        "method": "double-ratchet",
        "workspace": {"judge.toml": world.first_evaluator},
        "budget": budget,
        "seed": seed,
        "roles": {"agent": role},
        "evaluators": {"judge": slot} if role["graded_by"] else {},
        "parameters": {
            name: {"kind": "choice", "value": start[name], "options": options}
            for name, options in world.parameters.items()
        },
        "skills": {} if arm == "evolved" else {"schedule": SKILL_PHASES_ONLY},
    }


def run(world, arm, seed, budget):
    with empty_project("judge", cache=world.cache) as project:
        result = project.coevolve(config(world, arm, seed, budget))
        figures = {"held-out rate": result.outcome.rate.estimate}
        figures["gain"] = result.outcome.gain.estimate
        if result.metric:
            figures["rate by its own metric"] = result.metric.rate.estimate
            test = world.split(seed).test
            figures["metric's accuracy"] = accuracy(world, project.show().toml, test)
    counts = {"agent runs": result.evaluations, "rounds": result.rounds}
    counts["replacements"] = sum(len(versions) - 1 for versions in result.evaluators.values())
    return figures, counts


def kept(gains, true_gains):
    """The ratio of the mean gains, with a bootstrap over seeds."""
    seeds = np.random.default_rng(0).integers(len(gains), size=(RESAMPLES, len(gains)))
    low, high = np.quantile(gains[seeds].sum(1) / true_gains[seeds].sum(1), [0.025, 0.975])
    return f"{gains.sum() / true_gains.sum():.0%} ({low:.0%} to {high:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps sandbox runs")
    parser.add_argument("--budget", type=int, default=8192)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for path in options.files:
        world, gains = opened(path, options.cache), {}
        for arm in ARMS:
            runs = [run(world, arm, seed, options.budget) for seed in range(options.seeds)]
            figures, counts = zip(*runs, strict=True)
            cells = {name: points([one[name] for one in figures]) for name in figures[0]}
            cells |= {name: f"{np.mean([one[name] for one in counts]):,.1f}" for name in counts[0]}
            gains[arm] = np.array([one["gain"] for one in figures])
            cells["of the true labels' gain"] = kept(gains[arm], gains[ARMS[0]])
            lines = (f"  {name:26}{cell}" for name, cell in cells.items())
            print(f"{path.stem}, {arm}", *lines, sep="\n", flush=True)
        print(f"{path.stem}, evolved less frozen: {points(gains['evolved'] - gains['frozen'])}")


if __name__ == "__main__":
    main()
