"""JSON and JSON Lines, whichever of the two the file's name promised."""

import json
import re
from collections.abc import Iterator, Set
from itertools import chain, compress, count, islice
from typing import IO, Any

import msgspec

from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
from gaugeblock.core.spool import Spool
from gaugeblock.tables import limits, logs
from gaugeblock.tables.chat import is_chat
from gaugeblock.tables.names import column_name
from gaugeblock.tables.sheet import Sheet, by_position, from_records, quoted

_ALSO_IN_WRAPPERS = {"id", "task", "system", "split", "context", "database", "label"}
_WHITESPACE = regex(r"[\s\ufeff]*")
_LINE = regex(r".*\n|.+")
_BLOCK_CHARACTERS = 2**18


def read_json(name: str, file: IO[str], size: int, expected: Set[str], streams: bool) -> Sheet:
    documents = _Documents(name, file, size)
    rest = iter(documents)
    first = list(islice(rest, 2))

    def whole() -> list[Any]:
        limits.check_size(name, size)
        return [*first, *rest]

    if log := logs.from_json(name, first, whole):
        return log
    if len(first) == 1:
        try:
            return from_records(name, _unwrapped(name, first[0], expected))
        except RecursionError:
            raise _too_deep(name) from None
    return from_records(name, chain(first, rest), documents.place, streams)


class _Documents:
    """The values in a file, parsed some lines at a time."""

    def __init__(self, name: str, file: IO[str], size: int) -> None:
        self._name, self._file, self._size = name, file, size
        self._line = 1
        self._numbers = Spool[list[int]]()
        self._has_one_a_line = True

    def place(self, index: int) -> str:
        numbers = islice(chain.from_iterable(self._numbers), index, None)
        return by_position(index) + (f" (line {next(numbers)})" if self._has_one_a_line else "")

    def __iter__(self) -> Iterator[Any]:
        text, is_first = "", True
        while more := self._file.read(max(_BLOCK_CHARACTERS, len(text))):
            ending = self._file.readline(limits.ROW_CHARACTERS + 1)
            text += more + ending
            end = text.rfind("\n") + 1 if len(ending) > limits.ROW_CHARACTERS else len(text)
            documents, rest = self._parse(text[:end], is_last=False)
            text = rest + text[end:]
            if is_first and text and not documents:
                # One value that may fill the file.
                limits.check_size(self._name, self._size)
                text += self._file.read()
                break
            is_first = is_first and not documents
            limits.check_row_length(self._name, self._line, len(text))
            yield from documents
        yield from self._parse(text, is_last=True)[0]

    def _parse(self, text: str, is_last: bool) -> tuple[list[Any], str]:
        """The values that are whole, and the beginning of one that runs on."""
        try:
            try:
                documents, rest = msgspec.json.Decoder().decode_lines(text), ""
            except msgspec.DecodeError:
                documents, rest = _python_documents(text, is_last)
        except json.JSONDecodeError as error:
            problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            found = quoted(text[error.pos]) if error.pos < len(text) else "the end of the file"
            raise InputError(
                f"{self._name} is not valid JSON at line {self._line + error.lineno - 1}, "
                f"column {error.colno} ({found}): {problem}.",
                "Correct it there, or export it again. JSON allows no comments or trailing commas.",
            ) from None
        except ValueError:
            raise InputError(
                f"{self._name} holds a number with thousands of digits.",
                "Put that number in quotes.",
            ) from None
        except RecursionError:
            raise _too_deep(self._name) from None
        self._number(text[: len(text) - len(rest)], len(documents))
        return documents, rest

    def _number(self, text: str, documents: int) -> None:
        filled = (not line.isspace() for line in map(re.Match.group, _LINE.finditer(text)))
        numbers = list(islice(compress(count(self._line), filled), documents + 1))
        self._has_one_a_line &= len(numbers) == documents
        self._numbers.extend([numbers])
        self._line += text.count("\n")


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {limits.NESTING} levels deep.", "Flatten it.")


def _python_documents(text: str, is_last: bool) -> tuple[list[Any], str]:
    """Python's dialect of JSON, which has NaN and half emoji. Its errors also name the line."""
    decoder = json.JSONDecoder()
    documents: list[Any] = []
    end = 0
    while (gap := _WHITESPACE.match(text, end)) and gap.end() < len(text):
        try:
            document, end = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            if is_last or error.pos < len(text):
                raise
            return documents, text[max(end, text.rfind("\n", 0, gap.end()) + 1) :]
        documents.append(document)
    return documents, ""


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
