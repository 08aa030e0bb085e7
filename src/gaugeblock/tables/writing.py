"""Writing records for people and their tools."""

import csv
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
from gaugeblock.core.spool import pages, spooled
from gaugeblock.tables.cells import FORMULA_GUARD, as_text, plain, whole_characters

_Records: TypeAlias = Iterable[dict[str, Any]]
_Format: TypeAlias = Callable[[_Records], Iterator[str]]

_FORMULA = regex(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = regex(r"-[0-9]+(\.[0-9]+)?")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now the `InputError` that `write_records` would raise after long work."""
    _format_of(Path(path))
    check_replaceable(Path(path))


def write_records(path: str | os.PathLike[str], records: Iterable[Mapping[str, Any]]) -> None:
    """Write `.jsonl`, `.json`, `.csv` or `.tsv`. The file is replaced whole or not at all."""
    texts = _format_of(Path(path))(map(plain, records))
    # Ready before the file is begun, so that a kill is unlikely to leave any of it.
    _replace(Path(path), spooled(whole_characters(text) for text in texts))


def check_replaceable(path: Path) -> None:
    """Raise now the `InputError` that `replace_whole` would raise after long work."""
    with _scratch_beside(path) as scratch:
        scratch.touch()


def replace_whole(path: Path, content: str | bytes) -> None:
    _replace(path, [content])


def _replace(path: Path, pieces: Iterable[str | bytes]) -> None:
    with _scratch_beside(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path.resolve())


def _format_of(path: Path) -> _Format:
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


def _json_lines(records: _Records) -> Iterator[str]:
    return (text + "\n" for text in map(json.JSONEncoder(ensure_ascii=False).encode, records))


def _json(records: _Records) -> Iterator[str]:
    before = "["
    for text in map(json.JSONEncoder(ensure_ascii=False, indent=2).encode, records):
        yield before + f"\n{text}".replace("\n", "\n  ")
        before = ","
    yield "[]\n" if before == "[" else "\n]\n"


def _delimited(separator: str, records: _Records) -> Iterator[str]:
    rows = spooled({heading: _cell(cell) for heading, cell in one.items()} for one in records)
    headings = {heading: _cell(heading) for heading in dict.fromkeys(chain.from_iterable(rows))}
    # Excel takes a file without the mark for a Windows code page.
    if not all("".join(row.values()).isascii() for row in chain([headings], rows)):
        yield "\N{BYTE ORDER MARK}"
    for page in chain([[headings]], pages(rows)):
        buffer = StringIO()
        csv.writer(buffer, delimiter=separator).writerows(map(row.get, headings) for row in page)
        yield buffer.getvalue()


def _cell(value: object) -> str:
    text = as_text(value)
    if isinstance(value, str) and _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return FORMULA_GUARD + text
    return text


_FORMATS: dict[str, _Format] = {
    ".jsonl": _json_lines,
    ".json": _json,
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
}
