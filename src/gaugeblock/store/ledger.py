"""The append-only, hash-chained record from which versions and budgets derive."""

import hashlib
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from gaugeblock.core.errors import ProjectError
from gaugeblock.core.hashing import digest
from gaugeblock.store import database
from gaugeblock.store.events import Event

E = TypeVar("E", bound=Event, covariant=True)

EVER = range(sys.maxsize)
_COVERED_TABLES = ("cases", "labels", "tiers", "draws", "answers")
_decode = msgspec.json.Decoder(Event).decode


def during(events: range) -> str:
    """The end of a query for the rows that those events wrote, oldest first."""
    return f"event >= {events.start} AND event < {events.stop} ORDER BY event, rowid"


class Entry(NamedTuple, Generic[E]):
    seq: int
    at: str
    event: E


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._read: list[Entry[Event]] = []
        self._by_kind: dict[type, list[Entry[Any]]] = defaultdict(list)
        self._last_link = ""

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
        """Each event is decoded once, unless one that was read has since been rolled back."""
        last = self._read[-1].seq if self._read else 0
        query = "SELECT hash FROM events WHERE seq = ?"
        if last and self._db.execute(query, (last,)).fetchone() != (self._last_link,):
            last, self._read, self._by_kind = 0, [], defaultdict(list)
        for seq, at, body, link in self._db.execute(
            "SELECT seq, at, body, hash FROM events WHERE seq > ?", (last,)
        ):
            try:
                entry = Entry(seq, at, _decode(body))
            except msgspec.MsgspecError as error:
                raise ProjectError(
                    f"Event {seq} of the ledger cannot be read: {error}.",
                    "Run `gaugeblock verify`, and restore the project from a copy.",
                ) from error
            self._read.append(entry)
            self._by_kind[type(entry.event)].append(entry)
            self._last_link = link
        return self._read

    def of(self, kind: type[E]) -> list[Entry[E]]:
        self.entries()
        return list(self._by_kind[kind])

    def detail(self, seq: int) -> Any:
        [(encoded,)] = self._db.execute("SELECT detail FROM events WHERE seq = ?", (seq,))
        return msgspec.json.decode(encoded)

    def problems(self) -> Iterator[str]:
        """Every sign that the database was damaged or edited."""
        if damage := list(database.faults(self._db)):
            yield from damage
            return
        if self._db.execute("SELECT count(*) FROM chain").fetchone() != (1,):
            yield "The ledger's salt and head have been removed or doubled."
            return
        previous = ""
        for seq, *fields, link in self._db.execute("SELECT * FROM events ORDER BY seq"):
            if self._link(previous, seq, *fields) != link:
                yield f"Event {seq}, or a case, label or tier that it recorded, has been changed."
            previous = link
        if self._db.execute("SELECT head FROM chain").fetchall() != [(previous,)]:
            yield "The end of the ledger is missing."
        for table in _COVERED_TABLES:
            stray = f"SELECT count(*) FROM {table} WHERE event NOT IN (SELECT seq FROM events)"
            order = f"SELECT event FROM {table} ORDER BY rowid"
            if count := self._db.execute(stray).fetchone()[0]:
                yield f"{count} rows of {table} belong to no event."
            elif any(earlier > later for earlier, later in pairwise(self._db.execute(order))):
                yield f"The rows of {table} have been reordered."
