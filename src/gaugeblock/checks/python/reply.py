"""Finding the program in an output."""

import ast
import re
from dataclasses import replace
from textwrap import dedent, indent

from gaugeblock.checks.base import Family
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.language import code_blocks
from gaugeblock.checks.python.source import READS_STDIN, Program, parse
from gaugeblock.checks.python.starter import FENCE_TAGS, starter, stretches, stub, supplied
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex

_DEFINITION = regex(r"^[ \t]*(?:(?:async )?def \w+\(|class \w+[:(]|```py)", re.M)
_IMPORTS = regex(r"(?:(?:import|from) [^\n]*\n+)+")
_RETURN = regex(r"^[ \t]*(?:return|yield)\b", re.M)


def _is_python(case: Case) -> bool:
    if _DEFINITION.search(case.output) or READS_STDIN.search(case.output):
        return True
    return "def " in case.input and _may_be_body(case.output)


PYTHON = Family("python", suits=_is_python)


def find_program(case: Case) -> Program:
    blocks = code_blocks(case.output, *FENCE_TAGS)
    code = _solution(blocks) if blocks else case.output
    program = parse(code)
    if not _stands_alone(program):
        # A fence may be indented, as in a list; bare code may stand among sentences.
        trimmed = dedent(code) if blocks else next(stretches(code), code)
        readings = [*_completions(case.input, code), trimmed]
        program = next(filter(_stands_alone, map(parse, readings)), None) or parse(readings[0])
    return replace(program, prompt=case.input, given=supplied(case.input, program))


def _solution(blocks: list[str]) -> str:
    # Blocks that define nothing show how to call the code, or what it prints.
    if any(map(_DEFINITION.search, blocks)):
        return "\n".join(b for b in blocks if _DEFINITION.search(b) or _IMPORTS.fullmatch(b))
    return next(filter(READS_STDIN.search, blocks), blocks[0])


def _stands_alone(program: Program) -> bool:
    """Whether it parses, with every `return` inside a function."""
    pending: list[ast.AST] = [program.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return | ast.Yield):
            return False
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return not program.syntax_error


def _may_be_body(code: str) -> bool:
    return code.lstrip("\n").startswith((" ", "\t")) or bool(_RETURN.search(code))


def _completions(prompt: str, code: str) -> list[str]:
    """The ways to read the code as the body of a function that the prompt begins."""
    if "def " not in prompt or not _may_be_body(code):
        return []
    if not (function := stub(prompt)):
        return [f"{prompt.rstrip()}\n{code}"]
    if f"def {function.name}(" in code:
        return []
    lines = starter(prompt).source.split("\n")[: function.end_lineno]
    if lines[-1].lstrip().startswith("raise NotImplementedError"):
        lines.pop()
    margin = " " * function.body[0].col_offset
    # Stripping a reply takes the indent off its first line alone.
    bodies = [code, indent(dedent(code), margin), margin + code]
    return ["\n".join([*lines, body]) for body in bodies]


def programs(bench: Bench) -> list[Program]:
    return [find_program(case) for case in bench.cases]


def parsed_programs(bench: Bench) -> list[Program | None]:
    found = bench.analyse(programs)
    return [program if program and not program.syntax_error else None for program in found]
