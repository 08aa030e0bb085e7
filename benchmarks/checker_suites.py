"""Strengthen weak test suites, and try them on solutions from systems that the search never saw.

    python benchmarks/checker_suites.py code_mbpp_tests.jsonl.gz code_mbpp.jsonl

The search gets each task's `base_tests` and reference, and the solutions of half the systems. It
never gets `plus_tests`, and gets the labels of those solutions only under `--labels`. The search's
settings were chosen on the half of the tasks that comes first by digest.
"""

import argparse
import gzip
import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from protocol import empty_project, load

from gaugeblock.core.hashing import digest
from gaugeblock.rules import Criterion


def suite(tasks):
    """As a checker's source. The one import that the tests make goes above them."""
    checks = {task["input"]: task["base_tests"].replace("import math\n", "") for task in tasks}
    return f"import math\n\nCHECKS = {checks!r}\n"


def halves(systems, splits):
    """Each shuffle gives two splits, so that every system is held out equally often."""
    for split in range(splits):
        shuffled = random.Random(split // 2).sample(systems, len(systems))
        yield set(shuffled[split % 2 :: 2])


def judged(tasks, rows, seen, labels, cache):
    """The other systems' rows that `base_tests` passes, each with the evolved suite's verdict."""
    references = {task["task"]: task["reference"] for task in tasks}
    given = [
        {key: row[key] for key in ("id", "task", "system", "input", "output")}
        | {"reference": references[row["task"]]}
        | ({"label": row["label"], "split": "dev"} if labels else {})
        for row in rows
        if row["system"] in seen
    ]
    unseen = [row for row in rows if row["system"] not in seen and row["base_tests"] == "pass"]
    with empty_project(cache=cache) as project:
        (weak := project.path / "suite.py").write_text(suite(tasks))
        outcome = project.evolve(given, from_=weak, method="opencomputer")
        old, new = (Criterion.from_toml(project.show(v).toml).rule for v in ("v1", "current"))
        added = [len(b.checks) - len(a.checks) for a, b in zip(old.tasks, new.tasks, strict=True)]
        print(f"  {outcome.summary} Added {np.mean(added):.1f} tests a task, at most {max(added)}.")
        blind = [{key: row[key] for key in ("id", "input", "output")} for row in unseen]
        return list(zip(unseen, project.score(blind).rows, strict=True))


def rates(results, tasks):
    """Caught and rejected, with 95% intervals from resampling the tasks."""
    counts = defaultdict(Counter)
    for row, scored in results:
        counts[row["task"]].update([row["label"], (row["label"], scored.verdict == "pass")])
    keys = [("fail", False), "fail", ("pass", False), "pass"]
    table = np.array([[counts[task][key] for key in keys] for task in tasks])
    draws = table[np.random.default_rng(0).integers(len(table), size=(2000, len(table)))].sum(1)
    total, told = table.sum(0), []
    for name, at in (("caught", 0), ("rejected", 2)):
        low, high = np.quantile(draws[:, at] / draws[:, at + 1], [0.025, 0.975])
        told.append(
            f"{name} {total[at] / total[at + 1]:.1%} [{low:.1%}, {high:.1%}] of {total[at + 1]}"
        )
    return ", ".join(told)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", type=Path)
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--labels", action="store_true")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    tasks = list(map(json.loads, gzip.decompress(options.tests.read_bytes()).splitlines()))
    rows = load(options.solutions)
    names, results = sorted((task["task"] for task in tasks), key=digest), []
    for seen in halves(sorted({row["system"] for row in rows}), options.splits):
        results += (found := judged(tasks, rows, seen, options.labels, options.cache))
        print(f"  {rates(found, names)}", flush=True)
    cut = (len(names) + 1) // 2
    for part, its in (("all", names), ("tuning", names[:cut]), ("other", names[cut:])):
        print(f"{part} tasks: {rates(results, its)}")


if __name__ == "__main__":
    main()
