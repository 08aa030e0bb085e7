"""From a user's file to rows."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from msgspec import Struct

from gaugeblock.core.cases import Kind, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.progress import Progress, silent
from gaugeblock.core.spool import spooled, typed
from gaugeblock.tables.fields import Fields
from gaugeblock.tables.hints import Hints
from gaugeblock.tables.layout import lay_out
from gaugeblock.tables.marks import KEY, Marks, Reply
from gaugeblock.tables.names import FIELDS, column_name
from gaugeblock.tables.sheet import IN_MEMORY, Recorded
from gaugeblock.tables.sources import Source, open_source


class Table(Struct):
    name: str
    """The file's name, or "the rows"."""
    rows: Sequence[Row]
    """A list, unless the source was long and was read with `streams`."""
    kind: Kind | None
    """Pairwise for two outputs; otherwise what the labels are, or None without any."""
    mapped: dict[str, str] = {}
    """The user's name for each of ours that differs."""
    inferred: dict[str, str] = {}
    """Those of them that the hints suggested."""
    judges: dict[str, Recorded] = {}
    """What gave the verdicts in each column, where the file is a log that says so."""
    notes: list[str] = []
    """What the user should be told about it."""
    path: str = "FILE"
    """As the user gave it, for the commands that are suggested."""
    marks: Marks | None = None
    """Where it may hold answers to cases that were asked for, until those are found."""
    replies: list[Reply] = []
    """Those answers."""
    doubts: list[str] = []
    """About rows that may or may not be answers."""
    databases: set[str] = set()
    """The paths that its rows name."""

    @property
    def options(self) -> list[str]:
        """What a command needs in order to read it with the same columns."""
        return [word for pair in self.mapped.items() for word in ("--column", "=".join(pair))]


def read_table(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    usual: Mapping[str, str] | None = None,
    kind: Kind | None = None,
    hints: Hints | None = None,
    answers: bool = False,
    streams: bool = False,
    progress: Progress = silent,
) -> Table:
    """Read cases and their labels. The same data gives equal rows in every format.

    Args:
        source: A path, dicts, or a data frame.
        columns: The user's name for each of ours, as in `{"input": "question"}`. An empty name
            ignores the column.
        usual: Earlier mappings, each of which applies if the source has only the user's name.
        kind: What the project's labels are. With `graded`, 0 and 1 stay numbers.
        hints: From a judge prompt, for columns that are neither named as ours nor mapped.
        answers: Whether to keep `marks`. A source that has only those then gives no rows.
        streams: Whether to keep a long source's rows on disk. All are checked either way.

    Raises:
        InputError: The source cannot be used, or could be read in two ways.
    """
    try:
        # An iterator that streams may make garbage for minutes.
        with nullcontext() if streams else _collector_paused():
            return _read(
                source, columns or {}, usual or {}, kind, hints, answers, streams, progress
            )
    except MemoryError:
        raise InputError(
            f"There is not enough memory to read {_path_of(source, IN_MEMORY)}.",
            "Split it into smaller files. `score` needs little for JSON Lines, CSV or Parquet.",
        ) from None


def _path_of(source: Source, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _read(
    source: Source,
    columns: Mapping[str, str],
    usual: Mapping[str, str],
    expected: Kind | None,
    hints: Hints | None,
    answers: bool,
    streams: bool,
    progress: Progress,
) -> Table:
    names = [*{**usual, **columns}.values(), *(hints.placeholders if hints else ())]
    sheet, folder = open_source(source, {*FIELDS, KEY, *map(column_name, names)}, streams)
    if not sheet.records:
        raise InputError(
            f"There are no cases in {sheet.name}.", "Add rows with an input and an output."
        )
    path = _path_of(source, "FILE")
    marks = Marks(sheet, columns, usual) if answers else None
    if marks and KEY in marks:
        return Table(sheet.name, [], None, path=path, marks=marks)
    try:
        # A log's columns are known, and a judge's scores in it must not be guessed to be labels.
        layout = lay_out(sheet, columns, usual, None if sheet.judges else hints)
    except InputError as refusal:
        if not marks:
            raise
        marks.refusal = refusal
        return Table(sheet.name, [], None, path=path, marks=marks)
    fields = Fields(sheet, layout, folder, expected)
    rows = spooled(fields.rows(progress), typed(Row)) if streams else list(fields.rows(progress))
    judges = {n: sheet.judges[h] for n, h in layout.others.items() if h in sheet.judges}
    mapped, inferred = layout.mapped, layout.inferred
    table = Table(sheet.name, rows, fields.kind, mapped, inferred, judges, sheet.notes, path, marks)
    table.databases = set(fields.databases.values()) - {""}
    return table


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, yet searching them for some would double the time to read them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
