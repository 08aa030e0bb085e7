"""A small learner that needs only NumPy: an actor and a critic, trained by clipped policy steps."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import prod, sqrt
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from gaugeblock.search.rl.episodes import Environment, Episode, Numbers

_CLIP, _VALUE_WEIGHT, _LONGEST_GRADIENT = 0.2, 0.5, 0.5
_SPREAD = 0.5


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    width: Annotated[int, Meta(ge=1, le=1024)] = 64
    rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    epochs: Annotated[int, Meta(ge=1, le=1000)] = 3
    minibatch: Annotated[int, Meta(ge=1, le=1_000_000)] = 256
    entropy: Annotated[float, Meta(ge=0, le=100)] = 0.01
    discount: Annotated[float, Meta(gt=0, le=1)] = 0.99
    trace: Annotated[float, Meta(ge=0, le=1)] = 0.95

    def __call__(self, specimen: Environment, chance: np.random.Generator) -> "PPO":
        return PPO(self, specimen, chance)


class PPO:
    """Two hidden layers, shared by the value and the policy. It has no memory.

    A discrete action is drawn from a softmax, and a continuous one from a normal of fixed spread.
    """

    def __init__(self, settings: Settings, specimen: Environment, chance: np.random.Generator):
        self._settings, self._space = settings, specimen.action_space
        self._is_discrete = hasattr(self._space, "n")
        outputs = int(self._space.n) if self._is_discrete else prod(self._space.shape)
        sizes = [prod(specimen.observation_space.shape), *[settings.width] * 2, 1 + outputs]
        shapes = [shape for pair in pairwise(sizes) for shape in (pair, pair[1:])]
        ends = np.cumsum([prod(shape) for shape in shapes])
        # The weights, and the optimiser's two running means. Layers are views of the first row.
        self._state, self._updates = np.zeros((3, ends[-1]), np.float32), 0
        self._unit = 1.0
        """Of values: the usual size of a return, so that no reward's scale drowns the policy."""
        parts = np.split(self._state[0], ends[:-1])
        self._parts = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
        for weights, gain in zip(self._parts[::2], (1, 1, 0.01), strict=True):
            weights[:] = chance.normal(0, gain / sqrt(len(weights)), weights.shape)

    def save(self) -> dict[str, Numbers]:
        return {"state": self._state.copy(), "counts": np.array([self._updates, self._unit])}

    def load(self, saved: Mapping[str, Numbers]) -> None:
        self._state[:] = saved["state"]
        self._updates, self._unit = int(saved["counts"][0]), float(saved["counts"][1])

    def act(self, observations: Sequence[Any], chance: np.random.Generator) -> tuple[Any, Any]:
        out = self._layers(_rows(observations))[-1]
        values, policy = self._unit * out[:, 0], out[:, 1:]
        if self._is_discrete:
            return (policy + chance.gumbel(size=policy.shape)).argmax(axis=1).tolist(), values
        drawn = policy + _SPREAD * chance.standard_normal(policy.shape, np.float32)
        return drawn.reshape(-1, *self._space.shape), values

    def learn(self, episodes: Sequence[Episode], chance: np.random.Generator) -> None:
        settings = self._settings
        seen = _rows([one for episode in episodes for one in episode.observations[:-1]])
        actions = _rows([action for episode in episodes for action in episode.actions])
        gains = np.concatenate([e.advantages(settings.discount, settings.trace) for e in episodes])
        out = self._layers(seen)[-1]
        before = self._likelihood(out[:, 1:], actions)[0]
        targets = self._rescaled(self._unit * out[:, 0] + gains)
        gains = ((gains - gains.mean()) / (gains.std() + 1e-8)).astype(np.float32)
        for _ in range(settings.epochs):
            order = chance.permutation(len(seen))
            for at in np.array_split(order, max(1, len(seen) // settings.minibatch)):
                layers = self._layers(seen[at])
                now, slope, to_entropy = self._likelihood(layers[-1][:, 1:], actions[at])
                ratio = np.exp(now - before[at])
                pull = gains[at] * ratio * (np.sign(gains[at]) * (ratio - 1) < _CLIP)
                ascent = np.empty_like(layers[-1])
                ascent[:, 0] = _VALUE_WEIGHT * (targets[at] - layers[-1][:, 0])
                ascent[:, 1:] = pull[:, None] * slope + settings.entropy * to_entropy
                self._step(self._gradient(layers, ascent / len(at)))

    def _rescaled(self, returns: Numbers) -> Numbers:
        """Move the unit towards these returns, and the last layer so that no value moves."""
        unit = max(0.01, 0.9 * self._unit + 0.1 * sqrt(np.mean(returns**2)))
        for part in self._parts[-2:]:
            part[..., 0] *= self._unit / unit
        self._unit = unit
        return returns / unit

    def _layers(self, seen: Numbers) -> list[Numbers]:
        first, first_bias, second, second_bias, last, last_bias = self._parts
        one = np.tanh(seen @ first + first_bias)
        two = np.tanh(one @ second + second_bias)
        return [seen, one, two, two @ last + last_bias]

    def _likelihood(self, policy: Numbers, actions: Numbers) -> tuple[Numbers, Numbers, Any]:
        """The actions' log-probabilities, with their slopes and the entropy's in the outputs."""
        if not self._is_discrete:
            off = (actions - policy) / _SPREAD
            return -(off**2).sum(axis=1) / 2, off / _SPREAD, 0.0
        logs = policy - policy.max(axis=1, keepdims=True)
        logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
        chances, taken = np.exp(logs), actions == np.arange(policy.shape[1])
        entropy = -(chances * logs).sum(axis=1, keepdims=True)
        return logs[taken], taken - chances, -chances * (logs + entropy)

    def _gradient(self, layers: list[Numbers], ascent: Numbers) -> Numbers:
        found: list[Numbers] = []
        for depth in (2, 1, 0):
            found = [(layers[depth].T @ ascent).ravel(), ascent.sum(axis=0), *found]
            if depth:
                ascent = ascent @ self._parts[2 * depth].T * (1 - layers[depth] ** 2)
        return np.concatenate(found)

    def _step(self, gradient: Numbers) -> None:
        """Adam."""
        weights, mean, square = self._state
        self._updates += 1
        gradient *= min(1.0, _LONGEST_GRADIENT / (sqrt(gradient @ gradient) + 1e-12))
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient**2 - square)
        unbiased = sqrt(1 - 0.999**self._updates) / (1 - 0.9**self._updates)
        weights += self._settings.rate * unbiased * mean / (np.sqrt(square) + 1e-8)


def _rows(values: Sequence[Any]) -> Numbers:
    return np.array(values, np.float32).reshape(len(values), -1)
