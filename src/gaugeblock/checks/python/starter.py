"""The code that a task comes with: imports, helpers and a function to complete."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from itertools import islice

from gaugeblock.checks.language import code_blocks
from gaugeblock.checks.python.source import Program, bound_names, parse
from gaugeblock.core.lazy import regex

FENCE_TAGS = ("python", "py", "python3")
_STATEMENT = regex(r"^(?:def|class|import|from|async|@)", re.M)
_SENTENCE = regex(r"^(?:[A-Z][a-z']*(?: [a-z]+ |(?: \w+)?:[ \t]*$)|```)", re.M)
_MOST_STARTS = 4
# Judges that call a `Solution` class import these for it.
_USUAL_MODULES = ("collections", "typing", "functools", "itertools", "heapq", "bisect", "math")


def stretches(text: str) -> Iterator[str]:
    """What may be the code in unfenced text: from a statement to the next unindented sentence."""
    for start in islice(_STATEMENT.finditer(text), _MOST_STARTS):
        yield _SENTENCE.split(text[start.start() :], maxsplit=1)[0]


@lru_cache(maxsize=1024)
def starter(prompt: str) -> Program:
    blocks = filter(_STATEMENT.search, code_blocks(prompt, *FENCE_TAGS))
    for text in ["\n".join(map(_closed, blocks)), prompt, *stretches(prompt)]:
        if (program := parse(_closed(text))).tree.body:
            return program
    return parse("")


def _closed(code: str) -> str:
    """The code, with a body for a signature that it ends on."""
    code = code.rstrip()
    last = code.rpartition("\n")[2]
    indent = last[: len(last) - len(last.lstrip())]
    return f"{code}\n{indent}    pass" if last.endswith(":") else code


def stub(prompt: str) -> ast.FunctionDef | None:
    """The function or method that the task's code ends on."""
    outermost = [
        node
        for statement in starter(prompt).tree.body
        for node in (statement.body if isinstance(statement, ast.ClassDef) else [statement])
        if isinstance(node, ast.FunctionDef)
    ]
    return outermost[-1] if outermost else None


def supplied(prompt: str, program: Program) -> tuple[ast.stmt, ...]:
    """What a reply may use without repeating it."""
    own = {name for statement in program.tree.body for name in bound_names(statement)}
    code, asked = starter(prompt), stub(prompt)
    # What the task's own code uses without an import, its setting must provide.
    assumed = set(code.free_names or ())
    if "Solution" in own:
        assumed |= program.free_names or set()
    imports = parse("\n".join(filter(None, map(_usual_import, sorted(assumed))))).tree.body
    definitions = [
        statement
        for statement in code.tree.body
        if not own.issuperset(bound_names(statement))
        # The function asked for must come from the reply, unless the reply builds on it.
        and (statement is not asked or asked.name in (program.free_names or ()))
    ]
    return (*imports, *definitions)


def _usual_import(name: str) -> str | None:
    if name in _USUAL_MODULES:
        return f"import {name}"
    homes = (module for module in _USUAL_MODULES if hasattr(import_module(module), name))
    return next((f"from {module} import {name}" for module in homes), None)
