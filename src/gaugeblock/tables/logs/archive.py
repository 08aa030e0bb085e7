"""Inspect's `.eval`: JSON files in a ZIP, compressed as `zipfile` cannot read before 3.14."""

import json
import struct
import sys
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import msgspec

from gaugeblock.tables import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZIP_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the two fields between it and the content."""


def unpacked(name: str, data: bytes) -> tuple[Any, Iterator[Any]]:
    """The header, and the samples one at a time, since their events can be large."""
    try:
        # A sample that was retried is written again, and the last copy counts.
        members = {member.filename: member for member in ZipFile(BytesIO(data)).infolist()}
    except (BadZipFile, NotImplementedError):
        raise ValueError("the list of its contents cannot be read") from None
    limits.check_size(name, sum(member.file_size for member in members.values()))
    samples = [m for path, m in members.items() if path.startswith("samples/") and not m.is_dir()]
    header = members.get("header.json") or members["_journal/start.json"]
    return _document(data, header), (_document(data, member) for member in samples)


def _document(data: bytes, member: ZipInfo) -> Any:
    try:
        content = _content(data, member)
    except (zstd.ZstdError, zlib.error, struct.error, EOFError, OverflowError):
        content = b""
    if zlib.crc32(content) != member.CRC:
        raise ValueError(f"{member.filename} cannot be unpacked")
    try:
        return msgspec.json.decode(content)
    except msgspec.DecodeError:  # An unscored sample holds NaN.
        return json.loads(content)


def _content(data: bytes, member: ZipInfo) -> bytes:
    """Never more than the size that was declared, and held against the limit."""
    lengths = _LOCAL_HEADER.unpack_from(data, member.header_offset)
    start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
    packed, most = data[start : start + member.compress_size], member.file_size + 1
    if member.compress_type == _ZIP_ZSTANDARD:
        return zstd.ZstdFile(BytesIO(packed)).read(most)
    if member.compress_type == ZIP_DEFLATED:
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, most)
    return packed[:most] if member.compress_type == ZIP_STORED else b""
