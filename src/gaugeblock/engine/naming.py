"""From the name of a criterion to the criterion, and whether it can judge the cases at hand."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeAlias

from gaugeblock import sandbox
from gaugeblock.checks.bench import pools
from gaugeblock.core.cases import JUDGE_PREFIX, SWAPPED_SUFFIX, Kind, Row
from gaugeblock.core.documents import text_of
from gaugeblock.core.errors import CriterionError, ModelError, SandboxUnavailableError
from gaugeblock.core.lazy import regex
from gaugeblock.core.wording import KINDS
from gaugeblock.engine.prompts import Setting, fitted, grade_range
from gaugeblock.engine.workspace import Workspace
from gaugeblock.models.providers import is_hosted
from gaugeblock.rules import Checker, Column, Criterion, Prompt, Rule, Standard
from gaugeblock.rules.binding import with_models
from gaugeblock.rules.criterion import is_hidden
from gaugeblock.tables import Table, column_name

Reference: TypeAlias = str | Path | Criterion

_PROMPT_SUFFIXES = (".md", ".txt")
_STRAY_SHARE = 0.02
_COLUMN = regex(r"column:(?P<name>.+?)(?: ?>= ?(?P<pass_at>-?(?:\d*+\.)?\d++))?")


class Named(NamedTuple):
    name: str
    criterion: Criterion


def current(space: Workspace) -> Named | None:
    version = space.history.current
    return resolve(space, version) if version else None


def recorded_judges(rows: Sequence[Row]) -> list[str]:
    names = set[str]().union(*(row.case.columns for row in rows), rows[0].blank if rows else ())
    return sorted(n for n in names if n.startswith(JUDGE_PREFIX) and not n.endswith(SWAPPED_SUFFIX))


def usual(space: Workspace, table: Table, option: str, *others: Table) -> str:
    """The criterion to use if `option` names none: the current one, or else a recorded judge."""
    return "current" if space.history.current else usual_column(table, option, *others)


def usual_column(table: Table, option: str, *others: Table) -> str:
    """Each file's only judge, else the logs' overall verdict, else the one judge that all share."""
    tables = (table, *others)
    own, *theirs = (recorded_judges(one.rows) for one in tables)
    shared = [name for name in own if all(name in names for names in theirs)]
    if all(len(names) == 1 for names in (own, *theirs)):
        shared = own
    elif all("success" in one.judges for one in tables):
        return "column:success"
    names = [f"column:{name.removeprefix(JUDGE_PREFIX)}" for name in shared or own]
    if len(names) != 1:
        listed = ", ".join(map(shlex.quote, names[:10])) + (", …" if len(names) > 10 else "")
        raise CriterionError(
            f"There is no current criterion, and {table.name} has "
            f"{len(own) or 'no'} recorded judges (judge.NAME columns).",
            f"Give {option}, such as {listed or 'column:NAME, or a .md or .toml file'}.",
        )
    return names[0]


def in_project(space: Workspace, reference: Reference) -> Named:
    """With the columns that it names looked up among the project's own cases."""
    is_stored = reference == "current" or space.history.frozen(str(reference))
    return resolve(space, reference, None if is_stored else setting(space))


def setting(space: Workspace, table: Table | None = None) -> Setting:
    """The project's cases, with a table that is about to join them."""
    history, rows = space.history, table.rows if table else []
    kind = history.kind or (table.kind if table else None)
    open_rows = [case.row for case in space.vault.open_cases(0)] if kind == "graded" else []
    mapped = history.mappings | (table.mapped if table else {})
    return Setting([*rows, *space.vault.specimens()], kind, mapped, grade_range(open_rows or rows))


def resolve(space: Workspace, reference: Reference, cases: Setting | None = None) -> Named:
    """`cases` describes the data in which to look up a column or a placeholder."""
    cases = cases or Setting()
    if isinstance(reference, Criterion):
        return Named("the criterion", reference)
    name = str(reference)
    if name == "current":
        if not space.history.current:
            raise CriterionError(
                "The project has no current criterion.",
                "Run `gaugeblock evolve FILE` first, or name a criterion such as column:NAME.",
            )
        name = space.history.current
    if frozen := space.history.frozen(name):
        return Named(name, Criterion.from_toml(frozen.criterion, name))
    if found := _COLUMN.fullmatch(name):
        column = column_name(found["name"])
        if column in space.history.label_columns or ("." in column and is_hidden(column)):
            raise _labels_are_no_judge(column)
        pass_at = float(found["pass_at"]) if found["pass_at"] else None
        return Named(name, _as_rule(space, _column(found["name"], pass_at, cases)))
    return Named(name, _from_file(space, Path(name), cases))


def _as_rule(space: Workspace, rule: Rule) -> Criterion:
    """A column or a prompt is only another rule, so it is held to the standard in force."""
    standard = named.criterion if (named := current(space)) else Standard()
    return standard.granting(rule).with_rule(rule)


def _from_file(space: Workspace, path: Path, cases: Setting) -> Criterion:
    if path.suffix.lower() not in (".toml", ".py", *_PROMPT_SUFFIXES):
        known = ", ".join(["current", *[*space.history.versions, *space.history.candidates][-10:]])
        column = column_name(path)
        raise CriterionError(
            f"No criterion is called {str(path)!r}.",
            f"For the verdicts in that column, write column:{column}."
            if cases.columns & {column, JUDGE_PREFIX + column}
            else f"Use {known}, a .md or .toml file, or column:NAME.",
        )
    if path.suffix.lower() == ".py":
        return _as_rule(space, Checker.from_python(_text(path), str(path)))
    fit = partial(fitted, setting=cases, name=str(path))
    if path.suffix.lower() == ".toml":
        return Criterion.from_toml(_text(path), str(path), fit)
    return _as_rule(space, fit(_prompt(path)))


def _prompt(path: Path) -> Prompt:
    try:
        return Prompt(text=_text(path))
    except ValueError as fault:
        raise CriterionError(f"{path} is not a valid prompt: {fault}.", "Shorten it.") from fault


def _text(path: Path) -> str:
    if not (text := text_of(path, CriterionError)).strip():
        raise CriterionError(f"{path} is empty.", "Write the criterion in it.")
    return text


def is_prompt(reference: Reference | None) -> bool:
    return isinstance(reference, str | Path) and Path(reference).suffix.lower() in _PROMPT_SUFFIXES


def column_of(reference: Reference | None) -> str | None:
    """The NAME of `column:NAME` or `column:NAME>=BAR`, as it was written."""
    found = _COLUMN.fullmatch(reference) if isinstance(reference, str) else None
    return found["name"] if found else None


def placeholders_of(reference: Reference | None) -> list[str]:
    """Those of a prompt file; none for any other criterion."""
    return list(_prompt(Path(str(reference))).columns) if is_prompt(reference) else []


def with_judges(space: Workspace, named: Named, may_swap: bool = True) -> Named:
    """The criterion under the models that were named. With another model it is another ruler."""
    criterion, judges = named.criterion, space.judges
    wanted = criterion.rule.needs.models
    if "" in wanted and not judges:
        raise ModelError(
            f"{named.name} needs a model, and none is called unless it is named.",
            "Pass --model, such as openai/NAME, anthropic/NAME or ollama/NAME.",
        )
    swapped = wanted if may_swap and judges and len(wanted) == 1 and wanted[0] != judges[0] else ()
    if not swapped and "" not in wanted:
        return named
    models = dict.fromkeys(("", *swapped), judges[0])
    name = f"{named.name} with {judges[0]}" if any(swapped) else named.name
    return Named(name, criterion.with_rule(with_models(criterion.rule, models)))


def incumbent(space: Workspace) -> Named | None:
    """The current version. Once any model is named, it may ask the hosted ones named for it."""
    frozen = space.history.frozen(space.history.current or "")
    for model in filter(is_hosted, frozen.judges if frozen and space.judges else ()):
        space.models.allow(model)
    return current(space)


def _labels_are_no_judge(column: str) -> CriterionError:
    return CriterionError(
        f"{column} holds the labels. A criterion is measured against them, so they cannot be one.",
        "Name a column of a judge's verdicts.",
    )


def _column(given: str, pass_at: float | None, cases: Setting) -> Column:
    rows, kind, columns = cases.rows, cases.kind, sorted(cases.columns)
    spellings = (column_name(JUDGE_PREFIX + given), column_name(given))
    name = next((wanted for wanted in spellings if wanted in columns or not rows), None)
    if name is None:
        found = [column for column in columns if not column.endswith(SWAPPED_SUFFIX)]
        listed = ", ".join(found[:10]) + (", …" if len(found) > 10 else "")
        raise CriterionError(
            f"The cases have no column {spellings[0]} or {spellings[1]}.",
            f"They have: {listed}." if found else "Add a file that has it.",
        )
    scores = _scores(row.case.columns.get(name) for row in rows)
    is_score = pass_at is None and bool(scores)
    if is_score and kind == "pass_fail":
        bar = f"{(min(scores) + max(scores)) / 2:.2g}"
        raise CriterionError(
            f"{name} holds scores, but the labels are pass or fail.",
            f"Say which scores pass, as in 'column:{given}>={bar}', or let `evolve` find the bar.",
        )
    return Column(
        name,
        "pass_fail" if pass_at is not None else kind or ("graded" if is_score else "pass_fail"),
        pass_at,
    )


def _scores(cells: Iterable[str | float | None]) -> list[float]:
    """A column's range, unless it holds passes and fails, among which any other is a mistake."""
    counts, low, high = Counter[str](), inf, -inf
    for cell in cells:
        if isinstance(cell, float):
            low, high = min(low, cell), max(high, cell)
            counts["binary" if cell in (0, 1) else "partial" if 0 < cell < 1 else "other"] += 1
        elif cell in ("pass", "fail", "true", "false"):
            counts["word"] += 1
    others = counts["partial"] + counts["other"]
    is_stray = others <= _STRAY_SHARE * counts["binary"] and not counts["partial"]
    return [] if counts["word"] > others or is_stray else [low, high]


def check_kind(named: Named, kind: Kind | None) -> None:
    if kind and (gives := named.criterion.rule.gives) != kind:
        raise CriterionError(
            f"{named.name} gives {KINDS[gives]}, but this project holds {KINDS[kind]}.",
            "Use a criterion of the same kind, or another --project.",
        )


def check_fit(
    space: Workspace, named: Named, rows: Sequence[Row], where: str, is_whole: bool = True
) -> None:
    """Refuse cases that lack what the criterion needs, rather than judge them by another ruler.

    Among rows that are not a whole file, it is no mistake if a checker knows none of the tasks.
    """
    name, rule, cases = named.name, named.criterion.rule, [row.case for row in rows]
    needs = rule.needs
    if needs.execution and (reason := sandbox.unavailable_reason()):
        raise SandboxUnavailableError(
            f"{name} runs code, and there is no sandbox. {reason}",
            "Use a machine that has one, or evolve here to get a criterion that runs none.",
        )
    if seen := space.history.label_columns.intersection(
        (*needs.columns, *named.criterion.policy.use)
    ):
        raise _labels_are_no_judge(seen.pop())
    if not cases:
        return
    if (len(cases[0].outputs) == 2) != (rule.gives == "pairwise"):
        wanted = "output_a and output_b" if rule.gives == "pairwise" else "one output a row"
        raise CriterionError(
            f"{name} judges {KINDS[rule.gives]}, which does not fit {where}.", f"It needs {wanted}."
        )
    present = {column for row in rows for column in (*row.case.columns, *row.blank)}
    present |= {column.removesuffix(SWAPPED_SUFFIX) for column in present}
    # A model is shown every column that the policy allows, so it would miss any of them.
    shown = named.criterion.policy.use if needs.models else ()
    wanted_columns = dict.fromkeys((*needs.columns, *shown, *named.criterion.tasks.where))
    if missing := [column for column in wanted_columns if column not in present]:
        is_optional = any(one.check.startswith("recorded.") for one in rule.detectors())
        raise CriterionError(
            f"{name} reads {', '.join(missing[:5])}, missing from {where}.",
            f"Add or map them (--column {missing[0]}=YOURS), or "
            + (
                "run `gaugeblock evolve --without recorded --name NEW`."
                if is_optional
                else "use another criterion."
            ),
        )
    if is_whole and not any(rule.covers(case.input) for case in cases):
        raise CriterionError(
            f"{name} has checks for none of the tasks in {where}.",
            "Each key of its CHECKS must be a task's whole `input`.",
        )
    if needs.database and not any(case.database for case in cases):
        raise CriterionError(
            f"{name} runs queries, and no case in {where} has a database.",
            "Add a `database` column with the path of a SQLite file.",
        )
    if needs.peers and len(pools(cases, [row.task for row in rows])) == len(cases):
        raise CriterionError(
            f"{name} compares the outputs for a task, and every task in {where} has only one.",
            "Add other outputs for the same inputs, "
            "or run `gaugeblock evolve --without peers --name NEW`.",
        )
