"""Made-up labellers with known values: do the ranges hold them, and do chosen cases narrow faster?

python benchmarks/values_worlds.py --runs 100
"""

import argparse
from itertools import islice
from typing import NamedTuple

import numpy as np

from gaugeblock.core.progress import silent
from gaugeblock.rules.values import Readings, Values
from gaugeblock.search.values import accounts
from gaugeblock.search.values.doubt import Doubt
from gaugeblock.search.values.testimony import Testimony

NAMES = ("w", "x", "y", "z")
EQUAL = Values(weights=dict.fromkeys(NAMES, 1.0))


class World(NamedTuple):
    kind: str = "pairwise"
    labels: int = 80
    sureness: float = 10
    """Logits, or units of a grade's noise, for the whole span of the mean."""
    weights: tuple[float, ...] = ()
    """Drawn anew for each seed, if not given."""
    rows_a_task: int = 1
    """The rows of one task share most of their scores and most of their noise."""
    veto: float = 0.0
    overlap: float = 0.0
    """How much of each score is common to all four."""


WORLDS = {
    "pairs": World(),
    "20 pairs": World(labels=20),
    "pairs without noise": World(sureness=1e9, labels=40),
    "pairs, two weights of 0": World(weights=(0.7, 0.3, 0, 0)),
    "pairs, overlapping dimensions": World(overlap=0.6, sureness=15),
    "pairs with a veto": World(veto=0.2),
    "pairs, 6 alike to a task": World(labels=120, rows_a_task=6),
    "ratings": World("graded", 40),
    "ratings, 6 alike to a task": World("graded", 120, rows_a_task=6),
    "pass/fail": World("pass_fail", sureness=15),
}


def draw(world, seed, count=None):
    """The true weights, and the readings, labels and tasks of some cases."""
    chance, count = np.random.default_rng(seed), count or world.labels
    weights = np.array(world.weights or chance.dirichlet([2] * len(NAMES)))
    sides, tasks = 1 + (world.kind == "pairwise"), np.arange(count) // world.rows_a_task
    own, shared = chance.random((2, sides, count, len(NAMES)))
    levels = own if world.rows_a_task == 1 else 0.3 * own + 0.7 * shared[:, tasks]
    levels = (1 - world.overlap) * levels + world.overlap * chance.random((sides, count, 1))
    means = levels @ weights
    lead = world.sureness * (means[0] - (means[1] if sides == 2 else 0.5))
    noise = (chance.normal if world.kind == "graded" else chance.logistic)(size=(2, count))
    lead += noise[0] if world.rows_a_task == 1 else 0.6 * noise[0] + 0.8 * noise[1, tasks]
    vetoed = levels[..., 0] < world.veto
    lead = np.where(vetoed[0] != vetoed[-1], np.where(vetoed[0], -1, 1), lead)
    words = ("b", "a") if sides == 2 else ("fail", "pass")
    labels = [one if world.kind == "graded" else words[one > 0] for one in lead.tolist()]
    return weights, Readings(NAMES, levels, np.zeros((sides, count), bool), {}), labels, tasks


def inferred(said):
    values = accounts.with_clauses(said, EQUAL, silent)
    return accounts.weighings(said, values, said.credit(values))[0]


def coverage(world, runs):
    """For each run: the share of true weights in range, the mean width, and the clauses found."""
    found = []
    for seed in range(runs):
        weights, *cases = draw(world, seed)
        said = Testimony.of(world.kind, *cases)
        values = inferred(said).values
        clauses = len(values.vetoes) + len(values.priorities)
        found.append([*held(Doubt(said, values), weights), clauses > 0])
    return np.array(found)


def held(doubt, weights):
    low, high = np.array([[r.low, r.high] for r in doubt.ranges().values()]).T
    return ((low <= weights) & (weights <= high)).mean(), (high - low).mean()


def narrowed(world, seed, is_chosen, asked=30, first=10, at_once=10, pool=400):
    """Coverage and width after `first` random labels, and `asked` more."""
    weights, readings, labels, tasks = draw(world, seed, pool)

    def doubt(known):
        given = [label if at in known else None for at, label in enumerate(labels)]
        return Doubt(Testimony.of(world.kind, readings, given, tasks), EQUAL)

    known = set(range(first if is_chosen else first + asked))
    while len(known) < first + asked:
        left = [at for at in range(pool) if at not in known]
        known |= set(islice(doubt(known).narrowing(readings, left), at_once))
    return held(doubt(known), weights)


def main():
    from protocol import interval  # Beside this script, so not on the path of a test.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    print("| Labels | Coverage | Width | A veto or priority is found |")
    for name, world in WORLDS.items():
        covered, width, clauses = coverage(world, runs).T
        print(f"| {name} | {interval(covered)} | {width.mean():.2f} | {clauses.mean():.2f} |")
    print("| Labels | Width, 30 chosen | 30 random | 60 random | Narrower by | Coverage, chosen |")
    for name in ("pairs", "pairs, two weights of 0", "ratings", "pass/fail"):
        chosen, random, twice = (
            np.array([narrowed(WORLDS[name], seed, *arm) for seed in range(runs // 2)]).T
            for arm in ((True, 30), (False, 30), (False, 60))
        )
        widths = " | ".join(f"{arm[1].mean():.3f}" for arm in (chosen, random, twice))
        print(f"| {name} | {widths} | {interval(random[1] - chosen[1])} | {interval(chosen[0])} |")


if __name__ == "__main__":
    main()
