"""What a trial's labels show so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import log
from typing import Literal

from gaugeblock.core.cases import Verdict
from gaugeblock.core.wording import plural
from gaugeblock.gates.drawing import Drawing, Pick
from gaugeblock.gates.sequential import Evidence


@dataclass(frozen=True)
class Reading:
    drawing: Drawing
    level: float
    foreseen: float
    """The edge that was expected."""
    start: Evidence
    """As it was before any draw."""
    picks: Sequence[Pick]
    given: dict[Pick, Verdict | None]
    """The picks that have an answer, in order. None is “cannot tell”."""

    def first(self, answers: int) -> "Reading":
        return replace(self, given=dict(islice(self.given.items(), answers)))

    @property
    def labels(self) -> int:
        return sum(label is not None for label in self.given.values())

    @cached_property
    def evidence(self) -> Evidence:
        return replace(self.start, steps=[self.drawing.step(*one) for one in self.given.items()])

    @cached_property
    def _reached(self) -> Sequence[Pick]:
        return self.picks[: self.picks.index(next(reversed(self.given))) + 1] if self.given else []

    @cached_property
    def p_value(self) -> float:
        """Cases that were passed by count against the finalist."""
        evidence, drawing, given = self.evidence, self.drawing, self.given
        if len(self._reached) > len(given):
            steps = [
                drawing.step(pick, given[pick]) if pick in given else drawing.worst(pick)
                for pick in self._reached
            ]
            evidence = replace(evidence, steps=steps)
        return min(glance.p_value for glance in evidence.glances)

    @property
    def decision(self) -> Literal["promoted", "kept", "undecided"]:
        if self.p_value <= self.level and self.evidence.estimate > self.evidence.margin:
            return "promoted"
        return "kept" if self.evidence.glances[-1].is_hopeless else "undecided"

    @property
    def strength(self) -> float:
        """From 0, for no evidence, to 1, for enough."""
        share = abs(log(self.evidence.glances[-1].p_value, self.level))
        return 1.0 if self.decision == "promoted" else min(share, 0.99)

    @property
    def more_labels(self) -> int:
        return self.evidence.labels_to_settle(self.level, self.foreseen)

    def reasons(self, rival: str) -> Iterator[str]:
        duels, objective = self.evidence.duels, self.drawing.objective.objective
        wins, losses = (sum(side * duel.gain > 0 for duel in duels) for side in (1, -1))
        yield (
            f"On {plural(len(duels), 'sealed case')} where the two disagree, it won {wins} and "
            f"lost {losses} against {rival}: "
            f"a gain in {objective} of about {self.evidence.estimate:+z.2f}."
        )
        test = f"p = {self.p_value:.2g}, where this test allows {self.level:.2g}"
        yield {
            "promoted": f"Chance does not explain the gain, however often one looked: {test}.",
            "kept": "A worthwhile gain would seldom do so badly, so no more labels are asked for.",
            "undecided": f"Chance could explain that: {test}.",
        }[self.decision]
        if others := len(self.given) - len(duels):
            yield f"{plural(others, 'case')} on which they agree helped to show how many pass."
        if unsure := len(self.given) - self.labels:
            yield f"No one could tell {plural(unsure, 'case')}, where neither side gains."
        if (passed_by := len(self._reached) - len(self.given)) and self.decision == "undecided":
            yield (
                f"Cases that were passed by, {passed_by} so far, count against it until they are "
                "labelled or marked “cannot tell”."
            )
