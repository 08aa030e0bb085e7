"""Several scores that are already in the data."""

from gaugeblock.core.cases import Kind
from gaugeblock.core.judgments import Judgment
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.column import Column
from gaugeblock.rules.values import Readings, Values


class Scores(BaseRule, frozen=True, tag="scores"):
    """Their plain mean, until an aggregation weighs them. A pair has NAME_a and NAME_b."""

    columns: tuple[str, ...]
    holds: Kind

    def __post_init__(self) -> None:
        if not self.columns or len(set(self.columns)) < len(self.columns):
            raise ValueError("`columns` needs names, each of them once")

    @property
    def gives(self) -> Kind:
        return self.holds

    @property
    def _sides(self) -> tuple[str, ...]:
        return ("_a", "_b") if self.holds == "pairwise" else ("",)

    @property
    def needs(self) -> Needs:
        return Needs(columns=tuple(name + side for name in self.columns for side in self._sides))

    def read(self, batch: Batch) -> Readings:
        sides = [[_scores(name + side, batch) for name in self.columns] for side in self._sides]
        return Readings.of_judgments(self.columns, sides)

    def judge(self, batch: Batch) -> list[Judgment]:
        return Values(weights=dict.fromkeys(self.columns, 1.0)).judge(self.read(batch), self.holds)

    def outline(self) -> list[str]:
        return [f"Take the scores recorded in {', '.join(self.columns)}"]


def _scores(column: str, batch: Batch) -> list[Judgment]:
    """A pass or a fail serves as a score of 1 or 0."""
    numbers, words = (Column(column, kind).judge(batch) for kind in ("graded", "pass_fail"))
    return [w if w.status == "ok" else n for n, w in zip(numbers, words, strict=True)]
