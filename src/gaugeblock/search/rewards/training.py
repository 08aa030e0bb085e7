"""Training one policy on one reward.

The environment, the learner and the fitness stay in this process. The reward gets a copy of the
episodes in the sandbox, and only numbers come back, so it cannot edit what it is judged by.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from statistics import fmean
from typing import Any

import numpy as np
from msgspec import Struct

from gaugeblock.core.errors import InputError, users_own
from gaugeblock.rules.reward import Crash, Pay, Tape, paid, payroll
from gaugeblock.sandbox import Sandbox
from gaugeblock.search.rl.episodes import Environment, Episode, Learner, MakeLearner, play
from gaugeblock.stats.changes import Bounds

SIDE_BY_SIDE = 8
"""Episodes in a lesson, unless the learner has `members()`, each of which plays one."""
EPISODES = 10
"""On which a trained policy's fitness is measured."""
FITNESS: dict[str, Callable[[Episode], float]] = {
    "terminates": lambda episode: episode.terminated,
    "survives": lambda episode: not episode.terminated,
    "return": lambda episode: sum(episode.rewards),
}
_POINTS = 10


class Footage(Struct, frozen=True):
    tapes: list[Tape]
    fitness: list[float]


class Training(Struct, frozen=True, omit_defaults=True):
    steps: int
    """All that the environment was asked for, those that measured the policy included."""
    crash: str = ""
    fitness: float = 0.0
    """Of the final policy. After a crash, it and the rest mean nothing."""
    earned: list[float] = []
    """What the reward paid for each of the final policy's episodes."""
    progress: list[float] = []
    """Fitness, at up to ten points of the training."""
    components: dict[str, list[float]] = {}
    """Each one's sum over an episode, at the same points."""


@dataclass
class Trainer:
    environments: Sequence[Environment]
    make_learner: MakeLearner
    fitness: Callable[[Episode], float]
    bounds: Bounds
    steps: int
    horizon: int
    sandbox: Sandbox

    @users_own("Training")
    def train(self, source: str, seed: int) -> tuple[Training, Footage]:
        """The result, and the final policy's episodes. A seed deals every reward the same luck."""
        birth, lessons, exam = np.random.default_rng(seed).spawn(3)
        learner = self.make_learner(self.environments[0], birth)
        spent, log = 0, list[tuple[float, dict[str, float]]]()
        try:
            while True:
                episodes = self._lesson(learner, lessons.spawn(1)[0])
                spent += sum(len(episode.actions) for episode in episodes)
                # The lesson that runs over is not learned, so no reward gets more steps.
                if spent > self.steps:
                    break
                footage = self._footage(episodes)
                pays = self.pay(source, footage.tapes)
                log += zip(footage.fitness, [pay.components for pay in pays], strict=True)
                taught = [replace(e, rewards=p.steps) for e, p in zip(episodes, pays, strict=True)]
                learner.learn(taught, lessons.spawn(1)[0])
            if not log:
                raise InputError(
                    f"One lesson took {spent:,} steps, and a training has only {self.steps:,}.",
                    "Raise `steps`, or lower `horizon`.",
                )
            footage = self._footage([self._alone(learner, one) for one in exam.spawn(EPISODES)])
            spent += sum(len(tape.actions) for tape in footage.tapes)
            earned = [sum(pay.steps) for pay in self.pay(source, footage.tapes)]
        except Crash as crash:
            return Training(spent, str(crash) or "it failed"), Footage([], [])
        names = dict.fromkeys(name for _, parts in log for name in parts)
        traces = {name: _trace([parts.get(name, 0.0) for _, parts in log]) for name in names}
        progress = _trace([fitness for fitness, _ in log])
        return Training(spent, "", fmean(footage.fitness), earned, progress, traces), footage

    @users_own("Training")
    def probe(self, seed: int) -> Footage:
        """What an untrained learner does."""
        chance = np.random.default_rng(seed)
        return self._footage(self._lesson(self.make_learner(self.environments[0], chance), chance))

    def pay(self, source: str, tapes: Sequence[Tape]) -> list[Pay]:
        [run] = self.sandbox.run([payroll(source, tapes)])
        return paid(run, tapes)

    def _lesson(self, learner: Learner, chance: np.random.Generator) -> list[Episode]:
        if members := getattr(learner, "members", None):
            return [self._alone(member, chance) for member in members()]
        return play(self.environments, learner, chance, self.horizon)

    def _alone(self, learner: Learner, chance: np.random.Generator) -> Episode:
        return play(self.environments[:1], learner, chance, self.horizon)[0]

    def _footage(self, episodes: Sequence[Episode]) -> Footage:
        return Footage(list(map(_tape, episodes)), list(map(self._fitness, episodes)))

    def _fitness(self, episode: Episode) -> float:
        fitness, (low, high) = float(self.fitness(episode)), self.bounds
        if not low <= fitness <= high:
            raise InputError(
                f"An episode's fitness is {fitness:g}, outside {low:g} to {high:g}.",
                "Set `fitness_range` to the least and the most that it can be.",
            )
        return fitness


def _tape(episode: Episode) -> Tape:
    def rows(values: Sequence[Any]) -> Any:
        return np.array(values).reshape(len(values), -1).tolist()

    infos = [
        {str(key): float(one) for key, one in info.items() if isinstance(one, Real | np.bool_)}
        for info in episode.infos
    ]
    seen, actions = rows(episode.observations), rows(episode.actions)
    return Tape(seen, actions, list(episode.rewards), infos, bool(episode.terminated))


def _trace(values: Sequence[float]) -> list[float]:
    return [float(part.mean()) for part in np.array_split(values, min(_POINTS, len(values)))]
