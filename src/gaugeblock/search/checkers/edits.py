"""Small edits of a checker's source, by kind. They say nothing of whether one is right."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple, TypeAlias

from gaugeblock.checks.python.source import parse

_RELATIONS: dict[type[ast.cmpop], tuple[str, ...]] = {
    ast.Eq: (">=", "<="),
    ast.GtE: ("==", ">"),
    ast.Gt: (">=",),
    ast.LtE: ("==", "<"),
    ast.Lt: ("<=",),
}
_SQL_EQUALITY = re.compile(r"(?<![\w.])([\w.]+) *= *(\?|'[^']*')")


class Clues(NamedTuple):
    """What an edit may put in place of a constant."""

    names: Sequence[str]
    """Of the state's files, keys, tables and columns, and what the task quotes."""
    numbers: Sequence[str]
    """Those that the task states."""


Edit: TypeAlias = Callable[[ast.AST, Clues], Iterator[str]]


def _names(node: ast.AST, clues: Clues) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)) if text.strip() and text not in clues.names:
            for part in dict.fromkeys([text, *re.findall(r"\w{3,}", text)]):
                within = [name for name in clues.names if part in name or name in part]
                near = get_close_matches(part, clues.names, 3, 0.6) + within[:3]
                for name in dict.fromkeys([] if part in clues.names else near):
                    yield repr(re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", lambda _: name, text))  # noqa: B023
        case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
            yield from clues.numbers


def _nesting(node: ast.AST, clues: Clues) -> Iterator[str]:
    match node:
        case ast.Subscript(value=whole, slice=key) if not isinstance(key, ast.Slice):
            inner, at = _atom(whole), ast.unparse(key)
            yield f"{inner}.get({at})"
            yield from (f"{inner}[{name!r}][{at}]" for name in clues.names if name.isidentifier())
            if isinstance(key, ast.Constant) and key.value == 0:
                yield f"{inner}[-1]"


def _reading(node: ast.AST, clues: Clues) -> Iterator[str]:
    match node:
        case ast.Call(func=ast.Attribute(attr="read_text", value=path)):
            yield f"{_atom(path)}.read_text('utf-8-sig')"
        case ast.Call(func=ast.Attribute(attr="glob", value=path), args=[pattern]):
            yield f"{_atom(path)}.rglob({ast.unparse(pattern)})"
        case ast.Call(func=ast.Attribute(attr="join", value=ast.Constant()), args=[parts]):
            yield from (f"{glue!r}.join({ast.unparse(parts)})" for glue in ("", " "))
        case ast.Constant(value=str(text)) if "immutable=1" in text:
            # It hides whatever is still in a database's write-ahead log.
            yield repr(text.replace("immutable=1", "immutable=0"))


def _form(node: ast.AST, clues: Clues) -> Iterator[str]:
    match node:
        case ast.Compare(ops=[ast.Eq() | ast.In() as relation], comparators=[right]):
            forms = ["float({})", "round(float({}), 6)", "sorted({})", "str({}).strip()"]
            forms += ["str({}).strip().casefold()", "' '.join(str({}).split()).casefold()"]
            sign = "==" if isinstance(relation, ast.Eq) else "in"
            for form in forms if sign == "==" else ["{}.casefold()", "' '.join({}.split())"]:
                yield f" {sign} ".join(_formed(form, side) for side in (node.left, right))
        case ast.Constant(value=str(text)) if "select " in text.casefold():
            for form in (r"\1 = \2 COLLATE NOCASE", r"trim(\1) = \2 COLLATE NOCASE"):
                yield repr(_SQL_EQUALITY.sub(form, text))


def _logic(node: ast.AST, clues: Clues) -> Iterator[str]:
    match node:
        case ast.Compare(comparators=[ast.Constant(value=str()) | ast.List()]):
            return
        case ast.Compare(ops=[relation], comparators=[right]):
            for sign in _RELATIONS.get(type(relation), ()):
                yield f"{_atom(node.left)} {sign} {_atom(right)}"
        case ast.Name(id="any" | "all" as name):
            yield "all" if name == "any" else "any"
        case ast.BoolOp(op=ast.Or(), values=values):
            yield " and ".join(map(_atom, values))


EDITS: dict[str, Edit] = {
    "a name or number that was wrong": _names,
    "how a file is read": _reading,
    "where a value lies": _nesting,
    "a difference of form alone": _form,
    "a bound or a quantifier": _logic,
}
"""From the kind that gives up least to the kind that gives up most."""


def edited(source: str, within: ast.AST, edit: Edit, clues: Clues) -> Iterator[tuple[str, str]]:
    """The source with one node replaced, comments and all, and a line that says what changed."""
    lines = source.encode().splitlines(keepends=True)
    remarks = {n.value for n in ast.walk(within) if isinstance(n, ast.Expr)}
    pieces = {v for n in ast.walk(within) if isinstance(n, ast.JoinedStr) for v in n.values}
    for node in ast.walk(within):
        if not isinstance(node, ast.expr) or (node in remarks and isinstance(node, ast.Constant)):
            continue
        head = b"".join(lines[: node.lineno - 1]) + lines[node.lineno - 1][: node.col_offset]
        last, was = node.end_lineno or 1, ast.unparse(node)
        tail = lines[last - 1][node.end_col_offset :] + b"".join(lines[last:])
        for new in edit(node, clues):
            is_piece = node in pieces and isinstance(node, ast.Constant)
            changed = head.decode() + (new[1:-1] if is_piece else new) + tail.decode()
            if new != was and not parse(changed).syntax_error:
                yield changed, f"`{was}` became `{new}`"


def _atom(node: ast.expr) -> str:
    is_atom = isinstance(node, ast.Name | ast.Call | ast.Subscript | ast.Attribute | ast.Constant)
    return ast.unparse(node) if is_atom else f"({ast.unparse(node)})"


def _formed(form: str, node: ast.expr) -> str:
    """A constant that is already in the form is left as it is, to keep the check readable."""
    value = node.value if isinstance(node, ast.Constant) else None
    is_plain = isinstance(value, str) and value == " ".join(value.split()).casefold()
    is_formed = type(value) is int if "float" in form else is_plain
    return repr(value) if is_formed else form.format(_atom(node))
