"""Peak memory and speed of `score`, from 100,000 rows to a million.

    python benchmarks/score_memory.py [--rows 100000 1000000] [--job NAME ...]

Memory is the largest sum of the resident sizes of the process and its workers, sampled every 20 ms.
Speed is by their CPU time, with starting Python. The rows are made up, and the script fails if the
rate is not what was put in, or if the largest process grows by more than a quarter.
"""

import argparse
import csv
import gzip
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import spending

import gaugeblock as gb

MOST_GROWTH = 1.25
PROMPT = "Is this reply right?\n{input}\n{output}\nAnswer YES or NO."


class Job(NamedTuple):
    source: str
    """A file's suffix, for the command, or `iterator`, for `Project.score`."""
    output: str = ""
    per_task: int = 1
    """The rows of a task lie as far apart as they can."""
    labelled: bool = False
    graded: bool = False
    in_project: bool = False
    criterion: str = "column:mine"


JOBS = {
    "jsonl": Job("jsonl"),
    "jsonl-output": Job("jsonl", "jsonl", labelled=True),
    "jsonl.gz": Job("jsonl.gz", per_task=5),
    "csv": Job("csv", "csv", per_task=5, labelled=True),
    "tsv.gz": Job("tsv.gz"),
    "parquet": Job("parquet", "json", labelled=True, graded=True),
    "iterator": Job("iterator", "jsonl", per_task=5),
    "project": Job("jsonl", labelled=True, in_project=True),
    "evolved": Job("jsonl", per_task=5, in_project=True, criterion="current"),
    "model": Job("iterator", criterion="judge.md"),
}


def rows(job, count):
    """Seven in ten are right."""
    for at in range(count):
        task, is_right = at % (count // job.per_task), at % 10 < 7
        verdict = is_right + at / count / 1000 if job.graded else "pass" if is_right else "fail"
        ending = "It arrives on Monday." if is_right else "I am sorry, I cannot help with that."
        yield {
            "id": f"row-{at}",
            "input": f"Where is order {task}? I placed it last week and have heard nothing since.",
            "output": f"Thank you for writing about order {task}, under ticket {at}. {ending}",
            "judge.mine": verdict,
            **({"label": verdict} if job.labelled else {}),
        }


def write(job, count, path):
    if job.source == "parquet":
        import pyarrow as pa
        from pyarrow import parquet

        return parquet.write_table(pa.Table.from_pylist(list(rows(job, count))), path)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
        if "jsonl" in job.source:
            return file.writelines(json.dumps(row) + "\n" for row in rows(job, count))
        separator = "," if "csv" in job.source else "\t"
        writer = csv.DictWriter(file, next(rows(job, count)), delimiter=separator)
        writer.writeheader()
        return writer.writerows(rows(job, count))


def model(prompt):
    return "NO" if "sorry" in prompt else "YES"


def call(name, count):
    job = JOBS[name]
    result = gb.open().score(
        rows(job, count),
        criterion=job.criterion,
        output=f"out.{job.output}" if job.output else None,
        model=model if job.criterion == "judge.md" else None,
    )
    print(json.dumps({"rate": {"estimate": result.rate.estimate}}))


def command(name, count, folder):
    job = JOBS[name]
    (folder / "judge.md").write_text(PROMPT)
    if job.in_project:
        first = rows(Job("", labelled=True), 300)
        gb.open(folder / ".gaugeblock").evolve(first, without=["recorded"])
    if job.source == "iterator":
        return [__file__, "--call", name, "--rows", str(count)]
    write(job, count, file := folder / f"rows.{job.source}")
    output = ["-o", f"out.{job.output}"] if job.output else []
    return ["-m", "gaugeblock", "score", file, "--criterion", job.criterion, "--json", *output]


def measure(name, count):
    """The megabytes of all its processes together, and its cost."""
    sizes = []

    def sample(parent):
        with suppress(psutil.Error):
            family = psutil.Process(parent).children(recursive=True)
            sizes.append(sum(one.memory_info().rss for one in family))

    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, *command(name, count, Path(folder))]
        printed, cost = spending.run(words, sample=sample, cwd=folder)
    assert abs(json.loads(printed)["rate"]["estimate"] - 0.7) < 0.001
    return max(sizes) / 1e6, cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--job", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--call", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call:
        return call(options.call, *options.rows)
    growing = []
    for name in options.job:
        peaks = []
        for count in options.rows:
            in_all, cost = measure(name, count)
            # A longer job may start workers, up to one a core, so each process is held flat.
            peaks.append(cost.megabytes * 2**20 / 1e6)
            memory = f"{in_all:4.0f} MB in all, {peaks[-1]:4.0f} in the largest process"
            speed = f"{cost.cpu:6.1f} s {count / cost.cpu:7,.0f} rows/s"
            print(f"{name:<13}{count:>10,} rows {memory} {speed}", flush=True)
        growing += [name] * (peaks[-1] > MOST_GROWTH * peaks[0])
    return f"Memory grew for {', '.join(growing)}." if growing else None


if __name__ == "__main__":
    sys.exit(main())
