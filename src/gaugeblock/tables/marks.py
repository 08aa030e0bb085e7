"""What labellers wrote in a table, read without needing whole cases."""

from collections.abc import Mapping
from typing import NamedTuple

from gaugeblock.core.cases import Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.tables.cells import CellError, as_text
from gaugeblock.tables.layout import headings_by_name
from gaugeblock.tables.names import PAIR, column_name
from gaugeblock.tables.sheet import Sheet, quoted
from gaugeblock.tables.values import Verdicts

KEY = "gaugeblock_key"
"""The column that names each exported case, whatever happens to its id and its text."""
TEXTS = ("input", "context", "output", *PAIR)
REMARKS = ("note", "labeller")
COLUMNS = ("id", *TEXTS, "reference", "database", "label", *REMARKS, KEY)
"""Those that an exported sheet may have."""
CUT = " [cut short]"
"""Ends a text that a workbook could not hold."""


class Reply(NamedTuple):
    """A row that answers a case which was asked for."""

    key: str
    verdict: Verdict | None
    is_unsure: bool
    note: str
    labeller: str


class Marks:
    """A mapping counts only where its column is there, since a sheet keeps our own names."""

    def __init__(self, sheet: Sheet, columns: Mapping[str, str], usual: Mapping[str, str]) -> None:
        self.sheet, found = sheet, headings_by_name(sheet)
        chosen = {ours: theirs for ours, theirs in usual.items() if ours not in found}
        chosen |= {column_name(ours): column_name(theirs) for ours, theirs in columns.items()}
        self._headings = {name: h for name, h in found.items() if chosen.get(name) != ""}
        self._headings |= {ours: found[name] for ours, name in chosen.items() if name in found}
        ours = {self._headings[name] for name in COLUMNS if name in self._headings}
        self.has_other_columns = len(ours) < len(found)
        self._labels = Verdicts(sheet, self._headings.get("label"))
        self.refusal: InputError | None = None
        """Why the rows cannot be cases, if they cannot."""

    def __len__(self) -> int:
        return len(self.sheet.records)

    def __contains__(self, name: str) -> bool:
        return name in self._headings

    def text(self, index: int, name: str) -> str:
        if name not in self:
            return ""
        try:
            return as_text(self.sheet.records[index].get(self._headings[name])).strip()
        except CellError as error:
            problem = f"has a cell in the column {quoted(name)} that {error}"
            raise self.sheet.error(index, problem, "Change the cell.") from None

    def label(self, index: int) -> Verdict | None:
        """Text that spells no verdict stays as it is."""
        if not self.text(index, "label"):
            return None
        return self._labels.of(self.sheet.records[index][self._labels.heading])
