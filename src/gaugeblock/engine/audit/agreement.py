"""How well a judge agrees with the labels, and the labellers with one another."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean, median

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.engine.audit.cases import Entry
from gaugeblock.engine.audit.voices import numbers
from gaugeblock.stats.agreement import balanced_mean, clipped, concordance, krippendorff_alpha
from gaugeblock.stats.clustered import Array, clustered_mean


class Agreement(Struct, frozen=True):
    """Each figure is None where it does not apply to this kind of verdict and label."""

    accuracy: Interval | None = None
    balanced_accuracy: Interval | None = None
    order_accuracy: Interval | None = None
    order_within_tasks: Interval | None = None


class Baseline(Struct, frozen=True):
    """The best constant answer, on the same labels."""

    answer: Verdict
    accuracy: Interval
    gain: Interval
    """Of the judge over it: in balanced accuracy for pass/fail, and otherwise in accuracy."""


class Labellers(Struct, frozen=True):
    count: int
    cases: int
    """Those that two or more of them labelled."""
    agreement: Interval
    """Between two labellers of one case."""
    alpha: float | None
    judge_agreement: Interval | None
    """Between the judge and one labeller, on those of the cases whose labels are fresh."""


@dataclass(frozen=True)
class Marked:
    """A judge's verdicts on labelled rows. Having no verdict earns nothing."""

    rows: list[Row]
    positions: list[int]
    """Among all the rows that were judged."""
    verdicts: list[Verdict | None]
    gives: Kind
    kind: Kind | None
    """Of the labels."""

    @staticmethod
    def of(
        rows: Sequence[Row],
        verdicts: Sequence[Verdict | None],
        counted: Sequence[bool],
        gives: Kind,
        kind: Kind | None,
    ) -> "Marked":
        at = [at for at, row in enumerate(rows) if counted[at] and row.label is not None]
        return Marked([rows[i] for i in at], at, [verdicts[i] for i in at], gives, kind)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def labels(self) -> list[Verdict]:
        return [row.label for row in self.rows if row.label is not None]

    @cached_property
    def tasks(self) -> list[str]:
        return [row.task for row in self.rows]

    @cached_property
    def truths(self) -> Array:
        return numbers(self.labels)

    @cached_property
    def values(self) -> Array:
        return numbers(self.verdicts)

    @cached_property
    def span(self) -> float | None:
        """Of graded labels."""
        return float(np.ptp(self.truths)) or 1.0 if self.kind == "graded" and self.rows else None

    @cached_property
    def credits(self) -> Array | None:
        """None for scores against pass/fail labels, which can be in order but not right."""
        return self.credit(self.values, self.truths) if self.gives == self.kind else None

    @cached_property
    def strata(self) -> Array:
        """Within which rows are alike as far as their labels go."""
        if self.kind != "graded" or len(np.unique(self.truths)) <= 7:
            return self.truths
        edges = np.quantile(self.truths, [0.2, 0.4, 0.6, 0.8])
        return np.searchsorted(edges, self.truths).astype(float)

    def credit(self, values: Array, truths: Array) -> Array:
        """1 for the right verdict; for a grade, less its error as a share of the labels' range."""
        if self.span is None:
            return np.asarray(values == truths, float)
        return np.asarray(1 - np.fmin(np.abs(values - truths) / self.span, 1))

    def tasks_at(self, places: NDArray[np.intp]) -> list[str]:
        return [self.tasks[at] for at in places]


def agreement(marked: Marked, scores: Array | None) -> Agreement:
    """`scores` are those of the marked rows, if finer than their verdicts."""
    if not marked:
        return Agreement()
    credits, tasks = marked.credits, marked.tasks
    accuracy = balanced = order = within = None
    if credits is not None:
        accuracy = clustered_mean(credits, tasks, (0, 1)).interval()
        if marked.kind != "graded" and len(set(marked.labels)) > 1:
            balanced = clipped(balanced_mean(credits, tasks, (0, 1), marked.truths))
    if marked.kind == "pairwise":
        if len(decided := np.flatnonzero(marked.truths != 0.5)):
            right = np.nan_to_num(1 - np.abs(marked.values - marked.truths))[decided]
            order = clustered_mean(right, marked.tasks_at(decided), (0, 1)).interval()
    elif scores is not None:
        order = concordance(scores, marked.truths, tasks)
        within = concordance(scores, marked.truths, tasks, within_tasks=True)
    return Agreement(accuracy, balanced, order, within)


def baseline(marked: Marked) -> Baseline | None:
    if not marked or marked.credits is None:
        return None
    answer: Verdict = Counter(marked.labels).most_common(1)[0][0]
    if marked.kind == "graded":
        answer = median(marked.truths.tolist())
    credits = marked.credit(numbers([answer]), marked.truths)
    classes = marked.truths if marked.kind == "pass_fail" else np.zeros(len(marked))
    return Baseline(
        answer,
        clustered_mean(credits, marked.tasks, (0, 1)).interval(),
        clipped(balanced_mean(marked.credits - credits, marked.tasks, (-1, 1), classes), (-1, 1)),
    )


def between_labellers(entries: Sequence[Entry], values: Array, marked: Marked) -> Labellers | None:
    """`values` are the judge's verdicts on the entries."""
    shared = [at for at, entry in enumerate(entries) if len(entry.votes) > 1]
    if not shared:
        return None
    votes = {at: numbers(list(entries[at].votes.values())) for at in shared}

    def mean(credits: dict[int, float]) -> Interval:
        tasks = [entries[at].row.task for at in credits]
        return clustered_mean(list(credits.values()), tasks, (0, 1)).interval()

    mutual = {
        at: fmean(marked.credit(*np.array(list(combinations(given, 2))).T))
        for at, given in votes.items()
    }
    judged = {
        at: fmean(marked.credit(values[at], given))
        for at, given in votes.items()
        if entries[at].standing == "fresh" and marked.gives == marked.kind
    }
    return Labellers(
        len({who for at in shared for who in entries[at].votes}),
        len(shared),
        mean(mutual),
        krippendorff_alpha([given.tolist() for given in votes.values()], marked.kind != "graded"),
        mean(judged) if judged else None,
    )
