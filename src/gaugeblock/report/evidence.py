"""Running the comparison and the audit that a report is about."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from msgspec.structs import asdict, replace

from gaugeblock.core.cases import JUDGE_PREFIX, Kind
from gaugeblock.core.errors import (
    CriterionError,
    GaugeblockError,
    InputError,
    ModelError,
    SandboxUnavailableError,
)
from gaugeblock.engine import naming, overview
from gaugeblock.engine.audit.agreement import Agreement, Baseline, agreement, baseline
from gaugeblock.engine.audit.cases import gather
from gaugeblock.engine.audit.report import Audit, audit, marked_labels
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.audit.verdict import accuracy_note
from gaugeblock.engine.compare.report import Comparison, compare
from gaugeblock.engine.compare.results import Disagreement
from gaugeblock.engine.judging import criterion_for, tiers_of
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.report import runs
from gaugeblock.tables import Recorded, Table, column_name

T = TypeVar("T")


class Replay(Agreement, frozen=True, kw_only=True):
    """The part of an audit that needs no reply beyond those for the cases as they stand."""

    summary: str
    kind: Kind
    baseline: Baseline | None


class Evidence:
    def __init__(
        self, space: Workspace, tables: Sequence[Table], criteria: Sequence[naming.Reference]
    ) -> None:
        self.is_of_project = not tables and not criteria
        self.run, self.run_leads = runs.latest(space) if self.is_of_project else (None, False)
        self.name_option = ""
        """What a next command needs, where the report chose the criterion."""
        if self.run and self.run.evaluators and not space.history.current:
            space = space.named(next(iter(self.run.evaluators)))
            self.name_option = f" --name {space.history.name}"
        self.space, self.tables, self._criteria = space, tables, criteria
        self.status = overview.status(space) if space.ledger.entries() else None
        self.left_out: list[str] = []
        self.lacks_labels = False
        self.compares = len(tables) == 2 or len(criteria) == 2
        """Whether a comparison is what was asked for, and so leads."""
        self.comparison = self._attempt("The comparison", self._compare, self.compares)
        is_asked_for = not self.compares and not self.is_of_project
        self.audit = self._attempt("The audit", self._audit, is_asked_for)

    def _attempt(self, what: str, work: Callable[[], T], is_asked_for: bool) -> T | None:
        """A model that was not named costs a report one part, as does a fault in a lesser part."""
        try:
            return work()
        except ModelError as error:
            if self.space.judges:
                raise
            self._leave_out(what, error)
        except (CriterionError, InputError, SandboxUnavailableError) as error:
            if is_asked_for:
                raise
            self._leave_out(what, error)
        return None

    def _leave_out(self, what: str, error: GaugeblockError) -> None:
        self.left_out.append(f"{what} was left out. {error}")

    def _compare(self) -> Comparison | None:
        if self.tables:
            return compare(self.space, self.tables, self._criteria) if self.compares else None
        latest = self.space.history.own_promotions[-2:]
        criteria = self._criteria or [str(entry.event.outcome.version) for entry in latest]
        if len(criteria) < 2:
            return None
        # The sample that a promotion judges, so that its stored replies are enough.
        rules = [naming.in_project(self.space, one).criterion.rule for one in criteria]
        sample = Sample.unsealed(self.space, is_costly=any(rule.needs.models for rule in rules))
        layered = zip(sample.rows, sample.layers, strict=True)
        rows = [row for row, layer in layered if layer in (None, "regression")]
        table = Table("the project's cases", rows, self.space.history.kind)
        return compare(self.space, [table], criteria) if rows else None

    @cached_property
    def _judges(self) -> list[naming.Reference]:
        """The criteria that were named, but for the labels, which cannot be audited."""
        mapped = (table.mapped.get("label", "label") for table in self.tables)
        labels = {*self.space.history.label_columns, *mapped}
        return [one for one in self._criteria if _column(one) not in labels]

    @property
    def _judge(self) -> naming.Reference | None:
        """The one to audit. None is the usual one."""
        return next(reversed(self._judges or self._criteria), None)

    def _audit(self) -> Audit | Replay | None:
        space, table = self.space, self.tables[-1] if self.tables else None
        is_recorded = bool(_column(self._judge)) if self._judge else not space.history.current
        if not table and not (space.vault.task_sizes() and (self._judge or space.history.current)):
            return None
        if self.compares and self._criteria and not self._judges:
            return None
        # Recorded verdicts on single outputs can be tried against nothing but labels.
        if table and self.compares and is_recorded and not table.kind:
            self.lacks_labels = True
            return None
        try:
            return audit(space, table, self._judge, False, "", None, 0)
        except ModelError as error:
            if space.judges or not (replay := self._replay(table)):
                raise
            self._leave_out("The search for biases and other faults", error)
            return replay

    def _replay(self, table: Table | None) -> Replay | None:
        cases = gather(self.space, table, self._judge, False, 0)
        subject = Subject(self.space, cases.named, [entry.row for entry in cases.entries])
        marked, _ = marked_labels(subject, cases)
        if not (agreed := agreement(marked, None)).accuracy:
            return None
        summary = (
            f"From stored replies, {cases.named.name} has an accuracy of {agreed.accuracy:.0%}, "
            f"{accuracy_note(cases, marked, False)}."
        )
        return Replay(
            **asdict(agreed), summary=summary, kind=subject.kind, baseline=baseline(marked)
        )

    @cached_property
    def rules(self) -> list[naming.Named]:
        """The criteria that are more than a column, the new one first."""
        usual = ["current"] if self.space.history.current else []
        written = [one for one in self._criteria or usual if not (self.tables and _column(one))]
        return list({named.name: named for named in map(self._named, written[::-1])}.values())

    def _named(self, reference: naming.Reference) -> naming.Named:
        if not self.tables:
            return naming.in_project(self.space, reference)
        table = replace(self.tables[-1], rows=[replace(self.tables[-1].rows[0], label=None)])
        if self.space.judges:
            return criterion_for(self.space, table, reference)
        return naming.resolve(self.space, reference, naming.setting(self.space, table))

    def logged_judges(self) -> Iterator[tuple[str, str, Recorded]]:
        """Each file's name, with a column that served as a ruler and what the file says of it."""
        columns = {_column(one) for one in self._criteria}
        is_usual = not columns and not self.space.history.current
        for table in self.tables:
            for column, judge in table.judges.items():
                if is_usual or not columns.isdisjoint((column, column.removeprefix(JUDGE_PREFIX))):
                    yield table.name, column, judge

    @cached_property
    def sealed(self) -> set[str]:
        """The name and the inputs of each task that either file, or the project, seals."""
        has_tiers = bool(self.space.vault.tiers())
        return {
            mark
            for table in self.tables
            if has_tiers or any(row.split for row in table.rows)
            for row, tier in zip(table.rows, tiers_of(self.space, table.rows), strict=True)
            if tier in ("gate", "final")
            for mark in (f"input {row.case.input}", f"task {row.task or row.case.input}")
        }

    def unsealed(self, rows: list[Disagreement]) -> list[Disagreement]:
        if not (sealed := self.sealed):
            return rows
        return [
            row for row in rows if sealed.isdisjoint((f"input {row.input}", f"task {row.task}"))
        ]


def _column(reference: naming.Reference) -> str | None:
    return (given := naming.column_of(reference)) and column_name(given)
