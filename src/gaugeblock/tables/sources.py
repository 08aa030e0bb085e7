"""The things that can be read: paths, dicts and data frames."""

import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from gaugeblock.core.errors import InputError
from gaugeblock.tables.files import read_file
from gaugeblock.tables.sheet import Sheet, from_records

_IN_MEMORY = "the rows"


class Frame(Protocol):
    """A pandas or Polars data frame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]] | Frame


def open_source(source: Source, expected: Set[str]) -> tuple[Sheet, Path]:
    """The source's records, and the folder that paths in them are relative to."""
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))  # noqa: PTH111, since Path's raises on `~$a.xlsx`
        return read_file(path, expected), path.parent
    return _in_memory(source), Path()


def _in_memory(source: Any) -> Sheet:
    # The class is asked, because a frame answers to the names of its columns too.
    kind = type(source)
    if hasattr(kind, "itertuples"):
        return _from_pandas(source)
    if hasattr(kind, "iter_rows"):
        return Sheet(_IN_MEMORY, source.columns, source.to_dicts())
    if hasattr(kind, "to_pylist") and hasattr(kind, "schema"):
        return Sheet(_IN_MEMORY, source.schema.names, source.to_pylist())
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"Rows cannot be read from a value of type {kind.__name__}.",
            "Pass a path, a list of dicts or a data frame.",
        )
    return from_records(_IN_MEMORY, source)


def _from_pandas(frame: Any) -> Sheet:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    headings = list(frame.columns)
    rows = frame.to_numpy(dtype=object, copy=True)
    rows[frame.isna().to_numpy(dtype=bool)] = None
    records = [dict(zip(headings, row, strict=True)) for row in rows.tolist()]
    return Sheet(_IN_MEMORY, headings, records)
