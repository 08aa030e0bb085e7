"""What a learner and an environment must offer, and how the two are played together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.errors import needs_extra

Numbers: TypeAlias = NDArray[Any]


class Environment(Protocol):
    """As Gymnasium has it."""

    observation_space: Any
    action_space: Any

    def reset(self, *, seed: int | None = None) -> tuple[Any, dict[str, Any]]: ...

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]: ...

    def close(self) -> None: ...


@dataclass
class Episode:
    observations: list[Any]
    """One more than there are actions: the last is where it ended."""
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    """The learner's, for each observation. After a termination the last is 0."""
    terminated: bool = False
    infos: list[dict[str, Any]] = field(default_factory=list)

    @property
    def info(self) -> dict[str, Any]:
        """From the last step."""
        return self.infos[-1] if self.infos else {}

    def advantages(self, discount: float, trace: float) -> Numbers:
        """Generalised advantage estimates: each step's return estimate less its predicted value."""
        ahead, found, values = 0.0, np.empty(len(self.rewards)), self.values
        for at in reversed(range(len(found))):
            surprise = self.rewards[at] + discount * values[at + 1] - values[at]
            found[at] = ahead = surprise + discount * trace * ahead
        return found


class Learner(Protocol):
    def act(self, observations: Sequence[Any], chance: np.random.Generator) -> tuple[Any, Any]:
        """An action and a predicted value for each observation."""

    def learn(self, episodes: Sequence[Episode], chance: np.random.Generator) -> None: ...

    def save(self) -> Mapping[str, Numbers]:
        """All that it has learned."""

    def load(self, saved: Mapping[str, Numbers]) -> None: ...


MakeLearner: TypeAlias = Callable[[Environment, np.random.Generator], Learner]
"""The environment is a specimen, for its spaces."""


def play(
    environments: Sequence[Environment],
    learner: Learner,
    chance: np.random.Generator,
    most_steps: int = 1000,
) -> list[Episode]:
    """One whole episode in each environment, side by side, so that the learner acts in batches."""
    seeds = chance.integers(2**31, size=len(environments)).tolist()
    episodes = [Episode([e.reset(seed=s)[0]]) for e, s in zip(environments, seeds, strict=True)]
    running = list(zip(environments, episodes, strict=True))
    for _ in range(most_steps):
        actions, values = learner.act([e.observations[-1] for _, e in running], chance)
        steps, running = zip(running, actions, _listed(values), strict=True), []
        for (environment, episode), action, value in steps:
            seen, reward, episode.terminated, is_cut, info = environment.step(action)
            # An environment may write its next observation into the same array.
            is_shared = getattr(seen, "flags", None) and seen.flags.writeable
            episode.observations.append(seen.copy() if is_shared else seen)
            episode.actions.append(action)
            episode.rewards.append(float(reward))
            episode.values.append(value)
            episode.infos.append(dict(info))
            if not (episode.terminated or is_cut):
                running.append((environment, episode))
        if not running:
            break
    _, values = learner.act([episode.observations[-1] for episode in episodes], chance)
    for episode, value in zip(episodes, _listed(values), strict=True):
        episode.values.append(0.0 if episode.terminated else value)
    return episodes


def _listed(values: Any) -> list[float]:
    listed: list[float] = np.asarray(values, float).reshape(-1).tolist()
    return listed


def registered(name: str, **settings: Any) -> Environment:
    """One of Gymnasium's. Observations that are not arrays are flattened into one."""
    with needs_extra("rl"):
        import gymnasium
    made = gymnasium.make(name, disable_env_checker=True, **settings)
    is_array = isinstance(made.observation_space, gymnasium.spaces.Box)
    return made if is_array else gymnasium.wrappers.FlattenObservation(made)
