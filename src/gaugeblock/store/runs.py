"""Sandbox runs, kept under a hash of all that they read, so that nothing executes twice."""

import hashlib
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import msgspec

from gaugeblock import sandbox
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.sandbox import Job, Run, Sandbox
from gaugeblock.store.database import connect, transaction

_SCHEMA = (("CREATE TABLE runs (key TEXT PRIMARY KEY, run BLOB NOT NULL)",),)
_SAVE_EVERY_SECONDS = 1.0
_decode = msgspec.msgpack.Decoder(Run).decode


class Sandboxes(Protocol):
    def run(self, jobs: Sequence[Job]) -> Iterator[Run]: ...
    def close(self) -> None: ...


class CachedRunner:
    """Deleting the cache loses only time."""

    def __init__(self, path: Path | None, progress: Progress, on: Sandboxes | None = None) -> None:
        self.executed = 0
        self._path, self._progress = path, progress
        self._db: sqlite3.Connection | None = None
        self._sandboxes = on or Sandbox()

    def close(self) -> None:
        self._sandboxes.close()
        if self._db:
            self._db.close()

    def __call__(self, jobs: Sequence[Job], step: str, on: Sandboxes | None = None) -> list[Run]:
        db = self._db = self._db or connect(self._path, _SCHEMA)
        keys = [_key(job) for job in jobs]
        runs = {
            key: _decode(zlib.decompress(stored))
            for key in set(keys)
            for (stored,) in db.execute("SELECT run FROM runs WHERE key = ?", (key,))
        }
        missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in runs}
        unsaved, saved_at = [], time.monotonic()
        finished = (on or self._sandboxes).run([*missing.values()]) if missing else ()
        for done, (key, run) in enumerate(zip(missing, finished, strict=True), start=1):
            runs[key] = run
            self.executed += 1
            unsaved.append((key, zlib.compress(msgspec.msgpack.encode(run), 1)))
            self._progress(step, done, len(missing))
            if done == len(missing) or time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                with transaction(db):
                    db.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?)", unsaved)
                unsaved, saved_at = [], time.monotonic()
        return [runs[key] for key in keys]


def _key(job: Job) -> str:
    try:
        contents = list(map(file_digest, job.readable))
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read: {error.strerror}.",
            "If it moved, add the cases again.",
        ) from error
    return digest(sandbox.VERSION, job, contents)


def file_digest(path: str) -> str:
    return _file_digest(path, Path(path).stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _file_digest(path: str, modified: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
