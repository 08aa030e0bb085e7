"""A role's fixed check, which no edit can reach."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from gaugeblock.agents.broker import raise_if_outage
from gaugeblock.checks import Runner
from gaugeblock.checks.custom import settings_for
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment, abstention
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.sandbox import Job, Limits, Run

_LIMITS = Limits(steps=20_000_000, cpu_seconds=10)
_LITERALS = {"True": True, "False": False, "None": None, "1": True, "0": False}


class Outcome:
    """`check(task, output)` gives True, False, or None if it cannot tell.

    One in a file runs in the sandbox, so it may execute the output. Like a test, it then fails an
    output by raising or by running out of time.
    """

    def __init__(self, check: Callable[..., object] | Path, run: Runner) -> None:
        self._check, self._run = check, run
        self._program = {} if callable(check) else settings_for(check)[-1]
        self.identity = digest(self._program) if self._program else check
        # Only the report may need it, and that is too late to find it broken.
        for loaded in run([Job(self._program["source"], ())], "Checking") if self._program else ():
            if loaded.load.status != "returned":
                raise InputError(
                    f"{check} cannot be loaded: {loaded.load.value}.",
                    "It runs in the sandbox, with only the standard library.",
                )

    def __call__(self, outputs: Sequence[tuple[Problem, str]]) -> list[Judgment]:
        if callable(self._check):
            try:
                return [self._judgment(self._check(one.row, output)) for one, output in outputs]
            except Exception as error:
                raise_if_outage(error, "The outcome check")
                raise
        return list(map(self._read, self._run([self._job(*pair) for pair in outputs], "Checking")))

    def _job(self, problem: Problem, output: str) -> Job:
        arguments = msgspec.json.encode([problem.row, output]).decode()
        call = f"{self._program['name']}(*__import__('json').loads({arguments!r}))"
        database = problem.task.database
        return Job(self._program["source"], (call,), (database,) if database else (), _LIMITS)

    def _read(self, run: Run) -> Judgment:
        [ended] = run.calls
        if ended.status != "returned":
            return Judgment("ok", "fail", note=f"the check {ended.status}: {ended.value}")
        return self._judgment(_LITERALS.get(ended.value, ended.value))

    def _judgment(self, result: object) -> Judgment:
        if result is None:
            return abstention("the check could not tell")
        if result not in (True, False):
            raise InputError(
                f"The outcome check returned {str(result)[:60]}.", "Return True, False or None."
            )
        return Judgment("ok", "pass" if result else "fail")
