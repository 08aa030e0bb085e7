"""Sizes past which a source is refused instead of exhausting the machine."""

from gaugeblock.core.errors import InputError

FILE_BYTES = 2_000_000_000
ROWS = 5_000_000
CELLS = 100_000_000
CELL_CHARACTERS = 10_000_000
NESTING = 100


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} holds more than {FILE_BYTES / 1e9:g} GB of data, which is the limit.",
            "Split it into smaller files.",
        )


def check_rows(name: str, count: int) -> None:
    if count > ROWS:
        raise InputError(
            f"There are more than {ROWS:,} rows in {name}, which is the limit.",
            "Split them into smaller files.",
        )


def check_cells(name: str, rows: int, columns: int) -> None:
    if rows * columns > CELLS:
        raise InputError(
            f"There are {rows:,} rows of {columns:,} columns in {name}, past the limit of "
            f"{CELLS:,} cells.",
            "Remove the columns that you do not need, or split the rows into smaller files.",
        )
