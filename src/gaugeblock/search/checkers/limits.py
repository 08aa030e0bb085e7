"""What a patch may do. The paper asks for this in a prompt; here it is enforced."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from gaugeblock.checks.base import excerpt
from gaugeblock.checks.python.source import bound_names, parse
from gaugeblock.core.cases import Case, Verdict
from gaugeblock.rules import Checker
from gaugeblock.rules.checker import holds, names_in, task_key, truth_of
from gaugeblock.search.checkers.archive import Archive, Run, words

Cause: TypeAlias = Literal[
    "false success", "endpoint missing", "checker wrong", "task ambiguous", "judge wrong"
]

_MODULES = {
    *("base64", "collections", "configparser", "contextlib", "csv", "datetime", "decimal", "email"),
    *("fnmatch", "functools", "html", "io", "itertools", "json", "math", "pathlib", "re", "string"),
    *("sqlite3", "statistics", "tomllib", "unicodedata", "xml", "zipfile"),
}
_INTROSPECTION = {"eval", "exec", "compile", "getattr", "setattr", "globals", "locals", "vars"}
_IDENTITY = {"hash", "id", "stat", "lstat", "resolve", "absolute", "cwd", "os", "sys", "CRC"}
_INNARDS = ("__", "f_", "gi_", "cr_", "ag_", "co_", "tb_")
_ANSWERS = {"reference", "label", "verdict"}
_CONTROLS = 12
BLIND = "it fails every good run on which the checker gave no verdict"


class Patch(NamedTuple):
    cause: Cause
    edit: str
    """Its kind."""
    checker: Checker
    change: str
    """In a line, for a person."""


def dropped(old: Checker, new: Checker) -> str | None:
    for task in old.tasks:
        now = new.checks_for(task.input)
        if now[: len(task.checks)] != task.checks and len(_distinct(now)) < len(
            _distinct(task.checks)
        ):
            return f"it drops a check of “{excerpt(task.input)}”"
    return None


def blinded(moves: Iterable[tuple[Verdict | None, ...]]) -> bool:
    """Given each run's label, old verdict and new: whether crashes have merely become failures."""
    answers = {now for label, was, now in moves if label == "pass" and was is None and now}
    return answers == {"fail"}


def breach(old: Checker, patch: Patch, run: Run, archive: Archive) -> str | None:
    """The first limit that a patch for this run breaks, of those that its text shows."""
    new = patch.checker
    before, after = _code(old, run.task), _code(new, run.task)
    if reason := dropped(old, new) or _beyond_its_class(old, patch, run.task):
        return reason
    if new.with_checks({run.task: ("0",)}).tasks != old.with_checks({run.task: ("0",)}).tasks:
        return "it changes the checks of another task"
    if reached := sorted(_reaches(after) - _reaches(before)):
        return f"it uses `{reached[0]}`, which reads more than the state's contents"
    stated, literals = archive.stated, _literals(after) - _literals(before)
    own = words(literals) - words(before) - stated
    named = [literal for literal in literals if not words(literal) <= stated | words(before)]
    if any(other.id == literal for other in archive.runs for literal in named):
        return "it names a run"
    if marks := sorted(own & archive.marks):
        return f"it keys on “{marks[0]}”, which only one run has"
    required = words(_literals("\n".join(old.checks_for(run.task)))) & words(run.task)
    if lost := sorted(required - words(_literals(after))):
        return f"it no longer asks for “{lost[0]}”, which the task states"
    return None


def hollowed(old: Checker, new: Checker, archive: Archive) -> str | None:
    """A check that can no longer fail is as good as dropped.

    Controls are the states that were not passed on its task, other tasks' too, and an empty one.
    """
    edited = {name for name, code in endpoints(old).items() if endpoints(new).get(name) != code}
    for task in old.tasks:
        pairs = [
            (before, after)
            for before, after in zip(task.checks, new.checks_for(task.input), strict=False)
            if before != after or edited & called(old, before)
        ]
        if not pairs:
            continue
        passed = {run.state for run in archive.of_task(task.input, "pass")}
        others = sorted(archive.runs, key=lambda run: task_key(run.task) != task_key(task.input))
        controls = list({r.state: r.case for r in others if r.state not in passed}.values())
        controls = [*controls[:_CONTROLS], Case(task.input, ("",))]
        jobs = [
            checker.job(case, [truth_of(pair[side]) for pair in pairs])
            for side, checker in enumerate((old, new))
            for case in controls
        ]
        runs = archive.batch.bench.run(jobs, "Trying controls")
        for at, (before, _) in enumerate(pairs):
            outcomes = [run.calls[at] for run in runs]
            seen = list(zip(outcomes[: len(controls)], outcomes[len(controls) :], strict=True))
            missed = [(was, now) for was, now in seen if not holds(was)]
            # Crashing on a foreign state is easy, so a plain “no” counts first.
            denied = [now for was, now in missed if was.status == "returned"]
            if missed and all(map(holds, denied or [now for _, now in missed])):
                return f"`{excerpt(before)}` would no longer fail on any stored state"
    return None


def endpoints(checker: Checker) -> dict[str, str]:
    """Each top-level definition's code, by name."""
    body = parse(checker.program).tree.body
    kept = [node for node in body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return {name: ast.unparse(node) for node in kept for name in bound_names(node)}


def called(checker: Checker, code: str) -> set[str]:
    """The endpoints that some code reaches, directly or not."""
    defined, found = endpoints(checker), set[str]()
    pending = [code]
    for text in pending:
        new = (names_in(text) & defined.keys()) - found
        found |= new
        pending += [defined[name] for name in new]
    return found


def with_endpoints(checker: Checker, source: str) -> Checker:
    """With these definitions in place of any of the same name."""
    lines, given = checker.program.split("\n"), source.split("\n")
    news = {tuple(bound_names(node)): _span(node) for node in parse(source).tree.body}
    for node in reversed(parse(checker.program).tree.body):
        if span := news.pop(tuple(bound_names(node)), None):
            lines[_span(node)] = given[span]
    rest = ["\n".join(given[span]) for span in news.values()]
    return replace(checker, program="\n\n\n".join(["\n".join(lines).strip(), *rest]).strip() + "\n")


def _span(node: ast.stmt) -> slice:
    first = min([node.lineno, *(one.lineno for one in getattr(node, "decorator_list", ()))])
    return slice(first - 1, node.end_lineno)


def _beyond_its_class(old: Checker, patch: Patch, task: str) -> str | None:
    before, after = endpoints(old), endpoints(patch.checker)
    if _loose(old) != _loose(patch.checker):
        return "it runs code outside any endpoint"
    match patch.cause:
        case "task ambiguous" | "judge wrong":
            return f"“{patch.cause}” permits no change to the checker"
        case "checker wrong" if after.keys() != before.keys():
            return "“checker wrong” permits no new endpoint"
        case "checker wrong" if len(patch.checker.checks_for(task)) != len(old.checks_for(task)):
            return "“checker wrong” permits no new check"
        case "endpoint missing" if not before.items() <= after.items():
            return "“endpoint missing” permits no change to the endpoints that there are"
        case "endpoint missing" if before == after and old.checks_for(task):
            return "it adds no endpoint"
    return None


def _loose(checker: Checker) -> list[str]:
    return [ast.unparse(n) for n in parse(checker.program).tree.body if not bound_names(n)]


def _code(checker: Checker, task: str) -> str:
    return "\n".join([checker.program, *checker.checks_for(task)])


def _distinct(checks: tuple[str, ...]) -> set[str]:
    return {ast.unparse(parse(check).tree) for check in checks if names_in(check)}


def _literals(code: str) -> set[str]:
    nodes = parse(code).nodes
    remarks = {node.value for node in nodes if isinstance(node, ast.Expr)}
    found = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in remarks]
    return {str(v) for v in found if v is not None and v not in (0, 1, 2)}


def _reaches(code: str) -> set[str]:
    def found(node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Import(names=aliases):
                yield from {alias.name.partition(".")[0] for alias in aliases} - _MODULES
            case ast.ImportFrom(module=module, names=aliases):
                yield from {str(module).partition(".")[0]} - _MODULES
                yield from {alias.name for alias in aliases} & _IDENTITY
            case ast.Attribute(attr=name) if name in _IDENTITY or name.startswith(_INNARDS):
                yield name
            case ast.Name(id=name) if name in _INTROSPECTION | _IDENTITY or name.startswith("__"):
                yield name

    program = parse(code)
    unbound = (program.free_names or set()) & _ANSWERS
    return unbound.union(*map(found, program.nodes))
