"""Finding the program in an output, and what can be told without running it."""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, flag
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.language import code_blocks
from gaugeblock.core.cases import Case

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def \w+\(|class \w+[:(]|```py)", re.M)
_ALWAYS_DEFINED = {*dir(builtins), "__file__", "__builtins__", "__conditional_annotations__"}
_STATEMENT = re.compile(r"^(?:def|class|import|from|async|@)", re.M)

PYTHON = Family(
    "python", suits=lambda case: bool(_DEFINITION.search(case.output)) or _is_completion(case)
)


@dataclass(frozen=True)
class Program:
    source: str
    tree: ast.Module
    """Empty if the source does not parse."""
    syntax_error: str | None = None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def functions(self) -> dict[ast.FunctionDef, list[ast.AST]]:
        """Each function with the nodes inside it."""
        return {n: list(ast.walk(n)) for n in self.nodes if isinstance(n, ast.FunctionDef)}


def parse(source: str) -> Program:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Program(source, ast.parse(source))
    except SyntaxError as error:
        return Program(source, ast.Module([], []), f"line {error.lineno}: {error.msg}")
    except (ValueError, RecursionError, MemoryError) as error:
        return Program(source, ast.Module([], []), str(error) or "nested too deeply")


def find_program(case: Case) -> Program:
    blocks = code_blocks(case.output, "python", "py", "python3")
    # Blocks that define nothing show how to call the code, or what it prints.
    source = "\n".join(filter(_DEFINITION.search, blocks)) or next(iter(blocks), case.output)
    if _is_completion(case):
        stub = next(iter(code_blocks(case.input, "python", "py")), case.input)
        source = f"{stub.rstrip()}\n{source}"
    program = parse(source)
    if program.syntax_error and not blocks and (start := _STATEMENT.search(source)):
        unfenced = parse(_code_only(source[start.start() :]))
        return program if unfenced.syntax_error else unfenced
    return program


def _is_completion(case: Case) -> bool:
    """Whether the output is the body of a function that the input begins."""
    return case.output.lstrip("\n").startswith((" ", "\t")) and "def " in case.input


def _code_only(text: str) -> str:
    """The text up to the first unindented sentence."""
    return re.split(r"^(?:[A-Z][a-z']* [a-z]+ |```)", text, maxsplit=1, flags=re.M)[0]


def programs(bench: Bench) -> list[Program]:
    return [find_program(case) for case in bench.cases]


def parsed_programs(bench: Bench) -> list[Program | None]:
    found = bench.analyse(programs)
    return [program if program and not program.syntax_error else None for program in found]


@PYTHON.check(programs, failure="syntax", trust=Trust.CERTAIN, fires_at=(1,), root=True)
def syntax_error(program: Program) -> Result:
    """The code does not parse."""
    return flag(program.syntax_error)


@PYTHON.check(parsed_programs, failure="undefined name", trust=Trust.STRONG, fires_at=(1,))
def undefined_names(program: Program) -> Result:
    """How many names the code uses without defining them."""
    if "import *" in program.source:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(program.source, "output", "exec")
    except (SyntaxError, RecursionError):
        return None
    symbols = [symbol for symbol in _symbols(module) if symbol.is_global()]
    defined = {
        symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()
    }
    used = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    return count(sorted(used - defined - _ALWAYS_DEFINED), "undefined")


def _symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from _symbols(inner)


@PYTHON.check(parsed_programs, failure="no result", trust=Trust.STRONG, fires_at=(1,))
def prints_instead(program: Program) -> Result:
    """The functions print, and none of them returns a value."""
    nodes = [node for inside in program.functions.values() for node in inside]
    returns = any(isinstance(node, ast.Return | ast.Yield) and node.value for node in nodes)
    prints = any(isinstance(node, ast.Name) and node.id == "print" for node in nodes)
    return flag("it prints and never returns a value" if prints and not returns else None)


@PYTHON.check(parsed_programs, failure="ignored input", trust=Trust.HINT, fires_at=(1,))
def unused_arguments(program: Program) -> Result:
    """How many arguments their functions never read."""
    unused = []
    for function, inside in program.functions.items():
        read = {node.id for node in inside if isinstance(node, ast.Name)}
        taken = [argument.arg for argument in function.args.args]
        unused += [name for name in taken if name not in {*read, "self", "cls", "_"}]
    return count(unused, "never read")


@PYTHON.check(parsed_programs, failure="complexity", trust=Trust.HINT, fires_at=(3,))
def special_cases(program: Program) -> Result:
    """How many ways out the code has. Each is a guess about a case that no example settles."""
    exits = sum(isinstance(node, ast.Return | ast.Raise) for node in program.nodes)
    return Reading(exits, f"it returns or raises in {exits} places")
