"""What a user asks of ACCEL or Robust PLR."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from gaugeblock.core.errors import InputError, users_own
from gaugeblock.core.hashing import digest
from gaugeblock.engine.own_code import loaded
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods.accel import Settings
from gaugeblock.search.rl import ppo
from gaugeblock.search.rl.editor import ModelEditor
from gaugeblock.search.rl.episodes import MakeLearner, registered
from gaugeblock.search.rl.levels import Levels, as_text, each, has_succeeded

_FUNCTIONS = ("generate", "control", "edit", "valid", "solved")


class LevelConfig(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    method: Literal["accel", "robust-plr"]
    environment: Any
    generate: Any
    held_out: Any
    edit: Any = None
    """Unset, a model edits."""
    control: Any = None
    """The generator of the random levels that it is measured against, if not `generate`."""
    valid: Any = None
    solved: Any = None
    task: str = ""
    """In words, for a model."""
    learner: Any = {}
    steps: Annotated[int, Meta(ge=1, le=10**10)] = 1_000_000
    horizon: Annotated[int, Meta(ge=1, le=100_000)] = 1000
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    search: Settings = Settings()

    def __post_init__(self) -> None:
        for key in _FUNCTIONS:
            if (given := getattr(self, key)) is not None and not _is_function(given):
                raise ValueError(f"`{key}` must be FILE.py:NAME or a function")
        if not (isinstance(self.environment, str) or callable(self.environment)):
            raise ValueError("`environment` must be a Gymnasium id, FILE.py:NAME or a function")
        if not _is_function(self.learner):
            msgspec.convert({"learner": self.learner}, dict[str, ppo.Settings])

    def private_files(self, folder: Path) -> list[Path]:
        is_file = isinstance(self.held_out, str | PathLike)
        return [(folder / Path(self.held_out).expanduser()).resolve()] if is_file else []

    def parts(self, space: Workspace, folder: Path) -> tuple[Levels, Any, MakeLearner, str]:
        """The levels, the control's generator, the learner, and a hash of all that a run reads."""
        own, identities = {}, []
        for key in ("environment", "learner", *_FUNCTIONS):
            identity = given = getattr(self, key)
            if key == "environment" or _is_function(given):
                own[key], identity = loaded(given, folder, lambda name: partial(registered, name))
            identities.append(identity)
        held_out, solved = self._held_out(folder), own.get("solved", has_succeeded)
        levels = Levels(
            own["environment"], own["generate"], None, own.get("valid"), solved, held_out
        )
        if self.method == "accel":
            levels.editor = each(own["edit"]) if self.edit else self._model_editor(space)
        learner = own.get("learner") or msgspec.convert(self.learner, ppo.Settings)
        terms = self.method, self.task, self.steps, self.horizon, self.seed, self.search
        name = digest(identities, list(held_out), terms, space.judges, space.history.name)
        return levels, own.get("control", levels.generate), learner, name[:8]

    def _model_editor(self, space: Workspace) -> ModelEditor:
        if not (space.judges and self.task.strip()):
            raise InputError(
                "ACCEL needs a level editor.",
                'Set `edit`; or pass --model and describe a level in `task`; or use "robust-plr".',
            )
        return ModelEditor(space.judges[0], space.ask, self.task)

    def _held_out(self, folder: Path) -> dict[str, None]:
        with users_own("Reading `held_out`"):
            files, decoder = self.private_files(folder), msgspec.json.Decoder()
            given = decoder.decode_lines(files[0].read_bytes()) if files else self.held_out
            levels = dict.fromkeys(map(as_text, given))
        if not levels:
            raise InputError("`held_out` has no levels.", "Give one JSON object on each line.")
        return levels


def _is_function(given: object) -> bool:
    return callable(given) or (isinstance(given, str) and ".py:" in given)
