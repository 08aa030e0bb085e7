"""Trainings as work for any worker, which builds a trainer of its own from the config's names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from gaugeblock.core.errors import InputError
from gaugeblock.core.work import Spread
from gaugeblock.engine.coevolve.eureka.config import RewardConfig, trainer_for
from gaugeblock.engine.workers.errands import own_sandbox
from gaugeblock.search.rewards.league import Ahead, Due, Trained, unhelped
from gaugeblock.search.rewards.training import Trainer

_PARTS = ("environment", "fitness", "learner")
_KEPT = ("method", "fitness_range", "steps", "horizon")


def shared(config: RewardConfig, folder: Path, trainer: Trainer, spread: Spread) -> Ahead:
    """A function that was passed as an object belongs to this process, so it trains here."""
    parts = {part: getattr(config, part) for part in _PARTS}
    if any(map(callable, parts.values())):
        return unhelped
    files = []
    for part, given in parts.items():
        file, is_file, name = given.partition(".py:")
        if is_file:
            files.append(str((folder / Path(f"{file}.py").expanduser()).absolute()))
            parts[part] = f"{files[-1]}:{name}"
    recipe = RewardConfig(**parts, **{field: getattr(config, field) for field in _KEPT})
    likeness = _likeness(trainer)

    def ahead(due: Iterable[Due | None], count: int) -> Iterator[Trained | None]:
        return spread(_Course(recipe, files, likeness, one, 1 / count, trainer) for one in due)

    return ahead


@dataclass(frozen=True)
class _Course:
    recipe: RewardConfig
    files: list[str]
    likeness: str
    due: Due | None
    share: float
    trainer: Trainer | None
    """The coordinator's, which is left behind."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Course, (self.recipe, self.files, self.likeness, self.due, self.share, None)

    def __call__(self) -> Trained | None:
        """A worker hands back what it cannot do alike, such as an id that a script registered."""
        if not self.due:
            return None
        if self.trainer:
            return self.trainer.train(*self.due)
        try:
            with trainer_for(self.recipe, Path()) as (trainer, _):
                if _likeness(trainer) != self.likeness:
                    return None
                return replace(trainer, sandbox=own_sandbox()).train(*self.due)
        except InputError:
            return None


def _likeness(trainer: Trainer) -> str:
    versions = [
        [d.version for d in distributions(name=name)][:1] for name in ("gymnasium", "cmaes")
    ]
    return repr((getattr(trainer.environments[0], "spec", None), versions))
