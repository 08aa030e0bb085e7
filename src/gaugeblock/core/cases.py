"""What gets judged, and the row of a user's file that it came from."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypeVar

from msgspec import Struct

Kind: TypeAlias = Literal["pass_fail", "pairwise", "graded"]
Tier: TypeAlias = Literal["dev", "gate", "final"]
Need: TypeAlias = Literal["gate", "dev", "final", "rates"]
"""What labels are asked for."""
Verdict: TypeAlias = str | float
"""`pass` or `fail`; `a`, `b` or `tie`; or a grade."""

JUDGE_PREFIX = "judge."
SWAPPED_SUFFIX = ".swapped"

T = TypeVar("T")
_OTHER_SIDE = {"_a": "_b", "_b": "_a"}


class Case(Struct, frozen=True, omit_defaults=True, gc=False):
    """An input with one output or a pair. It has no label, so no rule can read one."""

    input: str
    outputs: tuple[str, ...]
    context: str = ""
    database: str = ""
    """The absolute path of a SQLite file."""
    columns: dict[str, str | float] = {}
    """Recorded verdicts and any other columns. Empty cells are left out."""
    side: Literal["", "a", "b"] = ""
    """Which output of a pair this is, when they are looked at one by one."""
    sided: tuple[str, ...] = ()
    """Columns such as `source_a` with `source_b`, where this pair fills only one of the two."""

    @property
    def output(self) -> str:
        return self.outputs[0]


class Row(Struct, frozen=True, omit_defaults=True, gc=False):
    """A case with everything about it that a rule must not see."""

    case: Case
    id: str
    """The file's `id`, or else the row's position counted from 1."""
    task: str = ""
    system: str = ""
    split: Tier | None = None
    label: Verdict | None = None
    blank: tuple[str, ...] = ()
    """Columns that its file left empty here: an abstention, not a verdict never asked for."""

    def has(self, column: str) -> bool:
        return column in self.case.columns or column in self.blank


def _counterpart(column: str) -> str:
    """Columns such as `context_a` change sides with their output."""
    return column[:-2] + _OTHER_SIDE.get(column[-2:], column[-2:])


def half_filled(cells: Container[str], columns: Sequence[str]) -> tuple[str, ...]:
    """Those of the columns that come in twos, of which one has a cell and the other has none."""
    twos = ((name, _counterpart(name)) for name in columns if _counterpart(name) in columns)
    return tuple(name for name, other in twos if (name in cells) != (other in cells))


def exchanged(cells: Mapping[str, T], columns: Container[str]) -> dict[str, T]:
    """A pair's cells the other way round. The names keep their order, which a prompt shows.

    A cell moves to an empty counterpart only if that is among the `columns`: `plan_b` has no side.
    """
    moved = {}
    for name, cell in cells.items():
        other = _counterpart(name)
        moved[other if other in columns and other not in cells else name] = cells.get(other, cell)
    return moved


def first_tasks(tasks: Iterable[str], sizes: Mapping[str, int], most: int) -> list[str]:
    """Whole tasks, in the order given, until they hold `most` rows."""
    chosen = []
    for task in tasks:
        if most <= 0:
            break
        chosen.append(task)
        most -= sizes[task]
    return chosen
