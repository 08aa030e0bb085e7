"""Finding the program in an output, and what can be told without running it."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, flag
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.language import code_blocks
from gaugeblock.core.cases import Case

_DEFINITION = re.compile(r"^[ \t]*(?:(?:async )?def \w+\(|class \w+[:(]|```py)", re.M)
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

    @property
    def functions(self) -> Iterator[ast.FunctionDef]:
        return (node for node in ast.walk(self.tree) if isinstance(node, ast.FunctionDef))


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
    from pyflakes import checker, messages

    try:
        # The checker annotates the tree that it is given, so it gets one of its own.
        found = checker.Checker(parse(program.source).tree).messages
    except RecursionError:
        return None
    names = {m.message_args[0] for m in found if isinstance(m, messages.UndefinedName)}
    return count(sorted(names), "undefined")


@PYTHON.check(parsed_programs, failure="no result", trust=Trust.STRONG, fires_at=(1,))
def prints_instead(program: Program) -> Result:
    """The functions print, and none of them returns a value."""
    nodes = [node for function in program.functions for node in ast.walk(function)]
    returns = any(isinstance(node, ast.Return | ast.Yield) and node.value for node in nodes)
    prints = any(isinstance(node, ast.Name) and node.id == "print" for node in nodes)
    return flag("it prints and never returns a value" if prints and not returns else None)


@PYTHON.check(parsed_programs, failure="ignored input", trust=Trust.HINT, fires_at=(1,))
def unused_arguments(program: Program) -> Result:
    """How many arguments their functions never read."""
    unused = []
    for function in program.functions:
        read = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        taken = [argument.arg for argument in function.args.args]
        unused += [name for name in taken if name not in {*read, "self", "cls", "_"}]
    return count(unused, "never read")


@PYTHON.check(parsed_programs, failure="complexity", trust=Trust.HINT)
def branches(program: Program) -> Result:
    """How many conditions and ways out the code has, most of which one example cannot try."""
    found = sum(
        isinstance(node, ast.If | ast.IfExp | ast.Return) for node in ast.walk(program.tree)
    )
    return Reading(found, f"{found} conditions and returns")


@PYTHON.check(parsed_programs, failure="complexity", trust=Trust.HINT)
def size(program: Program) -> Result:
    """How many expressions the code has."""
    found = sum(isinstance(node, ast.expr) for node in ast.walk(program.tree))
    return Reading(found, f"{found} expressions")
