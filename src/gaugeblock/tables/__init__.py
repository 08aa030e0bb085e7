"""Reading and writing users' files."""

from gaugeblock.tables.hints import Hints, context_among
from gaugeblock.tables.names import column_name
from gaugeblock.tables.reading import Table, read_table
from gaugeblock.tables.sheet import Recorded
from gaugeblock.tables.sources import Source
from gaugeblock.tables.writing import check_writable, write_records

__all__ = [
    "Hints",
    "Recorded",
    "Source",
    "Table",
    "check_writable",
    "column_name",
    "context_among",
    "read_table",
    "write_records",
]
