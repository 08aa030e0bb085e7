"""What a page is made of. Each block has a macro of the same name in `templates/blocks.html`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias, TypeVar

from msgspec import Struct

from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval

T = TypeVar("T")
Tone: TypeAlias = Literal["plain", "system", "ruler", "muted", "good", "bad"]

MOST_ROWS = 30
MISSING = "—"


class Block(Struct, frozen=True):
    """The base of them all."""


class Text(Block, frozen=True):
    text: str
    is_aside: bool = False


class Items(Block, frozen=True):
    title: str
    items: Sequence[str]


class Tag(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Grid(Block, frozen=True):
    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str | Tag]]
    note: str = ""
    figures: Sequence[int] = ()
    """The columns that hold numbers."""


class Tile(Struct, frozen=True):
    name: str
    value: str
    note: str = ""
    tone: Tone = "plain"
    sign: str = ""
    """What joins it to the one before, in an equation."""


class Tiles(Block, frozen=True):
    tiles: Sequence[Tile]


class Entry(Struct, frozen=True):
    tag: Tag
    heading: str
    lines: Sequence[str] = ()


class Entries(Block, frozen=True):
    title: str
    entries: Sequence[Entry]


class Branch(Struct, frozen=True):
    text: str
    branches: "list[Branch]"
    note: str = ""


class Tree(Block, frozen=True):
    title: str
    branches: Sequence[Branch]


class Quote(Struct, frozen=True):
    """A user's own text, kept as it was written."""

    name: str
    text: str


class Source(Block, frozen=True):
    title: str
    text: str
    is_open: bool = False


class Ruling(Struct, frozen=True):
    ruler: str
    verdict: Tag
    reason: str


class Case(Block, frozen=True):
    title: str
    label: Tag | None
    rulings: Sequence[Ruling]
    quotes: Sequence[Quote]
    is_open: bool


class Commands(Block, frozen=True):
    title: str
    steps: Sequence[Step]


class Section(Struct, frozen=True):
    id: str
    title: str
    blocks: list[Block]


def capped(items: Sequence[T], most: int = MOST_ROWS) -> tuple[Sequence[T], str]:
    """As many as a page has room for, and a sentence if that is not all."""
    return items[:most], f"Showing {most} of {len(items):,}." if len(items) > most else ""


def listed(title: str, items: Iterable[str]) -> Iterator[Items]:
    kept, note = capped(list(dict.fromkeys(filter(None, items))))
    if kept:
        yield Items(title, [*kept, note] if note else kept)


def sentences(*parts: str) -> str:
    """Those that are not empty, each with a capital and a full stop."""
    return " ".join(part[0].upper() + part[1:].removesuffix(".") + "." for part in parts if part)


def figure(value: float | None, spec: str = ".3f") -> str:
    return MISSING if value is None else format(value, spec).replace("-", "−")


def span(interval: Interval, spec: str = ".3f") -> str:
    return f"{figure(interval.low, spec)} to {figure(interval.high, spec)}"


def tile(name: str, value: Interval, spec: str, tone: Tone = "plain", sign: str = "") -> Tile:
    return Tile(name, figure(value.estimate, spec), f"95%: {span(value, spec)}", tone, sign)


def when(at: str) -> str:
    return at[:16].replace("T", " ")
