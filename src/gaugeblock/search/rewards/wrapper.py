"""A Gymnasium wrapper that pays a reward program. It runs the program in this process."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np


class WithReward(gymnasium.Wrapper[Any, Any, Any, Any]):
    """`info["components"]` has the parts of each step's reward."""

    def __init__(self, env: Any, reward: Callable[..., Mapping[str, float]]) -> None:
        super().__init__(env)
        self._reward = reward

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        seen, info = self.env.reset(**options)
        self._seen = self._flat(seen)
        return seen, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seen, own, terminated, truncated, info = self.env.step(action)
        before, self._seen = self._seen, self._flat(seen)
        taken = np.ravel(action).tolist()
        parts = self._reward(before, taken, self._seen, float(own), bool(terminated), info)
        total = sum(map(float, parts.values()))
        return seen, total, terminated, truncated, {**info, "components": parts}

    def _flat(self, seen: Any) -> Any:
        return np.asarray(gymnasium.spaces.flatten(self.observation_space, seen)).tolist()
