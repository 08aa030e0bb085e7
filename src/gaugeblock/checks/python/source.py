"""Python text, parsed but never run."""

import ast
import builtins
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gaugeblock.core.documents import NESTING, SOURCE_BYTES
from gaugeblock.core.lazy import regex

READS_STDIN = regex(r"\binput\(|\bsys\.stdin\b|\bstdin\.|\bopen\(0")
_ALWAYS_DEFINED = {*dir(builtins), "__file__", "__builtins__", "__conditional_annotations__"}


@dataclass(frozen=True)
class Program:
    source: str
    tree: ast.Module
    """Empty if the source does not parse."""
    syntax_error: str | None = None
    prompt: str = ""
    given: tuple[ast.stmt, ...] = ()
    """The imports and definitions that the task supplies."""

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    @cached_property
    def functions(self) -> dict[ast.FunctionDef, list[ast.AST]]:
        """Each function with the nodes inside it."""
        return {n: list(ast.walk(n)) for n in self.nodes if isinstance(n, ast.FunctionDef)}

    @cached_property
    def free_names(self) -> set[str] | None:
        """The names that it uses without defining them; None if its scopes make no sense."""
        try:
            with warnings.catch_warnings(action="ignore"):
                module = symtable.symtable(self.source, "output", "exec")
        except (SyntaxError, RecursionError):
            return None
        symbols = [symbol for symbol in _symbols(module) if symbol.is_global()]
        defined = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
        return {s.get_name() for s in symbols if s.is_referenced()} - defined - _ALWAYS_DEFINED

    @property
    def reads_stdin(self) -> bool:
        return bool(READS_STDIN.search(self.source))


def parse(source: str) -> Program:
    """Within limits that let any part of the tree be walked by recursion."""
    try:
        if len(source) > SOURCE_BYTES:
            raise ValueError(f"it is longer than {SOURCE_BYTES:,} characters, which is the limit")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        if len(source) > NESTING:
            _check_nodes(tree)
        return Program(source, tree)
    except SyntaxError as error:
        return Program(source, ast.Module([], []), f"line {error.lineno}: {error.msg}")
    except (ValueError, RecursionError, MemoryError) as error:
        return Program(source, ast.Module([], []), str(error) or "nested too deeply")


def _check_nodes(tree: ast.AST) -> None:
    # Statements are cheaper to recurse through, and each `elif` lies inside the one before.
    pending = [(tree, 0.0)]
    for node, depth in pending:
        if depth > NESTING:
            raise ValueError(f"it nests more than {NESTING} deep, which is the limit")
        if isinstance(node, ast.Constant):
            repr(node.value)  # Python reads hexadecimal numbers that it refuses to write.
        elif not isinstance(node, ast.Name):
            depth += 1 / 3 if isinstance(node, ast.If) else 1
            pending += [(child, depth) for child in ast.iter_child_nodes(node)]


def bound_names(statement: ast.stmt) -> list[str]:
    """The names that an import, a definition or an assignment binds."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def parameters(function: ast.FunctionDef) -> list[ast.arg]:
    return [argument for argument in function.args.args if argument.arg not in ("self", "cls")]


def _symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from _symbols(inner)
