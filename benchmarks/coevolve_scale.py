"""How re-judging and bookkeeping grow with the budget.

    python benchmarks/coevolve_scale.py

The search and the archive are the product's. The agents are coins, and the evaluator is replaced
at every checkpoint, which is the worst case. Last comes a whole run through `Project.coevolve`.
"""

import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter, process_time
from unittest.mock import patch

import numpy as np

import gaugeblock as gb
from gaugeblock.methods import rqgm
from gaugeblock.search.archive import Archive, Measure, Record

BUDGETS = (12_288, 122_880)
TASKS = [str(task) for task in range(500)]
RECOUNTS = 200


class Coins:
    """A child is a little better or worse than its parent."""

    def __init__(self, seed, kind=Archive):
        self.chance, self.rates = np.random.default_rng(seed), [0.5]
        measures = [
            Measure("agent", "agent", TASKS, slot="judge"),
            Measure("judge", "judge", TASKS),
        ]
        self.archive = kind(measures, self.chance)
        self.seen, self.erased = Counter(), 0

    def expand(self, parents):
        for parent in parents:
            self.rates.append(np.clip(self.chance.normal(self.rates[parent], 0.03), 0.05, 0.95))
            self.archive.add(parent)

    def evaluate(self, trials):
        self.seen.update(trials)
        return [Record(*one, bool(self.chance.random() < self.rates[one.node])) for one in trials]

    def challenge(self, is_last):
        return ["judge"]

    def begin_epoch(self, erased):
        self.erased += len(erased)

    def search(self, budget):
        return rqgm.RedQueen(self.archive, self, rqgm.Settings(), self.chance).search(budget)


def judged_again(budget, seed):
    world = Coins(seed)
    for _ in world.search(budget):
        pass
    return world.erased, world.seen.total() - len(world.seen)


def timed(method):
    def timing(self, *arguments):
        start = perf_counter()
        result = method(self, *arguments)
        SECONDS[method.__name__] += perf_counter() - start
        return result

    return timing


SECONDS = Counter()
Timed = type(
    "Timed", (Archive,), {n: timed(getattr(Archive, n)) for n in ("add", "take", "record", "erase")}
)


def own_counts(archive):
    counts = [[0] * len(archive), [0] * len(archive)]
    for node in range(len(archive)):
        for record in archive.records(node):
            counts[not record.success][node] += 1
    return counts


def summed_upwards(archive, counts):
    """In one pass from the leaves, which is the cheapest recount there is."""
    successes, failures = map(list, counts)
    for node in range(len(archive) - 1, 0, -1):
        parent = archive.parents[node]
        successes[parent] += successes[node]
        failures[parent] += failures[node]
    return [successes, failures]


def bookkeeping(budget):
    """Microseconds for each evaluation. Recounts are timed at evenly spaced steps."""
    SECONDS.clear()
    world, reading, summing, due = Coins(0, Timed), [], [], 0
    with patch.object(rqgm.RedQueen, "_thompson", timed(rqgm.RedQueen._thompson)):
        for spent in world.search(budget):
            if spent >= due:
                due += budget / RECOUNTS
                start = perf_counter()
                counts = own_counts(world.archive)
                reading.append(perf_counter() - start)
                start = perf_counter()
                clades = summed_upwards(world.archive, counts)
                summing.append(perf_counter() - start)
                assert clades == world.archive.clades.tolist()
    draws = SECONDS.pop("_thompson") / budget
    return 1e6 * np.array(
        [SECONDS.total() / budget, draws, np.mean(reading) + np.mean(summing), np.mean(summing)]
    )


def whole_run(budget):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    import coevolving

    config = coevolving.config({"tasks": coevolving.tasks(400)}, budget=budget)
    with tempfile.TemporaryDirectory() as folder:
        for what in ("run", "replayed from its journal"):
            start = process_time()
            result = gb.open(folder).coevolve(config)
            seconds = process_time() - start
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{result.evaluations:,} {what}: {seconds:.1f} CPU-s, {megabytes:.0f} MB")


def main():
    print("| Budget | Erased | Judged again | Share of the budget |\n|---|---|---|---|")
    for budget in BUDGETS:
        erased, again = np.mean([judged_again(budget, seed) for seed in range(3)], axis=0)
        print(f"| {budget:,} | {erased:,.0f} | {again:,.0f} | {again / budget:.2f} |")
    print("\n| Budget | Bookkeeping | Thompson draws | Recount from records | From nodes' totals |")
    print("|---|---|---|---|---|")
    for budget in BUDGETS:
        print(f"| {budget:,} | " + " | ".join(f"{us:,.1f} µs" for us in bookkeeping(budget)) + " |")
    for budget in BUDGETS:
        whole_run(budget)


if __name__ == "__main__":
    main()
