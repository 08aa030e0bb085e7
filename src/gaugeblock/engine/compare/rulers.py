"""Which two rulers are meant, and what each says of the rows that it can judge."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gaugeblock.core.cases import JUDGE_PREFIX, SWAPPED_SUFFIX, Case, Row
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.core.hashing import digest
from gaugeblock.engine import naming
from gaugeblock.engine.compare.joining import Joined
from gaugeblock.engine.compare.marks import LABELS, Marks, Positions, State, coded
from gaugeblock.engine.compare.results import AGES
from gaugeblock.engine.judging import criterion_for, judge
from gaugeblock.engine.prompts import Setting
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column, Criterion
from gaugeblock.rules.batch import Batch
from gaugeblock.tables import Recorded, Table, column_name

_REASON_PREFIX = "reason."
_MOST_DIFF_LINES = 12
_MOST_SPECIMENS = 10_000
_OPTION = "--criteria OLD NEW, or one for both"


class Ruler(NamedTuple):
    name: str
    criterion: Criterion
    judges: dict[str, Recorded]
    """What its own file says of the columns that it reads."""

    @property
    def is_labels(self) -> bool:
        return self.criterion.rule.needs.columns == (LABELS,)

    @property
    def is_recorded(self) -> bool:
        return isinstance(self.criterion.rule, Column) and not self.is_labels

    @property
    def hash(self) -> str:
        digests = [judge.digest for judge in self.judges.values()]
        return digest(self.criterion.hash, digests) if digests else self.criterion.hash

    @property
    def columns(self) -> list[str]:
        """Those without which it would be another ruler."""
        criterion, needs = self.criterion, self.criterion.rule.needs
        read = () if self.is_labels else needs.columns
        return [*read, *(criterion.policy.use if needs.models else ()), *criterion.tasks.where]

    def lacks(self, row: Row) -> str:
        absent = [c for c in self.columns if not (row.has(c) or row.has(c + SWAPPED_SUFFIX))]
        return f"there is no column {absent[0]}" if absent else ""

    def conflicts(self, table: Table) -> list[str]:
        """Columns that a different judge filled in there."""
        return [c for c, j in self.judges.items() if table.judges.get(c, j).digest != j.digest]


def choose(
    space: Workspace, joined: Joined, criteria: Sequence[naming.Reference]
) -> tuple[Ruler, Ruler]:
    """The old ruler and the new. If they are the same, they are one object."""
    references = list(criteria) or (["current"] if space.history.current else _own_columns(joined))
    if len(references) > 2:
        raise InputError(
            f"{len(references)} criteria were given.", "Give the old and the new, or one for both."
        )
    old, new = (_ruler(space, joined, references[at], joined.tables[at]) for at in (0, -1))
    is_one = old.criterion == new.criterion and not old.conflicts(joined.tables[-1])
    if is_one and len(joined.sides) == 1:
        raise InputError(
            f"{joined.tables[0].name} holds one system, and {old.name} is one ruler.",
            "Add a second file or a `system` column, or give two: --criteria OLD NEW.",
        )
    if not is_one and old.name == new.name:
        return aged(old, new)
    return old, old if is_one else new


def aged(old: Ruler, new: Ruler) -> tuple[Ruler, Ruler]:
    return old._replace(name=f"{old.name} (old)"), new._replace(name=f"{new.name} (new)")


def _own_columns(joined: Joined) -> list[str]:
    tables = joined.tables
    orders = (tables, tables[::-1])[: len(tables)]
    return [naming.usual_column(table, _OPTION, *others) for table, *others in orders]


@contextmanager
def offering_own_columns(joined: Joined, is_current: bool) -> Iterator[None]:
    """If `current` cannot judge the files, name their own judges. A gate must not swap unasked."""
    try:
        yield
    except CriterionError as error:
        judges = naming.recorded_judges([table.rows[0] for table in joined.tables])
        if not is_current or not judges:
            raise
        try:
            columns = list(dict.fromkeys(_own_columns(joined)))
        except CriterionError:
            columns = [f"column:{judges[0].removeprefix(JUDGE_PREFIX)}"]
        offer = f"To use the recorded verdicts, pass --criteria {shlex.join(columns)}."
        raise CriterionError(error.cause, f"{offer} Otherwise: {error.remedy}") from None


def _ruler(space: Workspace, joined: Joined, reference: naming.Reference, home: Table) -> Ruler:
    if isinstance(reference, str) and naming.column_of(reference):
        named = naming.Named(reference, _column(space, joined, reference, home))
    else:
        # A prompt takes its scale from the labels' range, so it gets only the open ones.
        graded = np.arange(len(joined.rows) if home.kind == "graded" else 0)
        grades = [replace(home.rows[0], label=label) for label in set(joined.open_labels(graded))]
        firsts = [replace(table.rows[0], label=None) for table in joined.tables]
        named = criterion_for(space, replace(home, rows=[*firsts, *grades]), reference)
    read = named.criterion.rule.needs.columns
    return Ruler(*named, {column: home.judges[column] for column in read if column in home.judges})


def _column(space: Workspace, joined: Joined, reference: str, home: Table) -> Criterion:
    """Its kind comes from its own cells, and not from labels that may be of another."""
    given, sign, bar = reference.removeprefix("column:").partition(">=")
    kind = home.kind if home.kind == "pairwise" else None
    label_names = {*space.history.label_columns, home.mapped.get("label")}
    if column_name(given) in label_names:
        kinds = [table.kind for table in (home, *joined.tables) if table.kind]
        if not kinds:
            raise CriterionError("No row has a label.", "Map yours with --column label=NAME.")
        numeric = naming.resolve(space, f"column:{LABELS}{sign}{bar}").criterion
        pass_at = numeric.rule.pass_at if isinstance(numeric.rule, Column) else None
        return numeric.with_rule(Column(LABELS, "pass_fail" if sign else kinds[0], pass_at))
    firsts = [table.rows[0] for table in joined.tables]
    [name] = naming.resolve(space, reference, Setting(firsts, kind)).criterion.rule.needs.columns
    is_own = len({table.judges.get(name) for table in joined.tables} - {None}) > 1
    rows = home.rows if is_own else joined.rows
    return naming.resolve(space, reference, Setting(_specimens(rows, name), kind)).criterion


def _specimens(rows: Sequence[Row], column: str) -> list[Row]:
    """Enough rows to show what a column holds: its usual cells in proportion, and the rare ones."""
    if len(rows) <= _MOST_SPECIMENS:
        return list(rows)
    sample = Random(0).sample(rows, _MOST_SPECIMENS)
    seen = {row.case.columns.get(column) for row in sample}
    is_varied = len(seen) > _MOST_SPECIMENS / 100
    rare = () if is_varied else (row for row in rows if row.case.columns.get(column) not in seen)
    return [rows[0], rows[-1], *sample, *islice(rare, _MOST_SPECIMENS // 100)]


def differences(old: Ruler, new: Ruler) -> Iterator[str]:
    """Between two recorded judges, field by field."""
    for before, after in zip(old.judges.values(), new.judges.values(), strict=False):
        if before.model != after.model:
            yield f"model: {before.model or 'not recorded'} → {after.model or 'not recorded'}"
        lines = unified_diff(before.prompt.splitlines(), after.prompt.splitlines(), n=0)
        edits = (f"prompt: {line}" for line in islice(lines, 2, None) if line[0] != "@")
        yield from islice(edits, _MOST_DIFF_LINES)
        if before != after and (before.model, before.prompt) == (after.model, after.prompt):
            yield "something other than the recorded model and prompt"


def drift(ruler: Ruler, marks: Marks, joined: Joined) -> str:
    """Evidence that one recorded column is the work of two judges, if there is any."""
    if not ruler.is_recorded:
        return ""
    old, new = joined.twins
    moves = np.sign(marks.values[new] - marks.values[old])
    moves = moves[~np.isnan(moves)]
    # A judge that is merely noisy errs both ways alike.
    if abs(moves.sum()) <= 2 * (differing := np.count_nonzero(moves)) ** 0.5:
        return ""
    return (
        f"{ruler.name} differs between the files on {differing:,} of {len(moves):,} identical "
        "outputs, mostly one way"
    )


def as_two_judges(tables: Sequence[Table], ruler: Ruler, evidence: str) -> list[Table]:
    column, unknown = ruler.columns[0], Recorded("", "", "")
    old, new = (
        replace(table, judges={column: replace(table.judges.get(column, unknown), digest=age)})
        for age, table in zip(AGES, tables, strict=True)
    )
    return [replace(old, notes=[*old.notes, f"{evidence}, so it is taken for two judges."]), new]


def mark_files(space: Workspace, ruler: Ruler, joined: Joined) -> Marks:
    """Both files are judged together, so a rule that consults other outputs meets one pool."""
    criterion, needs = ruler.criterion, ruler.criterion.rule.needs
    marks, wanted = Marks.missing(criterion, len(joined.rows)), np.ones(len(joined.rows), bool)
    for table, at in zip(joined.tables, joined.parts, strict=True):
        conflicts = [f"its {column} is another judge's" for column in ruler.conflicts(table)]
        if why := ruler.lacks(table.rows[0]) or "".join(conflicts[:1]):
            marks.withhold(at, State.MISSING, why)
            wanted[at] = False
    if not isinstance(criterion.rule, Column):
        wanted &= joined.shared
    at = np.flatnonzero(wanted)
    rows = joined.rows if wanted.all() else [joined.rows[one] for one in at.tolist()]
    if not ruler.is_labels:
        where = " and ".join(table.name for table in joined.tables)
        tried = _in_tasks(rows, joined.tasks[at]) if needs.peers else rows
        tried = tried if needs.peers or needs.database else tried[:1]
        naming.check_fit(space, naming.Named(*ruler[:2]), tried or joined.rows[:1], where)
    marks[at] = mark(space, ruler, rows, joined.tasks[at])
    if ruler.is_labels:
        marks.withhold(joined.sealed, State.SEALED, "its label is sealed")
    return marks


def mark(space: Workspace, ruler: Ruler, rows: Sequence[Row], tasks: Positions) -> Marks:
    criterion, rule = ruler.criterion, ruler.criterion.rule
    if not isinstance(rule, Column):
        marks = Marks.of(criterion, judge(space, criterion, _in_tasks(rows, tasks)))
    elif ruler.is_labels:
        marks = _recorded(space, criterion, rule, [row.label for row in rows])
        marks.withhold(marks.states == State.ABSTAIN, State.MISSING, "it has no label")
    else:
        name = rule.name
        marks = _recorded(space, criterion, rule, [row.case.columns.get(name) for row in rows])
        why = _REASON_PREFIX + name.removeprefix(JUDGE_PREFIX)
        if any(row.has(why) for row in (*rows[:1], *rows[-1:])):
            given = np.array([str(row.case.columns.get(why, "")) for row in rows], object)
            marks.reasons = np.where(marks.ok, given, marks.reasons)
    marks.refuse_outsiders(rows)
    return marks


def _in_tasks(rows: Sequence[Row], tasks: Positions) -> list[Row]:
    return [replace(row, task=str(task)) for row, task in zip(rows, tasks.tolist(), strict=True)]


def _recorded(
    space: Workspace, criterion: Criterion, rule: Column, cells: Sequence[str | float | None]
) -> Marks:
    """Each distinct cell is judged once, and plain scores not one by one at all."""
    if (rule.holds == "graded" or rule.pass_at is not None) and str not in set(map(type, cells)):
        values = np.array(cells, float)
        marks = Marks.missing(criterion, len(cells))
        marks.states[:] = State.OK
        marks.values[:] = values if rule.pass_at is None else values >= rule.pass_at
        marks.withhold(np.isnan(values), State.ABSTAIN, f"{rule.name} is empty")
        return marks
    codes, distinct = coded(cells)
    cases = [Case("", (), columns={} if c is None else {rule.name: c}) for c in distinct]
    judgments = rule.judge(Batch(cases, range(len(cases)), space.run))
    return Marks.of(criterion, [replace(judgment, fired=()) for judgment in judgments])[codes]


def mark_declared(space: Workspace, ruler: Ruler, joined: Joined, rows: Sequence[Row]) -> Marks:
    """The project's own cases. If two judges share a column's name, neither can claim it."""
    marks = Marks.missing(ruler.criterion, len(rows))
    if not any(map(ruler.conflicts, joined.tables)):
        width = len(joined.rows[0].case.outputs)
        at = np.flatnonzero([len(r.case.outputs) == width and not ruler.lacks(r) for r in rows])
        able = [rows[one] for one in at.tolist()]
        marks[at] = mark(space, ruler, able, coded(row.task for row in able)[0])
    return marks
