"""Held-out accuracy after labels that `label --for dev` chose, and after as many random ones.

python benchmarks/labels_chosen.py --seeds 20 FILE.jsonl ...
"""

import argparse
import random
import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from direct import development
from protocol import empty_project, interval, load, quality, split

from gaugeblock.core.progress import silent
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.promotion.first import FIRST_ODDS
from gaugeblock.engine.promotion.sealed import ONE_CLASS_ACCURACY
from gaugeblock.engine.workspace import workspace
from gaugeblock.methods import PROPOSERS
from gaugeblock.search.development import Brief
from gaugeblock.search.exam import Exam
from gaugeblock.store.draws import Answer


def reshuffled(rows, seed):
    """Tasks are drawn in the order of their names' hashes, so each seed names them anew."""
    return [row | {"task": f"{seed} {row['task']}"} for row in rows]


def chosen(pool, truth, count, cache):
    """Ids in the order asked, five at a time as on the page, and the CPU seconds of each draw."""
    ids, seconds = [], []
    grades = [label for label in truth.values() if not isinstance(label, str)]
    scale = (min(grades), max(grades)) if grades else None
    with empty_project(cache=cache) as project:
        project.add(pool)
        with workspace(project.path, project.name, silent, "read", {}) as space:
            desk = Desk(space, nullcontext, "dev", scale=scale)
            while len(ids) < count:
                start, cases = time.process_time(), desk.cases(5)
                seconds.append(time.process_time() - start)
                desk.answer([Answer(one.key, "the file", "given", truth[one.id]) for one in cases])
                ids += [one.id for one in cases]
    return ids, seconds


def searched(data, labels, seed):
    """The default search's rule, if a first `evolve` on these labels would install it.

    Without a project, so that a seed's searches share their detectors' readings.
    """
    data = replace(data, labels=labels)
    found, exam = PROPOSERS["auto"](data, Brief(seed)), Exam(data)
    if not found or found.odds < FIRST_ODDS:
        return None
    constant = [exam.labels.best_constant()] * len(exam)
    is_better = (
        exam.labels.gain(constant, exam.verdicts(found.rule)).estimate > 1e-9
        if exam.labels.vary
        else exam.score(found.rule) >= ONE_CLASS_ACCURACY
    )
    return found.rule if is_better else None


def accuracy(rule, test):
    """No rule scores as a constant answer."""
    verdicts = [j.verdict for j in rule.judge(test.batch)] if rule else None
    return quality(verdicts or test.labels[:1] * len(test.labels), test.labels)


def measure(path, sizes, seeds, cache):
    rows, runs, waits = load(path), defaultdict(list), []
    truth = {
        r["id"]: r["label"] if isinstance(r["label"], str) else float(r["label"]) for r in rows
    }
    for seed in range(seeds):
        pool, held_out = split(reshuffled(rows, seed), 0, seed)
        picked, seconds = chosen(pool, truth, max(sizes), cache)
        waits.append(seconds)
        arms = {
            "chosen": picked,
            "random": random.Random(seed).sample([r["id"] for r in pool], max(sizes)),
        }
        data = development([row | {"label": truth[row["id"]]} for row in pool], cache)
        test = development(held_out, cache)
        for size, (arm, ids) in product(sizes, arms.items()):
            given = set(ids[:size])
            labels = [truth[row["id"]] if row["id"] in given else None for row in pool]
            rule = searched(data, labels, seed)
            runs[size, arm].append((accuracy(rule, test), bool(rule)))
    later = [wait for seconds in waits for wait in seconds[1:]]
    print(
        f"{path.stem}, {seeds} seeds. Median first draw {median(s[0] for s in waits):.2f} s; "
        f"later ones {median(later):.3f} s, at most {max(later):.2f} s."
    )
    for size in sizes:
        (ours, installed), (theirs, also) = (zip(*runs[size, arm], strict=True) for arm in arms)
        gains = [one - other for one, other in zip(ours, theirs, strict=True)]
        print(
            f"  {size:3} labels: chosen {interval(ours)}, random {interval(theirs)}, "
            f"difference {interval(gains, '+')}; installed {sum(installed)} and {sum(also)}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, nargs="+", default=[10, 15, 30, 50, 100])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cache", type=Path, help="keep sandbox runs here between invocations")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        cache = (options.cache or Path(scratch, "cache.sqlite")).resolve()
        for path in options.files:
            measure(path, options.labels, options.seeds, cache)


if __name__ == "__main__":
    main()
