"""Agreement within groups of cases, and scores against labels."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gaugeblock.core.cases import Row
from gaugeblock.core.intervals import Interval
from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.voices import Scores
from gaugeblock.stats.agreement import concordance
from gaugeblock.stats.clustered import Array, clustered_mean

_MOST_GROUPS = 20
_MOST_BINS = 10
_LABELS_A_BIN = 15
_NO_ORDER = "it takes a bar for the scores, since no group holds both classes"
_MARGINS = ("near tie", "ordinary", "wide")
_DIFFICULTIES = ("hard", "medium", "easy")


class Group(Struct, frozen=True):
    name: str
    labels: int
    rate: float
    interval: Interval | None
    """None unless the labels are fresh."""


class Breakdown(Struct, frozen=True):
    by: str
    """`class`, `slice`, `difficulty`, `failure` or `margin`."""
    measure: str
    groups: list[Group]
    note: str = ""
    """How the groups were made or, if there are none, what it would take."""


class Bin(Struct, frozen=True):
    score: float
    """The mean score, on the labels' scale."""
    label: float
    """The mean label: the share of passes or of wins for `a`, or the mean grade."""
    labels: int
    interval: Interval | None
    """Of `label`; None unless the labels are fresh."""


class Calibration(Struct, frozen=True):
    error: float
    """The mean distance from a bin's score to its label."""
    slope: float | None
    """How far the label rises with the score. Under 1, the judge overstates differences."""
    bins: list[Bin]


def named_by(rows: Sequence[Row], column: str) -> list[str]:
    cells = (row.case.columns.get(column, "") for row in rows)
    return [cell.strip() if isinstance(cell, str) else f"{cell:g}" for cell in cells]


def members(names: Sequence[str]) -> dict[str, NDArray[np.intp]]:
    """The positions in each of the largest groups."""
    places = defaultdict(list)
    for at, name in enumerate(names):
        if name:
            places[name].append(at)
    largest = sorted(places, key=lambda name: -len(places[name]))[:_MOST_GROUPS]
    return {name: np.array(places[name], np.intp) for name in sorted(largest)}


def breakdowns(
    marked: Marked, scores: Scores | None, others: Sequence[Array], is_fresh: bool
) -> list[Breakdown]:
    """`scores`, and the `others` judges' verdicts, are those of the marked rows."""
    measure = "closeness" if marked.kind == "graded" else "accuracy"
    if marked.credits is None:
        measure = "order accuracy"

    def group(name: str, labels: int, rate: Interval) -> Group:
        return Group(name, labels, rate.estimate, rate if is_fresh else None)

    def by(what: str, names: Sequence[str], note: str, order: Sequence[str] = ()) -> Breakdown:
        found, groups = members(names), []
        for name in [name for name in order if name in found] or found:
            at, tasks = found[name], marked.tasks_at(found[name])
            if marked.credits is not None:
                mean = clustered_mean(marked.credits[at], tasks, (0, 1))
                groups.append(group(name, len(at), mean.interval()))
            elif rate := concordance(marked.values[at], marked.truths[at], tasks):
                groups.append(group(name, len(at), rate))
        if len(found) < len(set(filter(None, names))):
            note = f"the {len(found)} largest groups"
        return Breakdown(what, measure, groups, note if groups or not found else _NO_ORDER)

    def by_column(column: str) -> Breakdown:
        names = named_by(marked.rows, column)
        return by(column, names, "" if any(names) else f"it takes a `{column}` column")

    def by_gap() -> Breakdown:
        ends = np.round(np.linspace(0, marked.span or 1, 5)[[0, 1, 2, 4]], 9)
        rates = (
            concordance(marked.values, marked.truths, marked.tasks, gaps) for gaps in pairwise(ends)
        )
        groups = [group(n, len(marked), r) for n, r in zip(_MARGINS, rates, strict=True) if r]
        note = (
            f"two outputs whose labels differ by up to {ends[1]:.3g}, up to {ends[2]:.3g}, or more"
        )
        return Breakdown("margin", "order accuracy", groups, note)

    classes = [f"{label:g}" if isinstance(label, float) else label for label in marked.labels]
    if marked.kind == "graded":
        classes = _bands(marked.truths)
    return [
        by("class", classes, ""),
        by_column("slice"),
        by("difficulty", *_difficulty(marked, others)),
        by_column("failure"),
        by_gap() if marked.kind == "graded" else by("margin", *_margin(scores, others), _MARGINS),
    ]


def _bands(values: Array) -> list[str]:
    """Each number's name, or that of its third of them all."""
    if len(np.unique(values)) <= 7:
        return [f"{value:g}" for value in values]
    edges = np.quantile(values, [0, 1 / 3, 2 / 3, 1])
    names = [f"{low:.3g} to {high:.3g}" for low, high in pairwise(edges)]
    return [names[band] for band in np.digitize(values, edges[1:3], right=True)]


def _difficulty(marked: Marked, others: Sequence[Array]) -> tuple[list[str], str, Sequence[str]]:
    cells = [row.case.columns.get("difficulty") for row in marked.rows]
    if all(isinstance(cell, float) for cell in cells):
        return _bands(np.array(cells, float)), "", ()
    if any(names := named_by(marked.rows, "difficulty")):
        return names, "", ()
    if len(others) < 2 or marked.credits is None or marked.kind == "graded":
        return [], "it takes a `difficulty` column, or two other judges' recorded verdicts", ()
    right = np.mean([values == marked.truths for values in others], axis=0)
    note = f"under half, under 80%, or more of {len(others)} other recorded judges are right"
    bands = np.digitize(right, [0.5, 0.8]).tolist()
    return [_DIFFICULTIES[band] for band in bands], note, _DIFFICULTIES


def _margin(scores: Scores | None, others: Sequence[Array]) -> tuple[list[str], str]:
    if scores:
        (low, high), lead = scores.bounds, scores.values - scores.bar
        room = np.where(lead > 0, high - scores.bar, scores.bar - low)
        margins = np.abs(lead) / np.where(room > 0, room, 1)
        note = "by thirds of the way from the judge's bar to the end of its scale"
    elif len(others) > 2:
        cast = np.isfinite(others).sum(axis=0)
        margins = np.abs(2 * np.nansum(others, axis=0) - cast) / np.where(cast, cast, np.nan)
        note = f"by thirds of the way from an even split of {len(others)} other judges to unanimity"
    else:
        return [], "it takes scores or probabilities, or three other judges' recorded verdicts"
    bands = np.searchsorted([1 / 3, 2 / 3], np.round(margins, 9))
    return ["" if np.isnan(m) else _MARGINS[b] for m, b in zip(margins, bands, strict=True)], note


def calibration(marked: Marked, scores: Scores, is_fresh: bool) -> Calibration | None:
    """Against labels that are not grades, the ends of the scale stand for chances of 0 and 1."""
    known = np.flatnonzero(~np.isnan(scores.values))
    if not len(known):
        return None
    said, truths, bounds = scores.values[known], marked.truths[known], (0.0, 1.0)
    if marked.kind == "graded":
        bounds = (float(truths.min()), float(truths.max()))
    else:
        low, high = scores.bounds
        said = (said - low) / (high - low or 1)
    count = int(np.clip(len(known) // _LABELS_A_BIN, 2, _MOST_BINS))
    # Equal scores share a bin, and a scale of few steps has a bin for each.
    edges = np.unique(said)
    if len(edges) > _MOST_BINS:
        edges = np.quantile(said, np.linspace(0, 1, count + 1)[1:-1])
    bin_of, bins = np.searchsorted(edges, said), []
    for at in (np.flatnonzero(bin_of == one) for one in np.unique(bin_of)):
        mean = clustered_mean(truths[at], marked.tasks_at(known[at]), bounds)
        interval = mean.interval() if is_fresh else None
        bins.append(Bin(float(said[at].mean()), mean.estimate, len(at), interval))
    error = sum(one.labels * abs(one.score - one.label) for one in bins) / len(known)
    slope = float(np.cov(said, truths)[0, 1] / said.var(ddof=1)) if np.ptp(said) else None
    return Calibration(error, slope, bins)
