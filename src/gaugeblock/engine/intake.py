"""Adding cases and labels, and unsealing a case on purpose."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row, Tier, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.engine.wording import KINDS, plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store import tiers
from gaugeblock.store.events import Added, Revealed
from gaugeblock.store.vault import Drawn, Label, Layer, fingerprint
from gaugeblock.tables import Table


class Conflict(Struct, frozen=True):
    source: str
    id: str
    column: str
    detail: str


class Import(Struct, kw_only=True):
    summary: str = ""
    cases: int = 0
    """New ones."""
    labels: int = 0
    known: int = 0
    """Rows that the project already had."""
    conflicts: list[Conflict] = []
    tiers: dict[Tier, int] = {}
    """Labelled tasks in each tier, afterwards."""
    notes: list[str] = []
    next: list[Step] = []

    def warning(self) -> str:
        rows = ", ".join(dict.fromkeys(conflict.id for conflict in self.conflicts[:5]))
        return f"The file conflicts with what is stored (rows {rows}); `gaugeblock add` lists how."


class Terms(Struct, frozen=True):
    """How to take the rows in."""

    layer: Layer | None = None
    drawn: Drawn = "random"
    replace: bool = False
    """Whether the file overrules stored labels and recorded verdicts."""


def add(space: Workspace, tables: Sequence[Table], terms: Terms) -> Import:
    """Take in all the tables or, if one cannot be used, none."""
    result = Import()
    with space.transaction():
        for table in tables:
            _check_kind(table, space.history.kind)
            _Intake(space, table, terms, result).commit()
    result.tiers = space.vault.labelled_tasks()
    kept = "replaced" if terms.replace else "kept as stored"
    result.summary = (
        f"Added {plural(result.cases, 'case')} and {plural(result.labels, 'label')}"
        + (f"; {plural(result.known, 'row')} already known" if result.known else "")
        + (f"; {plural(len(result.conflicts), 'conflict')}, {kept}." if result.conflicts else ".")
    )
    if result.conflicts and not terms.replace:
        result.notes.append("To overrule what is stored, add the file again with --replace.")
    result.next = [Step("gaugeblock evolve", "evolve a judge from the labels")]
    return result


def _check_kind(table: Table, kind: Kind | None) -> None:
    if kind and table.kind != kind and (table.kind or kind == "pairwise"):
        holds = KINDS[table.kind] if table.kind else "single outputs"
        raise InputError(
            f"{table.name} holds {holds}, but this project holds {KINDS[kind]}.",
            "Keep them apart with --project DIR.",
        )


class _Intake:
    """What one table changes in the vault."""

    def __init__(self, space: Workspace, table: Table, terms: Terms, result: Import) -> None:
        self._space, self._table, self._terms, self._result = space, table, terms, result
        self._tiers = space.vault.tiers()
        self._stored = space.vault.all_labels(space.ledger.next_seq)
        self._rows: dict[str, Row] = {}
        self._labels: dict[str, Label] = {}
        self._new_tiers: dict[str, Tier] = {}
        self._new_verdicts: dict[str, list[Verdict]] = defaultdict(list)
        self._disclosed: list[str] = []
        self._unsealed: list[str] = []

    def commit(self) -> None:
        space, table, result = self._space, self._table, self._result
        if table.kind == "pairwise" and space.history.kind is None and space.vault.task_sizes():
            raise InputError(
                f"{table.name} holds pairs, but this project holds single outputs.",
                "Keep them apart with --project DIR.",
            )
        keys = list(_keys(table.rows))
        known = space.vault.rows(key for key, _ in keys)
        result.known += len(known)
        first_said: dict[str, Verdict] = {}
        done = count(1)
        for row, task, (key, twins) in zip(
            table.rows, space.vault.tasks_of(table.rows), keys, strict=True
        ):
            space.progress("Adding", next(done), len(keys))
            row = replace(row, task=known[key].task if key in known else task)
            self._take_case(key, row, known.get(key))
            if row.label is not None and first_said.setdefault(twins, row.label) != row.label:
                self._conflict(row, "label", "an identical row above has another label")
                row = replace(row, label=None)
            self._take_label(key, row)
            self._take_split(row)
        self._deal_tiers()
        cases = len(self._rows.keys() - known.keys())
        labels = sum(map(len, self._new_verdicts.values()))
        result.cases, result.labels = result.cases + cases, result.labels + labels
        if self._rows or self._labels or self._new_tiers:
            space.vault.write(self._rows, self._labels, self._new_tiers)
            space.ledger.append(Added(space.user, table.name, table.kind, cases, labels))
        if self._disclosed:
            why = f"{table.name} was reported to conflict with their labels"
            space.ledger.append(Revealed(space.user, why, tuple(self._disclosed), unsealed=False))
        if self._unsealed:
            why = f"{table.name} declared them {self._terms.layer} cases"
            space.ledger.append(Revealed(space.user, why, tuple(self._unsealed), unsealed=True))

    def _conflict(self, row: Row, column: str, detail: str) -> None:
        self._result.conflicts.append(Conflict(self._table.name, row.id, column, detail))

    def _take_case(self, key: str, row: Row, known: Row | None) -> None:
        """A known case gains the columns that it lacked, and follows its database."""
        if known is None:
            self._rows.setdefault(key, row)
            return
        old, new = known.case.columns, row.case.columns
        if new != old:
            for column in (column for column in new if old.get(column, new[column]) != new[column]):
                self._conflict(row, column, f"stored as {old[column]!r}, given as {new[column]!r}")
        case = replace(row.case, columns=old | new if self._terms.replace else new | old)
        if case != known.case:
            self._rows[key] = replace(known, case=case)

    def _take_label(self, key: str, row: Row) -> None:
        terms, stored = self._terms, self._labels.get(key) or self._stored.get(key, Label(None))
        is_sealed = self._tiers.get(row.task, "dev") != "dev"
        verdict = stored.verdict
        if row.label is not None and verdict not in (None, row.label):
            was = "the sealed label" if is_sealed else f"the stored label, {verdict}"
            self._conflict(row, "label", f"differs from {was}")
            self._disclosed += [row.id] * is_sealed
        if row.label is not None and row.label != verdict and (verdict is None or terms.replace):
            verdict = row.label
            self._new_verdicts[row.task].append(verdict)
        if terms.layer == "floor" and verdict is None:
            raise InputError(
                f"Row {row.id} of {self._table.name} has no label.",
                "A floor case needs the verdict that every version must give it.",
            )
        if terms.layer and self._tiers.get(row.task) != "dev":
            # Every version is openly held to a declared case, so its task cannot stay sealed.
            self._new_tiers[row.task] = "dev"
            self._unsealed += [row.id] * is_sealed
        if (verdict, terms.layer or stored.layer) != (stored.verdict, stored.layer):
            drawn = stored.drawn if verdict == stored.verdict else terms.drawn
            self._labels[key] = Label(verdict, drawn, terms.layer or stored.layer)

    def _take_split(self, row: Row) -> None:
        if not row.split or self._terms.layer:
            return
        if (tier := self._tiers.get(row.task)) and tier != row.split:
            self._conflict(row, "split", f"its task is in {tier}, and a task keeps its tier")
        elif not tier and self._new_tiers.setdefault(row.task, row.split) != row.split:
            raise InputError(
                f"Row {row.id} of {self._table.name} has split {row.split}, but another row of its "
                f"task has {self._new_tiers[row.task]}.",
                "Give all the rows of a task one split, "
                "or tell the tasks apart with a `task` column.",
            )

    def _deal_tiers(self) -> None:
        labelled, placed = self._space.vault.label_counts(), self._tiers | self._new_tiers
        classes = {t: _class(found) for t, found in self._new_verdicts.items() if t not in placed}
        settled = {t: tier for t, tier in placed.items() if labelled[t] or t in self._new_verdicts}
        self._new_tiers |= tiers.assign(classes, settled)


def _keys(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """Each row's key, and a key that it shares with identical rows of the same task.

    Ids may repeat between files, so they identify nothing. Within one file they tell a row that
    is repeated from a second, identical sample.
    """
    samples: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        same = digest(fingerprint(row).content, row.system)
        sample = samples[same].setdefault(row.id, len(samples[same]))
        yield digest(same, sample), same + row.task


def _class(verdicts: list[Verdict]) -> float:
    """What a task is stratified by: its mean grade, or its mix of labels."""
    if isinstance(verdicts[0], float):
        return round(fmean(map(float, verdicts)), 2)
    return round(fmean({"pass": 1, "a": 1, "tie": 0.5}.get(str(v), 0) for v in verdicts), 2)


class Revelation(Struct):
    summary: str
    cases: list[Row]


def reveal(space: Workspace, id_: str, by: str, why: str) -> Revelation:
    """Show a case with its label. If it was sealed, its task becomes development data for good."""
    rows = space.vault.rows(space.vault.keys_with_id(id_))
    if not rows:
        raise InputError(f"No case has the id {id_!r}.", "Use the id or row number from its file.")
    with space.transaction():
        held, labels = space.vault.tiers(), space.vault.all_labels(space.ledger.next_seq)
        sealed = {key: row for key, row in rows.items() if held.get(row.task, "dev") != "dev"}
        if sealed:
            marked = {
                key: labels.get(key, Label(None))._replace(layer="regression") for key in sealed
            }
            space.vault.write({}, marked, {row.task: "dev" for row in sealed.values()})
            space.ledger.append(Revealed(by, why, (id_,) * len(sealed), unsealed=True))
    change = (
        "is now a regression case, and its task development data" if sealed else "was not sealed"
    )
    shown = [replace(row, label=labels.get(key, Label(None)).verdict) for key, row in rows.items()]
    return Revelation(f"Case {id_} {change}.", shown)
