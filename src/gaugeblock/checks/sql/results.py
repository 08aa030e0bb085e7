"""What a query returns when it runs, read-only, in the sandbox."""

import ast
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from gaugeblock.checks.base import Reading, Result, Trust, flag
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.sql.query import SQL, Query, queries
from gaugeblock.checks.sql.reply import table_definitions
from gaugeblock.core.cases import Case
from gaugeblock.sandbox import Job, Limits, Outcome

_LIMITS = Limits(steps=20_000_000, cpu_seconds=20, exhausted_calls=1_000_000)
_ON_DATA: dict[str, Any] = {"needs": ("execution", "database")}


class Answer(msgspec.Struct, frozen=True):
    error: str = ""
    rows: int = 0
    distinct: int = 0
    first: str = ""
    blank: bool = False
    digest: str = ""

    def __str__(self) -> str:
        return (
            f"{self.rows} rows, the first {self.first}"
            if self.rows > 1
            else self.first or "no rows"
        )


def attempts(bench: Bench) -> list[Answer | None]:
    """Each query's result on its database, or on the tables that its prompt defines."""
    driver = files(__package__).joinpath("driver.py").read_text("utf-8")
    parsed = bench.analyse(queries)
    call_for = cache(lambda at: _call(bench.cases[at], parsed[at]))
    # Reading changes nothing, so one question's queries can share a process.
    pools = [pool for pool in bench.pools if call_for(pool[0])]
    jobs = [
        Job(
            driver,
            calls=tuple(sorted({call_for(at) for at in pool})),
            readable=tuple(filter(None, [bench.cases[pool[0]].database])),
            limits=_LIMITS,
        )
        for pool in pools
    ]
    found: dict[int, Answer | None] = {}
    for pool, job, run in zip(pools, jobs, bench.run(jobs, "Running queries"), strict=True):
        answers = dict(zip(job.calls, map(_answer, run.calls), strict=True))
        found |= {at: answers[call_for(at)] for at in pool}
    return [found.get(at) for at in range(len(bench))]


def _call(case: Case, query: Query | None) -> str:
    prompt = "" if case.database else f"{case.input}\n\n{case.context}"
    definitions = list(dict.fromkeys(table_definitions(prompt)))
    if not query or not (case.database or definitions):
        return ""
    return f"describe({case.database!r}, {definitions!r}, {query.strict_text!r})"


def _answer(outcome: Outcome) -> Answer | None:
    if outcome.status == "raised":
        # The driver catches the query's errors, so this is a schema that SQLite cannot load.
        return None
    if outcome.status != "returned":
        return Answer(error="it does not finish")
    return msgspec.convert(ast.literal_eval(outcome.value), Answer)


def results(bench: Bench) -> list[Answer | None]:
    return [
        answer if answer and not answer.error and case.database else None
        for answer, case in zip(bench.analyse(attempts), bench.cases, strict=True)
    ]


@SQL.check(attempts, failure="crash", trust=Trust.CERTAIN, fires_at=(1,), needs=("execution",))
def fails_to_run(answer: Answer) -> Result:
    """The query names what the schema lacks, tries to write, or does not finish."""
    return flag(answer.error)


@SQL.check(results, failure="no result", trust=Trust.HINT, fires_at=(1,), **_ON_DATA)
def empty_result(answer: Answer) -> Result:
    """The result has no rows, or nothing but zeros and nulls."""
    return flag(f"it returns {answer}" if answer.blank else None)


@SQL.check(results, failure="repetition", trust=Trust.HINT, fires_at=(1,), **_ON_DATA)
def duplicate_rows(answer: Answer) -> Result:
    """The result repeats rows."""
    repeats = answer.rows - answer.distinct
    return flag(f"{repeats} of its {answer.rows} rows are repeats" if repeats else None)


def _tally(pool: list[Answer]) -> Counter[str]:
    # Unrelated mistakes all end in an empty result, so it gets votes only if it is all there is.
    return Counter(answer.digest for answer in [a for a in pool if not a.blank] or pool)


@SQL.comparison(results, failure="dissent", trust=Trust.STRONG, fires_at=(0.2, 0.5), **_ON_DATA)
def dissent(pool: list[Answer]) -> list[Result]:
    """The share of the task's other working queries that return something else."""
    tally = _tally(pool)

    def read(answer: Answer) -> Result:
        votes = answer.digest in tally
        others, agreeing = tally.total() - votes, tally[answer.digest] - votes
        evidence = f"it returns {answer}, as do {agreeing} of the {others} others"
        return Reading(1 - agreeing / others, evidence) if others else None

    return [read(answer) for answer in pool]


@SQL.comparison(results, failure="dissent", trust=Trust.HINT, fires_at=(1,), **_ON_DATA)
def outvoted(pool: list[Answer]) -> list[Result]:
    """By how many votes the task's commonest result beats this one."""
    tally = _tally(pool)
    [(digest, votes)] = tally.most_common(1)
    common = next(answer for answer in pool if answer.digest == digest)
    theirs = f"{votes} of {len(pool)} queries return {common}"
    return [Reading(votes - tally[a.digest], f"it returns {a}; {theirs}") for a in pool]
