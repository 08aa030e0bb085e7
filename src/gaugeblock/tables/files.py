"""Opening a file, and telling its format from its content."""

import gzip
import os
import tempfile
from collections.abc import Iterator, Set
from contextlib import contextmanager, nullcontext
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, cast

import webencodings  # type: ignore[import-untyped]

from gaugeblock.core.errors import InputError
from gaugeblock.core.lazy import regex
from gaugeblock.tables import limits, logs
from gaugeblock.tables.delimited import read_delimited
from gaugeblock.tables.json_text import read_json
from gaugeblock.tables.sheet import Sheet

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SIGNATURE_LENGTH = 12
_OPENING_LENGTH = 4096
_BLOCK_BYTES = 2**16
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_OPENING = regex(r'\s*(\[\s*)?\{\s*"')
_JSON_ARRAY = regex(r"\s*\[\s*\{")
_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet or xlsx"


def read_file(path: Path, expected: Set[str], streams: bool) -> Sheet:
    try:
        with _opened(path) as given, _on_disk(path.name, given, streams) as file:
            return _read(path.name, file, expected, streams)
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions."
        ) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path} changed while it was being read.", "Wait until it has been written."
        ) from None


def _opened(path: Path) -> IO[bytes]:
    if path.is_dir():
        raise InputError(f"{path} is a folder.", f"Name a {_FORMATS} file.")
    try:
        return path.open("rb")
    except (FileNotFoundError, ValueError):
        raise InputError(f"There is no file {path}.", "Check the path.") from None


@contextmanager
def _on_disk(name: str, file: IO[bytes], streams: bool) -> Iterator[IO[bytes]]:
    """What comes through a pipe, or is being unpacked, is copied to a temporary file."""
    if file.seekable() and not isinstance(file, gzip.GzipFile):
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        for block in _blocks(file):
            limits.check_size(name, copy.tell() + copy.write(block), streams)
        copy.flush()
        yield copy


def _read(name: str, file: IO[bytes], expected: Set[str], streams: bool) -> Sheet:
    size = stored = file.seek(0, os.SEEK_END)
    if is_packed := _opening(file).startswith(_GZIP):
        file = cast(IO[bytes], gzip.GzipFile(fileobj=file))
    with _reporting_damage(name, "gzip") if is_packed else nullcontext():
        opening = _opening(file)
        may_be_long = streams and not _is_read_whole(opening)
        limits.check_size(name, size, may_be_long)
        if is_packed:
            # Measured first, so that content past the limit is never kept.
            for _ in _blocks(file):
                limits.check_unpacked(name, size := file.tell(), stored, may_be_long)
            file.seek(0)
    if opening.startswith(_PARQUET):
        from gaugeblock.tables.parquet import read_parquet

        with _on_disk(name, file, streams) as plain, _reporting_damage(name, "Parquet"):
            return read_parquet(name, plain, stored, streams)
    if opening.startswith(_WORKBOOKS):
        return _read_archive(name, file.read(), expected)

    encoding = _checked_encoding(name, file)
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    is_json = suffix in _JSON_SUFFIXES or _JSON_OPENING.match(
        _opening(file).decode(encoding, "ignore")
    )
    file.seek(0)
    with TextIOWrapper(file, encoding, newline="\n" if is_json else "") as text:
        if is_json:
            return read_json(name, text, size, expected, streams)
        return read_delimited(name, text, expected, streams)


def _is_read_whole(opening: bytes) -> bool:
    is_array = _JSON_ARRAY.match(opening.decode("utf-8-sig", "ignore"))
    return bool(is_array) or opening.startswith(_WORKBOOKS)


def _read_archive(name: str, data: bytes, expected: Set[str]) -> Sheet:
    if log := logs.from_archive(name, data):
        return log
    from gaugeblock.tables.workbook import read_workbook

    with _reporting_damage(name, "a workbook"):
        return read_workbook(name, data, expected)


def _opening(file: IO[bytes]) -> bytes:
    file.seek(0)
    opening = file.read(_OPENING_LENGTH)
    file.seek(0)
    return opening


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _checked_encoding(name: str, file: IO[bytes]) -> str:
    """UTF-8, unless a byte order mark says otherwise. The whole file must be text in it."""
    remedy = f'Save it as {_FORMATS}, with text in UTF-8 (in Excel, "CSV UTF-8").'
    lines, opening, text, is_blank = 1, "", "", True
    try:
        texts, encoding = webencodings.iter_decode(_blocks(file), "utf-8", errors="strict")
        for text in texts:
            lines += text.count("\n")
            opening, is_blank = opening or text[:_SIGNATURE_LENGTH], is_blank and text.isspace()
            # Text taken from a PDF has NULs in its cells, but never where a file starts or ends.
            if "\0" in opening:
                break
    except UnicodeDecodeError as error:
        line = lines + error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{name} is not {error.encoding.upper()} text: line {line} has the byte "
            f"0x{error.object[error.start]:02X}, whose meaning depends on the encoding.",
            remedy,
        ) from None
    if "\0" in opening or text.endswith("\0"):
        raise InputError(
            f"{name} starts or ends with NUL bytes, so it is damaged, binary or not UTF-8.", remedy
        )
    if is_blank:
        raise InputError(f"{name} is empty.", "Add rows with an input and an output.")
    return "utf-8-sig" if encoding.name == "utf-8" else "utf-16"


@contextmanager
def _reporting_damage(name: str, format_name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in a Rust reader is no `Exception`.
        raise InputError(
            f"{name} cannot be read as {format_name} ({error}).",
            f"Save it again as {_FORMATS}, without a password.",
        ) from None
