"""Which requests a command has made, in memory that does not grow with their number."""

import sqlite3
from collections.abc import Iterable

import msgspec


class Seen:
    def __init__(self) -> None:
        self._db: sqlite3.Connection | None = None

    def add(self, keys: Iterable[str]) -> set[str]:
        """Returns those that are new."""
        if not self._db:
            # With no name, SQLite moves to a temporary file once it outgrows its cache.
            self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._db.executescript(
                "PRAGMA journal_mode = OFF; CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID"
            )
        listed = (msgspec.json.encode(list(keys)).decode(),)
        query = "SELECT value FROM json_each(?) WHERE value NOT IN seen"
        new = {key for (key,) in self._db.execute(query, listed)}
        self._db.execute("INSERT OR IGNORE INTO seen SELECT value FROM json_each(?)", listed)
        return new

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None
