"""Models' replies, kept under a hash of the request, so that none is paid for twice."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ProjectError
from gaugeblock.models.base import Save
from gaugeblock.store.database import connect, transaction

# Add to the end; never edit an entry. A reply is a `Reply` in MessagePack.
_MIGRATIONS = (("CREATE TABLE replies (key TEXT PRIMARY KEY, reply BLOB NOT NULL)",),)
_decode = msgspec.msgpack.Decoder(Reply).decode
_encode = msgspec.msgpack.Encoder().encode


class ReplyStore:
    """The file is open only during a batch, so any thread may run one and nothing needs closing.

    With no path, replies last as long as this object.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._in_memory: dict[str, Reply] = {}

    def find(self, keys: Iterable[str]) -> dict[str, Reply]:
        if not self._path:
            return {key: self._in_memory[key] for key in keys if key in self._in_memory}
        with self._explained("read"):
            if not self._path.exists():
                return {}
            with closing(connect(self._path, _MIGRATIONS)) as db:
                rows = db.execute(
                    "SELECT key, reply FROM replies WHERE key IN (SELECT value FROM json_each(?))",
                    (msgspec.json.encode(list(keys)).decode(),),
                )
                return {key: _decode(reply) for key, reply in rows}

    @contextmanager
    def saving(self) -> Iterator[Save]:
        if not self._path:
            yield self._in_memory.update
            return
        with self._explained("written"):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            db = connect(self._path, _MIGRATIONS)
        with closing(db):
            with self._explained("written"):
                _prepare_to_write(db)
            yield lambda replies: self._save(db, replies)

    def _save(self, db: sqlite3.Connection, replies: Mapping[str, Reply]) -> None:
        rows = [(key, _encode(reply)) for key, reply in replies.items()]
        with self._explained("written"), transaction(db):
            db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, msgspec.DecodeError) as error:
            raise ProjectError(
                f"{self._path} cannot be {action}: {error}.",
                "Check the folder's permissions and free space. "
                "If the file is damaged, move it away; its replies will be asked for again.",
            ) from error


def _prepare_to_write(db: sqlite3.Connection) -> None:
    # This fails, without waiting, while another process is making the same change.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    # A commit then survives a kill, and does not wait for the disk.
    db.execute("PRAGMA synchronous = NORMAL")
    # A write that changes nothing, to find a read-only file before anything is paid for.
    db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
