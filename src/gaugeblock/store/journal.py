"""The results of a long run's steps, so that running it again takes up where it stopped.

A run is a deterministic function of its seed and of these results. So it needs no saved state:
it starts from the top, and each step that has an answer here returns at once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from gaugeblock.store.database import connect, transaction

K = TypeVar("K")
T = TypeVar("T")

_SCHEMA = (("CREATE TABLE steps (key TEXT PRIMARY KEY, result BLOB NOT NULL) WITHOUT ROWID",),)


class Journal:
    def __init__(self, path: Path) -> None:
        self._db = connect(path, _SCHEMA)
        # A commit then survives a kill, and does not wait for the disk.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._db.close()

    def once(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        [result] = self.each({key: None}, kind, lambda _: [compute()])
        return result

    def each(
        self, steps: Mapping[str, K], kind: type[T], compute: Callable[[Sequence[K]], Iterable[T]]
    ) -> list[T]:
        """A result for each key. `compute` is given the steps that have none yet, all at once."""
        query = "SELECT result FROM steps WHERE key = ?"
        found = {key: result for key in steps for (result,) in self._db.execute(query, (key,))}
        if missing := [key for key in steps if key not in found]:
            results = map(msgspec.json.encode, compute([steps[key] for key in missing]))
            computed = dict(zip(missing, results, strict=True))
            with transaction(self._db):
                self._db.executemany("INSERT INTO steps VALUES (?, ?)", computed.items())
            found |= computed
        # Decoded even when fresh, so that a resumed run sees exactly what this one does.
        return [msgspec.json.decode(found[key], type=kind) for key in steps]

    def count(self, prefix: str) -> int:
        query = "SELECT count(*) FROM steps WHERE instr(key, ?) = 1"
        return int(self._db.execute(query, (prefix,)).fetchone()[0])

    def forget(self, prefix: str) -> None:
        """For steps whose failure stopped the run, and which deserve another try."""
        self._db.execute("DELETE FROM steps WHERE instr(key, ?) = 1", (prefix,))
