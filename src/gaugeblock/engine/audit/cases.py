"""The cases of an audit, and what each one's label may be used for."""

import random
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from gaugeblock.core.cases import (
    Kind,
    Row,
    Verdict,
    first_tasks,
)
from gaugeblock.core.errors import CriterionError, InputError, ProjectError
from gaugeblock.engine import naming
from gaugeblock.engine.audit import labellers
from gaugeblock.engine.fair_labels import Unfair, surplus, unfair_tasks
from gaugeblock.engine.judging import criterion_for, tiers_of, with_tasks
from gaugeblock.engine.naming import Named
from gaugeblock.engine.scoring.correction import Held, held
from gaugeblock.engine.workspace import Workspace
from gaugeblock.tables import Table

Standing: TypeAlias = Literal["fresh"] | Unfair
"""Only a fresh label, drawn at random and unseen by the criterion's search, gives an accuracy."""

_MOST_UNLABELLED = 10_000
_MOST_UNLABELLED_FOR_MODELS = 200


class Entry(NamedTuple):
    row: Row
    votes: dict[str, Verdict]
    standing: Standing
    key: str
    """Empty if the project's labels do not speak for it."""


@dataclass(frozen=True)
class Cases:
    named: Named
    reference: str
    table: Table | None
    kind: Kind | None
    """Of the labels."""
    entries: list[Entry]
    """Unsealed and in scope."""
    final: list[Entry]
    """The file's rows in the final tier, which only `final.py` may look at."""
    blind: list[Row]
    """All of the file's sealed rows that are in scope, without their labels."""
    sealed: int
    out_of_scope: int
    unsampled: int

    def command(self, verb: str, criterion: str | None = None, file: str = "") -> str:
        """On these cases, with the audited criterion unless another, or none, is given."""
        criterion = self.reference if criterion is None else criterion
        if self.table and not file:
            file = self.table.path
        words = ["gaugeblock", verb, *filter(None, [file])]
        if self.table:
            words += self.table.options
        return shlex.join([*words, *(("--criterion", criterion) if criterion else ())])


def gather(
    space: Workspace,
    table: Table | None,
    criterion: naming.Reference | None,
    handpicked: bool,
    seed: int,
) -> Cases:
    source, keys, _ = held(space, table) if table else _project(space)
    keys = keys or [""] * len(source.rows)
    rows, kind = with_tasks(source.rows), source.kind or labellers.kind_of(source.rows)
    matched = space.vault.tasks_of(source.rows) if table else ()
    tiers = tiers_of(space, source.rows, matched) if table else [None] * len(rows)
    voted = labellers.merged(rows, kind, are_stored=table is None)
    is_open = [tier in (None, "dev") for tier in tiers]
    reference = naming.usual(space, source, "--criterion") if criterion is None else criterion
    # Sealed labels may not so much as set the scale of a prompt.
    blind = [row if is_open[at] else replace(row, label=None) for at, row, _ in voted]
    named = _resolve(space, replace(source, rows=blind, kind=kind), reference)
    naming.check_fit(space, named, blind, source.name)
    unfair = unfair_tasks(space, named.criterion)
    needs_matching = table and (unfair or "final" in tiers or space.draws.needs())
    tasks = matched if needs_matching else [row.task for row in rows]
    usable = [
        is_open[at] and row.label is not None and tasks[at] not in unfair
        for at, row in enumerate(rows)
    ]
    unfair.update(dict.fromkeys(surplus(space, tasks, usable) if table else (), "handpicked"))
    standings: list[Standing] = [
        "handpicked" if handpicked else unfair.get(task, "fresh") for task in tasks
    ]
    inside = [one for one in voted if not named.criterion.exclusion(one.row.case)]
    answers = space.draws.answers()
    entries = [
        Entry(row, votes | labellers.votes_in(answers.get(keys[at], ())), standings[at], keys[at])
        for at, row, votes in inside
        if is_open[at]
    ]
    final = [
        Entry(replace(row, task=tasks[at]), votes, standings[at], keys[at])
        for at, row, votes in inside
        if tiers[at] == "final"
    ]
    unsealed = sum(is_open[one.at] for one in voted)
    sampled = _affordable(entries, seed) if named.criterion.rule.needs.models else entries
    sizes, placed = space.vault.task_sizes(), space.vault.tiers()
    in_vault = 0 if table else sum(sizes[task] for task, tier in placed.items() if tier != "dev")
    return Cases(
        named,
        str(reference) if named.name != "the criterion" else "CRITERION",
        table,
        kind,
        sampled,
        final,
        [replace(row, label=None) for at, row, _ in inside if not is_open[at]],
        sealed=len(voted) - unsealed + in_vault,
        out_of_scope=unsealed - len(entries),
        unsampled=len(entries) - len(sampled),
    )


def some_tasks(rows: Sequence[Row], most: int, seed: int) -> list[int]:
    """The positions of random whole tasks, up to about a number of rows."""
    sizes = Counter(row.task for row in rows)
    chosen = set(first_tasks(random.Random(seed).sample(list(sizes), len(sizes)), sizes, most))
    return [at for at, row in enumerate(rows) if row.task in chosen]


def _project(space: Workspace) -> Held:
    if not space.vault.task_sizes():
        raise ProjectError(
            "The project has no cases to audit a judge on.",
            "Name a file, as in `gaugeblock audit FILE --criterion column:NAME`.",
        )
    stored = space.vault.open_cases(_MOST_UNLABELLED)
    table = Table("the project's cases", [case.row for case in stored], space.history.kind)
    return Held(table, [case.key for case in stored])


def _resolve(space: Workspace, table: Table, reference: naming.Reference) -> Named:
    column = naming.column_of(reference) or ""
    if column.lower().startswith(labellers.LABEL_PREFIX):
        raise CriterionError(
            f"{column} holds labels, so it cannot be a criterion.",
            "Audit a judge: its labellers are compared with one another on the way.",
        )
    # Scores need no bar to be audited against pass/fail labels.
    keeps_scores = column and table.kind == "pass_fail"
    named = criterion_for(space, replace(table, kind=None) if keeps_scores else table, reference)
    if table.kind == "graded" and named.criterion.rule.gives == "pass_fail":
        raise InputError(
            f"{named.name} gives pass or fail, but the labels in {table.name} are grades.",
            "Audit its scores, or pass `--column label=` to leave the labels out.",
        )
    return named


def _affordable(entries: list[Entry], seed: int) -> list[Entry]:
    """Every labelled task, and some of the others."""
    kept = {entry.row.task for entry in entries if entry.row.label is not None}
    others = [entry.row for entry in entries if entry.row.task not in kept]
    kept |= {others[at].task for at in some_tasks(others, _MOST_UNLABELLED_FOR_MODELS, seed)}
    return [entry for entry in entries if entry.row.task in kept]
