"""Taking turns with other commands and threads. One that is killed lets go at once."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TypeAlias

from gaugeblock.core.progress import Progress, silent

Held: TypeAlias = AbstractContextManager[object]

_LONGEST_PAUSE_SECONDS = 0.1
_WAIT_WORTH_A_WORD_SECONDS = 1.0


@contextmanager
def sole_writer(folder: Path, progress: Progress = silent) -> Iterator[None]:
    """Wait for any other command that is changing the project."""
    with _wait_for(lambda: _lock(folder / "lock"), progress, "changing the project"):
        yield


def claim(folder: Path, keys: Collection[str], progress: Progress) -> Held:
    """Wait until no one else holds any of these keys, and hold them all."""
    folder.mkdir(parents=True, exist_ok=True)
    return _wait_for(lambda: _claim(folder, set(keys)), progress, "asking for the same replies")


def _claim(folder: Path, keys: set[str]) -> Held | None:
    """Each holder locks a numbered seat, beside which its keys are listed."""
    with _wait_for(lambda: _lock(folder / "turn")):
        for listed in folder.glob("*.keys"):
            if vacant := _lock(listed.with_suffix("")):
                with vacant:
                    listed.unlink()
            elif not keys.isdisjoint(listed.read_text("ascii").split()):
                return None
        listed = next(path for n in count() if not (path := folder / f"{n}.keys").exists())
        listed.write_text("\n".join(keys), "ascii")
        return _lock(listed.with_suffix(""))


def _lock(path: Path) -> Held | None:
    """None if it is taken. The file stays empty, so this works on a full disk."""
    db = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        db.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        db.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise
    return closing(db)


def _wait_for(
    take: Callable[[], Held | None], progress: Progress = silent, doing: str = ""
) -> Held:
    """SQLite can wait too, but in silence, and deaf to Ctrl-C."""
    pause, speak_at = 0.001, time.monotonic() + _WAIT_WORTH_A_WORD_SECONDS
    while not (held := take()):
        if time.monotonic() > speak_at:
            progress(f"Waiting for another command, which is {doing}.")
            progress = silent
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
    return held
