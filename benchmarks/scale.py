"""`score` in one process, on all cores and on a loopback Dask cluster with a worker for each core.

    python benchmarks/scale.py [--size 1.0] [--job text code sql]

Each run is a new process with no cached runs, timed from its start to its end. The cluster is
started, and has done a little work, beforehand. The files are made up, and the script fails unless
every way of running writes the same bytes. The coordinator's CPU time, less its start-up, is the
part that no number of workers shortens.
"""

import argparse
import json
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import spending
from distributed import LocalCluster

from gaugeblock.checks import CHECKS
from gaugeblock.core.work import usable_cores

ROWS = {"text": 5000, "code": 1000, "sql": 3000}
FAMILIES = {"text": ("text", "grounding"), "code": ("python",), "sql": ("sql",)}
OUTPUTS_PER_TASK, FEW = 5, 50
SCORE = """
import json, os, sys
import gaugeblock as gb
file, criterion, output, where = sys.argv[1:]
gb.open("none").score(file, criterion=criterion, output=output, **json.loads(where))
print(sum(os.times()[:2]))
"""


class Run(NamedTuple):
    seconds: float
    own_cpu: float
    all_cpu: float
    written: bytes


def text_rows(count, folder, chance):
    """Summaries of three sentences, each lifted from a source of twenty or invented."""
    words = ["".join(chance.choices("aeioulnrstdm", k=chance.randint(3, 9))) for _ in range(3000)]

    def sentence():
        return "The {} of {} {} was {} in {} by the {} and {} {}.".format(
            *chance.choices(words, k=4), chance.randint(1900, 2020), *chance.choices(words, k=3)
        )

    for _ in range(count // OUTPUTS_PER_TASK):
        source = [sentence() for _ in range(20)]
        for _ in range(OUTPUTS_PER_TASK):
            lines = [chance.choice([sentence(), *source[:9]]) for _ in range(3)]
            yield {"input": "Summarise: " + " ".join(source), "output": " ".join(lines)}


def code_rows(count, folder, chance):
    """The demo's solutions. A line makes each program a new one, so none shares a run."""
    lines = files("gaugeblock.demo").joinpath("coding.jsonl").read_text("utf-8").splitlines()
    lines = [line for line in lines if "time()" not in line]  # The clock differs between runs.
    for at in range(count):
        row = json.loads(lines[at % len(lines)])
        output = row["output"].replace("def ", f"COPY = {at}\ndef ", 1)
        yield {"task": at // OUTPUTS_PER_TASK, "input": row["input"], "output": output}


def sql_rows(count, folder, chance):
    with closing(sqlite3.connect(path := folder / "shop.sqlite")) as db, db:
        db.execute("CREATE TABLE sales (town TEXT, year INTEGER, price INTEGER)")
        towns = [f"Town {number}" for number in range(50)]
        sales = [
            (chance.choice(towns), 2000 + at % 20, chance.randrange(999)) for at in range(5000)
        ]
        db.executemany("INSERT INTO sales VALUES (?, ?, ?)", sales)
    for at in range(count):
        least, total = at // OUTPUTS_PER_TASK, chance.choice(["sum", "sum", "sum", "avg"])
        where = f"price {chance.choice(['>', '>', '>='])} {least} AND town != 'Town {at % 2}'"
        yield {
            "input": f"What did each year's sales above {least} come to, outside Town 0?",
            "output": f"SELECT year, {total}(price) FROM sales WHERE {where} GROUP BY year",
            "database": str(path),
        }


def write(job, count, folder):
    """The rows, and a criterion of every check in their families that needs no settings."""
    rows = {"text": text_rows, "code": code_rows, "sql": sql_rows}[job]
    lines = [json.dumps(row) + "\n" for row in rows(count, folder, random.Random(0))]
    (folder / f"{job}.jsonl").write_text("".join(lines))
    (folder / f"{job}-few.jsonl").write_text("".join(lines[:FEW]))
    of = ", ".join(
        f'{{ kind = "detector", check = "{name}", at_least = {(check.fires_at or [1])[0]} }}'
        for name, check in CHECKS.items()
        if check.family.name in FAMILIES[job] and check.trust and not check.settings
    )
    rule = f'[rule]\nkind = "pass_fail"\nexpression = {{ kind = "any", of = [{of}] }}\n'
    (folder / f"{job}.toml").write_text(rule)
    return len(lines)


def score(file, job, where, folder):
    command = [sys.executable, "-c", SCORE, file, f"{job}.toml", "out.jsonl", json.dumps(where)]
    own_cpu, cost = spending.run(command, cwd=folder)
    return Run(cost.wall, float(own_cpu), cost.cpu, (folder / "out.jsonl").read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1.0, help="a multiple of the usual rows")
    parser.add_argument("--job", nargs="+", choices=ROWS, default=list(ROWS))
    options, cores = parser.parse_args(), usable_cores()
    print(f"{'job':5} {'rows':>7}  {'where':16} seconds    rows/s  speed-up")
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            host="127.0.0.1", dashboard_address=None, n_workers=cores, threads_per_worker=1
        ) as cluster,
    ):
        folder, dask = Path(scratch), {"scheduler": cluster.scheduler_address}
        ways = {"1 process": {"workers": 1}, f"{cores} cores": {}, f"Dask, {cores} workers": dask}
        for job in options.job:
            rows = write(job, int(ROWS[job] * options.size), folder)
            start_up = score(f"{job}-few.jsonl", job, dask, folder)
            runs = {way: score(f"{job}.jsonl", job, where, folder) for way, where in ways.items()}
            alone, *_, on_dask = runs.values()
            for way, run in runs.items():
                if run.written != alone.written:
                    sys.exit(f"{job}: the rows written on {way} differ from one process's.")
                rate, gain = rows / run.seconds, alone.seconds / run.seconds
                print(f"{job:5} {rows:7,}  {way:16} {run.seconds:7.1f} {rate:9,.0f} {gain:9.2f}")
            own = 1000 * (on_dask.own_cpu - start_up.own_cpu) / (rows - FEW)
            print(
                f"{'':15}CPU ms a row: {1000 * alone.all_cpu / rows:.2f} in all with one process, "
                f"and {own:.3f} in the coordinator with Dask",
                flush=True,
            )
    print("Every way of running wrote the same bytes.")


if __name__ == "__main__":
    main()
