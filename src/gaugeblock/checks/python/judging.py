"""Whether a program met an example. Where there is no telling, it is not failed."""

import ast
import re
from collections.abc import Iterator

from gaugeblock.checks.base import excerpt
from gaugeblock.checks.python.examples import Example
from gaugeblock.checks.python.literals import expression, is_literal, same_print, same_value
from gaugeblock.checks.python.samples import Sample
from gaugeblock.checks.python.source import Program
from gaugeblock.core.lazy import regex
from gaugeblock.sandbox import Outcome

_MANY_ANSWERS = regex(
    r"\bany (?:order|of them|one of|valid|such|answer)|\b(?:print|output|return) any\b"
    r"|\b(?:multiple|several) (?:\w+ )?(?:answers|solutions)",
    re.I,
)
_UNDEFINED = regex(r"NameError: name '(\w+)'")
# The sandbox has no file behind standard input, no threads, and not every package.
_UNSUPPORTED = regex(r"\bopen\(|\bos\.read|\bfileno\b|\bthreading\b")
_LACKING = ("ModuleNotFoundError", "PermissionError")


def does(outcome: Outcome) -> str:
    match outcome.status:
        case "returned" if outcome.printed and outcome.value in ("", "None"):
            return f"prints {excerpt(outcome.printed, 40)}"
        case "returned":
            return f"gives {excerpt(outcome.value, 40)}"
        case "raised":
            return f"raises {excerpt(outcome.value, 60)}"
    return "does not finish"


def steps(example: Example) -> Iterator[str]:
    """The calls that try an example. Its subject runs once, since it may change some state."""
    if not (subject := expression(example.subject)):
        return
    yield from (f"exec({statement!r}, globals())" for statement in example.setup)
    # Examples compare floats with `math.isclose` without importing it.
    result = f"(lambda math: {ast.unparse(subject)})(__import__('math'))"
    yield f"globals().update(__result__={result}) or __result__"
    if not example.written:
        yield "bool(__result__)"
    elif expected := _expected(example):
        yield f"bool(__result__ == ({ast.unparse(expected)}))"
    else:
        yield f"{example.written!r} in (repr(__result__), str(__result__))"


def _expected(example: Example) -> ast.expr | None:
    """The value that the example shows, on its own or above a remark."""
    texts = (example.written, example.written.partition("\n")[0])
    return next(map(expression, filter(is_literal, texts)), None)


def is_stranger(example: Example, result: Outcome, load: Outcome) -> bool:
    """Whether the example failed for want of a name or package that the code need not supply."""
    if not (undefined := _UNDEFINED.match(result.value)):
        return False
    if load.value.startswith(_LACKING):
        return True
    if not re.search(rf"\b{undefined[1]}\b", example.subject) or example.anonymous:
        return False
    return not (example.formal and f"{undefined[1]}(" in example.call)


def meets(program: Program, example: Example, result: Outcome, verdict: Outcome) -> bool | None:
    if result.status != "returned":
        return False
    if verdict.value == "True" or not example.written:
        return verdict.value == "True"
    texts = (example.written, example.written.partition("\n")[0])
    if any(same_value(result.value, text) or same_print(result.printed, text) for text in texts):
        return True
    if not example.formal and _MANY_ANSWERS.search(program.prompt):
        return None
    # Text that is no literal may be a mere description of the result.
    return False if _expected(example) or (result.printed and "..." not in texts[0]) else None


def explain(outcome: Outcome, load: Outcome) -> str:
    if load.status == "raised" and _UNDEFINED.match(outcome.value):
        return f"loading the code {does(load)}"
    return f"it {does(outcome)}"


def judge_script(program: Program, sample: Sample, outcome: Outcome) -> str | None:
    if any(same_print(outcome.printed, output) for output in sample.outputs):
        return ""
    if outcome.value.startswith("SystemExit"):
        outcome = Outcome("returned", printed=outcome.printed)
    if outcome.status == "raised":
        sure = not outcome.value.startswith(_LACKING)
    else:
        finished = outcome.status == "returned" and bool(outcome.printed)
        sure = finished and not _MANY_ANSWERS.search(program.prompt)
    if not sure or _UNSUPPORTED.search(program.source):
        return None
    wanted = f"input {excerpt(sample.input, 40)} should print {excerpt(sample.outputs[0], 40)}"
    return f"{wanted}, but it {does(outcome)}"
