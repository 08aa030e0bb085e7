"""Judging a file, and the rates that follow."""

import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from math import inf

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.judgments import Fired, Status, Trace
from gaugeblock.core.results import Result
from gaugeblock.core.verdicts import as_score
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.correction import Corrected, Held, correct, held
from gaugeblock.engine.judging import bounds_of, criterion_for, judge, with_tasks
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.stats.clustered import clustered_mean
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


class Score(Struct, Result, frozen=True, kw_only=True):
    summary: str
    criterion: str
    hash: str
    counts: Counts
    rate: Interval | None
    """Over the rows with a verdict: passes, wins for `a`, or the mean grade."""
    worst_case: float | None
    best_case: float | None
    """The rate, had the rows without a verdict gone the worst or the best way."""
    other_tasks: int
    """Abstentions on tasks that the criterion does not count. They enter no rate."""
    corrected: Interval | None
    """The rate that the labels imply, once the judge's errors are allowed for."""
    corrected_note: str
    """Which labels it rests on, or why it is null."""
    labels_only: Interval | None
    """The same labels, without the judge."""
    labels_used: int
    precision: float
    labels_needed: int | None
    """Random labels in all, for `corrected` to be within `precision` either way."""
    labels_needed_alone: int | None
    labels_needed_note: str
    """Both in a sentence, or why one is null."""
    fired: dict[str, int]
    """On how many rows each detector fired."""
    unjudged: dict[str, int]
    """The commonest reasons for having no verdict."""
    unproven: list[str]
    cost: Cost | None
    next: list[Step]
    rows: list[ScoredRow]


def score(
    space: Workspace,
    table: Table,
    reference: naming.Reference | None,
    handpicked: bool,
    precision: float,
) -> Score:
    named = criterion_for(space, table, reference or naming.usual(space, table, "--criterion"))
    criterion, kind = named.criterion, named.criterion.rule.gives
    _check_precision(precision, kind)
    rows = with_tasks(table.rows)
    naming.check_fit(space, named, rows, table.name)
    judgments = judge(space, criterion, rows)
    judged = [
        (as_score(j.verdict), row.task)
        for j, row in zip(judgments, rows, strict=True)
        if j.verdict is not None
    ]
    values, tasks = [value for value, _ in judged], [task for _, task in judged]
    counted = [not criterion.outside_tasks(row.case) for row in rows]
    bounds, unjudged = bounds_of(criterion, values), sum(counted) - len(values)
    rate = clustered_mean(values, tasks, bounds).interval() if values else None
    worst = best = None
    if values or (unjudged and kind != "graded"):
        worst, best = ((sum(values) + unjudged * end) / sum(counted) for end in bounds)
    verdicts = [judgment.verdict for judgment in compress(judgments, counted)]
    known = held(space, table)
    labelled, labels = list(compress(known.table.rows, counted)), known.table.kind
    corrected = correct(space, criterion, labelled, verdicts, labels, handpicked, precision)
    read = [judgment for judgment in judgments if judgment.status != "error"]
    statuses = Counter(judgment.status for judgment in judgments)
    headline = f"a {_RATES[kind]} of {rate:.3f}" if rate else "no verdict"
    summary = f"{named.name} gives {headline} on {plural(len(values) or len(rows), 'row')}"
    if corrected.rate:
        summary += f"; corrected for its errors, {corrected.rate:.3f}"
    return Score(
        summary=f"{summary}.",
        criterion=named.name,
        hash=criterion.hash,
        counts=Counts(statuses["ok"], statuses["abstain"], statuses["error"]),
        rate=rate,
        worst_case=worst,
        best_case=best,
        other_tasks=counted.count(False),
        corrected=corrected.rate,
        corrected_note=corrected.note,
        labels_only=corrected.labels_only,
        labels_used=corrected.used,
        precision=precision,
        labels_needed=corrected.needed,
        labels_needed_alone=corrected.needed_alone,
        labels_needed_note=corrected.plan,
        fired=dict(
            Counter(d for j in read for d in {f.detector: None for f in j.fired}).most_common()
        ),
        unjudged=dict(Counter(j.note for j in judgments if j.status != "ok").most_common(5)),
        unproven=list(_doubts(corrected, known)),
        cost=space.spent,
        next=list(_steps(known, reference, corrected)),
        rows=[
            ScoredRow(row.id, j.status, j.verdict, j.fired, j.note, j.trace)
            for row, j in zip(rows, judgments, strict=True)
        ],
    )


def _check_precision(precision: object, kind: Kind) -> None:
    most = inf if kind == "graded" else 0.5
    if not (isinstance(precision, int | float) and 1e-6 <= precision < most):
        raise InputError(
            f"The precision cannot be {precision!r}.",
            "Give half the width of the interval that you want, such as 0.05 for ±5 points: "
            "at least 0.000001 and, for a rate, below 0.5.",
        )


def _steps(known: Held, reference: naming.Reference | None, corrected: Corrected) -> Iterator[Step]:
    table = known.table
    is_unnamed = reference is None or isinstance(reference, Criterion)
    named = [] if is_unnamed else ["--criterion", str(reference)]

    def command(verb: str, file: str, *options: str) -> str:
        return shlex.join(["gaugeblock", verb, file, *table.options, *options])

    if corrected.rate:
        yield Step(command("audit", table.path, *named), "see where the judge errs")
    is_short = corrected.needed is None or corrected.needed > corrected.used
    if is_short and any(row.label is None for row in table.rows):
        if not known.keys:
            yield Step(command("add", table.path), "let the project draw from these rows")
        yield Step("gaugeblock label --for rates", "label rows drawn at random")
        yield Step(command("score", table.path, *named), "correct the rate with them")
    elif not corrected.rate:
        why = "correct the rate, once 30 random rows of new tasks have a `label`"
        yield Step(command("score", "FILE", *named), why)


def _doubts(corrected: Corrected, known: Held) -> Iterator[str]:
    if not corrected.rate:
        yield f"This is the judge's figure, not corrected for its errors: {corrected.note}."
        return
    yield (
        "The correction holds if the labelled rows were drawn at random from this file, and nobody "
        "tuned the judge on them. If not, pass --handpicked."
    )
    if known.late:
        yield (
            f"{plural(known.late, 'row')} joined the project after `label` first drew cases, so "
            "labels are left out until both parts have them as densely. To use them all, score "
            "the two parts apart."
        )
