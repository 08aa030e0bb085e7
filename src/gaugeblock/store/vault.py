"""Cases and their labels. A sealed label is handed out only against a recorded opening."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

import msgspec
from msgspec.structs import replace

from gaugeblock.core.cases import Need, Row, Tier, Verdict, first_tasks
from gaugeblock.core.hashing import digest
from gaugeblock.store.draws import Draws
from gaugeblock.store.events import FinalOpened, Opened
from gaugeblock.store.identity import Rewordings, likeness, match_tasks
from gaugeblock.store.ledger import EVER, Ledger, during

Layer: TypeAlias = Literal["floor", "bridge", "challenge", "regression"]
Drawn: TypeAlias = Literal["random", "handpicked", "disagreement", "informative"]
DRAWN_FOR: dict[Need | None, Drawn] = {"gate": "disagreement", "dev": "informative"}
"""The needs whose choice of cases leaves no label in their tasks a random one."""

_LATEST_LABELS = "(SELECT key, verdict, max(rowid) FROM labels GROUP BY key)"
_LISTED = "(SELECT value FROM json_each(?))"
_decode_row = msgspec.json.Decoder(Row).decode
_decode_verdict = msgspec.json.Decoder(Verdict).decode


class Label(NamedTuple):
    verdict: Verdict | None
    """None for a bridge or challenge case that is declared without a label."""
    drawn: Drawn = "random"
    layer: Layer | None = None


class Stored(NamedTuple):
    key: str
    row: Row
    layer: Layer | None = None


class Vault:
    def __init__(self, connection: sqlite3.Connection, ledger: Ledger, draws: Draws) -> None:
        self._db, self._ledger, self._draws = connection, ledger, draws

    def tiers(self, events: range = EVER) -> dict[str, Tier]:
        return dict(self._db.execute(f"SELECT task, tier FROM tiers WHERE {during(events)}"))

    def task_sizes(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT task, count(DISTINCT key) FROM cases GROUP BY task"))

    def label_counts(self) -> Counter[str]:
        """How many labels each task has."""
        query = f"""SELECT task, count(DISTINCT key) FROM cases WHERE key IN (
            SELECT key FROM {_LATEST_LABELS} WHERE verdict != 'null') GROUP BY task"""
        return Counter(dict(self._db.execute(query)))

    def labelled_keys(self) -> set[str]:
        query = f"SELECT key FROM {_LATEST_LABELS} WHERE verdict != 'null'"
        return {key for (key,) in self._db.execute(query)}

    def declared_tasks(self) -> set[str]:
        """Those with a case that has been given a label or a layer."""
        query = "SELECT task FROM cases WHERE key IN (SELECT key FROM labels)"
        return {task for (task,) in self._db.execute(query)}

    def labelled_tasks(self) -> dict[Tier, int]:
        labelled = self.label_counts()
        held = Counter(tier for task, tier in self.tiers().items() if labelled[task])
        return {tier: held[tier] for tier in get_args(Tier)}

    def layer_counts(self) -> Counter[Layer]:
        layers = dict(self._db.execute("SELECT key, layer FROM labels ORDER BY rowid"))
        return Counter(filter(None, layers.values()))

    def tasks_of(self, rows: Sequence[Row]) -> Sequence[str]:
        known = self._db.execute("SELECT task, question, content FROM cases")
        return match_tasks(rows, known, self.tiers(), Rewordings(self._tiered_rows()))

    def _tiered_rows(self) -> Iterator[Row]:
        query = "SELECT max(row) FROM cases WHERE task IN (SELECT task FROM tiers) GROUP BY key"
        yield from (_decode_row(row) for (row,) in self._db.execute(query))

    def questions(self) -> set[tuple[str, str]]:
        """Each task with the likeness of each of its inputs."""
        return set(self._db.execute("SELECT task, question FROM cases"))

    def open_cases(self, most_unlabelled: int) -> list[Stored]:
        """The development tasks, and whole unlabelled tasks up to a number of cases."""
        tiers, sizes = self.tiers(), self.task_sizes()
        waiting = self._draws.needs().keys() - self.declared_tasks()
        tasks = {task for task, tier in tiers.items() if tier == "dev"} - waiting
        others = (task for task in sizes.keys() - tasks if tiers.get(task, "dev") == "dev")
        # In the order of their hashes: a fair sample that no seed changes, so its runs stay cached.
        unlabelled = first_tasks(sorted(others, key=digest), sizes, most_unlabelled)
        return self._cases([*tasks, *unlabelled], self._ledger.next_seq)

    def outputs(self, tasks: Iterable[str], before: int | None = None) -> list[Stored]:
        """The cases of any tasks, without their labels, as they are now or were before an event."""
        return self._cases(tasks, before or self._ledger.next_seq, {})

    def gate_sets(self) -> dict[int, list[str]]:
        """The gate's tasks by the event that first opened them; under the next event, the rest."""
        labelled = self.label_counts()
        opener = {task: seq for seq, _, e in self._ledger.of(Opened) for task in e.first_opened}
        sets, unopened = defaultdict(list), self._ledger.next_seq
        for task in self._gate_tasks():
            if labelled[task]:
                sets[opener.get(task, unopened)].append(task)
        return dict(sorted(sets.items()))

    def gate_rows(self) -> list[Row]:
        """The gate's labelled cases, with the labels taken off."""
        stored = self._cases(self._gate_tasks(), self._ledger.next_seq)
        return [replace(row, label=None) for _, row, _ in stored if row.label is not None]

    def gate_outputs(self) -> list[Stored]:
        """All of the gate's cases, with the labels taken off."""
        return self.outputs(self._gate_tasks())

    def _gate_tasks(self) -> list[str]:
        """Without those of sequential tests, whose labels are no random sample."""
        drawn = self._draws.needs()
        return [t for t, tier in self.tiers().items() if tier == "gate" and t not in drawn]

    def gate_cases(self, opening: int) -> list[Stored]:
        """The cases that a recorded opening covers, as they stood when it was written."""
        [event] = [entry.event for entry in self._ledger.of(Opened) if entry.seq == opening]
        sets = self.gate_sets()
        return self._cases([task for one in event.gate_sets for task in sets.get(one, ())], opening)

    def final_cases(self, opening: int) -> list[Stored]:
        """The cases that a recorded opening of the final tier covers."""
        [event] = [entry.event for entry in self._ledger.of(FinalOpened) if entry.seq == opening]
        return self._cases(event.tasks, opening)

    def tasks_labelled_before(self, seq: int) -> set[str]:
        query = """SELECT task FROM cases
            WHERE key IN (SELECT key FROM labels WHERE verdict != 'null' AND event < ?)"""
        return {task for (task,) in self._db.execute(query, (seq,))}

    def _cases(
        self, tasks: Iterable[str], before: int, labels: dict[str, Label] | None = None
    ) -> list[Stored]:
        labels = self.all_labels(before) if labels is None else labels
        stored = []
        for task in sorted(tasks):
            query = "SELECT key, row FROM cases WHERE task = ? AND event < ? ORDER BY key, rowid"
            for key, encoded in dict(self._db.execute(query, (task, before))).items():
                label = labels.get(key, Label(None))
                stored.append(
                    Stored(key, replace(_decode_row(encoded), label=label.verdict), label.layer)
                )
        return stored

    def rows(self, keys: Iterable[str]) -> dict[str, Row]:
        """Those of these cases that are known, without labels."""
        query = "SELECT row FROM cases WHERE key = ? ORDER BY rowid"
        return {key: _decode_row(row) for key in keys for (row,) in self._db.execute(query, (key,))}

    def specimens(self) -> list[Row]:
        """Each import's last cases, from any tier and without labels, to show their columns."""
        query = "SELECT key, row FROM cases WHERE event = ? ORDER BY rowid DESC LIMIT 1000"
        imports = self._db.execute("SELECT DISTINCT event FROM cases ORDER BY event").fetchall()
        latest = {key: row for seq in imports for key, row in self._db.execute(query, seq)}
        return list(map(_decode_row, latest.values()))

    def arrivals(self) -> dict[str, int]:
        """The event that first added each case."""
        return dict(self._db.execute("SELECT key, min(event) FROM cases GROUP BY key"))

    def task_arrivals(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT task, min(event) FROM cases GROUP BY task"))

    def keys_with_id(self, id_: str) -> dict[str, int]:
        """With the event that first added each."""
        query = "SELECT key, min(event) FROM cases WHERE json_extract(row, '$.id') = ? GROUP BY key"
        return dict(self._db.execute(query, (id_,)))

    def all_labels(self, before: int) -> dict[str, Label]:
        """Every tier's labels. Whoever lets a user learn of a sealed one must record that."""
        return self._labels("event < ?", before)

    def labels_of(self, keys: Iterable[str]) -> dict[str, Label]:
        """As `all_labels`, for those of these cases that have one now."""
        return self._labels(f"key IN {_LISTED}", json.dumps(list(keys)))

    def open_labels(self, keys: Iterable[str]) -> dict[str, Verdict | None]:
        """Of those of these cases that are development data."""
        labels, tiers = self.labels_of(keys), self.tiers()
        query = f"SELECT key, task FROM cases WHERE key IN {_LISTED}"
        tasks = self._db.execute(query, (json.dumps(list(labels)),))
        return {key: labels[key].verdict for key, task in tasks if tiers.get(task) == "dev"}

    def relabelled(self, events: range) -> set[str]:
        """The cases whose labels those events gave or changed."""
        return {
            key for (key,) in self._db.execute(f"SELECT key FROM labels WHERE {during(events)}")
        }

    def _labels(self, condition: str, value: object) -> dict[str, Label]:
        query = f"SELECT key, verdict, drawn, layer FROM labels WHERE {condition} ORDER BY rowid"
        return {
            key: Label(None if verdict == "null" else _decode_verdict(verdict), drawn, layer)
            for key, verdict, drawn, layer in self._db.execute(query, (value,))
        }

    def write(self, rows: dict[str, Row], labels: dict[str, Label], tiers: dict[str, Tier]) -> None:
        """Store under the next event, which the caller appends in the same transaction."""
        seq = self._ledger.next_seq

        def encoded(value: object) -> str:
            return msgspec.json.encode(value).decode()

        self._db.executemany(
            "INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?)",
            (
                (
                    seq,
                    key,
                    row.task,
                    *likeness(row),
                    encoded(replace(row, label=None, split=None)),
                )
                for key, row in rows.items()
            ),
        )
        self._db.executemany(
            "INSERT INTO labels VALUES (?, ?, ?, ?, ?)",
            ((seq, key, encoded(verdict), *rest) for key, (verdict, *rest) in labels.items()),
        )
        self._db.executemany(
            "INSERT INTO tiers VALUES (?, ?, ?)", ((seq, *t) for t in tiers.items())
        )
