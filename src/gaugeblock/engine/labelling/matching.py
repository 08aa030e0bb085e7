"""Which of the cases that were asked for a row is, after a spreadsheet has had its way with it."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from gaugeblock.core.cases import Case, Row
from gaugeblock.core.lazy import regex
from gaugeblock.tables.marks import CUT, TEXTS
from gaugeblock.tables.names import PAIR

_INVISIBLE = regex(r"_x00[01][0-9a-fA-F]_|[\s\x00-\x1f\u2060\ufeff]+")
_NUMBER = regex(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
# Old spreadsheets cut a cell at 255 characters, some of which are spaces.
_SHORTEST_CUT = 150


def ticket(key: str) -> str:
    """A case's key in a sheet, with a word in front so that it is never taken for a number."""
    return f"case-{key[:12]}"


def texts_of(case: Case) -> dict[str, str]:
    outputs = zip(PAIR if len(case.outputs) > 1 else ["output"], case.outputs, strict=True)
    return {"input": case.input, "context": case.context, **dict(outputs)}


class Index:
    """Cases by all that a row may still say about them."""

    def __init__(self, rows: Mapping[str, Row], names: Sequence[str] = TEXTS) -> None:
        """`names` are the columns of text that came back."""
        self.rows, self._names = rows, names
        self.by_ticket = {ticket(key): key for key in rows}
        self._by_id: dict[str, list[str]] = defaultdict(list)
        for key, row in rows.items():
            self._by_id[_worn(row.id)].append(key)

    def with_id(self, id_: str) -> list[str]:
        keys = self._by_id.get(_worn(id_), [])
        return [key for key in keys if self.rows[key].id == id_] or keys

    def with_texts(self, texts: Mapping[str, str]) -> list[str]:
        return self._by_texts.get(self._worn_texts(texts), [])

    def fits(self, key: str, texts: Mapping[str, str]) -> bool:
        whole = self._worn_texts(texts_of(self.rows[key].case))
        return all(
            came == went or (len(came) >= _SHORTEST_CUT and went.startswith(came))
            for came, went in zip(self._worn_texts(texts), whole, strict=True)
        )

    @cached_property
    def _by_texts(self) -> dict[tuple[str, ...], list[str]]:
        found = defaultdict(list)
        for key, row in self.rows.items():
            found[self._worn_texts(texts_of(row.case))].append(key)
        return found

    def _worn_texts(self, texts: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(_worn(texts.get(name, "").removesuffix(CUT)) for name in self._names)


def _worn(text: str) -> str:
    """Without what spreadsheets change: spacing, a formula's escape, a number's spelling."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).lstrip("'")
    if _NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.14g}"
    return text.lower() if text in ("True", "TRUE", "False", "FALSE") else text
