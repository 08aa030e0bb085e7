"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from io import StringIO
from itertools import islice

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits
from gaugeblock.tables.grid import (
    HEADER_SEARCH_ROWS,
    Header,
    Line,
    filled_lines,
    find_header,
    from_grid,
)
from gaugeblock.tables.sheet import Sheet

_SEPARATORS = ",\t;|"
_SAMPLE_CHARACTERS = 200_000
# The line stays, emptied, so that later lines keep their numbers.
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(name: str, text: str, expected: Set[str]) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    separators = _SEPARATORS
    if declared := _EXCEL_SEPARATOR_LINE.match(text):
        separators, text = declared[1], text[declared.end() :]
    separator, padding = _dialect(text[:_SAMPLE_CHARACTERS], separators, expected)
    if padding:
        text = _unpadded(text, separator, padding)
    lines = filled_lines(_lines(name, text, separator))
    return from_grid(name, lines, expected, "row {} (line {})".format)


def _dialect(sample: str, separators: str, expected: Set[str]) -> tuple[str, int]:
    """The separator that makes the best header, and how many spaces always follow it.

    Only the header is asked, since outputs are full of commas, semicolons and tabs.
    """
    trials: list[tuple[Header, str, int]] = []
    for separator in separators:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(StringIO(sample, newline=""), delimiter=separator)
            rows.extend(islice(filter(any, reader), HEADER_SEARCH_ROWS))
        unquoted = [[cell.strip(' "') for cell in cells] for cells in rows]
        header = find_header(enumerate(unquoted), expected)
        later_headings = rows[header.index][1:] if rows else []
        padding = min((len(cell) - len(cell.lstrip(" ")) for cell in later_headings), default=0)
        trials.append((header, separator, padding))
    _, separator, padding = max(trials, key=lambda trial: trial[0].likelihood)
    return separator, padding


def _unpadded(text: str, separator: str, padding: int) -> str:
    """Drop the spaces after separators. `skipinitialspace` would drop a cell's indentation too."""
    cell_start = rf'(?:^|({re.escape(separator)}) {{0,{padding}}})(?: *+("(?:[^"]++|"")*+"))?'
    return re.sub(cell_start, r"\1\2", text, flags=re.MULTILINE)


def _lines(name: str, text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, strict=True)
    start = 1
    try:
        for count, cells in enumerate(reader):
            limits.check_rows(name, count)
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"In {name}, a cell on line {start} is longer than the limit of "
                f"{limits.CELL_CHARACTERS:,} characters.",
                "Shorten it, or close its quote if that was left open.",
            ) from None
        raise InputError(
            f"In {name}, the row on line {start} has a quote that is not closed where its "
            "cell ends.",
            'Put the whole cell in double quotes, and write each quote inside it twice ("").',
        ) from None
