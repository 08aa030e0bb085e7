"""What the search maximises, and the guards that keep it tied to the labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import inf

from gaugeblock.rules import Detector, Expression
from gaugeblock.rules.expressions import Numbers
from gaugeblock.rules.floors import broken_floors
from gaugeblock.search.anchors import Agreement, Anchor


@dataclass(frozen=True)
class Weighting:
    consensus_labels: float = 400
    """The exponent on consensus is this over the number of labels: it fades as they grow."""
    size_penalty: float = 0.0015
    most_nodes: int = 14
    guards: bool = True
    """Off only to show why they exist."""


class Objective:
    """(agreement with labels × agreement with consensus ^ w) ^ (1 / (1 + w)) − penalty × size"""

    def __init__(
        self,
        anchor: Anchor,
        consensus: Numbers,
        detectors: Sequence[Detector],
        weighting: Weighting,
    ) -> None:
        self._anchor, self._weighting = anchor, weighting
        self.assess = anchor.scorer(consensus, detectors)
        labels = sum(label is not None for label in anchor.data.labels)
        self._exponent = weighting.consensus_labels / labels
        self._has_floors = any(anchor.data.floor) or bool(anchor.data.standard.policy.floors)
        self._scores: dict[Hashable, float] = {}

    def __call__(self, expression: Expression) -> float:
        if (score := self._scores.get(expression.key)) is None:
            score = self._scores[expression.key] = self._score(expression)
        return score

    def _score(self, expression: Expression) -> float:
        weighting = self._weighting
        is_repetitive = len({child.key for child in expression.children}) < len(expression.children)
        if expression.size > weighting.most_nodes or is_repetitive:
            return -inf
        labels, consensus, tells_apart = self.assess(expression)
        if not weighting.guards:
            anchored, agreed = _failing_open(labels), _failing_open(consensus)
        elif labels.spoken and tells_apart:
            anchored, agreed = labels.earned, consensus.earned
        else:
            return -inf
        # The root keeps the size penalty's meaning the same for every exponent.
        merit: float = (anchored * agreed**self._exponent) ** (1 / (1 + self._exponent))
        return (
            round(merit, 6)
            - weighting.size_penalty * expression.size
            - self._floors_broken(expression)
        )

    def _floors_broken(self, expression: Expression) -> int:
        data = self._anchor.data
        if not self._has_floors:
            return 0
        verdicts = self._anchor.metric(expression).verdicts(self._anchor.bench)
        return len(broken_floors(data.standard, verdicts, data.labels, data.floor))


def _failing_open(agreement: Agreement) -> float:
    """Agreement where it spoke, and full marks for saying nothing."""
    return agreement.earned / agreement.spoken if agreement.spoken else 1.0
