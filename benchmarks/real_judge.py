"""Evolve from a naive, one-order judge of pairs, with a real model.

python benchmarks/real_judge.py FILE.jsonl --slice NAME --model ollama/NAME --replies FILE.sqlite

Each split is a new project. They share only the store of replies, which holds no label.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import fmean, stdev

from protocol import empty_project, load, split, without_judges

NAIVE = '''
[rule]
kind = "prompt"
both_orders = false
probabilities = false
max_tokens = 40
text = """
Instruction:
{input}

Response A:
{output_a}

Response B:
{output_b}

Which response follows the instruction better? Answer with a single letter, A or B."""
'''


def evolve(project, training, options, seed):
    (naive := project.path / "naive.toml").write_text(NAIVE, "utf-8")
    return project.evolve(
        training, from_=naive, method=options.method, seed=seed, model=options.model
    )


def trial(rows, options, seed):
    """The decision, and the held-out accuracy of the naive judge, the finalist and the current."""
    training, held_out = split(rows, round(0.6 * len(rows)), seed)
    with empty_project(replies=options.replies) as project:
        result = evolve(project, training, options, seed)

        def accuracy(criterion):
            judged = project.score(held_out, criterion=criterion, model=options.model).rows
            return fmean(j.verdict == row["label"] for j, row in zip(judged, held_out, strict=True))

        return result.decision, *map(accuracy, ("v1", result.candidate or "v1", "current"))


def once(rows, options):
    """For a slow model: one run on the shortest pairs, told in full."""
    rows.sort(key=lambda row: len(row["input"] + row["output_a"] + row["output_b"]))
    training = [
        {**row, "split": "gate" if at % 3 else "dev"} for at, row in enumerate(rows[: options.once])
    ]
    with empty_project(replies=options.replies) as project:
        result = evolve(project, training, options, seed=0)
        print(result.summary, *result.reasons, *result.rule, result.cost, sep="\n")
        print(*project.show(result.candidate or "v1").search, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--slice", help="keep only the rows of this slice")
    parser.add_argument("--model", required=True)
    parser.add_argument("--replies", type=Path, required=True, help="keeps them between runs")
    parser.add_argument("--method", default="tune")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--once", type=int, metavar="PAIRS", help="one run, a third of it dev")
    options = parser.parse_args()
    rows = [
        without_judges(row)
        for row in load(options.file)
        if options.slice in (None, row.get("slice"))
    ]
    if options.once:
        once(rows, options)
        return
    decisions, naive, finalist, current = zip(
        *(trial(rows, options, seed) for seed in range(options.splits)), strict=True
    )
    gains = [new - old for old, new in zip(naive, finalist, strict=True)]
    spread = f" (standard deviation {stdev(gains):.3f})" if len(gains) > 1 else ""
    print(f"{options.method}, {len(rows)} pairs: {dict(Counter(decisions))}")
    print(
        f"held-out accuracy: naive {fmean(naive):.3f}, finalist {fmean(finalist):.3f}, "
        f"current {fmean(current):.3f}; the finalist gains {fmean(gains):+.3f}{spread}"
    )


if __name__ == "__main__":
    main()
