"""Opening the project's database, and bringing its schema up to date."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from gaugeblock.core.errors import ProjectError

FILE_NAME = "project.sqlite"
_PATIENCE_SECONDS = 600

# Each entry takes a database from its index to the next version. Add to the end; never edit one.
# Rows are only ever appended, each under the ledger event whose hash covers it.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY, at TEXT NOT NULL, body TEXT NOT NULL, detail TEXT NOT NULL,
            hash TEXT NOT NULL)""",
        """CREATE TABLE cases (
            event INTEGER NOT NULL, key TEXT NOT NULL, task TEXT NOT NULL, question TEXT NOT NULL,
            content TEXT NOT NULL, row TEXT NOT NULL)""",
        """CREATE TABLE labels (
            event INTEGER NOT NULL, key TEXT NOT NULL, verdict TEXT NOT NULL, drawn TEXT NOT NULL,
            layer TEXT)""",
        "CREATE TABLE tiers (event INTEGER NOT NULL, task TEXT NOT NULL, tier TEXT NOT NULL)",
        "CREATE TABLE chain (salt TEXT NOT NULL, head TEXT NOT NULL)",
        "INSERT INTO chain VALUES (hex(randomblob(16)), '')",
        "CREATE INDEX cases_by_event ON cases (event)",
        "CREATE INDEX cases_by_key ON cases (key)",
        "CREATE INDEX cases_by_task ON cases (task, key)",
        "CREATE INDEX labels_by_event ON labels (event)",
        "CREATE INDEX tiers_by_event ON tiers (event)",
    ),
    (
        """CREATE TABLE draws (
            event INTEGER NOT NULL, need TEXT NOT NULL, task TEXT NOT NULL, key TEXT)""",
        """CREATE TABLE answers (
            event INTEGER NOT NULL, key TEXT NOT NULL, labeller TEXT NOT NULL, state TEXT NOT NULL,
            verdict TEXT NOT NULL, note TEXT NOT NULL)""",
        "CREATE INDEX draws_by_event ON draws (event)",
        "CREATE INDEX answers_by_event ON answers (event)",
        "CREATE INDEX labels_by_key ON labels (key)",
    ),
)


def connect(
    path: Path | None, migrations: Sequence[Sequence[str]] = MIGRATIONS
) -> sqlite3.Connection:
    """Open a database, or an empty temporary one, at the latest schema version."""
    connection = sqlite3.connect(path or "", timeout=_PATIENCE_SECONDS, isolation_level=None)
    if _version(connection) != len(migrations):
        with transaction(connection):
            if (version := _version(connection)) > len(migrations):
                raise ProjectError(
                    f"{path} has schema version {version}; "
                    f"this gaugeblock knows {len(migrations)}.",
                    "Upgrade gaugeblock to open it.",
                )
            for statement in (statement for step in migrations[version:] for statement in step):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")
    return connection


def copy_in_memory(connection: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    connection.backup(copy)
    return copy


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def faults(connection: sqlite3.Connection) -> Iterator[str]:
    """Damage to the file, and any table, index or trigger that is not as it was made."""
    for (finding,) in connection.execute("PRAGMA integrity_check"):
        if finding != "ok":
            yield f"SQLite reports: {finding}"
    with closing(connect(None)) as made:
        odd = _schema(connection) ^ _schema(made)
    for part in sorted({part for part, _ in odd}):
        yield f"The {part} has been added, removed or altered."


def _schema(connection: sqlite3.Connection) -> set[tuple[str, str]]:
    query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'"
    rows = connection.execute(query)
    return {(f"{kind} {name}", "".join(str(sql).split())) for kind, name, sql in rows}
