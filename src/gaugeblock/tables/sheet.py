"""The one shape that every format is read into, before any column has a meaning."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits

Record: TypeAlias = Mapping[Any, object]


def _by_position(index: int) -> str:
    return f"row {index + 1}"


class Recorded(Struct, frozen=True):
    """The judge behind a column of verdicts, as far as a tool's log describes it."""

    model: str
    prompt: str
    digest: str
    """Of all that defines the judge, and of nothing that it judged."""


class Sheet(Struct):
    """Records under the user's own headings."""

    name: str
    headings: list[Any]
    records: Sequence[Record]
    place: Callable[[int], str] = _by_position
    """Where the user will find the record with this index."""
    judges: dict[str, Recorded] = {}
    """By heading."""
    notes: list[str] = []

    def cells(self, heading: object) -> list[object]:
        return [record.get(heading) for record in self.records]

    def error(self, index: int, problem: str, remedy: str) -> InputError:
        return InputError(f"In {self.name}, {self.place(index)} {problem}.", remedy)


def from_records(
    name: str, items: Iterable[object], place: Callable[[int], str] = _by_position
) -> Sheet:
    """A sheet whose headings are all the keys that any record has."""
    records: list[Record] = []
    headings: dict[object, object] = {}
    for index, item in enumerate(items):
        limits.check_rows(name, index + 1)
        if not isinstance(item, dict | Mapping):
            raise InputError(
                f"In {name}, {place(index)} is {quoted(item)}, which has no named columns.",
                'Make each row an object such as {"input": "...", "output": "..."}.',
            )
        headings.update(item)
        records.append(item)
    return Sheet(name, list(headings), records, place)


def quoted(cell: object) -> str:
    """A cell as a message shows it: on one line, and short."""
    if isinstance(cell, str):
        return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")
    return reprlib.repr(cell)
