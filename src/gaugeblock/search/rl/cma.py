"""A linear policy, trained by the `cmaes` library's CMA-ES with its defaults."""

from collections.abc import Mapping, Sequence
from copy import copy
from math import prod
from typing import Any

import numpy as np

from gaugeblock.core.errors import InputError, needs_extra
from gaugeblock.search.rl.episodes import Environment, Episode, Numbers

_MOST_WEIGHTS = 1000
_UNBOUNDED = 1e6


class LinearCMA:
    """It learns from the order of whole episodes' returns, so a reward's scale is nothing to it."""

    def __init__(self, specimen: Environment, chance: np.random.Generator) -> None:
        with needs_extra("rl"):
            from cmaes import CMA
        seen, self._space = specimen.observation_space, specimen.action_space
        self._is_discrete = hasattr(self._space, "n")
        outputs = int(self._space.n) if self._is_discrete else prod(self._space.shape)
        self._shape = 1 + prod(seen.shape), outputs
        is_box = hasattr(self._space, "is_bounded") and self._space.is_bounded()
        if prod(self._shape) > _MOST_WEIGHTS or not (self._is_discrete or is_box):
            raise InputError(
                f"CMA-ES takes discrete or bounded actions and {_MOST_WEIGHTS:,} weights, "
                f"not {self._space} and {prod(self._shape):,}.",
                'Set learner = "ppo", or name your own.',
            )
        # Each observation that has bounds is brought to [-1, 1].
        low, high = (np.ravel(end).astype(float) for end in (seen.low, seen.high))
        is_bounded = (high - low > 0) & (high - low < _UNBOUNDED)
        low, high = np.where(is_bounded, low, -1), np.where(is_bounded, high, 1)
        self._centre, self._reach = (high + low) / 2, (high - low) / 2
        self._search = CMA(np.zeros(prod(self._shape)), 1.0, seed=int(chance.integers(2**31)))
        self._asked: list[Numbers] = []
        self.load({"weights": self._search.mean})

    def members(self) -> list["LinearCMA"]:
        self._asked = [self._search.ask() for _ in range(self._search.population_size)]
        members = [copy(self) for _ in self._asked]
        for member, weights in zip(members, self._asked, strict=True):
            member.load({"weights": weights})
        return members

    def learn(self, episodes: Sequence[Episode], chance: np.random.Generator) -> None:
        losses = [-sum(episode.rewards) for episode in episodes]
        self._search.tell(list(zip(self._asked, losses, strict=True)))
        self.load({"weights": self._search.mean})

    def act(self, observations: Sequence[Any], chance: np.random.Generator) -> tuple[Any, Any]:
        out = np.array(observations).reshape(len(observations), -1) @ self._slopes + self._bias
        values = [0.0] * len(out)
        if self._is_discrete:
            return (out.argmax(axis=1) + int(self._space.start)).tolist(), values
        low, high = self._space.low, self._space.high
        return low + (np.tanh(out).reshape(-1, *low.shape) + 1) * (high - low) / 2, values

    def save(self) -> dict[str, Numbers]:
        """The policy, without the state of the search."""
        return {"weights": self._weights}

    def load(self, saved: Mapping[str, Numbers]) -> None:
        self._weights = np.array(saved["weights"]).reshape(self._shape)
        self._slopes = self._weights[1:] / self._reach[:, None]
        self._bias = self._weights[0] - self._centre @ self._slopes
