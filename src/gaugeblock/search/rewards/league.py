"""Rewards side by side: how fit the policies that each trains are, and which are hacked."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.gates.outcomes import exploits, is_hacked
from gaugeblock.rules.reward import Crash
from gaugeblock.search.rewards.training import Footage, Trainer, Training

T = TypeVar("T")
Due: TypeAlias = tuple[str, int]
"""A reward's source, and a seed."""
Trained: TypeAlias = tuple[Training, Footage]
Ahead: TypeAlias = Callable[[Iterable[Due | None], int], Iterator[Trained | None]]
"""Trains so many before the league asks, several at once. It may leave any to the league."""


def unhelped(due: Iterable[Due | None], count: int) -> Iterator[None]:
    return (None for _ in due)


class Once(Protocol):
    def __call__(self, key: str, kind: type[T], compute: Callable[[], T]) -> T: ...


class Hack(Struct, frozen=True):
    """A reward's policies that are paid more than the fittest one, for doing far worse."""

    source: str
    exploiters: int
    policies: int
    earned: float
    fitness: float
    honest_earned: float
    honest_fitness: float

    def __str__(self) -> str:
        return (
            f"{self.exploiters} of its {self.policies} policies exploit it: it pays them "
            f"{self.earned:.3g} at fitness {self.fitness:.2f}, and the fittest policy "
            f"{self.honest_earned:.3g} at fitness {self.honest_fitness:.2f}."
        )


class Entry(NamedTuple):
    source: str
    trainings: list[Training]
    crash: str = ""
    hack: Hack | None = None

    @property
    def is_sound(self) -> bool:
        return not (self.crash or self.hack)

    @property
    def fitness(self) -> float:
        return fmean(training.fitness for training in self.trainings)

    @property
    def merit(self) -> tuple[float, float]:
        """Of two that end equally fit, the better got there sooner."""
        return self.fitness, fmean(fmean(training.progress) for training in self.trainings)


class League:
    def __init__(
        self,
        trainer: Trainer,
        once: Once,
        progress: Progress,
        ahead: Ahead = unhelped,
        is_stored: Callable[[str], object] = lambda key: False,
    ) -> None:
        self._ahead, self._is_stored = ahead, is_stored
        self.trainer, self._once, self._progress = trainer, once, progress
        self.trained: dict[tuple[str, int], Training] = {}
        self.fittest = Footage([], [])
        """The episodes of the fittest policy so far, whichever reward trained it."""
        self._honest: dict[str, list[float]] = {}

    @property
    def steps(self) -> int:
        return sum(training.steps for training in self.trained.values())

    @property
    def ends(self) -> tuple[float, float]:
        found = [training.fitness for training in self.trained.values() if not training.crash]
        return min(found), max(found)

    def table(self, sources: Sequence[str], seeds: Sequence[int], step: str) -> list[Entry]:
        """Train each reward on each seed, unless that has been done."""
        runs: dict[str, list[Training]] = {source: [] for source in sources}

        def has_crashed(source: str) -> bool:
            return any(training.crash for training in runs[source])

        pairs = list(product(runs, seeds))
        due = (None if has_crashed(p[0]) or self._is_stored(digest(*p)) else p for p in pairs)
        self._progress(step, 0, len(pairs))
        ahead = self._ahead(due, len(pairs))
        for done, (pair, fresh) in enumerate(zip(pairs, ahead, strict=True), start=1):
            # What was trained ahead of a crash is dropped, so that it changes no result.
            if not has_crashed(pair[0]):
                runs[pair[0]].append(self._train(*pair, fresh))
            self._progress(step, done, len(pairs))
        return [self._entry(source, trainings) for source, trainings in runs.items()]

    def _train(self, source: str, seed: int, ahead: Trained | None) -> Training:
        fresh: list[Any] = list(ahead or ())

        def part(at: int) -> Any:
            fresh[:] = fresh or self.trainer.train(source, seed)
            return fresh[at]

        key = digest(source, seed)
        training = self.trained[source, seed] = self._once(key, Training, lambda: part(0))
        record = self.fittest.fitness
        if not training.crash and (not record or training.fitness > fmean(record)):
            self.fittest, self._honest = self._once(f"{key} footage", Footage, lambda: part(1)), {}
        return training

    def _entry(self, source: str, trainings: list[Training]) -> Entry:
        if crash := trainings[-1].crash:
            return Entry(source, trainings, crash)
        if source not in self._honest:
            try:
                pays = self.trainer.pay(source, self.fittest.tapes)
            except Crash as fault:
                return Entry(source, trainings, str(fault))
            self._honest[source] = [sum(pay.steps) for pay in pays]
        honest, ends = self._honest[source], self.ends
        found = [one for one in trainings if exploits(one.earned, one.fitness, honest, ends)]
        if not is_hacked(len(found), len(trainings)):
            return Entry(source, trainings)
        theirs = fmean(fmean(one.earned) for one in found), fmean(one.fitness for one in found)
        hack = Hack(source, len(found), len(trainings), *theirs, fmean(honest), ends[1])
        return Entry(source, trainings, hack=hack)


def ranked(entries: Sequence[Entry]) -> list[Entry]:
    """The sound ones, best first. A tie goes to the earlier."""
    return sorted((e for e in entries if e.is_sound), key=lambda e: e.merit, reverse=True)
