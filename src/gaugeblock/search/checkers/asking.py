"""What a model is asked: to class and repair a disagreement, or to think of tests."""

from collections.abc import Sequence
from typing import get_args

from msgspec import Struct

from gaugeblock.checks.base import excerpt
from gaugeblock.checks.python.source import parse
from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.judgments import Judgment
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import choice, listing, record, text
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.judges.writing import written
from gaugeblock.rules import Checker
from gaugeblock.search.author import MOST_TOKENS
from gaugeblock.search.checkers.archive import Run
from gaugeblock.search.checkers.limits import Cause, Patch, with_endpoints
from gaugeblock.search.checkers.stock import Fact

_ROOM = 8000
_LESSONS = 20
_TRIAGE = """A program that checks a task's result disagrees with the reference verdict on this run.
Presume that the checker is at fault. Name the cause, and take only the action that it permits:

- "false success": it passes a run that failed. Tighten or add checks and endpoints.
- "endpoint missing": no endpoint reads what matters. Add one, and use it in the checks.
- "checker wrong": a check or an endpoint is faulty. Fix it, and add neither.
- "task ambiguous": the run is a fair reading of the task. Give the task's tighter `wording`.
- "judge wrong": the trajectory clearly shows it. `quote` the words that do.

`state` is a pathlib.Path to a copy of the final state. Checks are Python expressions. Drop none,
and use nothing that is peculiar to this run. Reply with JSON, leaving empty what does not apply:
{"cause": "...", "quote": "...", "wording": "...", "endpoints": "whole new or changed functions",
"checks": ["all of this task's checks, in their order"], "lesson": "one general sentence"}"""
_TESTS = """Write up to 20 calls, in the form that the tests use, on which a plausible but wrong
solution would differ from the reference. Use only literal arguments that the task allows, and give
no results. Reply with JSON: {"calls": ["..."]}"""
_DIAGNOSIS = record(
    cause=choice(get_args(Cause)),
    quote=text(400),
    wording=text(2000),
    endpoints=text(6000),
    checks=listing(text(500), 0, 40),
    lesson=text(300),
)


class Diagnosis(Struct, frozen=True):
    cause: Cause
    quote: str = ""
    wording: str = ""
    endpoints: str = ""
    checks: tuple[str, ...] = ()
    lesson: str = ""

    def patch(self, checker: Checker, task: str) -> Patch:
        """Raises ValueError if its code does not parse."""
        if fault := parse(self.endpoints).syntax_error:
            raise ValueError(f"its endpoints do not parse, at {fault}")
        patched = with_endpoints(checker, self.endpoints) if self.endpoints.strip() else checker
        patched = patched.with_checks({task: self.checks}) if self.checks else patched
        return Patch(self.cause, "a model's patch", patched, excerpt(self.lesson, 300))


class _Calls(Struct):
    calls: list[str]


def triage(
    model: str,
    checker: Checker,
    run: Run,
    judgment: Judgment,
    facts: Sequence[Fact],
    lessons: Sequence[str],
    sample: int,
) -> Request:
    parts = {
        "task": run.task,
        "trajectory": run.case.output[-_ROOM:],
        "final_state": "\n".join(f"{'/'.join(f.place)}: {f.value!r:.1000}" for f in facts)[:_ROOM],
        "endpoints": checker.program,
        "checks": "\n".join(checker.checks_for(run.task)),
        "checker_says": "\n".join(
            [
                str(judgment.verdict or judgment.note),
                *(f"{f.detector}: {f.on}" for f in judgment.fired),
            ]
        ),
        "reference_verdict": str(run.verdict),
        "lessons": "\n".join(lessons[-_LESSONS:]),
    }
    prompt = "\n\n".join([FENCE_NOTICE, fence(parts), _TRIAGE])
    return Request(model, prompt, MOST_TOKENS, schema=_DIAGNOSIS, sample=sample)


def more_tests(model: str, task: str, checks: Sequence[str], reference: str, seed: int) -> Request:
    parts = {"task": task, "tests": "\n".join(checks), "reference": reference}
    prompt = "\n\n".join([FENCE_NOTICE, fence(parts), _TESTS])
    return Request(
        model, prompt, MOST_TOKENS, 1.0, record(calls=listing(text(300), 0, 20)), sample=seed
    )


def calls_in(reply: Reply) -> str:
    found = written(reply, _Calls)
    return "" if isinstance(found, Unreadable) else "\n".join(found.calls)
