"""The reference solution with one small fault, standing in for mistakes yet to be made."""

import ast
import random
from collections.abc import Iterator
from typing import Any

from gaugeblock.checks.python.source import parse

_SWAPS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Lt: (ast.LtE,),
    ast.LtE: (ast.Lt, ast.Eq),
    ast.Gt: (ast.GtE,),
    ast.GtE: (ast.Gt, ast.Eq),
    ast.Eq: (ast.LtE, ast.GtE),
    ast.NotEq: (ast.Lt, ast.Gt),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv,),
    ast.FloorDiv: (ast.Div,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_MOST = 16
_CLASSES = {r"\s": " ", r"\w": "[a-z]", r"\d": "[1-9]", "a-zA-Z": "a-z", "A-Za-z": "a-z"}
_NAMES = {"min": "max", "max": "min", "any": "all", "all": "any", "set": "list", "sorted": "list"}


def mutants(source: str) -> list[str]:
    tree, found = parse(source).tree, []
    for parent in list(ast.walk(tree)):
        for field, value in list(ast.iter_fields(parent)):
            for changed in _changes(value):
                setattr(parent, field, changed)
                found.append(ast.unparse(tree))
            setattr(parent, field, value)
    found = list(dict.fromkeys(found))
    return random.Random(source).sample(found, min(_MOST, len(found)))


def _changes(node: Any) -> Iterator[Any]:
    yield from (swap() for swap in _SWAPS.get(type(node), ()))
    match node:
        case list():
            for at, item in enumerate(node):
                yield from ([*node[:at], new, *node[at + 1 :]] for new in _changes(item))
        case ast.Constant(value=int(number)) if not isinstance(number, bool):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(value=str(pattern)):
            yield from (
                ast.Constant(pattern.replace(k, v)) for k, v in _CLASSES.items() if k in pattern
            )
        case ast.Name(id=name) if name in _NAMES:
            yield ast.Name(_NAMES[name])
        case ast.If(orelse=orelse):
            yield ast.If(ast.Constant(False), node.body, orelse)
        case ast.BoolOp(values=values):
            yield from values
        case ast.Call(func=ast.Attribute(value=receiver), args=[]):
            yield receiver
        case ast.Call(func=ast.Name(), args=[only]):
            yield only
