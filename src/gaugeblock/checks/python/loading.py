"""Making a program ready for the sandbox, and finding the function to call."""

import ast

from gaugeblock.checks.python.examples import Example
from gaugeblock.checks.python.source import Program, parameters, parse
from gaugeblock.core.lazy import regex

# The first error is raised again at the end, so that it can be reported.
_GUARDED = "try: pass\nexcept BaseException as __error__: __errors__.append(__error__)"
_OPENING, _CLOSING = "__errors__ = []", "if __errors__: raise __errors__[0]"
_AS_SCRIPT = """
import io as __io__, sys as __sys__
__sys__.stdin = __io__.TextIOWrapper(__io__.BytesIO({!r}))
__name__ = "__main__"
"""
# Examples write these structures as lists, which the function does not take.
_LINKED = regex(r"Node\b|\.(?:next|left|right)\b")


def as_module(program: Program) -> str:
    """Source in which no failing statement, such as a test or `input()`, stops the rest."""
    statements = [*program.given, *program.tree.body]
    body = [s if _is_future(s) else _guarded(s) for s in statements]
    return _source(program, [*parse(_OPENING).tree.body, *body, *parse(_CLOSING).tree.body])


def as_script(program: Program, stdin: str) -> str:
    opening = parse(_AS_SCRIPT.format(f"{stdin}\n".encode(errors="replace"))).tree.body
    return _source(program, [*opening, *program.given, *program.tree.body])


def _guarded(statement: ast.stmt) -> ast.stmt:
    [guard] = parse(_GUARDED).tree.body
    assert isinstance(guard, ast.Try)
    guard.body = [statement]
    return guard


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _source(program: Program, body: list[ast.stmt]) -> str:
    try:
        return ast.unparse(ast.Module(sorted(body, key=lambda s: not _is_future(s)), []))
    except (RecursionError, ValueError):
        return program.source


def entry(program: Program, example: Example) -> str | None:
    """The expression for the function that an example leaves unnamed, if it is beyond doubt."""
    found = {n.name: n for n in program.tree.body if isinstance(n, ast.FunctionDef)}
    for node in program.tree.body:
        if isinstance(node, ast.ClassDef) and node.name == "Solution":
            found = {f"Solution().{n.name}": n for n in node.body if isinstance(n, ast.FunctionDef)}
    named = [path for path, function in found.items() if f"def {function.name}(" in program.prompt]
    able = [path for path in named or found if _takes(program, found[path], example)]
    if len(able) != 1 or _LINKED.search(program.source):
        return None
    # A lone match that another function calls may be a mere helper.
    others = [f for f in found.values() if f is not found[able[0]] and parameters(f)]
    calls = {ast.unparse(n.func) for f in others for n in ast.walk(f) if isinstance(n, ast.Call)}
    return able[0] if named or able[0].replace("Solution()", "self") not in calls else None


def _takes(program: Program, function: ast.FunctionDef, example: Example) -> bool:
    """Whether it takes the arguments in their order, and returns rather than works in place."""
    names = tuple(parameter.arg for parameter in parameters(function))
    reordered = names != example.keywords and set(names) == set(example.keywords)
    in_place = function.returns is not None and ast.unparse(function.returns) == "None"
    returns = any(isinstance(n, ast.Return) and n.value for n in program.functions[function])
    return len(names) == len(example.arguments) and returns and not (reordered or in_place)
