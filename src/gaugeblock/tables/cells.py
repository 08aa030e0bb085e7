"""One spelling for each cell, whichever format or library delivered it."""

import datetime
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from types import EllipsisType
from typing import Any

import msgspec

from gaugeblock.tables import limits

FORMULA_GUARD = "'\N{WORD JOINER}"
"""Keeps a spreadsheet from running text as a formula.

The apostrophe does that. The invisible joiner tells it from the one in `'-'.join(words)`, so that
an exported file reads back exactly.
"""
LARGEST_EXACT_INTEGER = 2**53
_PLAIN = frozenset((str, int, bool, type(None)))


class CellError(Exception):
    """A cell cannot be used. The message completes the sentence "This cell ..."."""


def is_blank(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell or cell.isspace()
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def as_text(cell: object) -> str:
    if type(cell) is str:
        return _clean(cell)
    match value := plain(cell):
        case None:
            return ""
        case str():
            return _clean(value)
        case float() if value.is_integer() and abs(value) <= LARGEST_EXACT_INTEGER:
            return str(int(value))
        case _:
            return _clean(json.dumps(value, ensure_ascii=False))


def plain(cell: Any, depth: int = 0) -> Any:
    """The cell in JSON's types, with None for every library's mark of a missing value."""
    if type(cell) in _PLAIN:
        return cell
    if depth > limits.NESTING:
        raise CellError(f"is nested more than {limits.NESTING} levels deep")
    match cell:
        case float() | Decimal():
            return None if math.isnan(cell) else float(cell)
        case Mapping():
            return {
                str(key): value if type(value) in _PLAIN else plain(value, depth + 1)
                for key, value in cell.items()
            }
        case (EllipsisType(), str(fault)):
            raise CellError(fault)
        case list() | tuple():
            return [plain(item, depth + 1) for item in cell]
        case set() | frozenset():
            return plain(sorted(cell, key=str), depth)
        case _ if type(cell).__name__ in ("NAType", "NaTType"):
            return None
        case datetime.datetime():
            return cell.isoformat(" ").removesuffix(" 00:00:00")
        case bytes():
            try:
                return cell.decode()
            except UnicodeDecodeError:
                raise CellError("holds binary data") from None
        case _ if hasattr(cell, "tolist"):
            return plain(cell.tolist(), depth + 1)
        case _ if hasattr(cell, "model_dump"):
            return plain(cell.model_dump(), depth + 1)
        case datetime.timedelta():
            return str(cell)
    return plain(msgspec.to_builtins(cell, enc_hook=str), depth + 1)


def storable(cell: object) -> object:
    """As `plain`, but a fault waits until the cell is read, since its column may be ignored."""
    try:
        return plain(cell)
    except CellError as error:
        return ..., str(error)


def _clean(text: str) -> str:
    if len(text) > limits.CELL_CHARACTERS:
        raise CellError(f"is longer than the limit of {limits.CELL_CHARACTERS:,} characters")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    return whole_characters(text).removeprefix(FORMULA_GUARD)


def whole_characters(text: str) -> str:
    """Replace half an emoji, as a reply that was cut short can end in, which nothing can store."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text
