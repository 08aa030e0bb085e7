"""The parts of a row, each read down its whole column."""

import os
import re
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from operator import contains, is_, itemgetter
from pathlib import Path
from typing import Any, TypeVar, get_args

from gaugeblock.core.cases import JUDGE_PREFIX, Kind, Tier, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.tables import chat, limits
from gaugeblock.tables.cells import CellError, as_text
from gaugeblock.tables.labels import Labels
from gaugeblock.tables.layout import Layout
from gaugeblock.tables.sheet import Sheet, quoted
from gaugeblock.tables.values import Values, Verdicts

T = TypeVar("T")

_TIERS: dict[str, Tier | None] = {"": None} | {tier: tier for tier in get_args(Tier)}
_PRINTED_FLOAT = re.compile(r"(-?(0|[1-9][0-9]*)\.(0|[0-9]*[1-9]))?")


def _is_plain_text(cells: list[Any]) -> bool:
    """Whether no cell needs cleaning or could hold JSON, found without a Python call for each."""
    if set(map(type, cells)) != {str} or max(map(len, cells)) > limits.CELL_CHARACTERS:
        return False
    starts = set(map(itemgetter(slice(1)), cells))
    return (
        starts.isdisjoint("[{")
        and all(map(str.isascii, cells))
        and not any(map(contains, cells, repeat("\r")))
    )


class Fields:
    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self._sheet = sheet
        self._layout = layout
        self._headings = layout.headings

    def inputs(self) -> list[str]:
        shared = self._headings["input"] in map(self._headings.get, self._layout.outputs)
        inputs = self._texts("input", chat.prompt_text if shared else chat.input_text)
        for index, text in enumerate(inputs):
            if not text or text.isspace():
                raise self._sheet.error(
                    index,
                    f"has no input in the column {quoted(self._headings['input'])}",
                    "Fill it in, delete the row, or choose another with `--column input=NAME`.",
                )
        return inputs

    def outputs(self) -> list[tuple[str, ...]]:
        for heading in map(self._headings.get, self._layout.outputs):
            for index, record in enumerate(self._sheet.records):
                if heading not in record:
                    raise self._sheet.error(
                        index, f"has no {quoted(heading)}", 'Add it, as "" if it was empty.'
                    )
        columns = [self._texts(name, chat.output_text) for name in self._layout.outputs]
        return list(zip(*columns, strict=True))

    def contexts(self) -> list[str]:
        return self._texts("context", chat.context_text)

    def identifiers(self, name: str) -> list[str]:
        return list(map(str.strip, self._texts(name, as_text)))

    def databases(self, folder: Path) -> list[str]:
        written = self.identifiers("database")
        found = {"": ""}
        for index, text in enumerate(written):
            if text not in found:
                path = folder / text.replace("\\", "/")
                if not os.path.isfile(path):  # noqa: PTH113, since Path's raises on long text
                    raise self._sheet.error(
                        index,
                        f"names the database {quoted(text)}, but there is no such file",
                        f"Give a SQLite file's path relative to {folder.resolve()}, or pass "
                        "`--column database=` to ignore the column.",
                    )
                found[text] = str(path.resolve())
        return [found[text] for text in written]

    def splits(self) -> list[Tier | None]:
        if "split" not in self._headings:
            return [None] * len(self._sheet.records)
        written = self.identifiers("split")
        for index, text in enumerate(written):
            if text.lower() not in _TIERS:
                raise self._sheet.error(
                    index,
                    f"has the split {quoted(text)}, which is not dev, gate or final",
                    "Pass `--column split=` to ignore the column and have the tiers chosen for "
                    "you, or change its values to dev, gate or final.",
                )
        return [_TIERS[text.lower()] for text in written]

    def labels(self, hint: Kind | None) -> tuple[Sequence[Verdict | None], Kind | None]:
        heading = self._headings.get("label")
        verdicts = self._read("label", Verdicts(self._sheet, heading).of, None)
        labels = Labels(self._sheet, heading, verdicts)
        paired = len(self._layout.outputs) > 1
        return labels.of_pairs() if paired else labels.of_single_outputs(hint)

    def others(self) -> list[dict[str, Verdict]]:
        """Every row's recorded verdicts and remaining columns."""
        readers = {
            name: (Verdicts if name.startswith(JUDGE_PREFIX) else Values)(self._sheet, heading)
            for name, heading in self._layout.others.items()
        }
        names, lookups = list(readers), list(readers.values())
        headings = [reader.heading for reader in lookups]
        rows = []
        for index, record in enumerate(self._sheet.records):
            # A wide file spends its time here, so a familiar cell runs no Python code at all.
            try:
                values = list(map(dict.__getitem__, lookups, map(record.get, headings)))
            except (TypeError, CellError):
                values = [self._value(index, name, reader) for name, reader in readers.items()]
            row: dict[str, Any] = dict(zip(names, values, strict=True))
            if None in values:
                for name in compress(names, map(is_, values, repeat(None))):
                    del row[name]
            rows.append(row)
        return rows

    def _value(self, index: int, name: str, reader: Values) -> Verdict | None:
        try:
            return reader.of(self._sheet.records[index].get(reader.heading))
        except CellError as error:
            raise self._unusable(index, name, error) from None

    def _texts(self, name: str, read: Callable[[object], str]) -> list[str]:
        if name not in self._headings:
            return [""] * len(self._sheet.records)
        cells: list[Any] = self._sheet.cells(self._headings[name])
        texts = cells if _is_plain_text(cells) else self._read(name, read, "")
        # A numeric column saved as text has 42.0 where every other format has 42.
        if any(texts) and all(map(_PRINTED_FLOAT.fullmatch, texts)):
            return [text.removesuffix(".0") for text in texts]
        return texts

    def _read(self, name: str, read: Callable[[object], T], absent: T) -> list[T]:
        if name not in self._headings:
            return [absent] * len(self._sheet.records)
        values: list[T] = []
        try:
            values.extend(map(read, self._sheet.cells(self._headings[name])))
        except CellError as error:
            raise self._unusable(len(values), name, error) from None
        return values

    def _unusable(self, index: int, name: str, error: CellError) -> InputError:
        return self._sheet.error(
            index,
            f"has a cell in the column {quoted(self._headings[name])} that {error}",
            f"Change the cell, or pass `--column {name}=` to ignore the column.",
        )
