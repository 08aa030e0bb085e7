"""Evolve from a naive, one-order judge of pairs, with a real model.

python benchmarks/real_judge.py FILE.jsonl --slice NAME --model ollama/NAME --replies FILE.sqlite

Each split is a new project. They share only the store of replies, which holds no label.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from protocol import load, split

import gaugeblock as gb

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


def trial(rows, options, seed):
    """The decision, and the held-out accuracy of the naive judge, the finalist and the current."""
    training, held_out = split(rows, options.labels, seed)
    held_out = held_out[: options.held_out]
    labels = [row["label"] for row in held_out]
    training = [row for row in training if row["label"]]
    with TemporaryDirectory() as folder:
        Path(folder, "replies.sqlite").symlink_to(options.replies.resolve())
        (naive := Path(folder, "naive.toml")).write_text(NAIVE, "utf-8")
        project, model = gb.open(folder), options.model
        result = project.evolve(
            training,
            from_=naive,
            method=options.method,
            without=options.without,
            seed=seed,
            model=model,
        )

        def accuracy(criterion):
            judged = project.score(held_out, criterion=criterion, model=model).rows
            return fmean(row.verdict == label for row, label in zip(judged, labels, strict=True))

        if options.splits == 1:
            print(result.summary, *result.reasons, *result.rule, result.cost, sep="\n")
            print(*project.show(result.candidate or "v1").search, sep="\n")
        return result.decision, *map(accuracy, ("v1", result.candidate or "v1", "current"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--slice", help="keep only the rows of this slice")
    parser.add_argument("--model", required=True)
    parser.add_argument("--replies", type=Path, required=True, help="keeps them between runs")
    parser.add_argument("--method", default="tune")
    parser.add_argument("--without", nargs="*", default=[])
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--labels", type=int, default=60)
    parser.add_argument("--held-out", type=int, help="score only so many held-out pairs")
    options = parser.parse_args()
    rows = [
        {column: cell for column, cell in row.items() if not column.startswith("judge.")}
        for row in load(options.file)
        if options.slice in (None, row.get("slice"))
    ]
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
