"""Tests that could be added to a suite, with the results that the reference solution gives."""

import ast
import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from gaugeblock.checks.python.examples import Example, examples
from gaugeblock.checks.python.literals import is_literal
from gaugeblock.checks.python.source import parse
from gaugeblock.sandbox import Outcome
from gaugeblock.search.checkers.domain import departures, traits
from gaugeblock.search.checkers.inputs import Arguments, Breeder

CLOSE = '''
def is_close_to(actual, expected, tolerance):
    """Equal, but for rounding."""
    if isinstance(expected, dict) and isinstance(actual, dict) and actual.keys() == expected.keys():
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, (list, tuple)) and type(actual) is type(expected):
        close = [is_close_to(a, e, tolerance) for a, e in zip(actual, expected)]
        return len(actual) == len(expected) and all(close)
    if isinstance(expected, (int, float)) and isinstance(actual, (int, float)):
        return abs(actual - expected) <= tolerance * max(1, abs(expected))
    return actual == expected
'''
_CALLS = 400
_LONGEST = 300
_LONGEST_EXACT = 6
_TOLERANCE = re.compile(r"(?:rel|abs)_tol=([\d.e-]+)")


class Call(NamedTuple):
    text: str
    departures: frozenset[str]
    """How its arguments are unlike any in the suite."""


class Suite:
    """A task's tests, as the pattern for more."""

    def __init__(self, checks: Sequence[str]) -> None:
        self.checks = checks
        self._given = [e for check in checks for e in examples(f"assert {check}") if e.arguments]
        self._traits = [traits(example.arguments) for example in self._given]

    def __bool__(self) -> bool:
        return bool(self._given)

    def bred(self, reference: str, seed: int) -> list[Call]:
        constants = [n.value for n in parse(reference).nodes if isinstance(n, ast.Constant)]
        calls: dict[str, Call] = {}
        patterns = {example.call: example for example in self._given}
        for pattern in patterns.values():
            given = [example.arguments for example in self._given if example.call == pattern.call]
            known = set(map(pattern.call_with, given))
            wanted = len(calls) + _CALLS // len(patterns)
            for arguments in islice(
                Breeder(given, constants, f"{seed} {pattern.test}"), 3 * _CALLS
            ):
                text = pattern.call_with(arguments)
                if text not in known and text not in calls and len(text) <= _LONGEST:
                    calls[text] = self._call(pattern, arguments)
                if len(calls) == wanted:
                    break
        return list(calls.values())

    def written(self, text: str) -> list[Call]:
        """Those among a model's lines that call what the suite calls, on literals."""
        offered = [e for line in text.splitlines() for e in examples(f"assert {line.strip()}")]
        return [
            self._call(pattern, example.arguments)
            for example in offered
            for pattern in {e.call: e for e in self._given}.values()
            if example.arguments and example.call in pattern.call
        ]

    def _call(self, pattern: Example, arguments: Arguments) -> Call:
        text = pattern.call_with(arguments)
        # A suite that asks only whether a result is true leaves its type open.
        is_truth = not any(mark in pattern.test for mark in ("==", " is ", "close"))
        return Call(f"bool({text})" if is_truth else text, departures(arguments, self._traits))

    def test(self, call: Call, result: Outcome) -> str | None:
        if result.status != "returned" or len(result.value) > _LONGEST:
            return None
        # The reference's own rounding shows in the last digits of a huge result.
        is_rough = "huge" in call.departures and len(result.value) > _LONGEST_EXACT
        if "type" in call.departures or is_rough or not is_literal(result.value):
            return None
        tolerances = [float(found) for check in self.checks for found in _TOLERANCE.findall(check)]
        if tolerances or _has_fractions(result.value):
            return f"is_close_to({call.text}, {result.value}, {max([1e-6, *tolerances]):g})"
        return f"{call.text} == {result.value}"


def _has_fractions(code: str) -> bool:
    nodes = parse(code).nodes if "." in code or "e-" in code else []
    return any(isinstance(node, ast.Constant) and isinstance(node.value, float) for node in nodes)
