"""Judging a file, and the rates that follow."""

from collections import Counter

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval
from gaugeblock.core.judgments import Fired, Judgment, Status, Trace
from gaugeblock.engine import naming
from gaugeblock.engine.judging import bounds_of, criterion_for, judge, tiers_of, with_tasks
from gaugeblock.engine.record import as_score
from gaugeblock.engine.wording import plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.corrected import corrected_rate
from gaugeblock.tables import Table

_RATES: dict[Kind, str] = {
    "pass_fail": "pass rate",
    "pairwise": "win rate of a",
    "graded": "mean grade",
}


class Counts(Struct, frozen=True):
    ok: int
    abstain: int
    error: int


class ScoredRow(Struct, frozen=True):
    id: str
    status: Status
    verdict: Verdict | None
    fired: tuple[Fired, ...]
    note: str
    trace: Trace | None


class Score(Struct, frozen=True, kw_only=True):
    summary: str
    criterion: str
    hash: str
    counts: Counts
    rate: Interval | None
    """Over the rows with a verdict: passes, wins for `a`, or the mean grade."""
    worst_case: float | None
    best_case: float | None
    """The rate over all rows, had those without a verdict gone the worst or the best way."""
    corrected: Interval | None
    """The rate that the labels imply, once the judge's errors are allowed for."""
    corrected_note: str
    fired: dict[str, int]
    """On how many rows each detector fired."""
    unjudged: dict[str, int]
    """The commonest reasons for having no verdict."""
    cost: Cost | None
    next: list[Step]
    rows: list[ScoredRow]


def score(
    space: Workspace, table: Table, reference: naming.Reference, handpicked: bool, precision: float
) -> Score:
    named = criterion_for(space, table, reference)
    criterion, kind = named.criterion, named.criterion.rule.gives
    rows = with_tasks(table.rows)
    naming.check_fit(space, named, rows, table.name)
    judgments = judge(space, criterion, rows)
    judged = [
        (as_score(j.verdict), row.task)
        for j, row in zip(judgments, rows, strict=True)
        if j.verdict is not None
    ]
    values, tasks = [value for value, _ in judged], [task for _, task in judged]
    bounds, unjudged = bounds_of(criterion, values), len(rows) - len(values)
    rate = clustered_mean(values, tasks, bounds).interval() if values else None
    worst, best = ((sum(values) + unjudged * end) / len(rows) for end in bounds)
    corrected, note = _corrected(space, table, rows, judgments, kind, handpicked)
    read = [judgment for judgment in judgments if judgment.status != "error"]
    statuses = Counter(judgment.status for judgment in judgments)
    headline = f"a {_RATES[kind]} of {rate:.3f}" if rate else "no verdict"
    return Score(
        summary=f"{named.name} gives {headline} on {plural(len(values) or len(rows), 'row')}.",
        criterion=named.name,
        hash=criterion.hash,
        counts=Counts(statuses["ok"], statuses["abstain"], statuses["error"]),
        rate=rate,
        worst_case=worst if values or kind != "graded" else None,
        best_case=best if values or kind != "graded" else None,
        corrected=corrected,
        corrected_note=note,
        fired=dict(
            Counter(d for j in read for d in {f.detector: None for f in j.fired}).most_common()
        ),
        unjudged=dict(Counter(j.note for j in judgments if j.status != "ok").most_common(5)),
        cost=space.spent,
        next=[],
        rows=[
            ScoredRow(row.id, j.status, j.verdict, j.fired, j.note, j.trace)
            for row, j in zip(rows, judgments, strict=True)
        ],
    )


def _corrected(
    space: Workspace,
    table: Table,
    rows: list[Row],
    judgments: list[Judgment],
    kind: Kind,
    handpicked: bool,
) -> tuple[Interval | None, str]:
    """Only labels that are neither sealed nor seen by a search may correct a rate."""
    labelled = [at for at, row in enumerate(rows) if row.label is not None]
    if not labelled:
        return None, "the file has no labels"
    if kind == "graded" or table.kind != kind:
        return None, "only pass/fail and pairwise verdicts are corrected, by labels of their kind"
    if handpicked:
        return None, "the labelled rows were not drawn at random"
    tiers = tiers_of(space, table.rows)
    usable = {at for at in labelled if tiers[at] is None}
    if not usable:
        return None, "every label in the file is sealed or is development data"
    truths = [
        bool(as_score(row.label or "")) if at in usable else None for at, row in enumerate(rows)
    ]
    rate = corrected_rate([j.verdict for j in judgments], truths, [row.task for row in rows])
    return (
        rate,
        f"from {plural(len(usable), 'label')} outside the project, taken to be a random sample",
    )
