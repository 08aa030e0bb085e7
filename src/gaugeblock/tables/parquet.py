"""Parquet."""

from io import BytesIO

from arro3.io import read_parquet as read_batches

from gaugeblock.tables import limits
from gaugeblock.tables.sheet import Record, Sheet


def read_parquet(name: str, data: bytes) -> Sheet:
    batches = read_batches(BytesIO(data))
    headings = batches.schema.names
    records: list[Record] = []
    size = 0
    for batch in batches:
        size += batch.nbytes
        limits.check_size(name, size)
        limits.check_rows(name, len(records) + batch.num_rows)
        columns = [column.to_pylist() for column in batch.columns]
        records += (dict(zip(headings, row, strict=True)) for row in zip(*columns, strict=True))
    return Sheet(name, headings, records)
