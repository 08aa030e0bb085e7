"""Read a function's code: what it says, which globals it uses, and what it changes."""

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, TypeAlias

Place: TypeAlias = tuple[Any, ...]
"""A scope, a variable, then attributes and keys: `("local", "self", "counts", "calls")`.

It is empty if unknown. `...` stands for a key that is worked out at run time.
"""

MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "move_to_end"}
    | {"pop", "popitem", "popleft", "remove", "rotate", "setdefault", "update"}
)
_PUSH_NOTHING = ("POP_", "STORE_", "DELETE_", "JUMP", "NOP", "NOT_TAKEN", "EXTENDED_ARG")


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


def global_names(code: CodeType) -> set[str]:
    return {
        step.argval
        for part in with_nested(code)
        for step in dis.get_instructions(part)
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }


def wording(code: CodeType) -> object:
    """The syntax tree, which outlasts versions of Python; failing that, the bytecode."""
    tree, compiled = _compiled("".join(linecache.getlines(code.co_filename)))
    # A file that was edited after its import no longer says what runs.
    nodes = [node for node in ast.walk(tree) if _defines(node, code)] if code in compiled else []
    return _outline(nodes) or (
        code.co_code,
        code.co_consts,
        code.co_names,
        code.co_varnames,
        code.co_freevars,
    )


@lru_cache(maxsize=16)
def _compiled(source: str) -> tuple[ast.AST, list[CodeType]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = compile(source, "", "exec", dont_inherit=True)
            return ast.parse(source), list(with_nested(module))
    except (SyntaxError, ValueError):
        return ast.Pass(), []


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        first_line = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return (node.name, first_line) == (code.co_name, code.co_firstlineno)
    if not isinstance(node, ast.Lambda) or code.co_name != "<lambda>":
        return False
    # Several lambdas can share a line.
    ends = {(last_line, last_column) for _, last_line, _, last_column in code.co_positions()}
    body_end = (node.body.end_lineno, node.body.end_col_offset)
    return node.lineno == code.co_firstlineno and body_end in ends


def _outline(node: object) -> str:
    """Like `ast.dump`, without the empty fields, which differ between versions of Python."""
    if isinstance(node, list):
        return "".join(f"{_outline(item)}," for item in node)
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return f"{type(node).__name__}({' '.join(f'{k}={_outline(v)}' for k, v in fields)})"


def changed_places(code: CodeType, variables: dict[str, Place]) -> Iterator[Place]:
    """What the code assigns to or mutates, found by following places through its stack.

    `variables` gives the place that each argument and captured variable stands for.
    """
    variables = dict(variables)
    stack: list[Place] = [()] * (code.co_stacksize + 2)
    after_jump: dict[int, list[Place]] = {}
    for step in dis.get_instructions(code):
        stack = after_jump.get(step.offset, stack)
        operation, name, top = step.opname, step.argval, stack[-1]
        item = _within(stack[-2], top[1] if top[:1] == ("constant",) and len(top) == 2 else ...)
        names = name if isinstance(name, tuple) else (name,)
        pushed: list[Place] = [] if operation.startswith(_PUSH_NOTHING) else [()]
        if operation == "LOAD_GLOBAL":
            pushed = [("global", name)]
        elif operation in ("LOAD_CONST", "LOAD_SMALL_INT") and isinstance(name, str | int):
            pushed = [("constant", name)]
        elif operation.startswith(("LOAD_FAST", "LOAD_DEREF")):
            pushed = [variables.get(each, ()) for each in names]
        elif operation in ("LOAD_ATTR", "LOAD_METHOD"):
            pushed = [_within(top, name)]
            if name in MUTATORS:
                yield _within(top, ...)
        elif operation == "BINARY_SUBSCR" or (operation, step.argrepr) == ("BINARY_OP", "[]"):
            pushed = [item]
        elif operation == "COPY":
            pushed = [stack[-name]]
        elif operation == "SWAP":
            pushed = [top, *stack[1 - name : -1], stack[-name]]
        elif operation == "STORE_GLOBAL":
            yield ("global", name)
        elif operation == "STORE_DEREF" and name in code.co_freevars:
            if variables.get(name) == ("captured", name):
                yield ("captured", name)
        elif operation.startswith(("STORE_FAST", "STORE_DEREF")):
            # Python 3.13 fuses a store with the next store or load.
            stored = names[: operation.count("STORE")]
            variables |= dict(zip(stored, reversed(stack), strict=False))
            pushed = [variables.get(names[-1], ())] if "LOAD" in operation else []
        elif operation in ("STORE_ATTR", "DELETE_ATTR"):
            yield _within(top, name)
        elif operation in ("STORE_SUBSCR", "DELETE_SUBSCR"):
            yield item
        if step.opcode in dis.hasjrel:
            after_jump[name] = _resized(stack, step, jump=True)
        stack = _resized(stack, step, jump=False)
        stack[len(stack) - len(pushed) :] = pushed
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from changed_places(inner, {n: variables.get(n, ()) for n in inner.co_freevars})


def _within(place: Place, key: object) -> Place:
    return (*place, key) if place else ()


def _resized(stack: list[Place], step: dis.Instruction, jump: bool) -> list[Place]:
    growth = dis.stack_effect(step.opcode, step.arg, jump=jump)
    unknown: list[Place] = [()] * abs(growth)
    return stack + unknown if growth >= 0 else unknown + stack[:growth]
