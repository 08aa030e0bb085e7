"""Sizes past which a source is refused instead of exhausting the machine."""

from math import inf

from gaugeblock.core.errors import InputError

FILE_BYTES = 2_000_000_000
ROWS = 5_000_000
CELLS = 100_000_000
STREAMED = 20
"""A source that streams may have this many times the bytes, rows and cells."""
EXPANSION = 200
"""Past `FILE_BYTES`, how many times its size a compressed file may hold. Text seldom reaches 50."""
SPARSENESS = 20
"""Past `CELLS`, how many cells there may be for each that a row names."""
COLUMNS = 20_000
ROW_CHARACTERS = 50_000_000
CELL_CHARACTERS = 10_000_000
NESTING = 100


def check_size(name: str, size: int, streams: bool = False) -> None:
    if size > (most := _raised(FILE_BYTES, streams)):
        raise InputError(
            f"{name} holds more than {most / 1e9:g} GB of data, which is the limit.",
            _split(streams),
        )


def check_unpacked(name: str, size: int, packed: int, streams: bool) -> None:
    check_size(name, size, streams)
    if size > max(FILE_BYTES, EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to more than {FILE_BYTES / 1e9:g} GB and {EXPANSION} times its size, "
            "which is the limit.",
            "If it is meant to hold that much, save it as JSON Lines without compression.",
        )


def check_rows(name: str, count: int, streams: bool = False) -> None:
    if count > (most := _raised(ROWS, streams)):
        raise InputError(
            f"There are more than {most:,} rows in {name}, which is the limit.", _split(streams)
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise InputError(
            f"There are more than {COLUMNS:,} columns in {name}, which is the limit.",
            "Remove the columns that you do not need.",
        )


def check_shape(
    name: str, rows: int, columns: int, streams: bool = False, named: float = inf
) -> None:
    check_rows(name, rows, streams)
    check_columns(name, columns)
    most = _raised(CELLS, streams and rows * columns <= SPARSENESS * named)
    if rows * columns > most:
        raise InputError(
            f"There are {rows:,} or more rows of {columns:,} columns in {name}, past the limit of "
            f"{most:,} cells.",
            "Remove the columns that you do not need, or split the rows into smaller files.",
        )


def check_row_length(name: str, line: int, length: int) -> None:
    if length > ROW_CHARACTERS:
        raise InputError(
            f"In {name}, the row on line {line} is longer than the limit of "
            f"{ROW_CHARACTERS:,} characters.",
            "Shorten it, and check that each row ends its line.",
        )


def _raised(limit: int, streams: bool) -> int:
    return limit * STREAMED if streams else limit


def _split(streams: bool) -> str:
    further = f" `score` takes {STREAMED} times as much as JSON Lines, CSV or Parquet."
    return "Split it into smaller files." + ("" if streams else further)
