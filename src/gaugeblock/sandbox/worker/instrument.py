"""Compile code so that each iteration and each function call takes a step."""

import ast
from types import CodeType
from typing import Any, Literal

# Looked up among the builtins. A name that ends in two underscores is not mangled in a class.
STEP = "__step__"

_POSITION: dict[str, Any] = {"lineno": 1, "col_offset": 0}
_TAKE_STEP = ast.Call(ast.Name(STEP, ast.Load(), **_POSITION), [], [], **_POSITION)
_STEP_STATEMENT = ast.Expr(_TAKE_STEP, **_POSITION)

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LEAVES = frozenset({ast.Name, ast.Constant})


def compile_counted(code: str, mode: Literal["exec", "eval"]) -> CodeType:
    # Most calls are a name and some literals, and building their tree would cost the most.
    if mode == "eval" and "for" not in code and "lambda" not in code:
        return compile(code, "<source>", mode)
    tree: ast.Module | ast.Expression
    tree = ast.parse(code, "<source>") if mode == "exec" else ast.parse(code, "<source>", mode)
    for node in _branches(tree):
        if isinstance(node, _LOOPS):
            node.body.insert(0, _STEP_STATEMENT)
        elif isinstance(node, _FUNCTIONS):
            has_docstring = ast.get_docstring(node, clean=False) is not None
            node.body.insert(has_docstring, _STEP_STATEMENT)
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, _TAKE_STEP)
        elif isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.And(), [_TAKE_STEP, node.body], **_POSITION)
    return compile(tree, "<source>", mode)


def _branches(tree: ast.AST) -> list[ast.AST]:
    """Every node that can hold others. `ast.walk` takes several times as long."""
    nodes = [tree]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field)
            for child in value if type(value) is list else (value,):
                if isinstance(child, ast.AST) and type(child) not in _LEAVES:
                    nodes.append(child)  # noqa: PERF401
    return nodes
