"""Reading an evaluator out of a snapshot, as a criterion that stands without it."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import tomli_w
from msgspec import Struct

from gaugeblock.agents.snapshot import SLOT, Snapshot
from gaugeblock.checks.python.source import bound_names, parse
from gaugeblock.core.cases import Kind
from gaugeblock.core.documents import toml_table
from gaugeblock.core.errors import CriterionError
from gaugeblock.rules import Criterion, Detector, Grade, PassFail, Prefer, Prompt, Rule, Standard
from gaugeblock.rules.binding import with_models

# The source of a detector that unpacks the evaluator's files, and calls it.
_DETECTOR = """\
import importlib, inspect, os, sys
FILES = {files!r}
PARAMETERS = {values!r}
for path, text in FILES.items():
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.write(text)
sys.path[:0] = [os.path.abspath({folder!r}), os.getcwd()]
sys.modules.pop({module!r}, None)
function = getattr(importlib.import_module({module!r}), {function!r})

def evaluator(case):
    given = {{**case, "case": case, "parameters": type(case)(PARAMETERS)}}
    declared = inspect.signature(function).parameters
    names = [n for n, p in declared.items() if n in given or p.default is p.empty]
    verdict = function(**{{name: given.get(name) for name in names}})
    if verdict is None:
        return None
{reading}
"""
_AS_DRAWBACK = """\
    if isinstance(verdict, str):
        return verdict.strip().lower() != "pass" and "fails: " + verdict
    return not verdict >= 0.5"""
_AS_GRADE = "    return float(verdict)"


class Evaluator(Struct, frozen=True, eq=False):
    """Where a slot's evaluator lies in any snapshot. Call it with one to get the `Criterion`.

    Raises:
        CriterionError: That snapshot's evaluator is not valid, so neither is the edit behind it.
    """

    reference: str
    """`FILE.toml`, `FILE.md`, `FILE.py:NAME`, or `FILE.py` for its last public function."""
    kind: Kind | None = None
    """Of the verdicts that it must give. Unset, Python code passes or fails."""
    scale: tuple[float, float] | None = None
    """The lowest and highest grade that Python code gives; 0 and 1 if unset."""
    models: tuple[str, ...] = ()
    """Those that it may ask. The first stands in where it names none."""
    standard: Standard | None = None
    """What is measured. If it is given, no snapshot may change it or read another column."""
    fit: Callable[[Rule], Rule] | None = None
    """Fills in what a prompt leaves unsaid."""

    def __call__(self, snapshot: Snapshot) -> Criterion:
        return _read(self, snapshot)


@lru_cache(maxsize=512)
def _read(evaluator: Evaluator, snapshot: Snapshot) -> Criterion:
    name, standard = evaluator.reference, evaluator.standard
    try:
        criterion = _as_written(evaluator, snapshot)
        rule, models = criterion.rule, evaluator.models
        if evaluator.kind not in (None, rule.gives):
            raise ValueError(f"its verdicts are {rule.gives}, not {evaluator.kind}")
        for model in rule.needs.models:
            if not models or model not in ("", *models):
                raise ValueError(f"it asks {model or 'a model'}, which was not named with --model")
        rule = with_models(rule, {"": models[0]}) if models else rule
        if standard is None:
            return criterion.with_rule(rule)
        held = standard.with_rule(rule)
        stated = criterion.changed_parts(Standard().granting(rule).with_rule(rule))
        if changed := set(stated).intersection(held.changed_parts(criterion)) - {"rule"}:
            raise ValueError(f"it changes the {' and '.join(sorted(changed))}, not only the rule")
        return held
    except (ValueError, TypeError, RecursionError) as fault:
        raise CriterionError(
            f"{name} is not a valid evaluator: {fault}.", "Correct it in the workspace."
        ) from fault


def _as_written(evaluator: Evaluator, snapshot: Snapshot) -> Criterion:
    name, fit = evaluator.reference, evaluator.fit or (lambda rule: rule)
    if name.partition(":")[0].endswith(".py"):
        return Criterion(rule=_program(evaluator, snapshot))
    text = text_of(snapshot, name)
    if name.endswith(".toml"):
        return Criterion.from_toml(tomli_w.dumps(_filled(toml_table(text), snapshot)), name, fit)
    if not name.endswith((".md", ".txt")):
        raise ValueError("it is not a .toml, .md or .py file")
    rule = fit(Prompt(text=snapshot.filled(text)))
    return Standard().granting(rule).with_rule(rule)


def text_of(snapshot: Snapshot, path: str) -> str:
    if not (text := snapshot.files.get(path, "")).strip():
        raise ValueError(f"{path} is {'empty' if path in snapshot.files else 'missing'}")
    return text


@lru_cache(maxsize=512)
def entry_point(snapshot: Snapshot, reference: str) -> tuple[str, str]:
    """The file and the function that `FILE.py` or `FILE.py:NAME` stands for."""
    path, _, name = reference.partition(":")
    program = parse(text_of(snapshot, path))
    if program.syntax_error:
        raise ValueError(f"{path} is not Python: {program.syntax_error}")
    body = program.tree.body
    public = [n.name for n in body if isinstance(n, ast.FunctionDef) and n.name[0] != "_"]
    if not (any(name in bound_names(node) for node in body) if name else public):
        raise ValueError(f"{path} defines no function {name}".rstrip())
    return path, name or public[-1]


def _filled(part: Any, snapshot: Snapshot) -> Any:
    """A string that is nothing but a slot takes the value itself, whatever its type."""
    if isinstance(part, dict):
        return {key: _filled(value, snapshot) for key, value in part.items()}
    if isinstance(part, list):
        return [_filled(value, snapshot) for value in part]
    if not isinstance(part, str):
        return part
    slot = SLOT.fullmatch(part)
    return snapshot.values.get(slot[1], part) if slot else snapshot.filled(part)


def _program(evaluator: Evaluator, snapshot: Snapshot) -> Rule:
    path, function = entry_point(snapshot, evaluator.reference)
    kind = evaluator.kind or "pass_fail"
    # With only what it uses, an edit to the agent beside it does not make it another ruler.
    files = _used_by(path, snapshot.filled_files)
    words = {word for text in files.values() for word in re.findall(r"\w+", text)}
    source = _DETECTOR.format(
        files=dict(sorted(files.items())),
        values={name: value for name, value in snapshot.values.items() if name in words},
        folder=str(PurePosixPath(path).parent),
        module=path.removesuffix(".py").replace("/", "."),
        function=function,
        reading=_AS_DRAWBACK if kind == "pass_fail" else _AS_GRADE,
    )
    settings = {"name": "evaluator", "source": source}
    if kind == "pass_fail":
        return PassFail(expression=Detector("custom.function", at_least=1, settings=settings))
    low, high = evaluator.scale or (0.0, 1.0)
    ramp = Detector("custom.function", below=(low + high) / 2, ramp=high - low, settings=settings)
    if kind == "pairwise":
        return Prefer(expression=ramp)
    return Grade(expression=ramp, best=high, worst=low)


def _used_by(entry: str, files: Mapping[str, str]) -> dict[str, str]:
    """The file, those that it imports or names in a string, and so on."""
    due = [entry]
    for path in due:
        names = set(_names(parse(files[path]).tree)) if path.endswith(".py") else set()
        due += [p for p in files if p not in due and not names.isdisjoint(_known_as(p))]
    return {path: files[path] for path in due}


def _names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.alias(name=str(name)) | ast.ImportFrom(module=str(name)):
                yield from (f"{part}.py" for part in name.split("."))
            case ast.Constant(value=str(text)):
                yield text.rpartition("/")[2]


def _known_as(path: str) -> tuple[str, ...]:
    file = PurePosixPath(path)
    return (f"{file.parent.name}.py",) if file.name == "__init__.py" else (file.name,)
