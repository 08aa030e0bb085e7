"""What can be told about a program without running it."""

import ast
import re

from gaugeblock.checks.base import Reading, Result, Trust, count, flag
from gaugeblock.checks.python.reply import PYTHON, parsed_programs, programs
from gaugeblock.checks.python.source import Program, bound_names


@PYTHON.check(programs, failure="syntax", trust=Trust.CERTAIN, fires_at=(1,), root=True)
def syntax_error(program: Program) -> Result:
    """The code does not parse."""
    return flag(program.syntax_error)


@PYTHON.check(parsed_programs, failure="undefined name", trust=Trust.STRONG, fires_at=(1,))
def undefined_names(program: Program) -> Result:
    """How many names the code uses without defining them."""
    if "import *" in program.source or program.free_names is None:
        return None
    given = {name for statement in program.given for name in bound_names(statement)}
    return count(sorted(program.free_names - given), "undefined")


@PYTHON.check(parsed_programs, failure="no result", trust=Trust.STRONG, fires_at=(1,))
def prints_instead(program: Program) -> Result:
    """The functions print, and none of them returns a value."""
    if program.reads_stdin or re.search(r"\b(?:print|display)", program.prompt, re.I):
        return None
    nodes = [node for inside in program.functions.values() for node in inside]
    returns = any(isinstance(node, ast.Return | ast.Yield) and node.value for node in nodes)
    prints = any(isinstance(node, ast.Name) and node.id == "print" for node in nodes)
    return flag("it prints and never returns a value" if prints and not returns else None)


@PYTHON.check(parsed_programs, failure="ignored input", trust=Trust.HINT, fires_at=(1,))
def unused_arguments(program: Program) -> Result:
    """How many arguments their functions never read."""
    unused = []
    for function, inside in program.functions.items():
        read = {"self", "cls", "_", *(node.id for node in inside if isinstance(node, ast.Name))}
        taken = [argument.arg for argument in function.args.args]
        unused += [name for name in taken if name not in read]
    return count(unused, "never read")


@PYTHON.check(parsed_programs, failure="complexity", trust=Trust.HINT, fires_at=(3,))
def special_cases(program: Program) -> Result:
    """How many ways out the code has. Each is a guess about a case that no example settles."""
    exits = sum(isinstance(node, ast.Return | ast.Raise) for node in program.nodes)
    return Reading(exits, f"it returns or raises in {exits} places")
