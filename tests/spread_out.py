"""Jobs for any number of workers, and a Dask cluster on the loopback interface."""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.resources import files

import msgspec
from made_up import support_rows

import gaugeblock as gb

CHECKS = {
    "text": ["text.refusal", "text.truncated", "text.repetition", "text.dissent"],
    "code": ["python.syntax_error", "python.dissent", "text.repetition"],
    "sql": ["sql.fails_to_run", "sql.absent_values", "sql.dissent"],
    "static sql": ["sql.syntax_error", "sql.absent_values", "sql.complexity"],
}


LOOPBACK_ONLY = """
import distributed.utils

def own_address(host, port, family):
    assert host == "127.0.0.1", f"Dask would look up its own address through {host}"
    return host

distributed.utils._get_ip = own_address
"""


def criterion(folder, job, kind="pass_fail"):
    of = [f'{{ kind = "detector", check = "{check}", at_least = 0.5 }}' for check in CHECKS[job]]
    text = f'[rule]\nkind = "{kind}"\nexpression = {{ kind = "any", of = [{", ".join(of)}] }}\n'
    (path := folder / f"{job}.toml").write_text(text)
    return path


def text_rows(count):
    """Each task's outputs lie far apart, so a shard of neighbours would split its pool."""
    tasks = count // 3
    return [
        {"input": f"What happened to case {at % tasks}?", "output": row["output"]}
        for at, row in enumerate(support_rows(count))
    ]


def code_rows(count):
    lines = files("gaugeblock.demo").joinpath("coding.jsonl").read_text("utf-8").splitlines()
    return [{k: json.loads(line)[k] for k in ("input", "output")} for line in lines[:count]]


def sql_rows(folder, count):
    with closing(sqlite3.connect(path := folder / "pets.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS pets AS SELECT 'cat' AS kind, 3 AS age")
    wheres = ["kind = 'cat'", "kind = 'Cat'", "age > 1", "weight > 1"]
    return [
        {
            "input": f"What is a cat's age in {at // 4} years?",
            "output": f"SELECT age + {at // 4} FROM pets WHERE {wheres[at % 4]}",
            "database": str(path),
        }
        for at in range(count)
    ]


def rows(folder, job, count):
    return {"text": text_rows, "code": code_rows}.get(job, lambda n: sql_rows(folder, n))(count)


def scored(folder, job, count, progress=lambda *_: None, **where):
    """The bytes of the result and of its rows. There is no project, so no run is cached."""
    project, output = gb.open(folder / "none", progress=progress), folder / "scored.jsonl"
    given, by = rows(folder, job, count), criterion(folder, job)
    result = project.score(given, criterion=by, output=output, **where)
    return msgspec.json.encode([result.counts, result.rate]) + output.read_bytes()


def trained(folder, environment="", **where):
    """What Eureka finds among a good reward, a hacked one and one that crashes."""
    import corridor

    programs = corridor.GOOD, corridor.BROKEN, corridor.LOITER
    environment = environment or f"{corridor.__file__}:Corridor"
    search = {"seeds": 2, "fresh_seeds": 6}
    config = corridor.config(folder, *programs, environment=environment, steps=100, search=search)
    result = gb.open(tempfile.mkdtemp(dir=folder)).coevolve(config, **where)
    assert result.crashed and result.after
    return result.summary, result.before, result.after, result.work, result.decision.reasons


class Calls:
    """Work that calls a function."""

    files, share = (), 1.0

    def __init__(self, function, *arguments):
        self.function, self.arguments = function, arguments

    def __call__(self):
        return self.function(*self.arguments)


def loopback_cluster(workers):
    """It fails, here or on a worker, before Dask could look its address up through a public one."""
    from distributed import LocalCluster

    exec(LOOPBACK_ONLY, {})
    return LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        preload=[LOOPBACK_ONLY],
        silence_logs=50,
    )
