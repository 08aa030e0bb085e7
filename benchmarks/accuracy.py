"""Held-out accuracy of `evolve` with default settings, each run in an empty project.

python benchmarks/accuracy.py --labels 30 FILE.jsonl ...
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from protocol import empty_project, load, quality, split


def trial(path, options, cache, seed):
    """The held-out quality, and whether a judge was installed."""
    training, held_out = split(load(path), options.labels, seed, bare=options.bare)
    labels = [row.pop("label") for row in held_out]
    with empty_project(cache=cache) as project:
        if project.evolve(training, seed=seed).version is None:
            return quality([labels[0]] * len(labels), labels), False
        return quality([row.verdict for row in project.score(held_out).rows], labels), True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, default=30)
    parser.add_argument("--bare", action="store_true", help="one output a task, and no judge.*")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--cache", type=Path, help="keep sandbox runs here between invocations")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, ProcessPoolExecutor() as workers:
        cache = options.cache or Path(scratch, "cache.sqlite")
        for path in options.files:
            run = partial(trial, path, options, cache)
            scores, installed = zip(*workers.map(run, range(options.seeds)), strict=True)
            print(
                f"{path.stem:22} labels {options.labels:3}{', bare' if options.bare else ''}: "
                f"{fmean(scores):.3f} ± {stdev(scores) / len(scores) ** 0.5:.3f}  "
                f"lowest {min(scores):.3f}  installed {sum(installed)} of {len(scores)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
