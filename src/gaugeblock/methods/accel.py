"""ACCEL (Parker-Holder et al., 2022), and Robust PLR (Jiang et al., 2021), which makes no edits.

The learner trains only on levels that are replayed from a buffer. A level gets in by its regret,
measured without learning. Small edits of replayed levels keep the buffer at the learner's frontier.
"""

from itertools import cycle, islice
from typing import Annotated, Literal, TypeAlias

import numpy as np
from msgspec import Meta, Struct

from gaugeblock.search.replay import Buffer
from gaugeblock.search.rl.episodes import Episode
from gaugeblock.search.rl.levels import Levels, Played
from gaugeblock.search.rl.pupil import Pupil

Count: TypeAlias = Annotated[int, Meta(ge=1, le=100_000)]
Share: TypeAlias = Annotated[float, Meta(gt=0, le=1)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    regret: Literal["best-return", "positive-value-loss"] = "best-return"
    buffer: Count = 512
    replay: Share = 0.8
    temperature: Annotated[float, Meta(ge=0.05, le=100)] = 0.3
    staleness: Annotated[float, Meta(ge=0, le=1)] = 0.3
    batch: Count = 32
    """Levels that are played at once, for an episode each."""
    parents: Count = 4
    children: Count = 16
    """Edits that are scored after each replay."""
    discount: Share = 0.99
    trace: Share = 0.95
    """Of the return estimate in the positive value loss."""

    def regret_of(self, episode: Episode, best_return: float) -> float:
        """How far the learner's predictions fell short of what the level turned out to allow."""
        if self.regret == "best-return":
            return best_return - float(np.mean(episode.values[:-1]))
        return float(episode.advantages(self.discount, self.trace).clip(min=0).mean())

    def empty(self) -> Buffer:
        return Buffer(self.buffer, self.temperature, self.staleness)


def turn(
    pupil: Pupil, levels: Levels, buffer: Buffer, settings: Settings, chance: np.random.Generator
) -> int:
    """One iteration. Returns how many edited levels were admitted."""

    def offer(played: list[Played]) -> int:
        return len(buffer.offer((one.level, one.regret) for one in played))

    if buffer.filled < 0.5 or chance.random() >= min(buffer.filled, settings.replay):
        fresh = levels.fresh(settings.batch, chance)
        # A generator of few levels may never half fill the buffer.
        if set(fresh) - buffer.scores.keys():
            offer(pupil.score(fresh, chance))
            return 0
    offer(replayed := pupil.train(buffer.draw(settings.batch, chance), chance))
    if not levels.editor:
        return 0
    hardest = sorted(replayed, key=lambda one: one.ease)[: settings.parents]
    children = levels.edited(list(islice(cycle(hardest), settings.children)), chance)
    return offer(pupil.score(children, chance))


def control(
    pupil: Pupil, levels: Levels, buffer: Buffer, settings: Settings, chance: np.random.Generator
) -> int:
    """What the two are measured against: training on each level as it is generated."""
    pupil.train(levels.fresh(settings.batch, chance), chance)
    return 0
