"""One command's hold on a project."""

import getpass
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from gaugeblock.core.errors import ProjectError
from gaugeblock.core.progress import Progress
from gaugeblock.store import database
from gaugeblock.store.events import Event
from gaugeblock.store.history import History
from gaugeblock.store.ledger import Ledger
from gaugeblock.store.runs import CachedRunner
from gaugeblock.store.vault import Vault


class Workspace:
    def __init__(self, folder: Path | None, name: str, progress: Progress) -> None:
        """With no folder, the project is empty and nothing is kept."""
        self._db = database.connect(folder and folder / database.FILE_NAME)
        self.ledger = Ledger(self._db)
        self.vault = Vault(self._db, self.ledger)
        self.history = History(self.ledger, name)
        self.run = CachedRunner(folder and folder / "cache.sqlite", progress)
        self.progress = progress

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with database.transaction(self._db):
            yield

    def record(self, event: Event, detail: object = None) -> None:
        with self.transaction():
            self.ledger.append(event, detail)

    @cached_property
    def user(self) -> str:
        with suppress(KeyError, OSError):
            return getpass.getuser()
        return "unknown"

    def close(self) -> None:
        self.run.close()
        self._db.close()


@contextmanager
def workspace(
    folder: Path, name: str, progress: Progress, access: Literal["read", "write"]
) -> Iterator[Workspace]:
    """Open a project. Only a command that writes creates one."""
    path = folder / database.FILE_NAME
    try:
        with ExitStack() as stack:
            if access == "write":
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(database.sole_writer(folder))
            place = folder if access == "write" or path.exists() else None
            yield stack.enter_context(closing(Workspace(place, name, progress)))
    except (sqlite3.Error, OSError) as error:
        raise ProjectError(
            f"The project in {folder} cannot be used: {error}.",
            "Check that the disk has room and the folder is writable; "
            "if it is damaged, restore a copy.",
        ) from error
