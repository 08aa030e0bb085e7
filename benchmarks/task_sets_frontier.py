"""Whether a fifth of the tasks, chosen on half the systems, ranks the rest as all tasks do."""

import argparse
from pathlib import Path

import numpy as np
from protocol import load

from gaugeblock.methods.frontier import SHARE, agreement, choose


def results_in(path):
    rows = load(path)
    tasks, systems = (sorted({row[key] for row in rows}) for key in ("task", "system"))
    passed = {(row["task"], row["system"]): row["label"] == "pass" for row in rows}
    return np.array([[passed.get((t, s), np.nan) for s in systems] for t in tasks], float)


def agreements(seen, unseen, chance):
    """Of chosen tasks, random ones, and random ones among those that most seen systems ran."""
    size, order = round(SHARE * len(seen)), chance.permutation(len(seen))
    seen, unseen = seen[order], unseen[order]
    chosen = list(map(int, choose(list(map(str, range(len(seen)))), seen, size)))
    covered = np.argsort(np.isnan(seen).sum(axis=1), kind="stable")[:size]
    return [agreement(unseen, tasks) for tasks in (chosen, range(size), covered)]


def over_splits(results, splits, chance):
    halves = (np.array_split(chance.permutation(results, axis=1), 2, axis=1) for _ in range(splits))
    return np.array([agreements(*both, chance) for both in halves], float)


def main(path):
    results, chance = results_in(path), np.random.default_rng(0)
    found = over_splits(results, 2000, chance)
    print(f"{path.name}: chosen, random, random among the best covered", found.mean(0).round(3))
    # Splits share their systems, so the interval that counts is the jackknife over systems.
    count = results.shape[1]
    others = (np.delete(results, one, axis=1) for one in range(count))
    without = np.array([over_splits(rest, 2000, chance).mean(axis=0) for rest in others])
    for at, name in ((1, "random"), (2, "best covered")):
        gains = found[:, 0] - found[:, at]
        by_splits = 1.96 * gains.std() / np.sqrt(len(gains))
        by_systems = 2.2 * np.sqrt(count - 1) * (without[:, 0] - without[:, at]).std()
        print(
            f"  gain over {name}: {gains.mean():+.3f} ± {by_splits:.3f} over splits, "
            f"± {by_systems:.3f} over systems"
        )
    weak, strong = np.array_split(results[:, np.argsort(np.nanmean(results, axis=0))], 2, axis=1)
    ahead = np.mean([agreements(weak, strong, chance) for _ in range(200)], axis=0)
    print("  chosen on the weaker half, ranking the stronger:", ahead.round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for path in parser.parse_args().files:
        main(path)
