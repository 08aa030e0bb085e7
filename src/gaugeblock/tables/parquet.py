"""Parquet."""

from collections.abc import Iterator
from typing import IO

from arro3.io import read_parquet as read_batches

from gaugeblock.tables import limits
from gaugeblock.tables.sheet import Record, Sheet, under_headings


def read_parquet(name: str, file: IO[bytes], stored: int, streams: bool) -> Sheet:
    batches = read_batches(file)
    headings = batches.schema.names

    def records() -> Iterator[Record]:
        size = 0
        for batch in batches:
            size += batch.nbytes
            limits.check_unpacked(name, size, stored, streams)
            columns = [column.to_pylist() for column in batch.columns]
            yield from (dict(zip(headings, row, strict=True)) for row in zip(*columns, strict=True))

    return under_headings(name, headings, records(), streams)
