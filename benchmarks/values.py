"""Inferred values against equal weights and the best single dimension, on held-out tasks.

python benchmarks/values.py --seeds 20 FILE.jsonl [--without COLUMN]

The file has graded labels and `judge.*` scores. Pairs are made from two outputs for one task whose
grades differ. Every training label is open to the search, and to each baseline.
"""

import argparse
import random
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from protocol import empty_project, interval, load, split
from scipy.stats import spearmanr


def pairs_of(rows, names, chance):
    by_task = defaultdict(list)
    for row in rows:
        by_task[row["task"]].append(row)
    couples = [chance.sample(two, 2) for its in by_task.values() for two in combinations(its, 2)]
    return [
        {"input": a["input"], "task": a["task"], "label": "a" if a["label"] > b["label"] else "b"}
        | {f"{c}_{s}": row[c] for s, row in (("a", a), ("b", b)) for c in ("output", *names)}
        for a, b in couples
        if a["label"] != b["label"]
    ]


def quality(figures, rows):
    """Rank correlation with the grades, or the share of pairs that are ordered rightly."""
    labels = [row["label"] for row in rows]
    if isinstance(labels[0], str):
        return np.mean(np.sign(figures) == [1 if label == "a" else -1 for label in labels])
    return spearmanr(figures, labels).statistic


def scores(rows, names):
    """By side, row and dimension."""
    sides = ("_a", "_b") if "output_a" in rows[0] else ("",)
    return np.array([[[row[name + side] for name in names] for row in rows] for side in sides])


def baselines(training, held_out, names):
    seen, unseen = scores(training, names), scores(held_out, names)
    known, new = (one[0] - one[1] if len(one) == 2 else one[0] for one in (seen, unseen))
    singles = [quality(column, held_out) for column in new.T]
    return {
        "equal weights": quality((new / np.ptp(seen, axis=(0, 1))).mean(axis=1), held_out),
        "equal weights, raw scores": quality(new.mean(axis=1), held_out),
        "best single, by training": singles[np.argmax([quality(c, training) for c in known.T])],
        "best single, in hindsight": max(singles),
    }


def inferred(training, held_out):
    with empty_project() as project:
        outcome = project.evolve([row | {"split": "dev"} for row in training], method="values")
        if not outcome.candidate:
            return 0.5 * isinstance(held_out[0]["label"], str), "nothing"
        assert outcome.decision == "needs_approval"
        project.approve(outcome.candidate, by="the benchmark", why="to measure it")
        verdicts = [row.verdict for row in project.score(held_out).rows]
    account = next(r for r in outcome.reasons if "simplest" in r).partition(": ")[2].rstrip(".")
    account += " and a clause" * any("call for" in reason for reason in outcome.reasons)
    return quality([{"a": 1, "b": -1, "tie": 0}.get(v, v) for v in verdicts], held_out), account


def trial(rows, names, source, size, seed):
    chance = random.Random(seed)
    labelled = {row["id"]: row for row in rows}
    training, held_out = split(rows, 0, seed)
    training = [labelled[row["id"]] for row in training]
    if source == "pairs":
        training, held_out = (pairs_of(part, names, chance) for part in (training, held_out))
    training = chance.sample(training, min(size, len(training)))
    figure, account = inferred(training, held_out)
    return {"values": figure} | baselines(training, held_out, names), account


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--without", nargs="*", default=[])
    parser.add_argument("--sizes", type=int, nargs="*", default=[30, 100, 1000])
    options = parser.parse_args()
    rows = [{c: v for c, v in r.items() if c not in options.without} for r in load(options.file)]
    names = [column for column in rows[0] if column.startswith("judge.")]
    for source in ("ratings", "pairs"):
        for size in options.sizes:
            runs = [trial(rows, names, source, size, seed) for seed in range(options.seeds)]
            own = np.array([run["values"] for run, _ in runs])
            print(f"Up to {size} {source}: {interval(own)}; {dict(Counter(a for _, a in runs))}")
            for name in list(runs[0][0])[1:]:
                other = np.array([run[name] for run, _ in runs])
                print(f"  {name}: {other.mean():.3f}; ahead of it by {interval(own - other)}")


if __name__ == "__main__":
    main()
