"""The accuracy protocol: hold out 40% of the tasks, and keep N labels among the rest."""

import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr


def load(path):
    """A JSON Lines file as dicts, with absolute database paths."""
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    for row in rows:
        if "database" in row:
            row["database"] = str(Path(path).parent.resolve() / row["database"])
    return rows


def split(rows, labels, seed, *, bare=False):
    """Training rows, of which `labels` keep a label, and held-out rows.

    With `bare`, each task keeps one random output and no recorded judge.
    """
    chance = random.Random(seed)
    by_task = defaultdict(list)
    for row in rows:
        by_task[row["task"]].append(row)
    tasks = list(by_task.values())
    chance.shuffle(tasks)
    if bare:
        tasks = [[_without_judges(chance.choice(task))] for task in tasks]
    cut = round(0.4 * len(tasks))
    held_out, training = (
        [row for task in part for row in task] for part in (tasks[:cut], tasks[cut:])
    )
    kept = set(chance.sample(range(len(training)), labels))
    return [
        row if at in kept else {**row, "label": None} for at, row in enumerate(training)
    ], held_out


def _without_judges(row):
    return {column: cell for column, cell in row.items() if not column.startswith("judge.")}


def quality(verdicts, labels):
    """Balanced accuracy with no verdict counted wrong or, for grades, rank correlation."""
    if not isinstance(labels[0], str):
        grades = [0 if verdict is None else verdict for verdict in verdicts]
        return spearmanr(grades, labels).statistic if len(set(grades)) > 1 else 0.0
    pairs = list(zip(verdicts, labels, strict=True))
    return fmean(fmean(v == label for v, label in pairs if label == one) for one in set(labels))
