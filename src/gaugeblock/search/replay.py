"""Tasks kept for their regret, and drawn by its rank and by how long each has waited."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct, field

from gaugeblock.stats.clustered import Array


class Buffer(Struct):
    size: int
    temperature: float
    """The lower, the more that the highest ranks are favoured."""
    staleness: float
    """The share of the chance that goes by waiting, so that no score stays out of date."""
    scores: dict[str, float] = field(default_factory=dict)
    drawn_at: dict[str, int] = field(default_factory=dict)
    """The count of draws when each was last drawn, or admitted. In the order of `scores`."""
    draws: int = 0

    @property
    def filled(self) -> float:
        return len(self.scores) / self.size

    def chances(self) -> Array:
        order = np.argsort(-np.fromiter(self.scores.values(), float), kind="stable")
        ranked = np.empty(len(order))
        ranked[order] = np.arange(1.0, len(order) + 1) ** (-1 / self.temperature)
        waits = self.draws - np.fromiter(self.drawn_at.values(), float)
        stale = waits / waits.sum() if waits.any() else 1 / len(waits)
        chances: Array = (1 - self.staleness) * ranked / ranked.sum() + self.staleness * stale
        return chances

    def draw(self, count: int, chance: np.random.Generator) -> list[str]:
        """Different tasks, up to `count`."""
        tasks, chances = list(self.scores), self.chances()
        count = min(count, int(np.count_nonzero(chances)))
        drawn = [tasks[at] for at in chance.choice(len(tasks), count, replace=False, p=chances)]
        self.draws += count
        self.drawn_at.update(dict.fromkeys(drawn, self.draws))
        return drawn

    def offer(self, scored: Iterable[tuple[str, float]]) -> list[str]:
        """Overwrite the scores of those that it holds, and return the others that it admits.

        With no room, a task displaces the one least likely to be drawn, unless it scores lower.
        """
        admitted = []
        for task, score in scored:
            if task not in self.scores:
                if self.filled >= 1:
                    weakest = list(self.scores)[self.chances().argmin()]
                    if score < self.scores[weakest]:
                        continue
                    del self.scores[weakest], self.drawn_at[weakest]
                self.drawn_at[task] = self.draws
                admitted.append(task)
            self.scores[task] = score
        return admitted
