"""Writing records for people and their tools."""

import csv
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from gaugeblock.core.errors import InputError
from gaugeblock.tables.cells import FORMULA_GUARD, as_text, plain, whole_characters

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the `InputError` that `write_records` would raise after long work."""
    _format_of(Path(path))
    check_replaceable(Path(path))


def write_records(path: str | os.PathLike[str], records: Iterable[Mapping[str, Any]]) -> None:
    """Write `.jsonl`, `.json`, `.csv` or `.tsv`. The file is replaced whole or not at all."""
    text = _format_of(Path(path))(list(map(plain, records)))
    replace_whole(Path(path), whole_characters(text))


def check_replaceable(path: Path) -> None:
    """Raise now the `InputError` that `replace_whole` would raise after long work."""
    with _scratch_beside(path) as scratch:
        scratch.touch()


def replace_whole(path: Path, content: str | bytes) -> None:
    with _scratch_beside(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path.resolve())


def _format_of(path: Path) -> Callable[[list[dict[str, Any]]], str]:
    if os.path.isdir(path):  # noqa: PTH112, since Path's raises on a long name
        raise InputError(f"{path} is a folder.", f"Name a file, such as {path / 'out.jsonl'}.")
    if path.suffix.lower() not in _FORMATS:
        raise InputError(
            f"The name {path.name} does not end in a format that can be written.",
            "End it in .jsonl, .json, .csv or .tsv.",
        )
    return _FORMATS[path.suffix.lower()]


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.resolve().parent) as folder:
            yield Path(folder, path.name)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}.",
            "Check that its folder exists, has room and may be written to.",
        ) from None


def _json_lines(records: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _json(records: list[dict[str, Any]]) -> str:
    return json.dumps(records, ensure_ascii=False, indent=2) + "\n"


def _delimited(separator: str, records: list[dict[str, Any]]) -> str:
    headings = list(dict.fromkeys(heading for record in records for heading in record))
    buffer = StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    writer.writerow(map(_cell, headings))
    writer.writerows([_cell(record.get(heading)) for heading in headings] for record in records)
    text = buffer.getvalue()
    # Excel takes a file without the mark for a Windows code page.
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"


def _cell(value: object) -> str:
    text = as_text(value)
    if isinstance(value, str) and _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return FORMULA_GUARD + text
    return text


_FORMATS: dict[str, Callable[[list[dict[str, Any]]], str]] = {
    ".jsonl": _json_lines,
    ".json": _json,
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
}
