"""What a judge of pairs says when the two outputs change places."""

from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from gaugeblock.core.cases import SWAPPED_SUFFIX, Row, Verdict, exchanged
from gaugeblock.core.intervals import Interval
from gaugeblock.core.verdicts import mirrored
from gaugeblock.engine.audit.cases import some_tasks
from gaugeblock.engine.audit.faults import lean
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.labellers import read_vote
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.audit.voices import is_judge, under, values_of
from gaugeblock.rules import Column, Criterion, Prompt
from gaugeblock.stats.clustered import Array, clustered_mean
from gaugeblock.stats.mean import Mean

_MOST_FOR_MODELS = 200


class Position(Struct, frozen=True):
    pairs: int
    flips: Interval
    """The share of pairs whose verdicts differ, counting a verdict in one order only."""
    first: int
    second: int
    unreadable: int
    """Flips towards the output shown first, towards the second, and with one verdict missing."""
    lean: Interval
    """`first` less `second`, as a share of the pairs. Noise alone leaves it at zero."""
    repeat_flips: Interval | None
    """The share of verdicts that change when the same pair is asked about again."""
    net_flips: Interval | None
    """`flips` less `repeat_flips`. Both are None for recorded verdicts."""


class Swap:
    """One rule's verdicts on pairs in both orders."""

    def __init__(
        self, subject: Subject, at: list[int], repeated: Collection[int], shown: int
    ) -> None:
        """Swap the pairs `at` these positions. Only those before `shown` may be named."""
        self._subject, self._rows = subject, [subject.rows[i] for i in at]
        self._before = values_of(subject.judgments)[at]
        swapped = [_swapped(row, subject.named.criterion) for row in self._rows]
        self._after = 1 - values_of(subject.judge(swapped))
        self._repeated = [place for place, i in enumerate(at) if i in repeated]
        self._leans = np.nan_to_num(np.sign(self._before - self._after))
        self._examples = self._leans * (np.array(at) < shown)

    @cached_property
    def position(self) -> Position:
        tasks, flips = [row.task for row in self._rows], differ(self._before, self._after)
        repeat = net = None
        if at := self._repeated:
            again = values_of(self._subject.judge([self._rows[i] for i in at], repeat=1))
            noise, asked = differ(self._before[at], again), [tasks[i] for i in at]
            repeat = clustered_mean(noise, asked, (0, 1)).interval()
            net = clustered_mean(flips[at] - noise, asked, (-1, 1)).interval()
        first, second = (int((self._leans == way).sum()) for way in (1, -1))
        return Position(
            len(tasks),
            clustered_mean(flips, tasks, (0, 1)).interval(),
            first,
            second,
            int(flips.sum()) - first - second,
            self._lean(np.arange(len(tasks))).interval(),
            repeat,
            net,
        )

    def tests(self, is_averaged: bool) -> Iterator[Finding]:
        def word(effect: Interval) -> str:
            side = "first" if effect.estimate > 0 else "second"
            who, end = "It", ""
            if is_averaged:
                who, end = "Its model", " The criterion cancels that by asking in both orders."
            return (
                f"{who} favours the output shown {side}: swapping a pair moves the verdict that "
                f"way in {abs(effect.estimate):.1%} more of the pairs than the other way.{end}"
            )

        return lean("position_bias", self._rows, self._lean, word, self._examples)

    def _lean(self, at: NDArray[np.intp]) -> Mean:
        return clustered_mean(self._leans[at], [self._rows[i].task for i in at], (-1, 1))


def swaps(
    subject: Subject, sealed: list[Row], repeated: Collection[int], seed: int
) -> tuple[Swap | None, Swap | None]:
    """Of the criterion and, for a prompt that averages both orders, of its model in one order."""
    rule, shown = subject.named.criterion.rule, len(subject.rows)
    if subject.kind != "pairwise":
        return None, None
    # A recorded flip rests on no label and costs nothing, so sealed pairs count, though unnamed.
    if isinstance(rule, Column) and sealed:
        subject = under(subject, rule, [*subject.rows, *sealed])
    rows = subject.rows
    is_averaged = isinstance(rule, Prompt) and rule.both_orders
    at = list(range(len(rows)))
    if rule.needs.models and not is_averaged:
        at = sorted({*some_tasks(rows, _MOST_FOR_MODELS, seed), *repeated})
    judges = [c for c in rule.needs.columns if isinstance(rule, Column) or is_judge(c)]
    # Mirroring a recorded verdict says nothing of what its judge would have said.
    at = [i for i in at if not judges or any(rows[i].has(_twin(name)) for name in judges)]
    if not at:
        return None, None
    single = None
    if isinstance(rule, Prompt) and is_averaged:
        single = Swap(under(subject, replace(rule, both_orders=False), rows), at, repeated, shown)
    return Swap(subject, at, repeated, shown), single


def differ(one: Array, other: Array) -> Array:
    """Two missing verdicts are alike."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)), float)


def _swapped(row: Row, criterion: Criterion) -> Row:
    """The pair as it would have been recorded had its outputs come the other way round."""
    cells, reads = row.case.columns, criterion.rule.needs.columns
    moved = exchanged(cells, {*row.blank, *criterion.policy.use})
    columns = {name: cell for name, cell in moved.items() if not is_judge(name)}
    for name in (one for read in reads for one in (read, _twin(read))):
        if is_judge(name) or row.has(_twin(name)):
            columns.pop(name, None)
            if (cell := cells.get(_twin(name) if row.has(_twin(name)) else name)) is not None:
                columns[name] = _mirrored(cell)
    return replace(row, case=replace(row.case, outputs=row.case.outputs[::-1], columns=columns))


def _mirrored(cell: Verdict) -> Verdict:
    if isinstance(cell, float):
        return 1 - cell
    vote = read_vote(cell)
    return mirrored(vote) if vote in ("a", "b") else cell


def _twin(column: str) -> str:
    plain = column.removesuffix(SWAPPED_SUFFIX)
    return column + SWAPPED_SUFFIX if plain == column else plain
