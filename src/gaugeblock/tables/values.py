"""Recorded verdicts, labels and other columns, whose cells may be numbers."""

import re
from functools import cached_property

from gaugeblock.core.cases import Verdict
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.tables.cells import LARGEST_EXACT_INTEGER, as_text, is_blank
from gaugeblock.tables.sheet import Sheet

# No leading zeros, no plus and no bare exponent: 007, +4420 and 12e4 are codes.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-][0-9]{1,3})?")
_COMMA_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(,[0-9]+)?([eE][+-][0-9]{1,3})?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})?")
_REMEMBERED_AT_MOST = 1000


class Values(dict[object, Verdict | None]):
    """Looks up a column's cells as text or numbers, reading each common cell only once."""

    def __init__(self, sheet: Sheet, heading: object) -> None:
        self._sheet = sheet
        self.heading = heading

    def __missing__(self, cell: object) -> Verdict | None:
        value = self._read(cell)
        # True and 1 are one key to a dict, so neither can be remembered.
        if len(self) < _REMEMBERED_AT_MOST and (type(cell) is str or cell not in (0, 1)):
            self[cell] = value
        return value

    def of(self, cell: object) -> Verdict | None:
        """Like indexing, but also for a cell that is a list or an object."""
        try:
            return self[cell]
        except TypeError:
            return self._read(cell)

    def _read(self, cell: object) -> Verdict | None:
        if (type(cell) is float or type(cell) is int) and abs(cell) < LARGEST_EXACT_INTEGER:
            return float(cell)
        text = as_text(cell)
        word = text.strip()
        if "," in word and _COMMA_NUMBER.fullmatch(word) and self._has_decimal_commas:
            word = word.replace(",", ".")
        if _NUMBER.fullmatch(word) and abs(number := float(word)) < LARGEST_EXACT_INTEGER:
            return number
        return self._read_text(text) if word else None

    def _read_text(self, text: str) -> Verdict | None:
        # Python, JSON and Excel each capitalise these their own way.
        if len(text) <= len("false") and text.lower() in ("true", "false"):
            return text.lower()
        return text

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether the column holds only numbers, and one of them, unlike 1,234, settles it."""
        words = [as_text(c).strip() for c in self._sheet.cells(self.heading) if not is_blank(c)]
        return all(map(_COMMA_NUMBER.fullmatch, words)) and any(
            "," in word and not _THOUSANDS.fullmatch(word) for word in words
        )


class Verdicts(Values):
    """Looks up a column's cells as verdicts. A cell that spells none stays as it is."""

    def _read_text(self, text: str) -> Verdict | None:
        try:
            return parse_verdict(text)
        except ValueError:
            return text
