"""Runs one query and describes its result. This file's text is what the sandbox executes."""

import hashlib
import sqlite3
from pathlib import Path

MOST_ROWS = 100_000
MOST_INSTRUCTIONS = 50_000_000
_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


def describe(database: str, definitions: list[str], query: str) -> dict[str, object]:
    """Run a query on a database file or, without one, on the empty tables of `definitions`."""
    uri = f"{Path(database).as_uri()}?mode=ro&immutable=1" if database else "file::memory:"
    connection = sqlite3.connect(uri, uri=True)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.execute("PRAGMA temp_store = MEMORY")
    for definition in definitions:
        connection.execute(definition)
    connection.set_authorizer(lambda action, *_: 0 if action in _READING else sqlite3.SQLITE_DENY)
    # Counting instructions, not seconds, gives the same result on a busy machine.
    connection.set_progress_handler(lambda: 1, MOST_INSTRUCTIONS)
    try:
        rows = connection.execute(query).fetchmany(MOST_ROWS)
    except (sqlite3.Error, ValueError) as error:
        return {"error": str(error)[:200]}
    # Neither the order of rows nor that of columns makes a different answer.
    lines = sorted(["|".join(sorted(map(_cell, row))) for row in rows])
    return {
        "rows": len(rows),
        "distinct": len(set(lines)),
        "first": repr(rows[0])[:80] if rows else "",
        "blank": not any(any(row) for row in rows[:1000]),
        "digest": hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16],
    }


def _cell(value: object) -> str:
    return f"{value:.9g}" if isinstance(value, float) else str(value)
