"""Verdicts as arrays, so that a million rows cost little more than reading them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.verdicts import worths
from gaugeblock.engine.judging import bounds_of
from gaugeblock.rules import Criterion, Standard
from gaugeblock.stats.changes import Bounds
from gaugeblock.stats.clustered import Array

K = TypeVar("K", bound=Hashable)
Positions: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

# No criterion may read `label`, so as a ruler the labels go by another name.
LABELS = "the labels"

_VERDICTS: dict[Kind, dict[float, Verdict]] = {
    "pass_fail": {1: "pass", 0: "fail"},
    "pairwise": {1: "a", 0: "b", 0.5: "tie"},
}


class State(IntEnum):
    OK = 0
    ABSTAIN = 1
    ERROR = 2
    OUT_OF_SCOPE = 3
    OTHER_TASKS = 4
    MISSING = 5
    SEALED = 6


def coded(keys: Iterable[K]) -> tuple[Positions, dict[K, int]]:
    """A number for each key, counted in order of appearance, and where each first appears."""
    firsts: dict[K, int] = {}
    positions = np.fromiter(map(firsts.setdefault, keys, count()), np.intp)
    numbers = np.cumsum(positions == np.arange(len(positions))) - 1
    return numbers[positions], firsts


@dataclass
class Marks:
    """What one criterion says of each row."""

    criterion: Criterion
    states: NDArray[np.int8]
    values: Array
    """NaN unless the state is OK."""
    reasons: NDArray[np.object_]

    @classmethod
    def missing(cls, criterion: Criterion, size: int) -> "Marks":
        states = np.full(size, State.MISSING, np.int8)
        return cls(criterion, states, np.full(size, np.nan), np.full(size, "", object))

    @classmethod
    def of(cls, criterion: Criterion, judgments: Sequence[Judgment]) -> "Marks":
        return cls(
            criterion,
            np.array([State[j.status.upper()] for j in judgments], np.int8),
            np.array(worths(j.verdict for j in judgments), float),
            np.array([_reason(j) for j in judgments], object),
        )

    def __getitem__(self, at: Positions) -> "Marks":
        return Marks(self.criterion, self.states[at], self.values[at], self.reasons[at])

    def __setitem__(self, at: Positions | Mask, other: "Marks") -> None:
        self.states[at], self.values[at] = other.states, other.values
        self.reasons[at] = other.reasons

    def withhold(self, at: Positions | Mask, state: State, reason: Any) -> None:
        self.states[at], self.values[at], self.reasons[at] = state, np.nan, reason

    def refuse_outsiders(self, rows: Sequence[Row]) -> None:
        """Tell the cases that the criterion does not count from those that it cannot judge."""
        criterion, scope = self.criterion, self.criterion.scope
        fields = [field for field in ("task_type", "language", "risk") if getattr(scope, field)]
        columns = [*criterion.tasks.where, *fields]
        if not (columns or criterion.tasks.inputs):
            return
        deciding = [[row.case.columns.get(column) for row in rows] for column in columns]
        if scope.language or criterion.tasks.inputs:
            deciding.append([row.case.input for row in rows])
        codes, firsts = coded(zip(*deciding, strict=True))
        for standard, state in (
            (criterion, State.OUT_OF_SCOPE),
            (Standard(tasks=criterion.tasks), State.OTHER_TASKS),
        ):
            whys = np.array([standard.exclusion(rows[at].case) for at in firsts.values()], object)
            outside = whys.astype(bool)[codes]
            self.withhold(outside, state, whys[codes[outside]])

    @property
    def kind(self) -> Kind:
        return self.criterion.rule.gives

    @property
    def ok(self) -> Mask:
        return ~self.states.astype(bool)

    @property
    def lost(self) -> Mask:
        """Where a verdict was due and there is none. No row is due a label."""
        lost: Mask = (self.states == State.ABSTAIN) | (self.states == State.ERROR)
        if self.criterion.rule.needs.columns != (LABELS,):
            lost |= self.states == State.MISSING
        return lost

    @property
    def scores(self) -> Array:
        """As `score` counts them: a tie is no win for `a`."""
        return np.floor(self.values) if self.kind == "pairwise" else self.values

    @property
    def scale(self) -> Bounds:
        """The one that the rule states, or else the least that its grades show."""
        if self.kind != "graded" or not self.ok.any():
            return 0, 1
        low, high = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        seen = (low, high) if low < high else (min(low, 0), max(high, 1))
        return self.criterion.applied.bounds or seen

    @property
    def bounds(self) -> Bounds:
        """For intervals."""
        if not self.ok.any():
            return self.scale
        seen = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        return bounds_of(self.criterion, list(seen))

    def verdicts(self, at: Positions) -> list[Any]:
        """None where there is none."""
        values = self.values[at].tolist()
        if self.kind == "graded":
            return [value if value == value else None for value in values]
        return list(map(_VERDICTS[self.kind].get, values))


def _reason(judgment: Judgment) -> str:
    return judgment.note or "; ".join(f"{fired.detector}: {fired.on}" for fired in judgment.fired)


@dataclass(frozen=True)
class Crossed:
    """Rows under an old ruler and a new one. With one ruler, `old` is `new`."""

    tasks: Positions
    old: Marks
    new: Marks
    is_unchanged: bool = False
    """Whether both systems gave the same outputs on every task that they share."""

    @property
    def rulers(self) -> tuple[Marks, Marks]:
        return self.old, self.new

    @property
    def scales(self) -> str:
        return f"the old ruler gives {_scale(self.old)} and the new one {_scale(self.new)}"

    @cached_property
    def incomparable(self) -> str | None:
        if self.old is self.new or not (self.old.ok.any() and self.new.ok.any()):
            return None
        is_alike = self.old.kind == self.new.kind and not _other_scales(self.old, self.new)
        return None if is_alike else self.scales

    @cached_property
    def bounds(self) -> list[Bounds]:
        """For each ruler. Those on one scale share theirs."""
        own = [marks.bounds for marks in self.rulers]
        if self.incomparable or not (self.old.ok.any() and self.new.ok.any()):
            return own
        # Where either ruler shows the scale, no room need be left for want of one.
        if any(marks.bounds == marks.scale for marks in self.rulers):
            own = [marks.scale for marks in self.rulers]
        return 2 * [(min(low for low, _ in own), max(high for _, high in own))]

    @cached_property
    def differing(self) -> Mask:
        both = self.old.ok & self.new.ok & (not self.incomparable)
        return both & np.not_equal(self.old.values, self.new.values)

    def system(self, name: str, rows: Positions) -> "System":
        return System(self, name, rows)


def _other_scales(old: Marks, new: Marks) -> bool:
    if old.kind != "graded":
        return False
    if old.criterion.applied.bounds and new.criterion.applied.bounds:
        return old.scale != new.scale
    # A column does not state its scale, so its range is set against those of the usual ones.
    low, high = sorted(max(map(abs, marks.scale)) for marks in (old, new))
    other_top = any(low <= top < high for top in (1, 5, 10, 100))
    other_bottom = high <= 5 and (old.scale[0] < 1) != (new.scale[0] < 1)
    return high >= 1.5 * low and (other_top or other_bottom)


def _scale(marks: Marks) -> str:
    low, high = marks.scale
    return f"grades from {low:.3g} to {high:.3g}" if marks.kind == "graded" else "pass or fail"


@dataclass
class System:
    """One system's rows, and their means by task."""

    crossed: Crossed
    name: str
    rows: Positions
    _means: dict[Hashable, Array] = field(default_factory=dict)

    @cached_property
    def _grouped(self) -> tuple[Positions, Positions]:
        return np.unique(self.crossed.tasks[self.rows], return_inverse=True)

    @property
    def tasks(self) -> Positions:
        return self._grouped[0]

    @cached_property
    def judges(self) -> tuple[int, ...]:
        """The rulers that gave it any verdict: 0 for the old, 1 for the new."""
        return tuple(at for at in (0, 1) if self.crossed.rulers[at].ok[self.rows].any())

    def score(self, ruler: int) -> float | None:
        """Over all the tasks on which that ruler gave it a verdict."""
        return float(np.nanmean(self.means((ruler,))[ruler])) if ruler in self.judges else None

    def means(self, rulers: tuple[int, ...], guess: int | None = None) -> Array:
        """By ruler and task, over the rows that none of these rulers failed to judge.

        Args:
            guess: Give lost verdicts the lowest score, 0, or the highest, 1.
        """
        if (rulers, guess) not in self._means:
            scores, usable = {}, np.ones(len(self.rows), bool)
            for at in rulers:
                marks = self.crossed.rulers[at]
                states, scores[at] = marks.states[self.rows], marks.scores[self.rows]
                if guess is not None:
                    scores[at][marks.lost[self.rows]] = self.crossed.bounds[at][guess]
                usable &= ~np.isnan(scores[at]) | (states == State.OTHER_TASKS)
            means = self._means[rulers, guess] = np.full((2, len(self.tasks)), np.nan)
            for at in rulers:
                counted = usable & ~np.isnan(scores[at])
                tasks, size = self._grouped[1][counted], len(self.tasks)
                sizes = np.bincount(tasks, minlength=size)
                sums = np.bincount(tasks, scores[at][counted], size)
                np.divide(sums, sizes, out=means[at], where=sizes > 0)
        return self._means[rulers, guess]
