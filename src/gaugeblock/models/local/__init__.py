"""Callables and shell commands, as the runner sees them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gaugeblock.core.errors import ModelError
from gaugeblock.models.base import Attempt, Call, Place
from gaugeblock.models.prices import FREE, Price
from gaugeblock.models.providers import as_argument

if TYPE_CHECKING:
    from gaugeblock.models.local.function import FunctionModel
    from gaugeblock.models.local.shell import ShellModel

FOLDER_PREFIX = "folder/"
SHELL_PREFIXES = ("shell/", "unconfined/", FOLDER_PREFIX)


class LocalModel:
    has_adjustable_context = False

    def __init__(self, spec: str | Callable[..., object], private: Sequence[Path]) -> None:
        self._model: FunctionModel | ShellModel
        self.place: Place
        if isinstance(spec, str):
            from gaugeblock.models.local import shell, workshop

            kind = workshop.Workshop if spec.startswith(FOLDER_PREFIX) else shell.ShellModel
            self._model, self.place = kind(spec.removeprefix(FOLDER_PREFIX), private), "shell"
        elif callable(spec):
            from gaugeblock.models.local import function

            self._model, self.place = function.FunctionModel(spec), "function"
        else:
            raise ModelError(
                f"A {type(spec).__name__} is not a model.",
                "Give a name such as openai/NAME, or a callable.",
            )
        self.name, self.concurrency = self._model.name, self._model.concurrency

    @property
    def exposure(self) -> str | None:
        return getattr(self._model, "exposure", None)

    def price(self) -> Price | None:
        is_free = self.place == "function" or getattr(self._model, "is_offline", False)
        return FREE if is_free else None

    def token_limit(self, call: Call) -> int:
        return call.request.max_tokens

    def open(self) -> None:
        """Nothing is held between calls."""

    async def attempt(self, call: Call, token_limit: int) -> Attempt:
        return await self._model.complete(call.request), None

    async def close(self) -> None:
        """Nothing is held between calls."""


def how_to_name(name: str) -> str | None:
    """For a name that cannot be passed back: a hash, or whatever a stranger's file holds."""
    if re.fullmatch(r"shell/[\w.+-]*@[0-9a-f]{12}", name):
        return "Pass --model with the same command as before."
    if name.startswith("python/"):
        return "Pass the same callable as model=, from Python."
    if as_argument(name) == "MODEL":
        return "Pass --model with a model that you choose; take none from a file on trust."
    return None
