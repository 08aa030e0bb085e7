"""Parquet."""

import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import closing
from typing import IO

from arro3.io import read_parquet as read_batches

from gaugeblock.tables import limits
from gaugeblock.tables.sheet import Sheet, under_headings

# Few, since a long text that the file stores once is copied for each row of a batch.
_ROWS_AT_FIRST = 32
_BYTES_AT_ONCE = 2**20
_MEASURE = f"""
import sys
sys.path[:] = sys.argv[1:]
from arro3.io import read_parquet
for batch in read_parquet(sys.stdin.buffer, batch_size={_ROWS_AT_FIRST}):
    print(batch.num_rows, batch.num_columns, batch.nbytes, flush=True)
"""


def read_parquet(name: str, file: IO[bytes], stored: int, streams: bool) -> Sheet:
    # Measured first, so that content past a limit is never kept.
    rows, size, largest = 0, 0, 1
    with closing(_measures(file)) as measures:
        for count, columns, weight in measures:
            rows, size, largest = rows + count, size + weight, max(largest, weight)
            limits.check_unpacked(name, size, stored, streams)
            limits.check_shape(name, rows, columns, streams)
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


def _measures(file: IO[bytes]) -> Generator[list[int], None, None]:
    """Of each batch. The reader aborts on some damage, so another process meets the file first."""
    command = [sys.executable, "-P", "-c", _MEASURE, *map(str, sys.path)]
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
    with subprocess.Popen(
        command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as reader:
        assert reader.stdout
        yield from (list(map(int, line.split())) for line in reader.stdout)
    if reader.returncode:
        raise ValueError("it is damaged or encrypted, or a cell is larger than the free memory")
    # The two processes share a position, and the file's buffer counts on its not moving.
    os.lseek(file.fileno(), position, os.SEEK_SET)
