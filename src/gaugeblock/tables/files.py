"""Opening a file, and telling its format from its content."""

import gzip
import re
from collections.abc import Iterator, Set
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import webencodings  # type: ignore[import-untyped]

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits, logs
from gaugeblock.tables.delimited import read_delimited
from gaugeblock.tables.json_text import read_json
from gaugeblock.tables.sheet import Sheet

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SIGNATURE_LENGTH = 12
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_JSON_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet or xlsx"


def read_file(path: Path, expected: Set[str]) -> Sheet:
    name = path.name
    data = _read_bytes(path)
    if data.startswith(_GZIP):
        with _reporting_damage(name, "gzip"):
            data = _unpacked(name, data)
    if data.startswith(_PARQUET):
        from gaugeblock.tables.parquet import read_parquet

        with _reporting_damage(name, "Parquet"):
            return read_parquet(name, data)
    if log := logs.from_archive(name, data):
        return log
    if data.startswith(_WORKBOOKS):
        from gaugeblock.tables.workbook import read_workbook

        with _reporting_damage(name, "a workbook"):
            return read_workbook(name, data, expected)

    text = _decode(name, data)
    del data
    if not text or text.isspace():
        raise InputError(f"{name} is empty.", "Add rows with an input and an output.")
    if Path(name.lower().removesuffix(".gz")).suffix in _JSON_SUFFIXES or _JSON_OPENING.match(text):
        return read_json(name, text, expected)
    return read_delimited(name, text, expected)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder.", f"Name a {_FORMATS} file.")
        limits.check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except (FileNotFoundError, ValueError):
        raise InputError(f"There is no file {path}.", "Check the path.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}.", "Check the path and its permissions."
        ) from None


def _unpacked(name: str, packed: bytes) -> bytes:
    # Measured first, so that content past the limit is never held in memory.
    with gzip.open(BytesIO(packed)) as stream:
        while stream.read(2**20):
            limits.check_size(name, stream.tell())
        stream.seek(0)
        return stream.read()


def _decode(name: str, data: bytes) -> str:
    remedy = f'Save it as {_FORMATS}, with text in UTF-8 (in Excel, "CSV UTF-8").'
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name} is not {error.encoding.upper()} text: line {line} has the byte "
            f"0x{error.object[error.start]:02X}, whose meaning depends on the encoding.",
            remedy,
        ) from None
    # Text taken from a PDF has NULs inside its cells, but never where a file starts or ends.
    if "\0" in text[:_SIGNATURE_LENGTH] or text.endswith("\0"):
        raise InputError(
            f"{name} starts or ends with NUL bytes, so it is damaged, binary or not UTF-8.", remedy
        )
    return text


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
