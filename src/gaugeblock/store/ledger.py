"""The append-only, hash-chained record from which versions and budgets derive."""

import hashlib
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from gaugeblock.core.errors import ProjectError
from gaugeblock.core.hashing import digest
from gaugeblock.store.events import Event

E = TypeVar("E", bound=Event, covariant=True)

_COVERED_TABLES = ("cases", "labels", "tiers", "draws", "answers")
_decode = msgspec.json.Decoder(Event).decode


class Entry(NamedTuple, Generic[E]):
    seq: int
    at: str
    event: E


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._read: list[Entry[Event]] = []

    @property
    def next_seq(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(seq), 0) + 1 FROM events").fetchone()[0])

    def append(self, event: Event, detail: object = None) -> int:
        """Call inside a transaction, after writing the rows that belong to the event."""
        seq, at = self.next_seq, datetime.now(UTC).isoformat(timespec="seconds")
        body, encoded = (msgspec.json.encode(part).decode() for part in (event, detail))
        [(head,)] = self._db.execute("SELECT head FROM chain")
        link = self._link(head, seq, at, body, encoded)
        self._db.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?)", (seq, at, body, encoded, link)
        )
        self._db.execute("UPDATE chain SET head = ?", (link,))
        return seq

    def _link(self, previous: str, seq: int, *fields: str) -> str:
        # Without the salt, a hash that covers a few sealed labels could be searched for them.
        [(salt,)] = self._db.execute("SELECT salt FROM chain")
        covered = hashlib.sha256()
        for table in _COVERED_TABLES:
            for row in self._db.execute(
                f"SELECT * FROM {table} WHERE event = ? ORDER BY rowid", (seq,)
            ):
                covered.update(msgspec.json.encode(row))
        return digest(salt, previous, seq, fields, covered.hexdigest())

    def entries(self) -> list[Entry[Event]]:
        last = self._read[-1].seq if self._read else 0
        for seq, at, body in self._db.execute(
            "SELECT seq, at, body FROM events WHERE seq > ?", (last,)
        ):
            try:
                self._read.append(Entry(seq, at, _decode(body)))
            except msgspec.MsgspecError as error:
                raise ProjectError(
                    f"Event {seq} of the ledger cannot be read: {error}.",
                    "Run `gaugeblock verify`, and restore the project from a copy.",
                ) from error
        return self._read

    def of(self, kind: type[E]) -> list[Entry[E]]:
        return [
            Entry(seq, at, event) for seq, at, event in self.entries() if isinstance(event, kind)
        ]

    def detail(self, seq: int) -> Any:
        [(encoded,)] = self._db.execute("SELECT detail FROM events WHERE seq = ?", (seq,))
        return msgspec.json.decode(encoded)

    def problems(self) -> Iterator[str]:
        """Every sign that the database was damaged or edited."""
        for (finding,) in self._db.execute("PRAGMA integrity_check"):
            if finding != "ok":
                yield f"SQLite reports: {finding}"
        previous = ""
        for seq, *fields, link in self._db.execute("SELECT * FROM events ORDER BY seq"):
            if self._link(previous, seq, *fields) != link:
                yield f"Event {seq}, or a case, label or tier that it recorded, has been changed."
            previous = link
        if self._db.execute("SELECT head FROM chain").fetchall() != [(previous,)]:
            yield "The end of the ledger is missing."
        for table in _COVERED_TABLES:
            stray = f"SELECT count(*) FROM {table} WHERE event NOT IN (SELECT seq FROM events)"
            if count := self._db.execute(stray).fetchone()[0]:
                yield f"{count} rows of {table} belong to no event."
