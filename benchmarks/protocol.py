"""What the benchmarks share. The protocol holds out 40% of the tasks, and keeps N labels."""

import json
import random
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from scipy.stats import sem, spearmanr, t

import gaugeblock as gb


def load(path):
    """A JSON Lines file as dicts, with absolute database paths."""
    rows = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    for row in rows:
        if "database" in row:
            row["database"] = str(Path(path).parent.resolve() / row["database"])
    return rows


@contextmanager
def empty_project(name="default", **shared):
    """Projects may share a file as their `cache` or `replies`, since neither holds a label."""
    files = {store: Path(file).resolve() for store, file in shared.items() if file}
    # A project refuses symbolic links, and a hard one must be on the same disk.
    with TemporaryDirectory(dir=next((file.parent for file in files.values()), None)) as folder:
        for store, file in files.items():
            file.touch()
            Path(folder, f"{store}.sqlite").hardlink_to(file)
        yield gb.open(folder, name=name)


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
        tasks = [[without_judges(chance.choice(task))] for task in tasks]
    cut = round(0.4 * len(tasks))
    held_out, training = (
        [row for task in part for row in task] for part in (tasks[:cut], tasks[cut:])
    )
    kept = set(chance.sample(range(len(training)), labels))
    return [
        row if at in kept else {**row, "label": None} for at, row in enumerate(training)
    ], held_out


def without_judges(row):
    return {column: cell for column, cell in row.items() if not column.startswith("judge.")}


def interval(values, sign="", places=3):
    """The mean over seeds, and half the width of its 95% interval."""
    half = t.ppf(0.975, len(values) - 1) * sem(values)
    return f"{fmean(values):{sign}.{places}f} ± {half:.{places}f}"


def points(rates):
    return interval([100 * rate for rate in rates], places=1)


def quality(verdicts, labels):
    """Balanced accuracy with no verdict counted wrong or, for grades, rank correlation."""
    if not isinstance(labels[0], str):
        grades = [0 if verdict is None else verdict for verdict in verdicts]
        return spearmanr(grades, labels).statistic if len(set(grades)) > 1 else 0.0
    pairs = list(zip(verdicts, labels, strict=True))
    return fmean(fmean(v == label for v, label in pairs if label == one) for one in set(labels))
