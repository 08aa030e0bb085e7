"""Reading a user's file as the project has learnt to: with its column names and kind of label."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from gaugeblock import tables
from gaugeblock.core import states
from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.spool import beside, pages, typed
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.links import refuse_own
from gaugeblock.tables import Source

if TYPE_CHECKING:
    from gaugeblock.engine.naming import Reference

Columns: TypeAlias = Mapping[str, str] | None


def names(columns: Columns) -> dict[str, str]:
    return {tables.column_name(k): tables.column_name(v) for k, v in (columns or {}).items()}


def paths(sources: Iterable[Source | None]) -> list[Path]:
    return [Path(source).resolve() for source in sources if isinstance(source, str | PathLike)]


def check_output(output: str | PathLike[str] | None, sources: Sequence[Source]) -> None:
    if output is not None:
        if Path(output).resolve() in paths(sources):
            raise InputError(f"{output} is the file being scored.", "Write to another file.")
        tables.check_writable(Path(output))


def read(
    space: Workspace,
    source: Source,
    columns: Columns,
    criteria: "Sequence[Reference | None]" = (),
    labelled: bool = False,
    answers: bool = False,
    streams: bool = False,
    usual: Columns = None,
) -> tables.Table:
    """The placeholders of a prompt among `criteria` may show which columns are meant.

    `usual` adds to the mappings that the project has learnt.
    """
    history, mapped = space.history, names(columns)
    labels = {mapped["label"]} if mapped.get("label") else history.label_columns
    for ours, theirs in mapped.items():
        if theirs in labels and ours != "label":
            raise InputError(
                f"{theirs} holds labels, which no rule may see.", f"Map {ours} to another column."
            )
    placeholders = _placeholders(criteria) if criteria else []
    hints = tables.Hints(placeholders, labelled and not history.kind) if placeholders else None
    table = tables.read_table(
        source,
        columns=columns,
        usual={**history.mappings, **(usual or {})},
        kind=history.kind,
        hints=hints,
        answers=answers,
        streams=streams,
        progress=space.progress,
    )
    refuse_own(space.folder, table.databases)
    if table.rows and table.rows[0].has(states.STATE):
        base, in_file = Path(table.path).parent, isinstance(source, str | PathLike)
        pinned = (states.pinned(list(p), base, space.folder, in_file) for p in pages(table.rows))
        table.rows = beside(table.rows, chain.from_iterable(pinned), typed(Row))
    if answers:
        from gaugeblock.engine.labelling import returns

        table = returns.sort_out(space, table)
    for note in table.notes:
        space.progress(note)
    if table.inferred:
        taken = ", ".join(f"{theirs} as the {ours}" for ours, theirs in table.inferred.items())
        space.progress(f"Taking {taken}. To choose others, pass --column.")
    return table


def _placeholders(criteria: "Sequence[Reference | None]") -> list[str]:
    from gaugeblock.engine import naming

    return [name for criterion in criteria for name in naming.placeholders_of(criterion)]
