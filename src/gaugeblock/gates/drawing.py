"""Which case a sequential test labels next. Only verdicts decide that, never a label.

Tasks come in a random order, and each gives at most one case, so that they stay the independent
units. A task with more disagreement is likelier to give one or, past a cut-off, its case weighs
more. So every row counts as much as it does in the objective.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import log
from typing import NamedTuple

from msgspec import Struct

from gaugeblock.core.cases import Verdict
from gaugeblock.core.hashing import uniform
from gaugeblock.gates.objective import Labels
from gaugeblock.gates.sequential import Duel, Tally

_DRAWS_IN_HAND = 45
# Labels vary less where two judges agree than where they do not, so fewer are needed there.
_RANDOM_PER_LEAN, _LEAST_LEAN = 0.8, 0.25
_LEANS: dict[Verdict | None, float] = {"pass": 0.5, None: 0, "fail": -0.5}


class Said(NamedTuple):
    """Both sides' verdicts on a case."""

    key: str
    old: Verdict | None
    new: Verdict | None


class Pick(Struct, frozen=True):
    said: Said
    weight: float
    heaviest: float
    rows: int
    is_random: bool = False
    """Whether it is one on which the two agree, drawn to learn the share of passes."""


class Weights(NamedTuple):
    cutoff: float = 1.0
    heaviest: float = 1.0


@dataclass(frozen=True)
class Drawing:
    objective: Labels
    """With no labels in it, and with the span of the scale if they are grades."""
    known: float = 0.0
    """How many random labels the earlier ones are worth."""

    def stake(self, said: Said) -> float:
        """The most that a label could make of the difference between the verdicts."""
        if isinstance(said.old, float) and isinstance(said.new, float):
            return min(1.0, abs(said.new - said.old) / (self.objective.span or 1))
        return float(said.old != said.new)

    def weights(
        self, surveyed: Sequence[Sequence[Said]], unseen: Sequence[int], count: int
    ) -> Weights:
        """Equal weights take the fewest labels, but pass over tasks that a small pool needs.

        `unseen` has the size of each task that was not surveyed, and `count` is the cases wanted.
        """
        stakes = [sum(map(self.stake, task)) for task in surveyed]
        heaviest = max([*stakes, *unseen], default=0) or 1.0
        enough = max(_DRAWS_IN_HAND, 1.2 * count) * len(stakes) / max(len(stakes) + len(unseen), 1)
        cutoffs = [heaviest / 1.25**step for step in range(20)]
        least = max(cutoffs[-1], min(filter(None, stakes), default=heaviest))
        fitting = (c for c in cutoffs if sum(min(1, stake / c) for stake in stakes) >= enough)
        return Weights(max(least, next(fitting, least)), heaviest)

    def picks(
        self, tasks: Iterable[Sequence[Said]], earlier: Sequence[Pick], weights: Weights
    ) -> Iterator[Pick]:
        """It takes no more tasks than the picks that are asked of it need."""
        random = sum(pick.is_random for pick in earlier)
        duels = [pick for pick in earlier if not pick.is_random]
        rows, wants_random = 0, self._wants_random(random, duels)
        for task in filter(None, tasks):
            if wants_random:
                if not (agreed := [said for said in task if said.old == said.new]):
                    continue
                said = min(agreed, key=lambda one: uniform("row", one.key))
                random += 1
                yield Pick(said, len(agreed), len(agreed), 0, is_random=True)
            else:
                rows += len(task)
                stakes = {said: stake for said in task if (stake := self.stake(said))}
                total = sum(stakes.values())
                if uniform("task", task[0].key) * weights.cutoff >= total:
                    continue
                said = min(stakes, key=lambda one: -log(1 - uniform("row", one.key)) / stakes[one])
                duels.append(Pick(said, max(total, weights.cutoff), weights.heaviest, rows))
                rows = 0
                yield duels[-1]
            wants_random = self._wants_random(random, duels)

    def _wants_random(self, random: int, duels: Sequence[Pick]) -> bool:
        """The more one side leans to passing, the more the share of passes matters."""
        if not self.objective.is_balanced or not duels:
            return False
        lean = sum(_LEANS[duel.said.new] - _LEANS[duel.said.old] for duel in duels)
        agreement = 1 - sum(duel.weight for duel in duels) / sum(duel.rows for duel in duels)
        wanted = _RANDOM_PER_LEAN * agreement * max(abs(lean), _LEAST_LEAN * len(duels))
        return self.known + random < wanted

    def step(self, pick: Pick, label: Verdict | None) -> Duel | Tally:
        """With no label, neither side gains."""
        if pick.is_random:
            return Tally(pick.weight * (label == "pass"), pick.weight * (label is not None))
        objective, (_, old, new) = self.objective, pick.said
        gain = 0.0 if label is None else _gain(objective, old, new, label) / self.stake(pick.said)
        return Duel(
            gain, 0.5 if label is None else label == "pass", pick.weight, pick.heaviest, pick.rows
        )

    def worst(self, pick: Pick) -> Duel | Tally:
        """What a case that was passed by counts as, so that no choice of cases can win."""
        step, old = self.step(pick, None), pick.said.old
        if isinstance(step, Tally) or old is None:
            return step
        return step._replace(gain=-1.0, passed=old == "pass")


@lru_cache(maxsize=4096)
def _gain(objective: Labels, old: Verdict | None, new: Verdict | None, label: Verdict) -> float:
    before, after = replace(objective, values=[label] * 2).credits([old, new])
    return float(after - before)
