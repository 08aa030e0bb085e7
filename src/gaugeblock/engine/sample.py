"""Stored cases that criteria are tried on."""

import sys
from collections.abc import Sequence
from functools import cached_property

from gaugeblock.checks.ahead import prepare
from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.objective import Labels
from gaugeblock.rules import Criterion, Standard
from gaugeblock.rules.criterion import Frame
from gaugeblock.store.vault import Stored

_MOST_UNLABELLED = 1500
_MOST_UNLABELLED_FOR_MODELS = 60


class Sample:
    """Whole tasks, so that every criterion meets the same pool of outputs."""

    def __init__(self, space: Workspace, stored: Sequence[Stored]) -> None:
        self._space = space
        self.rows: list[Row] = [case.row for case in stored]
        self.layers = [case.layer for case in stored]
        self._frames: dict[str, Frame] = {}
        self._judged: dict[str, list[Judgment]] = {}

    @classmethod
    def unsealed(cls, space: Workspace, is_costly: bool = False) -> "Sample":
        """`is_costly` says that each case will take model calls."""
        most = _MOST_UNLABELLED_FOR_MODELS if is_costly else _MOST_UNLABELLED
        return cls(space, space.vault.open_cases(most))

    @classmethod
    def whole(cls, space: Workspace) -> "Sample":
        """Every case that is not sealed."""
        return cls(space, space.vault.open_cases(sys.maxsize))

    @classmethod
    def between(cls, space: Workspace, sides: Sequence[Criterion]) -> "Sample":
        """A change in the list of tasks moves the ruler on all of them, so none is left out."""
        if len({side.tasks.inputs for side in sides}) > 1:
            return cls.whole(space)
        return cls.unsealed(space, any(side.rule.needs.models for side in sides))

    @cached_property
    def tasks(self) -> list[str]:
        return [row.task for row in self.rows]

    def frame(self, standard: Standard, granted: Sequence[str] = ()) -> Frame:
        """Shared by all the rules of one standard, so that each detector reads each case once."""
        if (key := digest(standard.parts(), granted)) not in self._frames:
            cases, space = [row.case for row in self.rows], self._space
            self._frames[key] = standard.frame(cases, self.tasks, space.run, space.ask, granted)
        return self._frames[key]

    def judgments(self, criterion: Criterion) -> list[Judgment]:
        if criterion.hash not in self._judged:
            frame = self.frame(criterion, criterion.granted)
            prepare(frame.batch.bench, criterion.rule.detectors(), self._space.workers.spread)
            self._judged[criterion.hash] = frame.judge(criterion.applied)
        return self._judged[criterion.hash]

    def verdicts(self, criterion: Criterion) -> list[Verdict | None]:
        return [judgment.verdict for judgment in self.judgments(criterion)]


class Anchored:
    """The labelled cases of a sample that count in a comparison."""

    def __init__(
        self, sample: Sample, counted: Sequence[bool], kind: Kind, miss_cost: float | None
    ) -> None:
        self._sample = sample
        labelled = {
            at: row.label
            for at, row in enumerate(sample.rows)
            if counted[at] and row.label is not None
        }
        self._positions = list(labelled)
        tasks = [sample.tasks[at] for at in labelled]
        self.labels = Labels(kind, list(labelled.values()), tasks, miss_cost)

    def verdicts(self, judge: Criterion | Verdict) -> list[Verdict | None]:
        """From a criterion, or from a constant answer."""
        if not isinstance(judge, Criterion):
            return [judge] * len(self.labels)
        verdicts = self._sample.verdicts(judge)
        return [verdicts[at] for at in self._positions]

    def score(self, judge: Criterion | Verdict) -> float:
        return self.labels.score(self.verdicts(judge)).estimate
