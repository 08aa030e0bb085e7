"""The one shape that every format is read into, before any column has a meaning."""

import marshal
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.core.spool import Codec, spooled
from gaugeblock.tables import limits
from gaugeblock.tables.cells import storable

Record: TypeAlias = Mapping[Any, object]

IN_MEMORY = "the rows"
_SIMPLE = frozenset((str, int, float, bool, type(None)))


def by_position(index: int) -> str:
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
    place: Callable[[int], str] = by_position
    """Where the user will find the record with this index."""
    judges: dict[str, Recorded] = {}
    """By heading."""
    notes: list[str] = []

    def cells(self, heading: object) -> Iterator[object]:
        return (record.get(heading) for record in self.records)

    def error(self, index: int, problem: str, remedy: str) -> InputError:
        return InputError(f"In {self.name}, {self.place(index)} {problem}.", remedy)


def from_records(
    name: str,
    items: Iterable[object],
    place: Callable[[int], str] = by_position,
    streams: bool = False,
) -> Sheet:
    """A sheet whose headings are all the keys that any record has."""
    positions: dict[object, int] = {}

    def records() -> Iterator[Record]:
        known, count, named = positions.keys(), 0, 0
        for count, item in enumerate(items, 1):
            if type(item) is not dict and not isinstance(item, Mapping):
                raise InputError(
                    f"In {name}, {place(count - 1)} is {quoted(item)}, which has no named columns.",
                    'Make each row an object such as {"input": "...", "output": "..."}.',
                )
            if not known >= item.keys():
                for heading in item:
                    positions.setdefault(heading, len(positions))
                limits.check_columns(name, len(positions))
            named += len(item)
            if not count % 1024:
                limits.check_shape(name, count, len(positions), streams, named)
            yield item
        limits.check_shape(name, count, len(positions), streams, named)

    if isinstance(items, Sequence):
        limits.check_rows(name, len(items), streams)
    is_spooled = streams and not isinstance(items, Sequence)
    kept = spooled(records(), _codec(positions)) if is_spooled else list(records())
    return Sheet(name, list(positions), kept, place)


def under_headings(
    name: str, headings: list[Any], records: Iterable[Record], streams: bool
) -> Sheet:
    """For a format that has headings of its own, which may repeat."""
    limits.check_columns(name, len(headings))
    return Sheet(name, headings, from_records(name, records, streams=streams).records)


def _codec(positions: Mapping[object, int]) -> Codec:
    """A heading or a cell may be any object, so an odd record goes as places and plain cells."""
    headings: list[object] = []

    def encode(record: Record) -> bytes:
        if len(headings) < len(positions):
            headings[:] = positions
        if type(record) is dict and _SIMPLE.issuperset(map(type, (*record, *record.values()))):
            return marshal.dumps(record)
        return marshal.dumps([(positions[key], storable(cell)) for key, cell in record.items()])

    def decode(encoded: bytes) -> Record:
        record = marshal.loads(encoded)
        return record if type(record) is dict else {headings[at]: cell for at, cell in record}

    return Codec(encode, decode)


def quoted(cell: object) -> str:
    """A cell as a message shows it: on one line, and short."""
    if isinstance(cell, str):
        return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")
    return reprlib.repr(cell)
