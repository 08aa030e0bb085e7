"""What a database holds. Only the user's own file is read here, never a generated query."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from gaugeblock.core.errors import InputError

Field: TypeAlias = tuple[str, str]
"""A table and one of its columns, in lower case."""


@dataclass(frozen=True)
class Schema:
    path: str
    columns: dict[str, frozenset[str]]
    references: dict[Field, Field]
    """Where each foreign key points."""

    def target(self, field: Field) -> Field:
        return self.references.get(field, field)

    def holds(self, field: Field, value: str) -> bool:
        table, column = ('"' + name.replace('"', '""') + '"' for name in field)
        query = f"SELECT 1 FROM {table} WHERE {column} = ? LIMIT 1"
        return bool(_ask(self.path, query, value.encode(errors="replace").decode()))


def read_schema(path: str) -> Schema:
    tables = "FROM sqlite_master AS m, pragma_{}(m.name) AS p WHERE m.type = 'table'"
    fields = _ask(path, f"SELECT lower(m.name), lower(p.name), p.pk {tables.format('table_info')}")
    links = _ask(
        path,
        'SELECT lower(m.name), lower(p."from"), lower(p."table"), lower(p."to") '
        + tables.format("foreign_key_list"),
    )
    keys = {table: column for table, column, is_key in fields if is_key}
    return Schema(
        path,
        {table: frozenset(c for t, c, _ in fields if t == table) for table, _, _ in fields},
        {(t, c): (other, to or keys.get(other, "")) for t, c, other, to in links},
    )


def _ask(path: str, query: str, *values: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise InputError(
            f"The database {path} cannot be read: {error}.",
            "Point the `database` column at a SQLite file; if it moved, add the cases again.",
        ) from error
