"""Collections too long for memory, each in a temporary SQLite database of its own.

SQLite unlinks that file as it opens it, so no other program finds it and a kill leaves nothing.
"""

import marshal
import operator
import sqlite3
import weakref
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar, overload

import msgspec

from gaugeblock.core.errors import InputError

T = TypeVar("T")
Text = TypeVar("Text", bound=str)

HELD = 10_000
"""Up to this many items, of up to `_HELD_BYTES` in all, stay in memory."""
_HELD_BYTES = 8_000_000
_PAGES_HELD = 8


class Codec(NamedTuple):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


BUILTINS = Codec(marshal.dumps, marshal.loads)


def typed(kind: object) -> Codec:
    return Codec(msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(kind).decode)


class Scratch:
    def __init__(self, *schema: str) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        for statement in ("PRAGMA page_size = 16384", "PRAGMA journal_mode = OFF", *schema):
            self.rows(statement)

    def rows(self, query: str, *values: object) -> list[Any]:
        with _explained():
            return self._db.execute(query, values).fetchall()

    def insert(self, pairs: Iterable[tuple[object, object]]) -> None:
        with _explained():
            self._db.executemany("INSERT OR REPLACE INTO kept VALUES (?, ?)", pairs)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(
            f"The rows cannot be kept in a temporary file: {error}.",
            "Set TMPDIR to a folder with room for three times the unpacked data.",
        ) from None


class Spool(Sequence[T]):
    """A list on disk that only grows. Read it in order, since it is fetched a page at a time."""

    def __init__(self, items: Iterable[T] = (), codec: Codec = BUILTINS) -> None:
        self._codec, self._bytes = codec, 0
        self._starts = [0]
        self._open: list[bytes] = []
        self._open_bytes = 0
        self._latest: tuple[range, list[bytes]] = range(0), []
        self.extend(items)

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch("CREATE TABLE kept (page INTEGER PRIMARY KEY, items)")

    def extend(self, items: Iterable[T]) -> None:
        self.extend_encoded(map(self._codec.encode, items))

    def extend_encoded(self, items: Iterable[bytes]) -> None:
        most, most_bytes = HELD // _PAGES_HELD, _HELD_BYTES // _PAGES_HELD
        for encoded in items:
            self._open.append(encoded)
            self._open_bytes += len(encoded)
            if len(self._open) >= most or self._open_bytes >= most_bytes:
                self._scratch.insert([(len(self._starts) - 1, marshal.dumps(self._open))])
                self._starts.append(len(self))
                self._bytes += self._open_bytes
                self._open, self._open_bytes = [], 0

    @property
    def loads(self) -> int:
        """Into how many equal parts it must be cut for each to fit in memory twice."""
        return 1 + int(2 * max(len(self) / HELD, (self._bytes + self._open_bytes) / _HELD_BYTES))

    def pages(self) -> Iterator[list[T]]:
        encoded = filter(None, map(self._page, range(len(self._starts))))
        return (list(map(self._codec.decode, page)) for page in encoded)

    def _page(self, number: int) -> list[bytes]:
        if number == len(self._starts) - 1:
            return self._open
        [(stored,)] = self._scratch.rows("SELECT items FROM kept WHERE page = ?", number)
        return list(marshal.loads(stored))

    def __len__(self) -> int:
        return self._starts[-1] + len(self._open)

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.pages())

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        at, (span, page) = range(len(self))[index], self._latest
        if at not in span:
            number = bisect(self._starts, at) - 1
            start, page = self._starts[number], self._page(number)
            span, _ = self._latest = range(start, start + len(page)), page
        item: T = self._codec.decode(page[at - span.start])
        return item

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, list | Spool) and len(other) == len(self)
        return is_alike and all(map(operator.eq, self, other))  # type: ignore[call-overload]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or what another process receives, is a list."""
        return list, (), None, iter(self)

    def __repr__(self) -> str:
        return f"<{len(self):,} items on disk>"


def spooled(items: Iterable[T], codec: Codec = BUILTINS, most: int = 0) -> Sequence[T]:
    """A list if the items are few, and otherwise a spool."""
    rest, size = iter(items), 0
    first = []
    for item in rest:
        first.append(item)
        size += len(codec.encode(item))
        if len(first) > (most or HELD) or size > _HELD_BYTES:
            spool = Spool(first, codec)
            first.clear()
            spool.extend(rest)
            return spool
    return first


def beside(source: Sequence[Any], items: Iterable[T], codec: Codec = BUILTINS) -> Sequence[T]:
    """Items that follow from `source`, kept where it is: in a list or on disk."""
    return Spool(items, codec) if isinstance(source, Spool) else list(items)


def pages(items: Sequence[T]) -> Iterator[Sequence[T]]:
    if isinstance(items, Spool):
        return items.pages()
    return (items[start : start + HELD] for start in range(0, len(items), HELD))


def bucketed(numbered: Iterable[tuple[int, T]], codec: Codec = BUILTINS) -> Iterator[list[T]]:
    """The items of each number, from the lowest, in the order in which they came."""
    scratch = Scratch("CREATE TABLE kept (bucket, items)", "CREATE INDEX buckets ON kept (bucket)")
    rest, encode = iter(numbered), codec.encode
    while True:
        waiting, size = defaultdict(list), 0
        for bucket, item in islice(rest, 4 * HELD):
            waiting[bucket].append(encoded := encode(item))
            if (size := size + len(encoded)) > _HELD_BYTES:
                break
        if not waiting:
            break
        scratch.insert((bucket, marshal.dumps(items)) for bucket, items in waiting.items())
    for (bucket,) in scratch.rows("SELECT DISTINCT bucket FROM kept ORDER BY bucket"):
        stored = scratch.rows("SELECT items FROM kept WHERE bucket = ? ORDER BY rowid", bucket)
        yield [codec.decode(item) for (items,) in stored for item in marshal.loads(items)]


class Lookup(Generic[Text]):
    """A dict from text to text, on disk if it is long."""

    def __init__(self, pairs: Iterable[tuple[str, Text]] = ()) -> None:
        self._latest: dict[str, Text] = {}
        self._scratch: Scratch | None = None
        for key, value in pairs:
            self._latest[key] = value
            if len(self._latest) > HELD:
                table = "CREATE TABLE kept (key PRIMARY KEY, value) WITHOUT ROWID"
                self._scratch = self._scratch or Scratch(table)
                self._scratch.insert(sorted(self._latest.items()))
                self._latest = {}

    def get(self, key: str) -> Text | None:
        if key in self._latest or not self._scratch:
            return self._latest.get(key)
        found = self._scratch.rows("SELECT value FROM kept WHERE key = ?", key)
        return found[0][0] if found else None
