"""Accuracy and corrected rates in a project whose labels are mostly no random sample.

python benchmarks/labels_unbiased.py FILE.jsonl --judge COLUMN

Each run labels 40 cases for development, up to 40 where a rival disagrees with the judge, and
30 for rates. Then it measures the judge on the file: with no labels in it, with those
labels, and with all. The rival is made up: it is right nine times in ten.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from labels_chosen import reshuffled
from protocol import empty_project, interval, load

from gaugeblock.core.verdicts import as_score, parse_verdict
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.corrected import Correction

COUNTS = {"dev": 40, "gate": 40, "rates": 30}
OPPOSITE = {"pass": "fail", "fail": "pass", "a": "b", "b": "a"}


def is_right(row):
    return float(row["judge.first"] == row["label"])


def naive(rows, given):
    """The same estimators, given every label that was collected."""
    labelled = [row for row in rows if row["id"] in given]
    truths = [as_score(row["label"]) if row["id"] in given else None for row in rows]
    return (
        Correction(
            [([r["judge.first"] for r in rows], truths, [r["task"] for r in rows])]
        ).interval(),
        clustered_mean(
            list(map(is_right, labelled)), [r["task"] for r in labelled], (0, 1)
        ).interval(),
    )


def run(rows, cache):
    """The corrected rate and the accuracy, by what the file holds, and the labels asked for."""
    truth, given = {row["id"]: row["label"] for row in rows}, set()

    def labeller(case):
        given.add(case["id"])
        return truth[case["id"]]

    def holding(ids):
        return [row if row["id"] in ids else row | {"label": None} for row in rows]

    with empty_project(cache=cache) as project:
        project.add(holding(()))
        project.challenge("column:first")
        for need, count in COUNTS.items():
            rival = "column:second" if need == "gate" else None
            project.label(rival, for_=need, labeller=labeller, count=count)
        files = {"no labels": holding(()), "those labels": holding(given), "all labels": rows}
        return {
            name: (
                project.score(file, criterion="column:first").corrected,
                project.audit(file, criterion="column:first").accuracy,
            )
            for name, file in files.items()
        } | {"naive": naive(rows, given)}, len(given)


def judged(row, column, chance):
    """With no text, which a recorded judge does not need and which takes the time."""
    first, label = parse_verdict(row[column]), parse_verdict(row["label"])
    second = label if chance.random() < 0.9 else OPPOSITE[label]
    outputs = {name: f"{name} of {row['id']}" for name in row if name.startswith("output")}
    kept = {name: row[name] for name in ("id", "task")} | {"label": label}
    return kept | outputs | {"input": row["task"], "judge.first": first, "judge.second": second}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--judge", required=True)
    parser.add_argument("--seeds", type=int, default=40)
    options = parser.parse_args()
    chance = random.Random(0)
    rows = [judged(row, options.judge, chance) for row in load(options.file)]
    truths = fmean(as_score(row["label"]) for row in rows), fmean(map(is_right, rows))
    found, counts = defaultdict(list), []
    with TemporaryDirectory() as scratch:
        for seed in range(options.seeds):
            figures, count = run(reshuffled(rows, seed), Path(scratch, "cache.sqlite"))
            counts.append(count)
            for name, pair in figures.items():
                found[name].append(pair)
    print(f"{options.file.stem}: {options.seeds} runs, of {fmean(counts):.0f} labels on average")
    for at, what in enumerate(("corrected rate", "accuracy")):
        print(f"  {what}, truly {truths[at]:.3f}")
        for name, pairs in found.items():
            shown = [pair[at] for pair in pairs if pair[at]]
            errors = [one.estimate - truths[at] for one in shown]
            covered = sum(one.low <= truths[at] <= one.high for one in shown)
            width = fmean(one.high - one.low for one in shown)
            print(
                f"    {name:13} bias {interval(errors, '+')}, "
                f"covered {covered} of {len(shown)}, width {width:.3f}"
            )


if __name__ == "__main__":
    main()
