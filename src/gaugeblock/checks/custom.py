"""The user's own detector: a plain Python function, kept as source and run in the sandbox."""

import ast
import dis
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from gaugeblock.checks.base import Family, Fault, Reading, Result, Trust, excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.python.source import parse
from gaugeblock.core.cases import Case
from gaugeblock.core.documents import text_of
from gaugeblock.core.errors import InputError
from gaugeblock.sandbox import Job, Limits, Outcome

CUSTOM = Family("custom", suits=lambda case: False)

_CASES_PER_JOB = 50
_LIMITS = Limits(steps=20_000_000, cpu_seconds=10, exhausted_calls=5)
_CALLER = """
def __detect__(function, fields):
    import inspect
    class Case(dict):
        __getattr__ = dict.get
    names = list(inspect.signature(function).parameters)
    if all(name in fields for name in names):
        return function(**{name: fields[name] for name in names})
    if len(names) == 1:
        return function(Case(fields))
    return function(**{name: fields.get(name) for name in names})
"""


def _fields(case: Case) -> dict[str, object]:
    return {**case.columns, "input": case.input, "output": case.output, "context": case.context}


def _read(bench: Bench, name: str, source: str) -> list[Result]:
    calls = iter(f"__detect__({name}, {_fields(case)!r})" for case in bench.cases)
    batches = iter(lambda: tuple(islice(calls, _CASES_PER_JOB)), ())
    jobs = [Job(f"{source}\n{_CALLER}", batch, limits=_LIMITS) for batch in batches]
    # The first job goes alone, so that a function that never returns is not tried on every output.
    runs = bench.run(jobs[:1], step := f"Running {name}")
    if jobs[1:] and runs[0].calls[-1].status != "skipped":
        runs += bench.run(jobs[1:], step)
    results = [
        _result(name, outcome if run.load.status == "returned" else run.load)
        for run in runs
        for outcome in run.calls
    ]
    return results + results[-1:] * (len(bench) - len(results))


def _result(name: str, outcome: Outcome) -> Result:
    if outcome.status == "skipped":
        return Fault(f"{name} was not run: it ran into a limit on too many other outputs")
    if outcome.status != "returned":
        return Fault(f"{name} {outcome.status}: {outcome.value}")
    try:
        value = ast.literal_eval(outcome.value)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        value = ...
    match value:
        case None | "abstain":
            return None
        case False | "" | "clean":
            return Reading(0)
        case True | "drawback":
            return Reading(1, f"{name} found a drawback")
        case str():
            return Reading(1, excerpt(value, 200))
        case int() | float() if abs(value) <= 1e100:
            return Reading(value, f"{name} gives {value:g}")
    return Fault(
        f"{name} returned {excerpt(outcome.value)}; use True, False, None, text or a number"
    )


CUSTOM.add(
    "function",
    "Your own function: True or a reason for a drawback, False for clean, None to abstain.",
    _read,
    failure="custom",
    trust=Trust.STRONG,
    fires_at=(1,),
    needs=("execution",),
    settings={"name": str, "source": str},
)
CUSTOM.add(
    "written",
    "A function like your own, written by a model.",
    _read,
    failure="written",
    trust=Trust.HINT,
    fires_at=(1,),
    needs=("execution",),
    settings={"name": str, "source": str},
)


def settings_for(detector: Callable[..., object] | str | Path) -> list[dict[str, str]]:
    """The settings of `custom.function` for a function, `FILE.py:NAME`, or a file's functions."""
    if isinstance(detector, FunctionType) and detector.__name__ != "<lambda>":
        # Annotations may name types that the function's body never needs.
        parts = ["from __future__ import annotations", *_definitions(detector, set())]
        source = "\n".join(dict.fromkeys(parts))
        return [{"name": detector.__name__, "source": source}]
    if callable(detector):
        raise InputError(f"{detector!r} has no source to keep.", "Write it with `def`.")
    path, _, name = str(detector).partition(".py:")
    program = parse(text_of(Path(f"{path}.py" if name else path), InputError))
    defined = [node.name for node in program.tree.body if isinstance(node, ast.FunctionDef)]
    names = [found for found in defined if found == name or not (name or found.startswith("_"))]
    if not names:
        cause = program.syntax_error or f"it defines {', '.join(defined) or 'no function'}"
        raise InputError(f"No such function in {detector}: {cause}.", "Name a top-level function.")
    return [{"name": found, "source": program.source} for found in names]


def _definitions(function: FunctionType, seen: set[FunctionType]) -> Iterator[str]:
    """The function's source, after the imports, constants and helpers that it uses."""
    seen.add(function)
    enclosed = inspect.getclosurevars(function).nonlocals
    outer = {**function.__globals__, **enclosed}
    for name in sorted({*_global_names(function.__code__), *enclosed} & outer.keys()):
        value = outer[name]
        module = getattr(value, "__module__", None)
        if isinstance(value, ModuleType):
            yield f"import {value.__name__} as {name}"
        elif isinstance(value, FunctionType) and module == function.__module__:
            yield from () if value in seen else _definitions(value, seen)
        elif isinstance(value, re.Pattern):
            yield f"{name} = __import__('re').compile({value.pattern!r}, {int(value.flags)})"
        elif callable(value) and module and module != function.__module__:
            yield f"from {module} import {value.__name__} as {name}"
        else:
            yield f"{name} = {_constant(function, name, value)}"
    try:
        yield textwrap.dedent(inspect.getsource(function))
    except OSError as error:
        raise InputError(
            f"The source of {function.__name__} cannot be read.",
            "Define it in a file or a notebook.",
        ) from error


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _constant(function: FunctionType, name: str, value: object) -> str:
    is_set = isinstance(value, set | frozenset)
    text = repr(sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError) as error:
        raise InputError(
            f"{function.__name__} uses `{name}`, a {type(value).__name__}, "
            "which cannot be kept as source.",
            "Build it inside the function, or put the detector in a file and give its path.",
        ) from error
    return f"set({text})" if is_set else text
