"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import islice
from typing import IO

from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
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
_EXCEL_SEPARATOR_LINE = regex(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(name: str, file: IO[str], expected: Set[str], streams: bool) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    separators, sample = _SEPARATORS, file.read(_SAMPLE_CHARACTERS)
    file.seek(0)
    if declared := _EXCEL_SEPARATOR_LINE.match(sample):
        separators, sample = declared[1], sample[declared.end() :]
        file.read(declared.end())
    separator, padding = _dialect(sample, separators, expected)
    lines = filled_lines(_lines(name, file, separator, padding, streams))
    return from_grid(name, lines, expected, "row {} (line {})".format, streams)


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


def _unpadded(lines: Iterable[str], separator: str, padding: int) -> Iterator[str]:
    """Drop the spaces after separators. `skipinitialspace` would drop a cell's indentation too."""
    cell_start = re.compile(
        rf'(?:^|({re.escape(separator)}) {{0,{padding}}})(?: *+("(?:[^"]++|"")*+(?:"|(\Z))))?'
    )
    is_open = False
    for line in lines:
        # A cell that runs on from the line above gets its opening quote again.
        resumed = '"' * is_open + line
        yield cell_start.sub(r"\1\2", resumed)[is_open:]
        is_open = any(cell[3] is not None for cell in cell_start.finditer(resumed))


def _lines(name: str, file: IO[str], separator: str, padding: int, streams: bool) -> Iterator[Line]:
    start, length = 1, 0

    def measured() -> Iterator[str]:
        nonlocal length
        for text in iter(partial(file.readline, limits.ROW_CHARACTERS + 1), ""):
            limits.check_row_length(name, start, length := length + len(text))
            yield text

    texts = _unpadded(measured(), separator, padding) if padding else measured()
    reader = csv.reader(texts, delimiter=separator, strict=True)
    try:
        for count, cells in enumerate(reader):
            limits.check_rows(name, count, streams)
            limits.check_columns(name, len(cells))
            # A table that was copied from a chat still has the fence around it.
            if len(cells) != 1 or not cells[0].startswith("```"):
                yield start, cells
            start, length = reader.line_num + 1, 0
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
