"""Judging a file, and the rates that follow."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Kind
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result
from gaugeblock.core.spool import pages
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.judging import bounds_of, criterion_for
from gaugeblock.engine.scoring.correction import Corrected, Held, correct, extremes, held, scores
from gaugeblock.engine.scoring.streaming import ScoredRow, commonest_notes, judge_all, specimens
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.stats.mean import mean_of_parts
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
    rows: Sequence[ScoredRow]
    """In the order given. A list, unless there are so many that they are kept on disk."""


def score(
    space: Workspace,
    table: Table,
    reference: naming.Reference | None,
    handpicked: bool,
    precision: float,
) -> Score:
    # Every row names all the columns, if only as blank.
    chosen = reference or naming.usual(space, replace(table, rows=table.rows[:1]), "--criterion")
    named = criterion_for(space, table, chosen)
    criterion, kind = named.criterion, named.criterion.rule.gives
    _check_precision(precision, kind)
    naming.check_fit(space, named, specimens(table.rows, criterion), table.name)
    known = held(space, table)
    rows, judged = judge_all(space, criterion, known.table.rows)
    statuses, fired = Counter[str](), Counter[str]()
    for page in pages(rows):
        statuses.update(row.status for row in page)
        read = (row.fired for row in page if row.fired and row.status != "error")
        fired.update(name for found in read for name in {f.detector: None for f in found})
    counted, decided = sum(len(part.tasks) for part in judged), statuses["ok"]
    bounds, unjudged = bounds_of(criterion, extremes(scores(judged))), counted - decided
    rate = mean_of_parts(scores(judged), bounds).interval() if decided else None
    worst = best = None
    if decided or (unjudged and kind != "graded"):
        total = sum(sum(values) for values, _ in scores(judged))
        worst, best = ((total + unjudged * end) / counted for end in bounds)
    corrected = correct(criterion, judged, known.table.kind, handpicked, precision)
    headline = f"a {_RATES[kind]} of {rate:.3f}" if rate else "no verdict"
    summary = f"{named.name} gives {headline} on {plural(decided or len(rows), 'row')}"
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
        other_tasks=len(rows) - counted,
        corrected=corrected.rate,
        corrected_note=corrected.note,
        labels_only=corrected.labels_only,
        labels_used=corrected.used,
        precision=precision,
        labels_needed=corrected.needed,
        labels_needed_alone=corrected.needed_alone,
        labels_needed_note=corrected.plan,
        fired=dict(fired.most_common()),
        unjudged=commonest_notes(rows, 5) if decided < len(rows) else {},
        unproven=list(_doubts(corrected, known)),
        cost=space.spent,
        next=list(_steps(known, reference, corrected)),
        rows=rows,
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
