"""What a file's labels say about its true rate, and how many more would pin it down."""

from collections.abc import Sequence
from math import inf
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.core.verdicts import as_score
from gaugeblock.core.wording import plural
from gaugeblock.engine.fair_labels import NEGLIGIBLE_SHARE, Bar, bars
from gaugeblock.engine.judging import bounds_of
from gaugeblock.engine.wording import KINDS
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.corrected import Correction, label_variance, labels_alone
from gaugeblock.store.events import Drew
from gaugeblock.store.identity import case_keys
from gaugeblock.tables import Table

_BARS: dict[Bar | None, str] = {
    "sealed": "sealed",
    "handpicked": "handpicked",
    "uneven": "in a part of it that has more than its share of labels",
    "searched": "seen by a search that the criterion may come from",
}


class Corrected(NamedTuple):
    note: str
    plan: str
    """What the wanted precision takes, in a sentence."""
    rate: Interval | None = None
    labels_only: Interval | None = None
    used: int = 0
    needed: int | None = None
    needed_alone: int | None = None


class Held(NamedTuple):
    """A file as the project knows it."""

    table: Table
    """With the project's open labels where it has none of its own."""
    keys: list[str]
    """Of its rows; none, unless the project's labels can speak for the file."""
    late: int = 0
    """Rows that were added after `label` first drew cases, if enough to matter."""


def held(space: Workspace, table: Table) -> Held:
    """Labels drawn from one part of a file say nothing of the rest, so nearly all must be known."""
    history, arrivals = space.history, space.vault.arrivals()
    keys = [key for key, _ in case_keys(table.rows)] if arrivals else []
    few, kind = NEGLIGIBLE_SHARE * len(keys), history.kind or table.kind
    means_the_same = table.mapped.get("label") in (None, *history.label_columns)
    is_known = keys and sum(key not in arrivals for key in keys) <= few
    if not (is_known and means_the_same and table.kind in (None, kind)):
        return Held(table, [])
    stored = {key: row.label for key, row, _ in space.vault.open_cases(0)}
    rows = [
        replace(row, label=stored[key]) if row.label is None and key in stored else row
        for row, key in zip(table.rows, keys, strict=True)
    ]
    drawn = min((entry.seq for entry in space.ledger.of(Drew)), default=inf)
    late = sum(arrivals.get(key, 0) > drawn for key in keys)
    return Held(replace(table, rows=rows, kind=kind), keys, late if late > few else 0)


def correct(
    space: Workspace,
    criterion: Criterion,
    rows: Sequence[Row],
    verdicts: Sequence[Verdict | None],
    labels: Kind | None,
    handpicked: bool,
    precision: float,
) -> Corrected:
    """`rows` have the tasks that the file gives them, and `labels` is the kind of their labels."""
    kind, barred = criterion.rule.gives, bars(space, criterion, rows)
    # A rule that was fitted to some rows errs less there, so their verdicts are left out too.
    kept = [at for at, bar in enumerate(barred) if bar != "searched"]
    tasks = [rows[at].task or rows[at].case.input for at in kept]
    said = [verdicts[at] for at in kept]
    offered = [None if barred[at] else rows[at].label for at in kept]
    truths = [None if label is None else as_score(label) for label in offered]
    values = [truth for truth in truths if truth is not None]
    bounds = _scale(criterion, said, values) if kind == "graded" and values else (0, 1)
    free, span = barred.count(None), bounds[1] - bounds[0]
    held_back = {bar for bar, row in zip(barred, rows, strict=True) if row.label is not None}
    left_out = " or ".join(words for bar, words in _BARS.items() if bar in held_back)
    obstacles = {
        "the file has no labels": not held_back,
        f"every label in the file is {left_out}": not values,
        "the labelled rows were not drawn at random": handpicked,
        f"the file's labels are not {KINDS[kind]}": labels != kind,
        "every label has the same grade, which shows no scale": not span,
    }
    if why := next((why for why, applies in obstacles.items() if applies), None):
        return _unlabelled(why, kind, said, tasks, free, precision)
    correction = Correction(said, truths, tasks, bounds)
    labelled = [task for task, truth in zip(tasks, truths, strict=True) if truth is not None]
    needed = correction.labels_needed(precision, free)
    # A judge that says nothing shows when labels begin to crowd into the same tasks.
    unaided = Correction([None] * len(said), truths, tasks, bounds).labels_needed(precision, free)
    exact = labels_alone(label_variance(values, labelled, span), span, precision)
    alone = max(exact, unaided or free + 1)
    without = f"about {alone:,}" if alone <= free else f"a larger file, and {alone:,} or more"
    if needed is None:
        plan = _too_small(precision, free, correction.half_width(free))
    else:
        more = f"{needed - len(values):,} more" if needed > len(values) else "which the file has"
        plan = f"±{precision:g} takes about {plural(needed, 'random label')}, {more}"
    return Corrected(
        f"from {plural(len(values), 'label')}" + (f", without those {left_out}" * bool(left_out)),
        f"{plan}. Labels alone would take {without}.",
        correction.interval(),
        clustered_mean(values, labelled, bounds).interval(),
        len(values),
        needed,
        alone,
    )


def _unlabelled(
    why: str,
    kind: Kind,
    said: Sequence[Verdict | None],
    tasks: Sequence[str],
    free: int,
    precision: float,
) -> Corrected:
    """With nothing known of the judge, the plan is for one that is no help."""
    if kind == "graded":
        return Corrected(why, "Label 30 random rows to learn how many a precise mean would take.")
    alone = labels_alone(0.25, 1, precision)
    # With every row labelled, the truth would vary between tasks about as the verdicts do.
    scores = [0.5 if verdict is None else as_score(verdict) for verdict in said]
    best = clustered_mean(scores, tasks, (0, 1)).interval() if free else Interval(0.5, 0, 1)
    if (reach := (best.high - best.low) / 2) > precision:
        plan = f"{_too_small(precision, free, reach)}. Labels alone would take up to {alone:,}."
        return Corrected(why, plan, needed_alone=alone)
    needed = min(alone, free)
    plan = (
        f"±{precision:g} takes up to {plural(needed, 'random label')}; "
        "the first 30 will show how many the judge saves."
    )
    return Corrected(why, plan, needed=needed, needed_alone=alone)


def _too_small(precision: float, free: int, reach: float) -> str:
    if not free:
        return "No row of this file could give a usable label. Judge new tasks"
    best = f"labelling all {plural(free, 'usable row')} would give about ±{reach:.3f}"
    return f"The file is too small for ±{precision:g}: {best}. Judge more tasks"


def _scale(
    criterion: Criterion, said: Sequence[Verdict | None], labels: Sequence[float]
) -> tuple[float, float]:
    """The labels' range, widened to the judge's if the two seem to use one scale."""
    grades = [verdict for verdict in said if isinstance(verdict, float)]
    low, high = min(labels), max(labels)
    if grades and low <= median(grades) <= high:
        least, most = bounds_of(criterion, grades)
        return min(low, least), max(high, most)
    return low, high
