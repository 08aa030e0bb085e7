"""Recorded verdicts, labels and other columns, whose cells may be numbers."""

from functools import cached_property

from gaugeblock.core.cases import Verdict
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.tables.cells import LARGEST_EXACT_INTEGER, as_text
from gaugeblock.tables.notation import has_decimal_commas, is_local, read_number
from gaugeblock.tables.sheet import Sheet

_REMEMBERED_AT_MOST = 1000


class Values(dict[object, Verdict | None]):
    """Looks up a column's cells as text or numbers, reading each common cell only once."""

    def __init__(self, sheet: Sheet, heading: object) -> None:
        self._sheet = sheet
        self.heading = heading

    def __missing__(self, cell: object) -> Verdict | None:
        if (type(cell) is float or type(cell) is int) and abs(cell) < LARGEST_EXACT_INTEGER:
            return float(cell)
        if type(cell) is bool:
            return self["true" if cell else "false"]
        value = self._read(cell)
        # Only text is remembered, since True and 1 are one key to a dict.
        if len(self) < _REMEMBERED_AT_MOST and (type(cell) is str or cell is None):
            self[cell] = value
        return value

    def of(self, cell: object) -> Verdict | None:
        """Like indexing, but also for a cell that is a list or an object."""
        try:
            return self[cell]
        except TypeError:
            return self._read(cell)

    def _read(self, cell: object) -> Verdict | None:
        text = as_text(cell)
        if not (word := text.strip()):
            return None
        number = read_number(
            word, type(cell) is str and is_local(word) and self._has_decimal_commas
        )
        # A longer number is an identifier, whose digits a float would lose.
        if number is not None and abs(number) < LARGEST_EXACT_INTEGER:
            return number
        return self._read_text(text)

    def _read_text(self, text: str) -> Verdict | None:
        # Python, JSON and Excel each capitalise these their own way.
        return text.lower() if text in ("True", "TRUE", "False", "FALSE") else text

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = self._sheet.cells(self.heading)
        return has_decimal_commas(filter(None, (c.strip() for c in cells if type(c) is str)))


class Verdicts(Values):
    """Looks up a column's cells as verdicts. A cell that spells none stays as it is."""

    def _read_text(self, text: str) -> Verdict | None:
        try:
            return parse_verdict(text)
        except ValueError:
            return text
