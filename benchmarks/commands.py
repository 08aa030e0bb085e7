"""Every command and its Python call, at a usual size and at ten times it.

    python benchmarks/commands.py [PATTERN ...] [--seed N] [--rows N]

A pattern such as `audit` or `'(add|evolve) code'` picks jobs by name. Each run is a new process in
a fresh copy of its project. CPU time includes that of its workers, and memory is that of its
largest process. The Python call is timed after the main imports, and so gives the growth net of
start-up. The limit is the time that `json.loads` takes over the job's files and the project's
tables; for `--help`, that of starting Python. In the `ledger` jobs only the project's history
grows. The model is a loopback mock, whose own time is left out.
"""

import argparse
import json
import multiprocessing
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, nullcontext
from functools import cache
from operator import sub
from pathlib import Path
from time import process_time
from typing import NamedTuple

import commands_inputs as inputs
import spending

MODEL = "openai/mock"
IMPORTED = [
    "gaugeblock.report",
    *(f"gaugeblock.engine.{name}" for name in ("evolving.evolve", "scoring.score", "show")),
    *(f"gaugeblock.engine.{name}.command" for name in ("coevolve", "labelling")),
    *(f"gaugeblock.engine.{name}.report" for name in ("library", "rubrics", "final_audit")),
]
KINDS = inputs.SHAPES[:4]
ROUNDS, LABELS_A_ROUND = 8, 15


class Job(NamedTuple):
    command: str
    shape: str
    stage: str
    """How far the project has come: see `prepare`."""
    arguments: tuple = ()
    options: dict | None = None
    way: str = ""

    @property
    def name(self):
        return " ".join(filter(None, [self.command, self.way, self.shape]))


def criteria(shape):
    """The old judge and a better one."""
    if shape in ("pairs", "grades", "ledger"):
        return ["column:old", "column:new"]
    return [f"{'code' if shape == 'code' else 'prose'}-{age}.toml" for age in ("old", "new")]


def jobs():
    one, both, few = ["old.jsonl"], ["old.jsonl", "new.jsonl"], ["few-old.jsonl", "few-new.jsonl"]
    recorded, labeller = {"criteria": criteria("pairs")}, {"labeller": "labeller.py:label"}
    for shape in inputs.SHAPES:
        new = criteria(shape)[1]
        if shape not in ("code", "grades"):
            yield Job("add", shape, "empty", one)
        yield Job("evolve", shape, "added")
        yield Job("audit", shape, "empty", one, {"criterion": new})
        if shape in KINDS:
            yield Job("challenge", shape, "installed", [new])
            yield Job("score", shape, "empty", one, {"criterion": new, "output": "out.jsonl"})
        if shape not in ("code", "long"):
            yield Job("compare", shape, "empty", one if shape == "systems" else both, recorded)
        if shape in ("prose", "systems"):
            yield Job("report", shape, "empty", both, recorded, "files")
    yield Job(
        "score", "prose", "empty", few[:1], {"criterion": "judge.md", "model": MODEL}, "model"
    )
    yield Job("evolve", "prose", "empty", few[:1], {"model": MODEL}, "model")
    yield Job("final-audit", "prose", "empty", few, {"model": MODEL})
    yield Job("rubrics", "prose", "empty", few[:1], {"model": MODEL})
    yield Job("coevolve", "prose", "empty", ["run.toml"], {"model": MODEL})
    yield Job("library", "prose", "installed", ["rubric.toml"])
    # The project holds the first file, so every row is matched against the sealed ones.
    yield Job("add", "prose", "revised", one, {}, "known")
    yield Job("audit", "prose", "revised", one, {}, "known")
    yield Job("report", "prose", "revised", both, recorded, "known")
    yield Job("add", "ledger", "revised", ["more.jsonl"])
    yield Job("evolve", "ledger", "revised")
    yield Job("challenge", "ledger", "revised", ["prose-new.toml"])
    yield Job("score", "ledger", "revised", one)
    for shape in ("prose", "ledger"):
        # A hundredth of the rows are labelled, so this grows in both the pool and the labels.
        count = {"count": lambda rows: rows // 100}
        yield Job("label", shape, "revised", [], {"export": "sheet.csv", **count}, "export")
        yield Job("add", shape, "exported", ["sheet.jsonl"], {}, "return")
        yield Job("label", shape, "revised", [], labeller | count, "function")
        yield Job("label", shape, "revised", ["prose-new.toml"], labeller, "test")
        yield Job("approve", shape, "revised", ["rubric.toml"], {"by": "me", "why": "to time it"})
        yield Job("rollback", shape, "revised", ["v1"])
        yield Job("reveal", shape, "revised", ["r1"], {"why": "to time it"})
        yield Job("export", shape, "revised", [], {"output": "portable.toml"})
        for command in ("audit", "report", "show", "status", "log", "verify"):
            yield Job(command, shape, "revised", way="project" * (command in ("audit", "report")))
    yield Job("demo", "", "empty")
    yield Job("--help", "", "empty")


def prepare(shape, stage, rows, usual, seed):
    """Take the project in this folder from the stage before to this one."""
    import gaugeblock as gb

    project = gb.open(".gaugeblock")
    if stage == "empty":
        size = ("prose", 3 * usual) if shape == "ledger" else (shape, rows)
        inputs.write_all(Path(), *size, usual, seed)
    elif stage == "added":
        project.add("old.jsonl")
    elif stage == "installed":
        project.challenge(criteria(shape)[0])
    elif stage == "revised":
        project.approve("column:new", by="me", why="to have a second version")
        for number in range(ROUNDS * rows // usual if shape == "ledger" else 0):
            lengthen(project, number, usual, seed)
    else:
        project.label(export="sheet.jsonl", for_="rates", count=rows // 20)
        sheet = map(json.loads, Path("sheet.jsonl").read_text("utf-8").splitlines())
        inputs.write(Path("sheet.jsonl"), [row | {"label": "pass"} for row in sheet])


def lengthen(project, number, usual, seed):
    """An import, labels given one at a time, a challenge and a version."""
    from gaugeblock.engine.labelling.desk import Desk
    from gaugeblock.store.draws import Answer

    made = inputs.rows("prose", 24, usual, seed, start=1000 * (usual + number))
    project.add([row | {"label": None} for row in made])
    with project._open("write") as space:
        desk = Desk(space, nullcontext, "rates")
        for asked in desk.cases(LABELS_A_ROUND // 3):
            verdict = "pass" if asked.case.output.endswith("time.") else "fail"
            for labeller in "ABC":
                desk.answer([Answer(asked.key, labeller, "given", verdict)])
    edit = Path(f"edit-{number}.toml")
    edit.write_text(inputs.any_of(inputs.detector("text.length", 30 + number)), "utf-8")
    project.challenge(edit)
    project.approve(edit, by="me", why="to have another version")


STAGES = ["empty", "added", "installed", "revised", "exported"]


def call(command, arguments, options):
    """Its memory is what the call added to the process."""
    import gaugeblock as gb

    owner = gb if command == "demo" else gb.open(".gaugeblock")
    before = spending.so_far()
    getattr(owner, command.replace("-", "_"))(*arguments, **options)
    return spending.Cost(*map(sub, spending.so_far(), before))


def run(folder, *words):
    return spending.run([sys.executable, *words], may_say_no=True, cwd=folder)[1]


def typed(command, arguments, options):
    yield from ("-m", "gaugeblock", command, *arguments)
    for name, value in options.items():
        yield from (f"--{name}", *(value if isinstance(value, list) else [str(value)]))


def parsing(arguments):
    files = [Path(name) for name in arguments if name.endswith(".jsonl")]
    database, start = Path(".gaugeblock/project.sqlite"), process_time()
    for file in files:
        with file.open(encoding="utf-8") as lines:
            list(map(json.loads, lines))
    if database.exists():
        with closing(sqlite3.connect(database)) as db:
            query = "SELECT row FROM cases UNION ALL SELECT body FROM events"
            [json.loads(text) for (text,) in db.execute(query)]
    return process_time() - start if files or database.exists() else None


def in_folder(folder, function, *arguments):
    os.chdir(folder)
    return function(*arguments)


def apart(folder, function, *arguments):
    """In a new process with the imports done. This one stays small, as its children begin."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(in_folder, folder, function, *arguments).result()


class Bench:
    def __init__(self, root, usual, seed):
        self.root, self.usual, self.seed = root, usual, seed
        self.stage = cache(self._stage)

    def _stage(self, shape, stage, rows):
        folder, at = self.root / f"{shape}-{stage}-{rows}", STAGES.index(stage)
        if at:
            shutil.copytree(self.stage(shape, STAGES[at - 1], rows), folder)
        folder.mkdir(exist_ok=True)
        apart(folder, prepare, shape or "prose", stage, rows, self.usual, self.seed)
        return folder

    def fresh(self, job, rows):
        shutil.rmtree(self.root / "job", ignore_errors=True)
        return shutil.copytree(self.stage(job.shape, job.stage, rows), self.root / "job")

    def asked(self, job, rows):
        rows = self.usual if job.shape == "ledger" else rows
        options = {k: v(rows) if callable(v) else v for k, v in (job.options or {}).items()}
        return job.command, job.arguments, options

    def measure(self, job, rows):
        """The command's cost, the call's, and the limit."""
        asked = self.asked(job, rows)
        command = run(self.fresh(job, rows), *typed(*asked))
        if job.command == "--help":
            return command, command, run(self.root, "-c", "pass").cpu
        limit = apart(folder := self.fresh(job, rows), parsing, job.arguments)
        return command, apart(folder, call, *asked), limit

    def line(self, job):
        sizes = [self.usual, 10 * self.usual] if job.shape else [self.usual]
        commands, calls, limits = zip(*(self.measure(job, rows) for rows in sizes), strict=True)
        return [
            job.name,
            *(
                " → ".join(f"{cost[at]:.{digits}f}" for cost in costs)
                for costs in (commands, calls)
                for at, digits in enumerate([2 + (costs is calls), 2, 0])
            ),
            f"{calls[1].cpu / calls[0].cpu:.1f}" if job.shape else "",
            f"{calls[-1].cpu / limits[-1]:.1f}" if limits[-1] else "",
        ]


def omitted():
    from gaugeblock.cli.commands import COMMANDS

    return sorted(COMMANDS.keys() - {job.command for job in jobs()})


def serve():
    """Start the mock, which lasts as long as this process, and say how to reach it."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from mock_server import MockServer

    return MockServer(inputs.model).__enter__().environ


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=0, help="another gives other inputs")
    parser.add_argument("--rows", type=int, default=500, help="the usual size")
    options = parser.parse_args()
    chosen = [job for job in jobs() if any(re.search(p, job.name) for p in options.patterns)]
    host = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as root, host:
        os.environ |= host.submit(serve).result() | {"OPENBLAS_NUM_THREADS": "1"}
        multiprocessing.set_forkserver_preload(IMPORTED)
        if missing := apart(root, omitted):
            raise SystemExit(f"No job times {', '.join(missing)}.")
        measures = ["CPU-s", "wall s", "MB"]
        headings = [f"{way} {measure}" for way in ("Command", "Call") for measure in measures]
        print(f"{options.rows:,} → {10 * options.rows:,} rows, seed {options.seed}\n")
        print(f"| Job | {' | '.join(headings)} | Growth | Call ÷ limit |\n{'|---' * 9}|")
        bench = Bench(Path(root), options.rows, options.seed)
        for job in sorted(chosen, key=lambda job: (job.shape == "ledger", job.command)):
            print(f"| {' | '.join(bench.line(job))} |", flush=True)


if __name__ == "__main__":
    main()
