"""What the replay's space of agents holds, found by trying every one on the true labels.

python benchmarks/coevolve_replay_ceiling.py FILE.jsonl ... --cache FILE.sqlite
"""

import argparse
from pathlib import Path

import numpy as np
from coevolve_replay_world import World
from protocol import points


def ceilings(world, seeds):
    """For each way of picking an agent, its held-out rate under each seed."""
    tasks = np.arange(len(world.tasks))
    right, accepted = (
        np.array([table[tasks, world.picks(*plan)] for plan in world.every_plan()])
        for table in (world.passes, world.faults["basic"] == 0)
    )
    for seed in seeds:
        split = world.split(seed)
        validation, test = (np.isin(world.tasks, part) for part in (split.validation, split.test))
        held_out = right[:, test].mean(axis=1)

        def best_by(scores, held_out=held_out):
            return held_out[scores == scores.max()].mean()

        singles = world.passes[validation].mean(axis=0)
        yield {
            "the first agent": world.pass_rate(world.first_agent(seed), split.test),
            "the best system on validation": world.passes[test, singles.argmax()].mean(),
            "the best agents to the first evaluator": best_by(accepted[:, validation].sum(axis=1)),
            "the best agents on validation": best_by(right[:, validation].sum(axis=1)),
            "the best agent on all tasks": best_by(right.sum(axis=1)),
            "the best agent on the test set": held_out.max(),
            "a perfect chooser": world.passes[test].any(axis=1).mean(),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps sandbox runs")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for path in options.files:
        found = list(ceilings(World(path, options.cache), range(options.seeds)))
        for name in found[0]:
            print(f"{path.stem:12} {name:40} {points([one[name] for one in found])}")


if __name__ == "__main__":
    main()
