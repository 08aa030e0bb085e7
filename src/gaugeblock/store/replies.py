"""Models' replies, kept under a hash of the request, so that none is paid for twice."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ProjectError
from gaugeblock.core.progress import Progress
from gaugeblock.models.base import Save
from gaugeblock.store import locks
from gaugeblock.store.database import connect, transaction

# Add to the end; never edit an entry. A reply is a `Reply` in MessagePack.
_MIGRATIONS = (("CREATE TABLE replies (key TEXT PRIMARY KEY, reply BLOB NOT NULL)",),)
_decode = msgspec.msgpack.Decoder(Reply).decode
_encode = msgspec.msgpack.Encoder().encode


class ReplyStore:
    """The file is open only during a batch, so any thread may run one, and none need close it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def find(self, keys: Iterable[str]) -> dict[str, Reply]:
        with self._explained("read"):
            if not self._path.exists():
                return {}
            with closing(_reader(self._path)) as db:
                rows = db.execute(
                    "SELECT key, reply FROM replies WHERE key IN (SELECT value FROM json_each(?))",
                    (msgspec.json.encode(list(keys)).decode(),),
                )
                return {key: _decode(reply) for key, reply in rows}

    @contextmanager
    def claiming(self, keys: Collection[str], progress: Progress) -> Iterator[None]:
        with self._explained("written"):
            claim = locks.claim(self._path.with_name("claims"), keys, progress)
        with claim:
            yield

    @contextmanager
    def saving(self, room: int) -> Iterator[Save]:
        unsaved: dict[str, bytes] = {}

        def save(replies: Mapping[str, Reply]) -> None:
            unsaved.update((key, _encode(reply)) for key, reply in replies.items())
            with self._explained("written"), transaction(db):
                db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", unsaved.items())
            unsaved.clear()

        with ExitStack() as stack:
            with self._explained("written"):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                db = stack.enter_context(closing(connect(self._path, _MIGRATIONS)))
                _prepare_to_write(db)
                # On the way out, this comes after the spare room is given back.
                stack.callback(lambda: save({}) if unsaved else None)
                spare = stack.enter_context(TemporaryFile(buffering=0, dir=self._path.parent))
                while (lacking := room - spare.tell()) > 0:
                    spare.write(bytes(lacking))
            yield save

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            is_sound = isinstance(error, OSError | sqlite3.OperationalError)
            raise ProjectError(
                f"{self._path} cannot be {action}: {error}.",
                "Check that the disk has room and the folder is writable, then run it again."
                if is_sound
                else "It is damaged, so move it away; its replies will be asked for again.",
            ) from error


def _reader(path: Path) -> sqlite3.Connection:
    if os.access(path.parent, os.W_OK) or Path(f"{path}-wal").exists():
        return connect(path, _MIGRATIONS)
    # Even to read, SQLite would make a write-ahead log beside the file.
    return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)


def _prepare_to_write(db: sqlite3.Connection) -> None:
    # This fails, without waiting, while another process is making the same change.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    # A commit then survives a kill, and does not wait for the disk.
    db.execute("PRAGMA synchronous = NORMAL")
    # A write that changes nothing, to find a read-only file before anything is paid for.
    db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
