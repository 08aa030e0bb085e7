"""What a workbook would grow to once loaded, since its reader aborts if memory runs out."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from gaugeblock.core.errors import InputError
from gaugeblock.tables import limits

_FILLED_CELL = re.compile(rb'[<:]c [^<>]{0,99}?\br="([A-Z]{1,3})(\d{1,7})"[^<>]{0,99}(?<!/)>')
_SHARED_CELL = re.compile(rb't="s"[^<>]{0,99}><(?:\w{1,9}:)?v>(\d{1,9})<')
_SHARED_END = re.compile(rb"</(?:\w{1,9}:)?si>")
_SPARSE_CELLS = 10_000_000


def check_extent(name: str, book: ZipFile) -> None:
    size = sum(member.file_size for member in book.infolist())
    limits.check_size(name, size)
    lengths = list(_shared_lengths(book))
    for sheet in (path for path in book.namelist() if path.startswith("xl/worksheets/")):
        filled, last_row, last_column = 0, 0, b""
        for text in _pieces(book, sheet, b"</c>"):
            shared = map(int, _SHARED_CELL.findall(text))
            size += sum(lengths[number] for number in shared if number < len(lengths))
            limits.check_size(name, size)
            if cells := _FILLED_CELL.findall(text):
                filled, last_row = filled + len(cells), max(last_row, int(cells[-1][1]))
                last_column = max(last_column, *{letters.rjust(3) for letters, _ in cells})
        letters = last_column.decode().strip()
        width = sum((ord(one) - ord("@")) * 26**at for at, one in enumerate(reversed(letters)))
        if last_row * width > max(_SPARSE_CELLS, limits.SPARSENESS * filled):
            raise InputError(
                f"A sheet of {name} reaches row {last_row:,} and column {letters} but is nearly "
                f"empty, and the limit for that is {_SPARSE_CELLS:,} cells.",
                "Delete the stray cells below and beside the table.",
            )


def _shared_lengths(book: ZipFile) -> Iterator[int]:
    """Of the texts that are stored once, however many cells show them."""
    length = 0
    for path in {"xl/sharedStrings.xml"}.intersection(book.namelist()):
        for text in _pieces(book, path, b"si>"):
            *ended, rest = map(len, _SHARED_END.split(text))
            for part in ended:
                yield length + part
                length = 0
            length += rest


def _pieces(book: ZipFile, path: str, ending: bytes) -> Iterator[bytes]:
    """A member's content, cut where it can be after an `ending`."""
    rest = b""
    with book.open(path) as member:
        while block := member.read(2**20):
            text, end, after = (rest + block).rpartition(ending)
            yield text + end if end else after
            rest = after if end else b""
    yield rest
