"""Values as tasks write them, and whether a result is the one written."""

import ast
import math
from collections.abc import Iterable

from gaugeblock.checks.python.source import parse
from gaugeblock.core.lazy import regex

_JSON = {"true": True, "false": False, "null": None}
_VALUE_TOKEN = regex(r"""'[^']*'|"[^"]*"|[\w.+-]+|[^\s,]""")
_NUMBER = regex(r"-?\d+(?:\.(\d+))?(?:e[+-]?\d+)?")


class _FromJson(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON[node.id]) if node.id in _JSON else node


def expression(text: str) -> ast.expr | None:
    """The text as one expression, in which JSON's constants may stand for Python's."""
    match parse(text.strip()).tree.body:
        case [ast.Expr(value=value)]:
            try:
                converted: ast.expr = _FromJson().visit(value)
                ast.unparse(converted)
            except (RecursionError, ValueError):
                return None
            return converted
    return None


def values(nodes: Iterable[ast.expr]) -> tuple[object, ...] | None:
    try:
        return tuple(map(ast.literal_eval, nodes))
    except (ValueError, TypeError, RecursionError):
        return None


def is_literal(text: str) -> bool:
    node = expression(text)
    return node is not None and values([node]) is not None and "..." not in text


def literal(value: object) -> str:
    # A set of strings prints in an order that differs from one process to the next.
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(repr, value))) + "}"
    return repr(value)


def same_value(actual: str, written: str) -> bool:
    """Whether two values' texts differ only in rounding, or as a tuple does from a list."""
    node = expression(written)
    texts = (actual, ast.unparse(node) if node else written)
    tokens = [_VALUE_TOKEN.findall(text) for text in texts]
    return _same(*([{"(": "[", ")": "]"}.get(t, t) for t in side] for side in tokens))


def same_print(actual: str, written: str) -> bool:
    """Whether two printed texts differ only in rounding, spacing or enclosing quotes."""
    return _same(*(text.strip().strip("'\"").split() for text in (actual, written)))


def _same(actual: list[str], written: list[str]) -> bool:
    return len(actual) == len(written) and all(map(_same_token, actual, written))


def _same_token(actual: str, written: str) -> bool:
    exact, rounded = _NUMBER.fullmatch(actual), _NUMBER.fullmatch(written)
    if not exact or not rounded or not (exact[1] or rounded[1]):
        # Judges take a yes or a no in any case.
        return actual == written or actual.lower() == written.lower() in ("yes", "no")
    places = len(rounded[1] or "")
    slack = 10.0**-places if 0 < places < len(exact[1] or "") else 0
    return math.isclose(float(actual), float(written), rel_tol=1e-6, abs_tol=slack)
