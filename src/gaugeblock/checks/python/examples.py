"""The worked examples in a coding task: asserts, doctests and `call -> result` lines."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from gaugeblock.checks.python.source import parse

_MOST_EXAMPLES = 8
_MOST_LINES = 12
_LONGEST_EXAMPLE = 5000
_ASSERT = re.compile(r"\bassert\b")
_DOCTEST = re.compile(r"^[ \t]*>>> ?(.+)\n(?![ \t]*(?:>>>|\"\"\"|'''|```))[ \t]*(\S.*)?", re.M)
_ARROW = re.compile(
    r"(?<!def )\b([\w.]{1,80}\(.{0,500}\))`? {0,3}(?:# ?)?"
    r"(?:==>|==|=>|->|➞|→|returns?|should return|gives) {0,3}`?([^`\n]+)"
)


@dataclass(frozen=True)
class Example:
    test: str
    """An expression that is true if the code gets the example right."""
    call: str
    """The call under test, with a hole for its arguments, inside any wrapper such as `set()`."""
    arguments: tuple[object, ...]

    def call_with(self, arguments: tuple[object, ...]) -> str:
        return self.call.replace(_HOLE, ", ".join(map(_literal, arguments)))


_HOLE = "__arguments__"


def _literal(value: object) -> str:
    # A set of strings prints in an order that differs from one process to the next.
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return repr(value)


@lru_cache(maxsize=1024)
def examples(prompt: str) -> tuple[Example, ...]:
    tests = [*_asserts(prompt), *_doctests(prompt)] or list(_arrows(prompt))
    found = filter(None, map(_example, dict.fromkeys(tests)))
    return tuple(found)[:_MOST_EXAMPLES]


def _asserts(prompt: str) -> Iterator[str]:
    for found in list(_ASSERT.finditer(prompt))[: 4 * _MOST_EXAMPLES]:
        lines = prompt[found.start() : found.start() + _LONGEST_EXAMPLE].splitlines()
        spans = ["\n".join(lines[:end]) for end in range(1, min(len(lines), _MOST_LINES) + 1)]
        for span in [*spans, lines[0].partition("`")[0], lines[0].rpartition(". ")[0]]:
            match parse(span.rstrip(" .")).tree.body:
                case [ast.Assert(test=test)]:
                    yield ast.unparse(test)
                    break


def _doctests(prompt: str) -> Iterator[str]:
    for call, shown in _DOCTEST.findall(prompt):
        if _is_literal(shown):
            yield f"{call.partition('  #')[0]} == {shown}"
    yield from re.findall(r"^[ \t]*>>> ?(.+ == .+)$(?!\n[ \t]*(?:True|False))", prompt, re.M)


def _arrows(prompt: str) -> Iterator[str]:
    for call, shown in _ARROW.findall(prompt):
        if _is_literal(shown := shown.rstrip(" .,")):
            yield f"{call} == {shown}"


def _is_literal(text: str) -> bool:
    match parse(text).tree.body:
        case [ast.Expr(value=value)]:
            return _values([value]) is not None
    return False


def _values(nodes: list[ast.expr]) -> tuple[object, ...] | None:
    try:
        return tuple(map(ast.literal_eval, nodes))
    except (ValueError, TypeError, RecursionError):
        return None


def _example(test: str) -> Example | None:
    match parse(test).tree.body:
        case [ast.Expr(value=ast.Compare(left=subject, comparators=[other]))]:
            sides = [subject, other]
        case [ast.Expr(value=subject)]:
            sides = [subject]
        case _:
            return None
    calls = [
        (side, node, arguments)
        for side in sides
        for node in ast.walk(side)
        if isinstance(node, ast.Call) and node.args and (arguments := _values(node.args))
    ]
    if not calls:
        # Names that the example does not define would fail every solution.
        return None
    side, call, arguments = min(calls, key=lambda found: _is_builtin(found[1]))
    call.args = [ast.Name(_HOLE)]
    wrapped = isinstance(side, ast.Call) and _is_builtin(side) and len(side.args) == 1
    return Example(test, ast.unparse(side if wrapped else call), arguments)


def _is_builtin(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) and hasattr(builtins, call.func.id)
