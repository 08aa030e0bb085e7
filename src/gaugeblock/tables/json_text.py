"""JSON and JSON Lines, whichever of the two the file's name promised."""

import json
import re
from collections.abc import Iterator, Set
from typing import Any

import msgspec

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits
from gaugeblock.tables.names import column_name
from gaugeblock.tables.sheet import Sheet, from_records, quoted

_WHITESPACE = re.compile(r"[\s\ufeff]*")


def read_json(name: str, text: str, expected: Set[str]) -> Sheet:
    documents = _documents(name, text)
    if len(documents) == 1:
        return from_records(name, _unwrapped(name, documents[0], expected))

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
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at').removesuffix(' starting').lower()}.",
            "Correct it there, or export the file again if it was cut short.",
        ) from None
    except ValueError:
        raise InputError(
            f"{name} holds a number with thousands of digits.", "Put that number in quotes."
        ) from None
    except RecursionError:
        raise InputError(
            f"{name} is nested more than {limits.NESTING} levels deep.", "Flatten its values."
        ) from None


def _python_documents(text: str) -> Iterator[Any]:
    """Python's dialect of JSON, which has NaN and half emoji. Its errors also name the line."""
    decoder = json.JSONDecoder()
    end = 0
    while (gap := _WHITESPACE.match(text, end)) and gap.end() < len(text):
        document, end = decoder.raw_decode(text, gap.end())
        yield document


def _unwrapped(name: str, document: Any, expected: Set[str]) -> list[Any]:
    """The rows in a file's only document."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _names_columns(document, expected):
        return _transposed(document) or [document]
    if lists := dict(_lists_of_objects(document)):
        fitting = [key for key, rows in lists.items() if _names_columns(rows[0], expected)]
        if len(fitting) > 1:
            raise InputError(
                f"{name} holds several lists of rows: {', '.join(map(quoted, fitting))}.",
                "Save each list as a file of its own.",
            )
        return lists[fitting[0]] if fitting else max(lists.values(), key=len)
    if document and all(_names_columns(row, expected) for row in document.values()):
        return list(document.values())
    return _transposed(document) or [document]


def _names_columns(row: object, expected: Set[str]) -> bool:
    """Whether this is a row. A wrapper may well have an `id` and a `task`, so two are too few."""
    if not isinstance(row, dict):
        return False
    names = set(map(column_name, row)) & expected
    return bool(names - {"id", "task", "system", "split", "context", "database", "label"})


def _lists_of_objects(wrapper: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in wrapper.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", rows) for inner, rows in _lists_of_objects(value))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield key, value


def _transposed(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of an object that holds whole columns, as pandas writes by default, if it does."""
    values = list(columns.values())
    if all(isinstance(cells, dict) and cells.keys() == values[0].keys() for cells in values):
        values = [[cells[key] for key in values[0]] for cells in values]
    if all(isinstance(cells, list) and len(cells) == len(values[0]) for cells in values):
        return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
    return []
