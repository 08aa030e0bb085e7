"""Loading the user's own functions, which are trusted and so run in this process."""

import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from gaugeblock.core.errors import InputError
from gaugeblock.models.local.fingerprint import fingerprint
from gaugeblock.models.shell_secrets import without_secrets


def function_in(path: Path, name: str) -> Callable[..., Any]:
    """What the file prints as it loads is kept off --json."""
    try:
        with redirect_stdout(sys.stderr):
            function: Callable[..., Any] | None = runpy.run_path(str(path)).get(name)
        if not callable(function):
            raise NameError(f"it defines no function {name}")
    except (Exception, SystemExit) as error:
        said = without_secrets(f"{type(error).__name__}: {error}").rstrip(".")
        raise InputError(
            f"{path}:{name} cannot be loaded: {said}.",
            "Name a top-level function in a file that runs.",
        ) from error
    return function


def file_of(given: object, folder: Path) -> Path | None:
    """The file in `FILE.py:NAME`."""
    file, is_file, _ = given.partition(".py:") if isinstance(given, str) else ("", "", "")
    return folder / Path(f"{file}.py").expanduser() if is_file else None


def loaded(given: Any, folder: Path, built_in: Callable[[str], Any]) -> tuple[Any, object]:
    """A function, `FILE.py:NAME` or a built-in's name, and what identifies it."""
    if callable(given):
        return given, fingerprint(given)
    if not (path := file_of(given, folder)):
        return built_in(given), given
    name = given.partition(".py:")[2]
    return function_in(path, name), (path.read_bytes(), name)
