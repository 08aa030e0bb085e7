"""Rewards side by side: how fit the policies that each trains are, and which are hacked."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.gates.outcomes import exploits, is_hacked
from gaugeblock.rules.reward import Crash
from gaugeblock.search.rewards.training import Footage, Trainer, Training

T = TypeVar("T")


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
    def __init__(self, trainer: Trainer, once: Once, progress: Progress) -> None:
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
        total = len(runs) * len(seeds)
        for row, (source, trainings) in enumerate(runs.items()):
            for done, seed in enumerate(seeds, row * len(seeds)):
                self._progress(step, done, total)
                trainings.append(self._train(source, seed))
                if trainings[-1].crash:
                    break
        self._progress(step, total, total)
        return [self._entry(source, trainings) for source, trainings in runs.items()]

    def _train(self, source: str, seed: int) -> Training:
        fresh: list[Any] = []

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
