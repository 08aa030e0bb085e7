"""A program that checks what a run left behind: a folder of files, or code."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from msgspec import Struct, structs

from gaugeblock.checks import Runner
from gaugeblock.checks.base import excerpt
from gaugeblock.checks.python.loading import as_module
from gaugeblock.checks.python.reply import find_program
from gaugeblock.checks.python.source import parse
from gaugeblock.core.cases import Case, Kind
from gaugeblock.core.errors import CriterionError
from gaugeblock.core.judgments import Fired, Judgment, abstention, error
from gaugeblock.core.lazy import regex
from gaugeblock.core.states import DIGEST, STATE, frozen_files
from gaugeblock.core.wording import plural
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.sandbox import Job, Limits, Outcome, Run

_LIMITS = Limits(steps=2_000_000, cpu_seconds=5, output_bytes=20_000)
_WORD = regex(r"\w+")
# A copy under a fixed name tells nothing of whose run it is, and no check can spoil the next one's.
_ON_A_COPY = """
def __on_a_copy__(check):
    import pathlib, shutil
    state = pathlib.Path("state")
    state.mkdir()
    for name, path in {files!r}.items():
        (state / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, state / name)
    try:
        return check(state)
    finally:
        shutil.rmtree(state)
"""


class Checklist(Struct, frozen=True, forbid_unknown_fields=True):
    input: str
    checks: tuple[str, ...]
    """Expressions, all true of a run that did the task."""

    def __post_init__(self) -> None:
        if not self.checks:
            raise ValueError(f"the task “{excerpt(self.input)}” has no checks")
        for check in self.checks:
            if [type(node) for node in parse(check).tree.body] != [ast.Expr]:
                raise ValueError(
                    f"`{excerpt(check)}` is not one expression; imports and set-up go above CHECKS"
                )


class Checker(BaseRule, frozen=True, dict=True, tag="checker"):
    """Passes a run if all of its task's checks hold."""

    reads: Literal["state", "code"]
    tasks: tuple[Checklist, ...]
    program: str = ""
    """The endpoints: functions that the checks share."""

    def __post_init__(self) -> None:
        if fault := parse(self.program).syntax_error:
            raise ValueError(f"the program does not parse, at {fault}")
        if len(self._checks) < len(self.tasks):
            raise ValueError("two tasks have the same input")

    @staticmethod
    def from_python(source: str, name: str) -> "Checker":
        """A file of endpoints, with `CHECKS`: for each task's input, a list of checks."""
        file = parse(source)
        try:
            if file.syntax_error:
                raise ValueError(file.syntax_error)
            table = next(filter(_is_table, file.tree.body), None)
            if not isinstance(table, ast.Assign):
                raise ValueError("it has no `CHECKS`")
            given = dict(ast.literal_eval(table.value))
            tasks = tuple(Checklist(task.strip(), _listed(its)) for task, its in given.items())
            lines = source.split("\n")
            program = "\n".join(lines[: table.lineno - 1] + lines[table.end_lineno :]).strip()
            on_state = any("state" in names_in(c) for task in tasks for c in task.checks)
            return Checker("state" if on_state else "code", tasks, program and f"{program}\n")
        except (ValueError, TypeError, AttributeError) as fault:
            raise CriterionError(
                f"{name} is not a checker: {fault}.",
                'Write its checks out as CHECKS = {"the task\'s input": ["an expression", ...]}.',
            ) from fault

    @property
    def gives(self) -> Kind:
        return "pass_fail"

    @property
    def needs(self) -> Needs:
        return Needs(execution=True, columns=(STATE, DIGEST) if self.reads == "state" else ())

    @property
    def is_replayed(self) -> bool:
        return True

    def covers(self, task: str) -> bool:
        return task_key(task) in self._checks

    @cached_property
    def _checks(self) -> dict[str, tuple[str, ...]]:
        return {task_key(task.input): task.checks for task in self.tasks}

    def checks_for(self, task: str) -> tuple[str, ...]:
        return self._checks.get(task_key(task), ())

    def with_checks(self, changed: dict[str, tuple[str, ...]]) -> "Checker":
        new = {task_key(task): Checklist(task, its) for task, its in changed.items()}
        tasks = dict(zip(self._checks, self.tasks, strict=True)) | new
        return structs.replace(self, tasks=tuple(tasks.values()))

    @cached_property
    def _statements(self) -> list[tuple[str, str]]:
        """The program's, each with its name if it does nothing but define a function."""
        return [
            (
                n.name if isinstance(n, ast.FunctionDef) and not n.decorator_list else "",
                ast.unparse(n),
            )
            for n in parse(self.program).tree.body
        ]

    def _program_for(self, expressions: Sequence[str]) -> str:
        """Without the functions that they never name, so that an edit there reruns nothing."""
        unused = defaultdict(list)
        for name, code in self._statements:
            unused[name].append(code)
        due = [*expressions, *unused.pop("", ())]
        while due:
            due += [code for word in _WORD.findall(due.pop()) for code in unused.pop(word, ())]
        return "\n".join(code for name, code in self._statements if name not in unused)

    def job(self, case: Case, expressions: Sequence[str], limits: Limits = _LIMITS) -> Job:
        """Evaluates them where checks are: beside the endpoints, and the state or the code."""
        program = self._program_for(expressions)
        if self.reads == "code":
            code = find_program(case)
            code = replace(code, given=(*parse(program).tree.body, *code.given))
            return Job(as_module(code), tuple(expressions), limits=limits)
        files = frozen_files(case) if STATE in case.columns else {}
        calls = tuple(f"__on_a_copy__(lambda state: (\n{one}\n))" for one in expressions)
        source = f"{program}\n{_ON_A_COPY.format(files=files)}"
        return Job(source, calls, tuple(files.values()), limits)

    def judge(self, batch: Batch) -> list[Judgment]:
        return judge_each([(self, case) for case in batch.cases], batch.bench.run)

    def judgment(self, checks: Sequence[str], run: Run) -> Judgment:
        if self.reads == "state" and run.load.status != "returned":
            return error(f"the checker does not load: {run.load.value}")
        missed = {c: o for c, o in zip(checks, run.calls, strict=True) if not holds(o)}
        fired = [
            Fired(check, "it is false" if o.status == "returned" else f"{o.status}: {o.value}")
            for check, o in missed.items()
        ]
        # Code that crashes is wrong, but a crash on a state may be the checker's own fault.
        if missed and self.reads == "state" and not any(map(_finds_fault, missed.values())):
            return error(f"a check {fired[0].on}", *fired)
        note = f"{len(checks) - len(missed)} of {plural(len(checks), 'check')} hold"
        return Judgment("ok", "fail" if missed else "pass", tuple(fired), note)

    def outline(self) -> list[str]:
        total = plural(sum(len(task.checks) for task in self.tasks), "check")
        lines = [f"Check the {self.reads} with {total} on {plural(len(self.tasks), 'task')}"]
        for task in self.tasks:
            lines += [f"  {excerpt(task.input)}", *(f"    {check}" for check in task.checks)]
        if self.program:
            lines += ["  with the endpoints", *(f"    {s}" for s in self.program.splitlines() if s)]
        return lines


def task_key(task: str) -> str:
    """Inputs that differ only in their spacing are one task."""
    return " ".join(task.split())


def judge_each(pairs: Sequence[tuple[Checker, Case]], run: Runner) -> list[Judgment]:
    checks = [checker.checks_for(case.input) for checker, case in pairs]
    judged = [abstention("the checker has no checks for this task")] * len(pairs)
    jobs = {}
    for at, (checker, case) in enumerate(pairs):
        if checker.reads == "state" and STATE not in case.columns:
            judged[at] = abstention("the run has no final state")
        elif checks[at]:
            jobs[at] = checker.job(case, list(map(truth_of, checks[at])))
    for at, done in zip(jobs, run(list(jobs.values()), "Checking"), strict=True):
        judged[at] = pairs[at][0].judgment(checks[at], done)
    return judged


def truth_of(check: str) -> str:
    """Without `bool`, which the code under test may have redefined."""
    return f"not not (\n{check}\n)"


def holds(outcome: Outcome) -> bool:
    return outcome.status == "returned" and outcome.value == "True"


def names_in(code: str) -> set[str]:
    return {node.id for node in parse(code).nodes if isinstance(node, ast.Name)}


def _finds_fault(outcome: Outcome) -> bool:
    return outcome.status == "returned" or outcome.value.startswith("FileNotFoundError")


def _is_table(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "CHECKS"


def _listed(given: str | Sequence[str]) -> tuple[str, ...]:
    """A test suite's `assert` lines serve as well as a list."""
    nodes = parse(given).tree.body if isinstance(given, str) else []
    found = [ast.unparse(n.test if isinstance(n, ast.Assert) else n) for n in nodes]
    return tuple(found or [given] if isinstance(given, str) else map(str.strip, given))
