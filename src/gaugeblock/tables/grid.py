"""Finding the table among a spreadsheet's titles, margins and empty rows."""

from collections.abc import Callable, Iterable, Sequence, Set
from itertools import islice
from typing import TypeAlias

from msgspec import Struct

from gaugeblock.core.errors import InputError
from gaugeblock.tables.cells import is_blank
from gaugeblock.tables.names import column_name
from gaugeblock.tables.sheet import Sheet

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


def filled_lines(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not all(map(is_blank, line[1]))]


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
    name: str, lines: list[Line], expected: Set[str], place: Callable[[int, int], str]
) -> Sheet:
    """The table under the header. `place` words a row's position and its line's number."""
    if not lines:
        raise InputError(f"{name} is empty.", "Add a header and at least one row.")
    header = find_header(lines, expected)
    headings = list(lines[header.index][1])
    # Files that were joined end to end repeat their header.
    body = [line for line in lines[header.index + 1 :] if line[1] != headings]
    numbers = [number for number, _ in body]
    rows = [cells for _, cells in body]
    records = [dict(zip(headings, cells, strict=False)) for cells in rows]
    sheet = Sheet(name, headings, records, lambda index: place(index + 1, numbers[index]))
    # Under a header with no known name, the missing column is the more useful thing to report.
    if header.known and rows:
        _check_shape(sheet, rows)
    return sheet


def _check_shape(sheet: Sheet, rows: list[Sequence[object]]) -> None:
    named = [position for position, heading in enumerate(sheet.headings) if column_name(heading)]
    width = len(sheet.headings)
    widths = set(map(len, rows))
    if len(widths) > 1 or min(widths) <= named[-1]:
        index = next(index for index, cells in enumerate(rows) if len(cells) != width)
        raise sheet.error(
            index,
            f"has {len(rows[index])} cell(s), but the header has {width}",
            "Give every row a cell for each column, and put double quotes around text that "
            "holds a separator or a line break.",
        )
    # Nameless columns to the left of the table are an index.
    for position in sorted(set(range(named[0], max(widths))).difference(named)):
        for index, cells in enumerate(rows):
            if not is_blank(cells[position]):
                raise sheet.error(
                    index,
                    f"has a value in column {position + 1}, which has no name",
                    "Name or delete that column, or put double quotes around text that holds "
                    "a separator.",
                )
