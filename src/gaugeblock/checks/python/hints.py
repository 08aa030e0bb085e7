"""Typical arguments for a function, from its type hints."""

import ast

from gaugeblock.checks.python.source import parameters
from gaugeblock.checks.python.starter import stub

_SCALARS: dict[str, list[object]] = {
    "int": [3, 12, 1, 7, 5],
    "float": [2.5, 0.75, 11.0, 4.2, 1.5],
    "str": ["hello world", "abc", "Level", "banana", "xy"],
    "bool": [True, False, True, True, False],
}


def typical_arguments(prompt: str) -> tuple[object, ...]:
    """Arguments for the task's stub; none unless every parameter is hinted as plain data."""
    function = stub(prompt)
    drawn = [_typical(p.annotation) for p in parameters(function)] if function else []
    return tuple(some[at % len(some)] for at, some in enumerate(drawn)) if all(drawn) else ()


def _typical(hint: ast.expr | None) -> list[object]:
    """A few values of a type; none if it is not understood."""
    match hint:
        case ast.Name(id=name):
            return _SCALARS.get(name, [])
        case ast.Subscript(value=ast.Name(id="Optional"), slice=inner):
            return _typical(inner)
        case ast.Subscript(value=ast.Name(id="list" | "List" | "Sequence"), slice=inner):
            items = _typical(inner)
            return [items[at:] + items[:at] for at in range(len(items))]
    return []
