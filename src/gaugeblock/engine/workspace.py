"""One command's hold on a project."""

import copy
import getpass
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from gaugeblock.core.asking import Ask, Cost
from gaugeblock.core.errors import ProjectError
from gaugeblock.core.progress import Progress
from gaugeblock.engine.calling import Calling, models_and_terms
from gaugeblock.engine.estimate import Estimate, estimate, with_standins
from gaugeblock.engine.workers import Workers
from gaugeblock.models import Models
from gaugeblock.store import database
from gaugeblock.store.draws import Draws
from gaugeblock.store.events import Event
from gaugeblock.store.history import History
from gaugeblock.store.ledger import Ledger
from gaugeblock.store.links import refuse_links
from gaugeblock.store.locks import sole_writer
from gaugeblock.store.replies import ReplyStore
from gaugeblock.store.runs import CachedRunner
from gaugeblock.store.vault import Vault

T = TypeVar("T")


class Workspace:
    def __init__(
        self,
        folder: Path,
        db: sqlite3.Connection,
        run: CachedRunner,
        workers: Workers,
        models: Models,
        name: str,
        progress: Progress,
        judges: list[str],
        is_dry_run: bool,
    ) -> None:
        """`judges` are the models that the user named to judge with."""
        self._db, self.run, self.models, self.progress = db, run, models, progress
        self.folder, self.ledger, self.workers = folder, Ledger(db), workers
        self.draws = Draws(db, self.ledger)
        self.vault = Vault(db, self.ledger, self.draws)
        self.history = History(self.ledger, name)
        self.judges, self.is_dry_run = judges, is_dry_run
        self.ask: Ask = with_standins(models) if is_dry_run else models

    def named(self, name: str) -> "Workspace":
        """The same hold, with `current` meaning another of the project's criteria."""
        other = copy.copy(self)
        other.history = History(self.ledger, name)
        return other

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with database.transaction(self._db):
            yield

    def record(self, event: Event, detail: object = None) -> None:
        with self.transaction():
            self.ledger.append(event, detail)

    @property
    def spent(self) -> Cost | None:
        """On models; None if none was asked."""
        cost = self.models.cost
        return cost if cost.calls or cost.reused else None

    def unless_dry(self, result: T) -> T | Estimate:
        return estimate(self.models) if self.is_dry_run else result

    @cached_property
    def user(self) -> str:
        with suppress(KeyError, OSError):
            return getpass.getuser()
        return "unknown"


@contextmanager
def workspace(
    folder: Path,
    name: str,
    progress: Progress,
    access: Literal["read", "write"],
    calling: Calling,
    private: Sequence[Path] = (),
) -> Iterator[Workspace]:
    """Open a project. Only a command that writes creates one, and a dry run writes to a copy.

    Args:
        private: Files that hold labels, which a shell model is kept from.
    """
    judges, terms = models_and_terms(calling)
    path, writes = folder / database.FILE_NAME, access == "write" and not terms.dry_run
    try:
        refuse_links(folder)
        with ExitStack() as stack:
            replies = ReplyStore(folder / "replies.sqlite")
            models = Models(replies, progress, terms, [folder, *private])
            stack.callback(models.close)
            named = list(dict.fromkeys(map(models.allow, judges)))
            workers = Workers(calling.get("workers"), calling.get("scheduler"))
            stack.callback(workers.close)
            if writes:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(sole_writer(folder, progress))
            is_kept = writes or path.exists()
            db = stack.enter_context(closing(database.connect(path if is_kept else None)))
            if terms.dry_run:
                db = stack.enter_context(closing(database.copy_in_memory(db)))
            keeps_runs = is_kept and os.access(folder, os.W_OK)
            run = CachedRunner(folder / "cache.sqlite" if keeps_runs else None, progress, workers)
            stack.callback(run.close)
            yield Workspace(folder, db, run, workers, models, name, progress, named, terms.dry_run)
    except (sqlite3.Error, OSError) as error:
        raise ProjectError(
            f"The project in {folder} cannot be used: {error}.",
            "Check that the disk has room and the folder is writable; "
            "if it is damaged, restore a copy.",
        ) from error
