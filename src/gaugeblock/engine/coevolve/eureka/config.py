"""What a user asks of Eureka, and the trainer that it comes to."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from gaugeblock.core.documents import text_of
from gaugeblock.core.errors import InputError, users_own
from gaugeblock.core.hashing import digest
from gaugeblock.engine.own_code import file_of, loaded
from gaugeblock.methods.eureka import Settings
from gaugeblock.sandbox import Sandbox
from gaugeblock.search.rewards.training import FITNESS, SIDE_BY_SIDE, Trainer
from gaugeblock.search.rl import ppo
from gaugeblock.search.rl.cma import LinearCMA
from gaugeblock.search.rl.episodes import Environment, registered

_LEARNERS = {"cma": LinearCMA, "ppo": ppo.Settings()}
_LONGEST_PROGRAM = 100_000


class RewardConfig(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    method: Literal["eureka"]
    environment: Any
    fitness: Any
    fitness_range: tuple[float, float] = (0.0, 1.0)
    task: str = ""
    """In words, for a model."""
    learner: Any = "cma"
    steps: Annotated[int, Meta(ge=1, le=10**9)] = 20_000
    horizon: Annotated[int, Meta(ge=1, le=100_000)] = 1000
    candidates: Annotated[tuple[str, ...], Meta(max_length=256)] = ()
    """Files with rewards that the user wrote."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    search: Settings = Settings()

    def __post_init__(self) -> None:
        low, high = self.fitness_range
        if not (low < high and isfinite(high - low)):
            raise ValueError("`fitness_range` must be two finite numbers, the lower first")
        for key, known in {"environment": (), "fitness": FITNESS, "learner": _LEARNERS}.items():
            given = getattr(self, key)
            is_name = isinstance(given, str) and (".py:" in given or given in known or not known)
            if not (is_name or callable(given)):
                choices = ", ".join(known) or "a Gymnasium id"
                raise ValueError(f"`{key}` must be {choices}, FILE.py:NAME or a function")
        if not (self.search.rounds or self.candidates):
            raise ValueError("with no `rounds` and no `candidates`, there is nothing to try")

    @property
    def name(self) -> str:
        """Of the environment."""
        given = self.environment
        return given if isinstance(given, str) else getattr(given, "__name__", "the environment")

    def private_files(self, folder: Path) -> list[Path]:
        return [file.resolve()] if (file := file_of(self.fitness, folder)) else []

    def programs(self, folder: Path) -> list[str]:
        sources = [text_of(folder / name, InputError) for name in self.candidates]
        if any(len(source) > _LONGEST_PROGRAM for source in sources):
            raise InputError(f"A candidate has over {_LONGEST_PROGRAM:,} characters.", "Trim it.")
        return sources


@contextmanager
def trainer_for(config: RewardConfig, folder: Path) -> Iterator[tuple[Trainer, str]]:
    """With a hash of all but the reward and the seed that a training depends on."""
    parts = (
        loaded(config.environment, folder, lambda name: partial(registered, name)),
        loaded(config.fitness, folder, FITNESS.__getitem__),
        loaded(config.learner, folder, _LEARNERS.__getitem__),
    )
    (make, fitness, learner), identities = (part for part, _ in parts), [by for _, by in parts]
    terms = config.fitness_range, config.steps, config.horizon
    with ExitStack() as stack:
        with users_own(f"Making {config.name}"):
            made = [stack.enter_context(closing(_flat(make()))) for _ in range(SIDE_BY_SIDE)]
        sandbox = stack.enter_context(Sandbox(1))
        yield Trainer(made, learner, fitness, *terms, sandbox), digest(identities, terms)


def _flat(environment: Any) -> Environment:
    if not hasattr(environment.observation_space, "low"):
        from gymnasium.wrappers import FlattenObservation

        environment = FlattenObservation(environment)
    flat: Environment = environment
    return flat
