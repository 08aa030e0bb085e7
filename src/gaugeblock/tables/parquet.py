"""Parquet."""

from typing import IO

from arro3.io import read_parquet as read_batches

from gaugeblock.tables import limits
from gaugeblock.tables.sheet import Sheet, under_headings

# Few, since a long text that the file stores once is copied for each row of a batch.
_ROWS_AT_FIRST = 32
_BYTES_AT_ONCE = 2**20


def read_parquet(name: str, file: IO[bytes], stored: int, streams: bool) -> Sheet:
    # Measured first, so that content past a limit is never kept.
    rows, size, largest = 0, 0, 1
    for batch in read_batches(file, batch_size=_ROWS_AT_FIRST):
        weight = batch.nbytes
        rows, size, largest = rows + batch.num_rows, size + weight, max(largest, weight)
        limits.check_unpacked(name, size, stored, streams)
        limits.check_shape(name, rows, batch.num_columns, streams)
    batches = read_batches(
        file, batch_size=min(1024, 1 + _BYTES_AT_ONCE * _ROWS_AT_FIRST // largest)
    )
    headings = batches.schema.names
    records = (
        dict(zip(headings, row, strict=True))
        for batch in batches
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    )
    return under_headings(name, headings, records, streams)
