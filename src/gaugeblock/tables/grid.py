"""Finding the table among a spreadsheet's titles, margins and empty rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import chain, islice
from typing import TypeAlias

from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.core.spool import Spool
from gaugeblock.tables import limits
from gaugeblock.tables.cells import is_blank
from gaugeblock.tables.names import column_name
from gaugeblock.tables.sheet import Record, Sheet, under_headings

Line: TypeAlias = tuple[int, Sequence[object]]
"""The number under which the user's editor shows a row, and its cells."""

HEADER_SEARCH_ROWS = 50


class Header(Struct):
    index: int = 0
    known: int = 0
    """How many of its cells are names that we expect."""
    filled: int = 0

    @property
    def likelihood(self) -> tuple[int, bool, int, int]:
        """Orders rival readings: by known names, by not being a title, then by coming first."""
        return self.known, self.filled > 1, -self.index, self.filled

    @property
    def is_certain(self) -> bool:
        return self.known >= 2


def filled_lines(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if not all(map(is_blank, line[1])))


def find_header(lines: Iterable[Line], expected: Set[str]) -> Header:
    """The first row that names two expected columns, or else the one that comes closest."""
    best = Header()
    for index, (_, cells) in enumerate(islice(lines, HEADER_SEARCH_ROWS)):
        names = set(map(column_name, cells)) - {""}
        header = Header(index, len(names & expected), len(names))
        if header.is_certain:
            return header
        if header.likelihood > best.likelihood:
            best = header
    return best


def from_grid(
    name: str,
    lines: Iterable[Line],
    expected: Set[str],
    place: Callable[[int, int], str],
    streams: bool = False,
) -> Sheet:
    """The table under the header. `place` words a row's position and its line's number."""
    rest = iter(lines)
    if not (first := list(islice(rest, HEADER_SEARCH_ROWS))):
        raise InputError(f"{name} is empty.", "Add a header and at least one row.")
    header = find_header(first, expected)
    headings = list(first[header.index][1])
    limits.check_columns(name, len(headings))
    numbers, shape = Spool[int]() if streams else list[int](), _Shape(headings)

    def records() -> Iterator[Record]:
        # Files that were joined end to end repeat their header.
        body = (line for line in chain(first[header.index + 1 :], rest) if line[1] != headings)
        for index, (number, cells) in enumerate(body):
            numbers.extend((number,))
            shape.see(index, cells)
            yield dict(zip(headings, cells, strict=False))

    sheet = under_headings(name, headings, records(), streams)
    sheet.place = lambda index: place(index + 1, numbers[index])
    # Under a header with no known name, the missing column is the more useful thing to report.
    if header.known and sheet.records:
        shape.check(sheet)
    return sheet


class _Shape:
    """Whether the rows fit under their header, which takes all of them to tell."""

    def __init__(self, headings: list[object]) -> None:
        named = [position for position, heading in enumerate(headings) if column_name(heading)]
        self._width, self._end = len(headings), max(named, default=-1) + 1
        # Nameless columns to the left of the table are an index.
        self._gaps = sorted(set(range(min(named, default=0), self._end)).difference(named))
        self._first_of_width: dict[int, int] = {}
        self._first_stray: dict[int, int] = {}

    def see(self, index: int, cells: Sequence[object]) -> None:
        self._first_of_width.setdefault(len(cells), index)
        if self._gaps or len(cells) > self._end:
            for position in (*self._gaps, *range(self._end, len(cells))):
                if position < len(cells) and not is_blank(cells[position]):
                    self._first_stray.setdefault(position, index)

    def check(self, sheet: Sheet) -> None:
        widths = self._first_of_width
        if len(widths) > 1 or min(widths) < self._end:
            width = next(width for width in widths if width != self._width)
            raise sheet.error(
                widths[width],
                f"has {width} cell(s), but the header has {self._width}",
                "Give every row a cell for each column, and put double quotes around text that "
                "holds a separator or a line break.",
            )
        if self._first_stray:
            position, index = min(self._first_stray.items())
            raise sheet.error(
                index,
                f"has a value in column {position + 1}, which has no name",
                "Name or delete that column, or put double quotes around text that holds "
                "a separator.",
            )
