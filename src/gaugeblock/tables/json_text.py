"""JSON and JSON Lines, whichever of the two the file's name promised."""

import json
import re
from collections.abc import Iterator, Set
from typing import Any

import msgspec

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits, logs
from gaugeblock.tables.chat import is_chat
from gaugeblock.tables.names import column_name
from gaugeblock.tables.sheet import Sheet, from_records, quoted

_ALSO_IN_WRAPPERS = {"id", "task", "system", "split", "context", "database", "label"}
_WHITESPACE = re.compile(r"[\s\ufeff]*")


def read_json(name: str, text: str, expected: Set[str]) -> Sheet:
    documents = _documents(name, text)
    if log := logs.from_json(name, documents):
        return log
    if len(documents) == 1:
        try:
            return from_records(name, _unwrapped(name, documents[0], expected))
        except RecursionError:
            raise _too_deep(name) from None

    def place(index: int) -> str:
        numbers = [number for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        line = f" (line {numbers[index]})" if len(numbers) == len(documents) else ""
        return f"row {index + 1}{line}"

    return from_records(name, documents, place)


def _documents(name: str, text: str) -> list[Any]:
    try:
        try:
            return msgspec.json.Decoder().decode_lines(text)
        except msgspec.DecodeError:
            return list(_python_documents(text))
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        found = quoted(text[error.pos]) if error.pos < len(text) else "the end of the file"
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno} ({found}): "
            f"{problem}.",
            "Correct it there, or export it again. JSON allows no comments or trailing commas.",
        ) from None
    except ValueError:
        raise InputError(
            f"{name} holds a number with thousands of digits.", "Put that number in quotes."
        ) from None
    except RecursionError:
        raise _too_deep(name) from None


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {limits.NESTING} levels deep.", "Flatten it.")


def _python_documents(text: str) -> Iterator[Any]:
    """Python's dialect of JSON, which has NaN and half emoji. Its errors also name the line."""
    decoder = json.JSONDecoder()
    end = 0
    while (gap := _WHITESPACE.match(text, end)) and gap.end() < len(text):
        document, end = decoder.raw_decode(text, gap.end())
        yield document


def _unwrapped(name: str, document: Any, expected: Set[str]) -> list[Any]:
    """The rows in a file's only document."""
    match document:
        case list():
            return document
        case {"columns": [str(), *_] as headings, "data": [list(), *_] as rows} if all(
            isinstance(row, list) and len(row) == len(headings) for row in rows
        ):
            return [dict(zip(map(str, headings), row, strict=True)) for row in rows]
        case dict():
            return _best_reading(name, document, expected - _ALSO_IN_WRAPPERS)
    return [document]


def _best_reading(name: str, document: dict[str, Any], expected: Set[str]) -> list[Any]:
    """An object may be one row, a set of columns, or a wrapper; the names in it say which."""
    readings = {quoted(key): rows for key, rows in _lists_of_objects(document)}
    readings["the outer object"] = _transposed(document) or [document]
    if document and all(isinstance(value, dict) for value in document.values()):
        readings["its values"] = list(document.values())
    known = {key: len(expected & set(map(column_name, rows[0]))) for key, rows in readings.items()}
    most = max(known.values())
    best = [key for key in readings if known[key] == most]
    if most and len(best) > 1:
        raise InputError(
            f"{name} holds cases in several places: {', '.join(best)}.",
            "Save each list of cases as a file of its own.",
        )
    return max((readings[key] for key in best), key=len)


def _lists_of_objects(wrapper: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in wrapper.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", rows) for inner, rows in _lists_of_objects(value))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value


def _transposed(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of an object that holds whole columns, as pandas writes by default, if it does."""
    values = list(columns.values())
    if any(map(is_chat, values)):
        return []
    if all(isinstance(cells, dict) and cells.keys() == values[0].keys() for cells in values):
        values = [[cells[key] for key in values[0]] for cells in values]
    if all(isinstance(cells, list) and len(cells) == len(values[0]) for cells in values):
        return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
    return []
