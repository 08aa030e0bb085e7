"""The rows of a file on which rubrics can be compared fairly."""

from collections.abc import Callable
from typing import NamedTuple

from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError
from gaugeblock.engine.judging import tiers_of, with_tasks
from gaugeblock.engine.rubrics import contents
from gaugeblock.engine.workspace import Workspace
from gaugeblock.judges.opinion import texts
from gaugeblock.rules import Standard
from gaugeblock.tables import Table

REASONS = {
    "sealed": "sealed",
    "unlabelled": "without a label",
    "out_of_scope": "outside the criterion's scope",
    "no_rubric": "without a given rubric",
    "development": "from the development tier, which flatters the evolved rubric",
}


class Chosen(NamedTuple):
    rows: list[Row]
    given: list[contents.Items]
    """Each row's rubric; empty if no row has one."""
    left_out: dict[str, int]
    development: int
    """How many of the rows a search may have seen."""


def choose(
    space: Workspace, table: Table, column: str, standard: Standard, has_evolved: bool
) -> Chosen:
    """Every condition meets the same rows."""
    rows = with_tasks(table.rows)
    tier_of = dict(zip([row.task for row in rows], tiers_of(space, table.rows), strict=True))
    left_out: dict[str, int] = {}

    def rubric(row: Row) -> contents.Items:
        return contents.of_cell(texts(row.case).get(column, ""))

    def is_development(row: Row) -> bool:
        return tier_of.get(row.task) == "dev"

    def leave_out(reason: str, applies: Callable[[Row], object], unless_all: bool = False) -> None:
        kept = [row for row in rows if not applies(row)]
        if len(kept) < len(rows) and (kept or not unless_all):
            left_out[reason], rows[:] = len(rows) - len(kept), kept

    leave_out("sealed", lambda row: tier_of.get(row.task) in ("gate", "final"))
    leave_out("unlabelled", lambda row: row.label is None)
    leave_out("out_of_scope", lambda row: standard.exclusion(row.case))
    leave_out("no_rubric", lambda row: not rubric(row), unless_all=True)
    if has_evolved:
        leave_out("development", is_development, unless_all=True)
    if not rows:
        raise InputError(
            f"No row of {table.name} can be used: {described(left_out)}.",
            "Give labelled rows that the project has not sealed; "
            "--column label=YOURS names your column of labels.",
        )
    given = list(filter(None, map(rubric, rows)))
    return Chosen(rows, given, left_out, sum(map(is_development, rows)))


def described(left_out: dict[str, int]) -> str:
    return "; ".join(f"{count:,} {REASONS[reason]}" for reason, count in left_out.items())
