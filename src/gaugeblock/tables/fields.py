"""From records to rows, a page at a time, with what only a whole column can tell."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, filterfalse, repeat
from operator import contains, is_, itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

from gaugeblock.core.cases import JUDGE_PREFIX, Case, Kind, Row, Tier, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
from gaugeblock.core.progress import Progress
from gaugeblock.core.spool import pages
from gaugeblock.tables import chat, limits
from gaugeblock.tables.cells import CellError, as_text, is_blank
from gaugeblock.tables.labels import Labels, settled
from gaugeblock.tables.layout import Layout
from gaugeblock.tables.sheet import IN_MEMORY, Record, Sheet, quoted
from gaugeblock.tables.values import Values, Verdicts

T = TypeVar("T")

_TIERS: dict[str, Tier | None] = {"": None} | {tier: tier for tier in get_args(Tier)}
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "合计"}
_PRINTED_FLOAT = regex(r"(-?(0|[1-9][0-9]*)\.(0|[0-9]*[1-9]))?")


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


class _Page(NamedTuple):
    start: int
    records: Sequence[Record]


class Fields:
    def __init__(self, sheet: Sheet, layout: Layout, folder: Path, hint: Kind | None) -> None:
        """Databases are looked for in `folder`, and `hint` is the kind of the project's labels."""
        self._sheet, self._layout, self._headings = sheet, layout, layout.headings
        self._folder, self._hint = folder, hint
        self._labels = Verdicts(sheet, self._headings.get("label"))
        self._readers = {
            name: (Verdicts if name.startswith(JUDGE_PREFIX) else Values)(sheet, heading)
            for name, heading in layout.others.items()
        }
        self._is_numeric: dict[str, bool] = {}
        self.databases = {"": ""}
        """The path of each that the rows so far have named."""

    def rows(self, progress: Progress) -> Iterator[Row]:
        total = len(self._sheet.records)
        self._refuse_totals(total - 1)
        for page in self._pages():
            yield from self._rows(page)
            if len(page.records) < total:
                progress("Reading", page.start + len(page.records), total)

    @cached_property
    def kind(self) -> Kind | None:
        verdicts = map(self._verdicts, self._pages() if "label" in self._headings else ())
        labels = Labels(self._sheet, self._labels.heading, chain.from_iterable(verdicts))
        is_paired = len(self._layout.outputs) > 1
        return labels.kind_of_pairs() if is_paired else labels.kind_of_single_outputs(self._hint)

    def _refuse_totals(self, last: int) -> None:
        """A spreadsheet's closing sum would pass for an empty output with a grade."""
        record = self._sheet.records[last]
        outputs = [record.get(self._headings[name]) for name in self._layout.outputs]
        given = record.get(self._headings["input"])
        for cell in record.values() if is_blank(given) else [given]:
            is_total = isinstance(cell, str) and cell.strip(" :").lower() in _TOTALS
            if is_total and all(map(is_blank, outputs)):
                problem = f"looks like a summary, not a case: it has {quoted(cell)} and no output"
                raise self._sheet.error(last, problem, "Delete that row.")

    def _pages(self) -> Iterator[_Page]:
        start = 0
        for records in pages(self._sheet.records):
            yield _Page(start, records)
            start += len(records)

    def _rows(self, page: _Page) -> Iterator[Row]:
        inputs, outputs = self._inputs(page), self._outputs(page)
        contexts = self._texts(page, "context", chat.context_text)
        databases, others = self._databases(page), self._others(page)
        cases = map(Case, inputs, outputs, contexts, databases, others)
        numbered = enumerate(self._identifiers(page, "id"), page.start + 1)
        ids = [given or str(position) for position, given in numbered]
        tasks, systems = self._identifiers(page, "task"), self._identifiers(page, "system")
        labels = map(settled, self._verdicts(page), repeat(self.kind))
        names = sorted(self._readers)
        blanks = [
            () if len(given) == len(names) else tuple(filterfalse(given.__contains__, names))
            for given in others
        ]
        return map(Row, cases, ids, tasks, systems, self._splits(page), labels, blanks)

    def _inputs(self, page: _Page) -> list[str]:
        shared = self._headings["input"] in map(self._headings.get, self._layout.outputs)
        inputs = self._texts(page, "input", chat.prompt_text if shared else chat.input_text)
        for index, text in enumerate(inputs, page.start):
            if not text or text.isspace():
                raise self._sheet.error(
                    index,
                    f"has no input in the column {quoted(self._headings['input'])}",
                    "Fill it in, delete the row, or choose another with `--column input=NAME`.",
                )
        return inputs

    def _outputs(self, page: _Page) -> list[tuple[str, ...]]:
        for heading in map(self._headings.get, self._layout.outputs):
            for index, record in enumerate(page.records, page.start):
                if heading not in record:
                    raise self._sheet.error(
                        index, f"has no {quoted(heading)}", 'Add it, as "" if it was empty.'
                    )
        columns = [self._texts(page, name, chat.output_text) for name in self._layout.outputs]
        return list(zip(*columns, strict=True))

    def _identifiers(self, page: _Page, name: str) -> list[str]:
        return list(map(str.strip, self._texts(page, name, as_text)))

    def _databases(self, page: _Page) -> list[str]:
        written, found = self._identifiers(page, "database"), self.databases
        for index, text in enumerate(written, page.start):
            if text not in found:
                path = self._folder / text.replace("\\", "/")
                if not os.path.isfile(path):  # noqa: PTH113, since Path's raises on long text
                    raise self._sheet.error(
                        index,
                        f"names the database {quoted(text)}, but there is no such file",
                        f"Give a SQLite file's path relative to {self._folder.resolve()}, or pass "
                        "`--column database=` to ignore the column.",
                    )
                found[text] = str(path.resolve())
        return [found[text] for text in written]

    def _splits(self, page: _Page) -> list[Tier | None]:
        if "split" not in self._headings:
            return [None] * len(page.records)
        written = self._identifiers(page, "split")
        for index, text in enumerate(written, page.start):
            if text.lower() not in _TIERS:
                raise self._sheet.error(
                    index,
                    f"has the split {quoted(text)}, which is not dev, gate or final",
                    "Pass `--column split=` to ignore the column and have the tiers chosen for "
                    "you, or change its values to dev, gate or final.",
                )
        return [_TIERS[text.lower()] for text in written]

    def _verdicts(self, page: _Page) -> list[Verdict | None]:
        if "label" not in self._headings:
            return [None] * len(page.records)
        return self._read(page, "label", self._labels.of)

    def _others(self, page: _Page) -> list[dict[str, Verdict]]:
        """Every row's recorded verdicts and remaining columns."""
        names, lookups = list(self._readers), list(self._readers.values())
        headings = [reader.heading for reader in lookups]
        rows = []
        for index, record in enumerate(page.records, page.start):
            # A wide file spends its time here, so a familiar cell runs no Python code at all.
            try:
                values = list(map(dict.__getitem__, lookups, map(record.get, headings)))
            except (TypeError, CellError):
                values = [self._value(index, record, name) for name in names]
            row: dict[str, Any] = dict(zip(names, values, strict=True))
            if None in values:
                for name in compress(names, map(is_, values, repeat(None))):
                    del row[name]
            rows.append(row)
        return rows

    def _value(self, index: int, record: Record, name: str) -> Verdict | None:
        try:
            return self._readers[name].of(record.get(self._headings[name]))
        except CellError as error:
            raise self._unusable(index, name, error) from None

    def _texts(self, page: _Page, name: str, read: Callable[[object], str]) -> list[str]:
        if name not in self._headings:
            return [""] * len(page.records)
        texts = self._as_written(page, name, read)
        # A numeric column saved as text has 42.0 where every other format has 42.
        may_change = self._sheet.name != IN_MEMORY or read is as_text
        if not (may_change and any(texts) and all(map(_PRINTED_FLOAT.fullmatch, texts))):
            return texts
        if name not in self._is_numeric:
            column = (text for one in self._pages() for text in self._as_written(one, name, read))
            self._is_numeric[name] = all(map(_PRINTED_FLOAT.fullmatch, column))
        return [text.removesuffix(".0") for text in texts] if self._is_numeric[name] else texts

    def _as_written(self, page: _Page, name: str, read: Callable[[object], str]) -> list[str]:
        cells = self._cells(page, name)
        return cells if _is_plain_text(cells) else self._read(page, name, read)

    def _cells(self, page: _Page, name: str) -> list[Any]:
        heading = self._headings[name]
        return [record.get(heading) for record in page.records]

    def _read(self, page: _Page, name: str, read: Callable[[object], T]) -> list[T]:
        values: list[T] = []
        try:
            values.extend(map(read, self._cells(page, name)))
        except CellError as error:
            raise self._unusable(page.start + len(values), name, error) from None
        return values

    def _unusable(self, index: int, name: str, error: CellError) -> InputError:
        return self._sheet.error(
            index,
            f"has a cell in the column {quoted(self._headings[name])} that {error}",
            f"Change the cell, or pass `--column {name}=` to ignore the column.",
        )
