"""A learner on levels, with the one door through which it learns."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

import numpy as np

from gaugeblock.core.errors import InputError
from gaugeblock.search.rl.episodes import Episode, Learner, MakeLearner, Numbers, play
from gaugeblock.search.rl.levels import Levels, Played


class Pupil:
    """Only `train` reaches the learner. All else is played by a copy, which is overwritten before
    each use, so not even a learner that adapts as it acts keeps anything of a level that is scored.
    """

    def __init__(
        self,
        levels: Levels,
        make: MakeLearner,
        chance: np.random.Generator,
        regret: Callable[[Episode, float], float],
        most_steps: int,
    ) -> None:
        """`regret` takes an episode, and the best return yet seen on its level."""
        with closing(levels.environment(*levels.fresh(1, chance))) as specimen:
            self.learner, self._copy = make(specimen, chance), make(specimen, chance)
        if self.learner is self._copy:
            raise InputError(
                "`learner` gave the same object twice, so scoring a level could teach it.",
                "Return a new learner from each call.",
            )
        self._levels, self._regret, self._most_steps = levels, regret, most_steps
        self.best: dict[str, float] = {}
        self.trained = self.scored = 0
        """Steps in the environment."""

    def train(self, levels: Sequence[str], chance: np.random.Generator) -> list[Played]:
        episodes = self._play(levels, self.learner, chance)
        played = list(map(self._marked, levels, episodes))
        self.learner.learn(episodes, chance)
        self.trained += sum(len(episode.rewards) for episode in episodes)
        return played

    def score(self, levels: Sequence[str], chance: np.random.Generator) -> list[Played]:
        episodes = self.test(levels, chance)
        self.scored += sum(len(episode.rewards) for episode in episodes)
        return list(map(self._marked, levels, episodes))

    def test(self, levels: Sequence[str], chance: np.random.Generator) -> list[Episode]:
        self._copy.load({name: np.array(value) for name, value in self.learner.save().items()})
        return self._play(levels, self._copy, chance) if levels else []

    def solve_rates(self, episodes: int, chance: np.random.Generator) -> Numbers:
        """For each held-out level. These steps are not counted."""
        tests = (self.test(list(self._levels.held_out), chance) for _ in range(episodes))
        rates: Numbers = np.mean([[bool(self._levels.solved(e)) for e in t] for t in tests], axis=0)
        return rates

    def _play(
        self, levels: Sequence[str], learner: Learner, chance: np.random.Generator
    ) -> list[Episode]:
        with ExitStack() as stack:
            made = [stack.enter_context(closing(self._levels.environment(one))) for one in levels]
            return play(made, learner, chance, self._most_steps)

    def _marked(self, level: str, episode: Episode) -> Played:
        earned = sum(episode.rewards)
        self.best[level] = max(earned, self.best.get(level, earned))
        regret = self._regret(episode, self.best[level])
        if not np.isfinite(regret):
            raise InputError(
                "A reward, or a value that the learner predicted, is not a finite number.",
                "Check the environment's rewards, or lower the learner's rate.",
            )
        is_solved = bool(self._levels.solved(episode))
        return Played(level, regret, earned - regret, is_solved)
