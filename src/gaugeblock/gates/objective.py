"""What it means for verdicts to agree with labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.mean import Mean

Verdicts: TypeAlias = Sequence[Verdict | None]


@dataclass(frozen=True)
class Labels:
    """Labelled rows, and the objective that they define. Having no verdict earns nothing."""

    kind: Kind
    values: Sequence[Verdict]
    tasks: Sequence[Hashable]
    miss_cost: float | None = None
    span: float | None = None
    """Of the grades' scale, if it is not to be taken from the labels."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_balanced(self) -> bool:
        return self.kind == "pass_fail" and self.miss_cost is None

    @property
    def objective(self) -> str:
        if self.kind == "pass_fail":
            return "balanced accuracy" if self.is_balanced else "cost-weighted accuracy"
        return "accuracy" if self.kind == "pairwise" else "closeness to the grades"

    @property
    def vary(self) -> bool:
        return len(set(self.values)) > 1

    def score(self, verdicts: Verdicts) -> Mean:
        return self._mean(self.credits(verdicts), (0, 1))

    def gain(self, incumbent: Verdicts, challenger: Verdicts) -> Mean:
        return self._mean(self.credits(challenger) - self.credits(incumbent), (-1, 1))

    def best_constant(self) -> Verdict:
        if self.kind == "graded":
            return median(map(float, self.values))
        answers = sorted(set(self.values), reverse=True)
        return max(answers, key=lambda answer: round(self.score([answer] * len(self)).estimate, 9))

    def _mean(self, earned: NDArray[np.float64], bounds: tuple[int, int]) -> Mean:
        return clustered_mean(earned, self.tasks, bounds, self.values if self.is_balanced else None)

    def credits(self, verdicts: Verdicts) -> NDArray[np.float64]:
        losses: NDArray[np.float64]
        if self.kind == "graded":
            grades = np.array(self.values, float)
            errors = np.abs(np.array(verdicts, float) - grades) / (self.span or np.ptp(grades) or 1)
            losses = np.fmin(errors, 1)
        else:
            losses = np.array([a != b for a, b in zip(verdicts, self.values, strict=True)], float)
        if self.kind == "pass_fail" and (cost := self.miss_cost):
            losses *= [(cost if label == "fail" else 1) / max(cost, 1) for label in self.values]
        return 1 - losses
