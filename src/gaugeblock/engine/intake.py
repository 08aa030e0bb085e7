"""Adding cases and labels."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row, Tier, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.results import Result
from gaugeblock.core.verdicts import worth
from gaugeblock.core.wording import KINDS, plural
from gaugeblock.engine.labelling import replies
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store import tiers
from gaugeblock.store.events import Added, Revealed
from gaugeblock.store.identity import case_keys, likeness
from gaugeblock.store.vault import DRAWN_FOR, Drawn, Label, Layer
from gaugeblock.tables import Table, context_among


class Conflict(Struct, frozen=True):
    source: str
    id: str
    column: str
    detail: str


class Import(Struct, Result, kw_only=True):
    summary: str = ""
    cases: int = 0
    """New ones."""
    labels: int = 0
    opinions: int = 0
    """Further answers on cases whose labels stay as they were."""
    unsure: int = 0
    """Cases that came back marked “cannot tell”."""
    known: int = 0
    """Rows that the project already had."""
    conflicts: list[Conflict] = []
    tiers: dict[Tier, int] = {}
    """Labelled tasks in each tier, afterwards."""
    notes: list[str] = []
    next: list[Step] = []

    def warnings(self) -> list[str]:
        """For a command that adds a file on its way, and prints no more of the import."""
        rows = ", ".join(dict.fromkeys(conflict.id for conflict in self.conflicts[:5]))
        conflicts = f"The file has conflicts (rows {rows}); `gaugeblock add` lists them."
        return [conflicts, *self.notes] if rows else self.notes


class Terms(Struct, frozen=True):
    """How to take the rows in."""

    layer: Layer | None = None
    drawn: Drawn = "random"
    replace: bool = False
    """Whether the file overrules stored labels and recorded verdicts."""
    columns: dict[str, str] = {}
    """The mapping that the tables were read with."""
    by: str = ""
    """Who gave the answers in them, where a row does not say."""


def add(space: Workspace, tables: Sequence[Table], terms: Terms) -> Import:
    """Take in all the tables or, if one cannot be used, none."""
    result = Import()
    with space.transaction():
        for table in tables:
            _check_kind(space, table)
            _take_replies(space, table, terms, result)
            _Intake(space, table, terms, result).take()
    result.tiers = space.vault.labelled_tasks()
    answered = [reply for table in tables for reply in table.replies]
    known = result.known - len(answered)
    kept = "replaced" if terms.replace else "kept as stored"
    result.summary = (
        (
            "Added "
            if answered and not result.cases
            else f"Added {plural(result.cases, 'case')} and "
        )
        + plural(result.labels, "label")
        + (f"; {plural(result.opinions, 'second opinion')}" if result.opinions else "")
        + (f"; {result.unsure:,} marked “cannot tell”" if result.unsure else "")
        + (f"; {plural(known, 'row')} already known" if known > 0 else "")
        + (f"; {plural(len(result.conflicts), 'conflict')}, {kept}." if result.conflicts else ".")
    )
    if result.conflicts and not terms.replace:
        result.notes.append("To overrule what is stored, add the file again with --replace.")
    if (tasks := sum(result.tiers.values())) < tiers.SEALING_STARTS and result.labels > 20 * tasks:
        result.notes.append(
            f"The labels fall in only {plural(tasks, 'task')}, too few to seal any. "
            "If rows with the same input are unrelated, give them a `task` column."
        )
    if answered:
        result.notes += replies.remarks(space, answered)
        result.next = replies.next_steps(space, {reply.key for reply in answered})
    result.next = result.next or [
        Step("gaugeblock evolve", "evolve a judge from the labels")
        if tasks
        else Step("gaugeblock label", "give it labels to learn from")
    ]
    return result


def _take_replies(space: Workspace, table: Table, terms: Terms, result: Import) -> None:
    result.notes += table.doubts
    if not table.replies:
        return
    before = space.vault.all_labels(space.ledger.next_seq)
    new = replies.take(space, table, terms.by, terms.replace)
    after = space.vault.all_labels(space.ledger.next_seq)
    given = [answer.key for answer in new if answer.verdict is not None]
    labels = len({key for key in given if before.get(key) != after.get(key)})
    result.labels += labels
    result.opinions += len(given) - labels
    result.unsure += sum(answer.state == "unsure" for answer in new)


def _check_kind(space: Workspace, table: Table) -> None:
    def holding(kind: Kind | None) -> str:
        return KINDS[kind] if kind else "single outputs"

    stored = space.history.kind
    is_settled = stored and table.kind
    pairs_differ = (stored == "pairwise") != (table.kind == "pairwise")
    # An audit leaves events too, but only cases or a criterion say what the project holds.
    holds_any = stored or space.ledger.of(Added)
    if holds_any and table.rows and (stored != table.kind if is_settled else pairs_differ):
        raise InputError(
            f"{table.name} holds {holding(table.kind)}, but this project holds {holding(stored)}.",
            "Keep them apart with --project DIR.",
        )


class _Intake:
    """What one table changes in the vault."""

    def __init__(self, space: Workspace, table: Table, terms: Terms, result: Import) -> None:
        self._space, self._table, self._terms, self._result = space, table, terms, result
        self._tiers = space.vault.tiers()
        self._needs = space.draws.needs()
        self._stored = space.vault.all_labels(space.ledger.next_seq)
        self._rows: dict[str, Row] = {}
        self._labels: dict[str, Label] = {}
        self._new_tiers: dict[str, Tier] = {}
        self._new_verdicts: dict[str, list[Verdict]] = defaultdict(list)
        self._amended: set[str] = set()
        self._disclosed: list[str] = []
        self._unsealed: list[str] = []

    def take(self) -> None:
        space, rows = self._space, self._table.rows
        keys, tasks = list(case_keys(rows)), space.vault.tasks_of(rows)
        known = space.vault.rows(key for key, _ in keys)
        first_said: dict[str, Verdict] = {}
        for at, (key, twins) in enumerate(keys):
            space.progress("Adding", at + 1, len(keys))
            row = replace(rows[at], task=known[key].task if key in known else tasks[at])
            self._take_case(key, row, known.get(key))
            if row.label is not None and first_said.setdefault(twins, row.label) != row.label:
                self._conflict(row, "label", "an identical row above has another label")
                row = replace(row, label=None)
            self._take_label(key, row)
            self._take_tier(row)
        self._deal_tiers()
        self._note_reused_task_names()
        self._note_unread_sources()
        self._record(new_cases=len(self._rows.keys() - known.keys()))
        self._result.known += len(known)

    def _record(self, new_cases: int) -> None:
        space, table, terms, result = self._space, self._table, self._terms, self._result
        labels = sum(map(len, self._new_verdicts.values()))
        result.cases, result.labels = result.cases + new_cases, result.labels + labels
        if self._rows or self._labels or self._new_tiers:
            space.vault.write(self._rows, self._labels, self._new_tiers)
            amended = tuple(sorted(self._amended))
            space.ledger.append(
                Added(space.user, table.name, table.kind, new_cases, labels, terms.columns, amended)
            )
        if self._disclosed:
            why = f"{table.name} was reported to conflict with their labels"
            space.ledger.append(Revealed(space.user, why, tuple(self._disclosed), unsealed=False))
        if self._unsealed:
            why = f"{table.name} declared them {terms.layer} cases"
            space.ledger.append(Revealed(space.user, why, tuple(self._unsealed), unsealed=True))
            result.notes.append(
                f"{plural(len(self._unsealed), 'sealed case')} became development data for good."
            )

    def _is_sealed(self, row: Row) -> bool:
        return self._tiers.get(row.task, "dev") != "dev"

    def _conflict(self, row: Row, column: str, detail: str) -> None:
        self._result.conflicts.append(Conflict(self._table.name, row.id, column, detail))

    def _take_case(self, key: str, row: Row, known: Row | None) -> None:
        """A known case gains the columns that it lacked, and follows its database."""
        if known is None:
            self._rows.setdefault(key, row)
            return
        old, new = known.case.columns, row.case.columns
        for column in (column for column in new if old.get(column, new[column]) != new[column]):
            was = "the sealed value" if self._is_sealed(row) else repr(old[column])
            self._conflict(row, column, f"given as {new[column]!r}, which differs from {was}")
        columns = old | new if self._terms.replace else new | old
        blank = tuple(sorted({*known.blank, *row.blank} - columns.keys()))
        merged = replace(
            known,
            case=replace(known.case, columns=columns, database=row.case.database),
            blank=blank,
        )
        if merged != known:
            self._rows[key] = merged
            self._amended.update(
                c for c in (*columns, *blank) if columns.get(c) != old.get(c) or not known.has(c)
            )

    def _take_label(self, key: str, row: Row) -> None:
        terms, stored = self._terms, self._labels.get(key) or self._stored.get(key, Label(None))
        label = stored._replace(layer=terms.layer or stored.layer)
        if (
            row.label is not None
            and row.label != stored.verdict
            and (stored.verdict is None or self._overrules(row, stored))
        ):
            label = label._replace(verdict=row.label, drawn=self._drawn(row.task))
            self._new_verdicts[row.task].append(row.label)
        if terms.layer == "floor" and label.verdict is None:
            raise InputError(
                f"Row {row.id} of {self._table.name} has no label.",
                "A floor case needs the verdict that every version must give it.",
            )
        if label != stored:
            self._labels[key] = label

    def _drawn(self, task: str) -> Drawn:
        return DRAWN_FOR.get(self._needs.get(task), self._terms.drawn)

    def _overrules(self, row: Row, stored: Label) -> bool:
        """Report a label that differs from the stored one, and say whether it replaces it."""
        if self._is_sealed(row):
            self._conflict(row, "label", "differs from the sealed label")
            self._disclosed.append(row.id)
        else:
            self._conflict(row, "label", f"differs from the stored label, {stored.verdict}")
        if self._terms.replace:
            self._amended.add("label")
        return self._terms.replace

    def _take_tier(self, row: Row) -> None:
        tier = self._tiers.get(row.task)
        if self._terms.layer and tier != "dev":
            # Every version is openly held to a declared case, so its task cannot stay sealed.
            self._new_tiers[row.task] = "dev"
            if tier:
                self._unsealed.append(row.id)
        elif self._terms.layer or row.split in (None, tier):
            return
        elif tier:
            self._conflict(row, "split", f"its task is in {tier}, and a task keeps its tier")
        elif row.split and self._new_tiers.setdefault(row.task, row.split) != row.split:
            raise InputError(
                f"Row {row.id} of {self._table.name} has split {row.split}, but another row of its "
                f"task has {self._new_tiers[row.task]}.",
                "Give all the rows of a task one split, "
                "or tell the tasks apart with a `task` column.",
            )

    def _note_reused_task_names(self) -> None:
        questions = self._space.vault.questions()
        tasks = {task for task, _ in questions}
        reused = {
            r.task
            for r in self._rows.values()
            if r.task in tasks and (r.task, likeness(r).question) not in questions
        }
        if reused:
            self._result.notes.append(
                f"{plural(len(reused), 'known task')} gained another input. "
                "Rows with one `task` count as one piece "
                "of evidence, so give unrelated inputs names of their own."
            )

    def _note_unread_sources(self) -> None:
        cases = [row.case for row in self._rows.values()]
        if any(case.context for case in cases):
            return
        for name in context_among({name for case in cases for name in case.columns}).values():
            self._result.notes.append(
                f"The checks for unsupported claims do not read the column {name}. If it holds "
                f"the sources, start a new --project with --column context={name}."
            )

    def _deal_tiers(self) -> None:
        labelled, placed = self._space.vault.label_counts(), self._tiers | self._new_tiers
        classes = {t: _class(found) for t, found in self._new_verdicts.items() if t not in placed}
        settled = {
            task: tier
            for task, tier in placed.items()
            if (labelled[task] or task in self._new_verdicts) and self._needs.get(task) != "gate"
        }
        self._new_tiers |= tiers.assign(classes, settled)


def _class(verdicts: list[Verdict]) -> float:
    """What a task is stratified by: its mean grade, or its mix of labels."""
    return round(fmean(map(worth, verdicts)), 2)
