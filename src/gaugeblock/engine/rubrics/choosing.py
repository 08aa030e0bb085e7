"""The rows of a file on which rubrics can be compared fairly."""

from collections.abc import Callable
from typing import NamedTuple

from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError
from gaugeblock.engine.fair_labels import Bar, bars
from gaugeblock.engine.judging import with_tasks
from gaugeblock.engine.rubrics import contents
from gaugeblock.engine.workspace import Workspace
from gaugeblock.judges.opinion import texts
from gaugeblock.rules import Criterion, Standard
from gaugeblock.tables import Table

REASONS = {
    "sealed": "sealed",
    "unlabelled": "without a label",
    "out_of_scope": "outside the criterion's scope",
    "no_rubric": "without a given rubric",
    "handpicked": "handpicked",
    "development": "seen by a search that the evolved rubric may come from",
}


class Chosen(NamedTuple):
    rows: list[Row]
    given: list[contents.Items]
    """Each row's rubric; empty if no row has one."""
    left_out: dict[str, int]
    bar: Bar | None
    """What is wrong with the rows, if no fair ones were left."""


def choose(
    space: Workspace, table: Table, column: str, standard: Standard, evolved: Criterion | None
) -> Chosen:
    """Every condition meets the same rows."""
    rows = with_tasks(table.rows)
    bar_of = dict(zip(map(id, rows), bars(space, evolved, table.rows), strict=True))
    left_out: dict[str, int] = {}

    def rubric(row: Row) -> contents.Items:
        return contents.of_cell(texts(row.case).get(column, ""))

    def leave_out(reason: str, applies: Callable[[Row], object], unless_all: bool = False) -> None:
        kept = [row for row in rows if not applies(row)]
        if len(kept) < len(rows) and (kept or not unless_all):
            left_out[reason], rows[:] = len(rows) - len(kept), kept

    leave_out("sealed", lambda row: bar_of[id(row)] == "sealed")
    leave_out("unlabelled", lambda row: row.label is None)
    leave_out("out_of_scope", lambda row: standard.exclusion(row.case))
    leave_out("no_rubric", lambda row: not rubric(row), unless_all=True)
    leave_out("handpicked", lambda row: bar_of[id(row)] == "handpicked", unless_all=True)
    leave_out("development", lambda row: bar_of[id(row)] == "searched", unless_all=True)
    if not rows:
        raise InputError(
            f"No row of {table.name} can be used: {described(left_out)}.",
            "Give labelled rows that the project has not sealed; "
            "--column label=YOURS names your column of labels.",
        )
    given = list(filter(None, map(rubric, rows)))
    return Chosen(rows, given, left_out, bar_of[id(rows[0])])


def described(left_out: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {REASONS[reason]}" for reason, count in left_out.items())
