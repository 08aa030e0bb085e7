"""Which cases have been asked for, the tasks that they were chosen from, and who answered what."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from gaugeblock.core.cases import Need, Verdict
from gaugeblock.store.ledger import EVER, Ledger, during

State: TypeAlias = Literal["given", "unsure", "withdrawn", "settled"]


class Answer(NamedTuple):
    key: str
    labeller: str
    state: State = "given"
    """`unsure` is “cannot tell”; `settled` overrules what labellers gave."""
    verdict: Verdict | None = None
    note: str = ""


class Draws:
    """Writes go under the next event, which the caller appends in the same transaction."""

    def __init__(self, connection: sqlite3.Connection, ledger: Ledger) -> None:
        self._db, self._ledger = connection, ledger

    def needs(self) -> dict[str, Need]:
        """Each task that a draw has gone through, whether or not it took a case from it."""
        return dict(self._db.execute("SELECT task, need FROM draws ORDER BY rowid"))

    def tasks_by_event(self) -> list[tuple[int, str]]:
        return self._db.execute("SELECT event, task FROM draws ORDER BY rowid").fetchall()

    def asked(self, events: range = EVER) -> dict[str, Need]:
        """Cases by their keys, in the order drawn."""
        query = f"SELECT key, need FROM draws WHERE key IS NOT NULL AND {during(events)}"
        return dict(self._db.execute(query))

    def answers(self, events: range = EVER) -> dict[str, list[Answer]]:
        """For each case, oldest first. They are sealed wherever its label is."""
        found = defaultdict(list)
        query = f"SELECT key, labeller, state, verdict, note FROM answers WHERE {during(events)}"
        for key, labeller, state, verdict, note in self._db.execute(query):
            found[key].append(Answer(key, labeller, state, msgspec.json.decode(verdict), note))
        return dict(found)

    def write_draw(self, need: Need, chosen: Mapping[str, Sequence[str]]) -> None:
        """`chosen` has the keys, perhaps none, that were taken from each task."""
        seq = self._ledger.next_seq
        self._db.executemany(
            "INSERT INTO draws VALUES (?, ?, ?, nullif(?, ''))",
            ((seq, need, task, key) for task, keys in chosen.items() for key in keys or [""]),
        )

    def write_answers(self, answers: Iterable[Answer]) -> None:
        seq = self._ledger.next_seq
        self._db.executemany(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)",
            (
                (seq, key, labeller, state, msgspec.json.encode(verdict).decode(), note)
                for key, labeller, state, verdict, note in answers
            ),
        )
