"""The things that can be read: paths, dicts and data frames."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits
from gaugeblock.tables.files import read_file
from gaugeblock.tables.sheet import IN_MEMORY, Record, Sheet, from_records, under_headings

_ROWS_AT_ONCE = 1000


class Frame(Protocol):
    """A pandas or Polars data frame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame


def open_source(source: Source, expected: Set[str], streams: bool = False) -> tuple[Sheet, Path]:
    """The source's records, and the folder that paths in them are relative to."""
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))  # noqa: PTH111, since Path's raises on `~$a.xlsx`
        return read_file(path, expected, streams), path.parent
    return _in_memory(source, streams), Path()


def _in_memory(source: Any, streams: bool) -> Sheet:
    # The class is asked, because a frame answers to the names of its columns too.
    kind = type(source)
    if hasattr(kind, "itertuples"):
        if levels := [name for name in source.index.names if name and name not in source.columns]:
            source = source.reset_index(levels)
        headings, records = list(source.columns), _from_pandas(source)
    elif hasattr(kind, "iter_rows"):
        headings, records = source.columns, source.iter_rows(named=True)
    elif hasattr(kind, "to_pylist") and hasattr(kind, "schema"):
        headings, records = source.schema.names, _from_arrow(source)
    elif isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"Rows cannot be read from a value of type {kind.__name__}.",
            "Pass a path, a list of dicts or a data frame.",
        )
    else:
        return from_records(IN_MEMORY, source, streams=streams)
    limits.check_shape(IN_MEMORY, len(source), len(headings), streams)
    return under_headings(IN_MEMORY, headings, records, streams)


def _from_pandas(frame: Any) -> Iterator[Record]:
    headings = list(frame.columns)
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        rows = part.to_numpy(dtype=object, copy=True)
        rows[part.isna().to_numpy(dtype=bool)] = None
        yield from (dict(zip(headings, row, strict=True)) for row in rows.tolist())


def _from_arrow(table: Any) -> Iterator[Record]:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        yield from table.slice(start, _ROWS_AT_ONCE).to_pylist()
