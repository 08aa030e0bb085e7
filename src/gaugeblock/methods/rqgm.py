"""The Red Queen Gödel Machine (Iacob et al., arXiv 2606.26294).

Within an epoch the evaluators are frozen, so it is the Huxley-Gödel Machine's tree search. At a
checkpoint they may be replaced, and what they judged then leaves the search.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import count, takewhile
from typing import Annotated, Protocol

import numpy as np
from msgspec import Meta, Struct

from gaugeblock.search.archive import Archive, Record, Trial

_TRIES_PER_NODE = 3
_TRIES_WHEN_IDLE = 20
# A replacement later than this would leave too little of the budget to rank the archive again.
_LAST_CHECKPOINT = 0.8


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    alpha: Annotated[float, Meta(gt=0, le=1)] = 0.6
    """After N evaluations the archive holds about N ** alpha nodes."""
    first_checkpoint: Annotated[int, Meta(ge=1, le=10_000_000)] = 32
    ratio: Annotated[float, Meta(ge=1.1, le=100)] = 2.0
    """Each checkpoint comes this many times later than the one before."""
    batch: Annotated[int, Meta(ge=1, le=10_000)] = 8
    """Evaluations that are chosen together, and so can run at once."""
    train_samples: Annotated[int, Meta(ge=0, le=1000)] = 3
    """The training tasks of each role that a new node is run on."""
    replacement: bool = True
    erasure: bool = True
    test_leaders: bool = False
    """Afterwards, test every node that led at some point, for a held-out search curve."""


class World(Protocol):
    """All that is not search policy: the agents, the meta-agent, the evaluators and their gate."""

    def expand(self, parents: Sequence[int]) -> None:
        """Have the meta-agent edit each node, and add the valid children to the archive."""

    def evaluate(self, trials: Sequence[Trial]) -> Sequence[Record]:
        """Under the frozen evaluators, and from cached outputs where there are any."""

    def challenge(self, is_last: bool) -> Collection[str]:
        """Decide every slot from the same state, and name those that were replaced."""

    def begin_epoch(self, erased: Sequence[Record]) -> None: ...


def checkpoints(budget: int, settings: Settings) -> list[int]:
    """Exponentially spaced, so that all the erasures together are linear in the budget."""
    spaced = (int(settings.first_checkpoint * settings.ratio**q) for q in count())
    return sorted(set(takewhile(lambda at: at <= _LAST_CHECKPOINT * budget, spaced)))


class RedQueen:
    def __init__(
        self, archive: Archive, world: World, settings: Settings, chance: np.random.Generator
    ) -> None:
        self._archive, self._world, self._settings, self._chance = archive, world, settings, chance
        self._evaluations = self._edits = 0

    def search(self, budget: int) -> Iterator[int]:
        """Yields the evaluations spent, after each batch."""
        stops = checkpoints(budget, self._settings)
        for stop in stops:
            yield from self._search_until(stop)
            replaced = self._world.challenge(is_last=stop == stops[-1])
            self._world.begin_epoch(self._archive.erase(replaced) if self._settings.erasure else [])
        yield from self._search_until(budget)

    def _search_until(self, stop: int) -> Iterator[int]:
        archive = self._archive
        while self._evaluations < stop:
            self._expand()
            trials: list[Trial] = []
            size = min(self._settings.batch, stop - self._evaluations)
            # Three levels: a node by its clade, then its neediest role, then a task.
            while len(trials) < size and archive.has_untried.any():
                trials.append(archive.take(int((self._thompson() * archive.has_untried).argmax())))
            if not trials:
                return
            for record in self._world.evaluate(trials):
                archive.record(record)
            self._evaluations += len(trials)
            yield self._evaluations

    def _expand(self) -> None:
        """UCB-Air: expand while N ** alpha is at least the archive's size, or all is tried."""
        archive, width = self._archive, self._evaluations**self._settings.alpha
        while width >= len(archive) and self._edits < _TRIES_PER_NODE * width:
            parents = [int(self._thompson().argmax()) for _ in range(len(archive), int(width) + 1)]
            self._edits += len(parents)
            self._world.expand(parents)
        for _ in range(_TRIES_WHEN_IDLE):
            if archive.has_untried.any():
                break
            self._world.expand([int(self._thompson().argmax())])

    def _thompson(self) -> np.ndarray:
        """A draw of each node's clade metaproductivity."""
        successes, failures = self._archive.clades
        return self._chance.beta(1 + successes, 1 + failures, len(self._archive))
