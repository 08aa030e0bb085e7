"""From the name of a criterion to the criterion, and whether it can judge the cases at hand."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from gaugeblock import sandbox
from gaugeblock.checks.bench import pools
from gaugeblock.core.cases import JUDGE_PREFIX, SWAPPED_SUFFIX, Kind, Row
from gaugeblock.core.errors import CriterionError, SandboxUnavailableError
from gaugeblock.engine.wording import KINDS
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column, Criterion, Standard
from gaugeblock.tables import column_name

Reference: TypeAlias = str | Path | Criterion

_COLUMN = re.compile(r"column:(?P<name>.+?)(?: ?>= ?(?P<pass_at>-?\d*\.?\d+))?")


class Named(NamedTuple):
    name: str
    criterion: Criterion


def current(space: Workspace) -> Named | None:
    version = space.history.current
    return resolve(space, version) if version else None


def in_project(space: Workspace, reference: Reference) -> Named:
    """With a `column:` name looked up among the project's own cases."""
    rows = space.vault.specimens() if str(reference).startswith("column:") else []
    return resolve(space, reference, rows, space.history.kind)


def resolve(
    space: Workspace, reference: Reference, rows: Sequence[Row] = (), kind: Kind | None = None
) -> Named:
    """`rows` and `kind` describe the data in which to look up a `column:` name."""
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
        if (column := column_name(found["name"])) in space.history.label_columns:
            raise _labels_are_no_judge(column)
        pass_at = float(found["pass_at"]) if found["pass_at"] else None
        # A column is only another rule, so it is held to the standard that is in force.
        standard = incumbent.criterion if (incumbent := current(space)) else Standard()
        return Named(name, standard.with_rule(_column(found["name"], pass_at, rows, kind)))
    return Named(name, _from_file(space, Path(name)))


def _from_file(space: Workspace, path: Path) -> Criterion:
    if path.suffix.lower() == ".md":
        raise CriterionError(
            f"{path} is a judge prompt, and this release calls no model.",
            "Record the prompt's verdicts in a `judge.NAME` column, and name it as column:NAME.",
        )
    if path.suffix.lower() != ".toml":
        known = ", ".join([*space.history.versions, *space.history.candidates][-10:])
        raise CriterionError(
            f"No criterion is called {str(path)!r}.",
            f"Use current, {known + ', ' if known else ''}a .toml file or column:NAME.",
        )
    try:
        return Criterion.from_toml(path.read_text("utf-8-sig"), str(path))
    except (OSError, UnicodeError) as error:
        raise CriterionError(
            f"{path} cannot be read: {error}.", "Give the path of a UTF-8 file."
        ) from error


def _labels_are_no_judge(column: str) -> CriterionError:
    return CriterionError(
        f"{column} holds the labels. A criterion is measured against them, so they cannot be one.",
        "Name a column of a judge's verdicts.",
    )


def _column(given: str, pass_at: float | None, rows: Sequence[Row], kind: Kind | None) -> Column:
    columns = sorted({column for row in rows for column in (*row.case.columns, *row.blank)})
    spellings = (column_name(JUDGE_PREFIX + given), column_name(given))
    name = next((wanted for wanted in spellings if wanted in columns or not rows), None)
    if name is None:
        found = [column for column in columns if not column.endswith(SWAPPED_SUFFIX)]
        listed = ", ".join(found[:10]) + (", …" if len(found) > 10 else "")
        raise CriterionError(
            f"The cases have no column {spellings[0]} or {spellings[1]}.",
            f"They have: {listed}." if found else "Add a file that has it.",
        )
    cells = {row.case.columns.get(name) for row in rows}
    is_score = pass_at is None and any(isinstance(c, float) and c not in (0, 1) for c in cells)
    if is_score and kind == "pass_fail":
        raise CriterionError(
            f"{name} holds scores, but the labels are pass or fail.",
            f"Say which scores pass, as in 'column:{given}>=0.5', or let `evolve` find the bar.",
        )
    return Column(
        name,
        "pass_fail" if pass_at is not None else kind or ("graded" if is_score else "pass_fail"),
        pass_at,
    )


def check_fit(space: Workspace, named: Named, rows: Sequence[Row], where: str) -> None:
    """Refuse cases that lack what the criterion needs, rather than judge them by another ruler."""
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
    if missing := [c for c in (*needs.columns, *named.criterion.tasks.where) if c not in present]:
        raise CriterionError(
            f"{name} reads {', '.join(missing[:5])}, missing from {where}.",
            "Add or map them (--column NAME=YOURS), "
            "or run `gaugeblock evolve --without recorded --name NEW`.",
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
