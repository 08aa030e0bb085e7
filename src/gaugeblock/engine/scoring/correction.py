"""What a file's labels say about its true rate, and how many more would pin it down."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.core.spool import beside, typed
from gaugeblock.core.verdicts import as_score
from gaugeblock.core.wording import KINDS, plural
from gaugeblock.engine.fair_labels import NEGLIGIBLE_SHARE, Bar
from gaugeblock.engine.judging import bounds_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.stats.mean import labels_alone, mean_of_parts
from gaugeblock.store.events import Drew
from gaugeblock.store.identity import case_keys
from gaugeblock.tables import Table

_BARS: dict[Bar | None, str] = {
    "sealed": "sealed",
    "handpicked": "handpicked",
    "uneven": "in a part of it that has more than its share of labels",
    "searched": "seen by a search that the criterion may come from",
}


class Judged(NamedTuple):
    """The rows of some whole tasks."""

    tasks: list[int]
    verdicts: list[Verdict | None]
    labels: list[Verdict | None]
    bars: list[Bar | None]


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
    few, kind = NEGLIGIBLE_SHARE * len(table.rows), history.kind or table.kind
    is_near = bool(arrivals) and not _is_strange(table.rows, arrivals, few)
    keys = [key for key, _ in case_keys(table.rows)] if is_near else []
    means_the_same = table.mapped.get("label") in (None, *history.label_columns)
    is_known = keys and sum(key not in arrivals for key in keys) <= few
    if not (is_known and means_the_same and table.kind in (None, kind)):
        return Held(table, [])
    stored = {key: row.label for key, row, _ in space.vault.open_cases(0)}
    labelled = (
        replace(row, label=stored[key]) if row.label is None and key in stored else row
        for row, key in zip(table.rows, keys, strict=True)
    )
    rows = beside(table.rows, labelled, typed(Row))
    drawn = min((entry.seq for entry in space.ledger.of(Drew)), default=inf)
    late = sum(arrivals.get(key, 0) > drawn for key in keys)
    return Held(replace(table, rows=rows, kind=kind), keys, late if late > few else 0)


def _is_strange(rows: Sequence[Row], known: dict[str, int], few: float) -> bool:
    """Finds most files that the project does not hold, without keeping a key for each row."""
    strangers = (key for row in rows for key, _ in case_keys([row]) if key not in known)
    return len(rows) > len(known) and any(islice(strangers, int(few), None))


def scores(
    parts: Iterable[Judged], of_labels: bool = False
) -> Iterator[tuple[list[float], list[int]]]:
    """Part by part, what the verdicts or the labels add to a rate, and their tasks."""
    for part in parts:
        given = part.labels if of_labels else part.verdicts
        tasks = [task for task, one in zip(part.tasks, given, strict=True) if one is not None]
        worth = {one: as_score(one) for one in set(given) if one is not None}
        yield [worth[one] for one in given if one is not None], tasks


def extremes(parts: Iterable[tuple[list[float], object]]) -> list[float]:
    ends = [end(values) for values, _ in parts if values for end in (min, max)]
    return [min(ends), max(ends)] if ends else []


def correct(
    criterion: Criterion,
    judged: Sequence[Judged],
    labels: Kind | None,
    handpicked: bool,
    precision: float,
) -> Corrected:
    """`labels` is the kind of the labels."""
    kind, parts = criterion.rule.gives, beside(judged, map(_usable, judged), typed(Judged))
    free, used, held_back = 0, 0, set[Bar | None]()
    for _, _, given, barred in judged:
        labelled = [bar for bar, label in zip(barred, given, strict=True) if label is not None]
        free, used = free + barred.count(None), used + labelled.count(None)
        held_back.update(labelled)
    bounds = _scale(criterion, parts) if kind == "graded" and used else (0, 1)
    span = bounds[1] - bounds[0]
    left_out = " or ".join(words for bar, words in _BARS.items() if bar in held_back)
    obstacles = {
        "the file has no labels": not held_back,
        f"every label in the file is {left_out}": not used,
        "the labelled rows were not drawn at random": handpicked,
        f"the file's labels are not {KINDS[kind]}": labels != kind,
        "every label has the same grade, which shows no scale": not span,
    }
    if why := next((why for why, applies in obstacles.items() if applies), None):
        return _unlabelled(why, kind, parts, free, precision)
    from gaugeblock.stats.corrected import Correction, label_variance

    correction = Correction(((p.verdicts, _truths(p), p.tasks) for p in parts), bounds)
    needed = correction.labels_needed(precision, free)
    # A judge that says nothing shows when labels begin to crowd into the same tasks.
    silent = Correction((([None] * len(p.tasks), _truths(p), p.tasks) for p in parts), bounds)
    unaided = silent.labels_needed(precision, free)
    mean = mean_of_parts(scores(parts, of_labels=True), bounds)
    variance = label_variance(scores(parts, of_labels=True), mean.estimate, span)
    exact = labels_alone(variance, span, precision)
    alone = max(exact, unaided or free + 1)
    without = f"about {alone:,}" if alone <= free else f"a larger file, and {alone:,} or more"
    if needed is None:
        plan = _too_small(precision, free, correction.half_width(free))
    else:
        more = f"{needed - used:,} more" if needed > used else "which the file has"
        plan = f"±{precision:g} takes about {plural(needed, 'random label')}, {more}"
    return Corrected(
        f"from {plural(used, 'label')}" + (f", without those {left_out}" * bool(left_out)),
        f"{plan}. Labels alone would take {without}.",
        correction.interval(),
        mean.interval(),
        used,
        needed,
        alone,
    )


def _usable(part: Judged) -> Judged:
    # A rule that was fitted to some rows errs less there, so their verdicts are left out too.
    kept = [at for at, bar in enumerate(part.bars) if bar != "searched"]
    labels = [None if part.bars[at] else part.labels[at] for at in kept]
    return Judged([part.tasks[at] for at in kept], [part.verdicts[at] for at in kept], labels, [])


def _truths(part: Judged) -> list[float | None]:
    return [None if label is None else as_score(label) for label in part.labels]


def _unlabelled(
    why: str, kind: Kind, parts: Sequence[Judged], free: int, precision: float
) -> Corrected:
    """With nothing known of the judge, the plan is for one that is no help."""
    if kind == "graded":
        return Corrected(why, "Label 30 random rows to learn how many a precise mean would take.")
    alone = labels_alone(0.25, 1, precision)
    # With every row labelled, the truth would vary between tasks about as the verdicts do.
    guesses = (([0.5 if v is None else as_score(v) for v in p.verdicts], p.tasks) for p in parts)
    best = mean_of_parts(guesses, (0, 1)).interval() if free else Interval(0.5, 0, 1)
    if (reach := (best.high - best.low) / 2) > precision:
        plan = f"{_too_small(precision, free, reach)}: it takes up to {plural(alone, 'label')}."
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
    best = f"even with all {plural(free, 'usable row')} labelled, it is about ±{reach:.3f}"
    return f"The file is too small for ±{precision:g} on the true rate: {best}. Judge more tasks"


def _scale(criterion: Criterion, parts: Sequence[Judged]) -> tuple[float, float]:
    """The labels' range, widened to the judge's if the two seem to use one scale."""
    (low, high), ends = extremes(scores(parts, of_labels=True)), extremes(scores(parts))
    if ends and _median_reaches(parts, low, 1) and _median_reaches(parts, -high, -1):
        least, most = bounds_of(criterion, ends)
        return min(low, least), max(high, most)
    return low, high


def _median_reaches(parts: Sequence[Judged], bar: float, sign: int) -> bool:
    """Whether the median of the grades, times `sign`, is `bar` or more."""
    majority, just_below, just_above = 0, -inf, inf
    for grade in (sign * grade for grades, _ in scores(parts) for grade in grades):
        if grade < bar:
            majority, just_below = majority - 1, max(just_below, grade)
        else:
            majority, just_above = majority + 1, min(just_above, grade)
    return majority > 0 if majority else (just_below + just_above) / 2 >= bar
