"""A task's domain, guessed from what all of its tests' arguments have in common."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import Any, TypeAlias

from gaugeblock.search.checkers.inputs import Arguments

Trait: TypeAlias = tuple[str, str]
"""Something notable, and where in the arguments it is found."""

DOUBTFUL = {
    *("negative", "zero", "huge", "at the end", "past the end", "unequal lengths"),
    *("lower", "upper", "digit", "space", "line break", "mark"),
}
"""Departures that often leave a task's domain. Others, such as an empty list, seldom do."""
_HUGE = 5000


def traits(arguments: Arguments) -> set[Trait]:
    found = {trait for at, value in enumerate(arguments) for trait in _of(value, str(at))}
    for (i, one), (j, other) in combinations(enumerate(arguments), 2):
        if _is_number(one) and _is_number(other):
            found.add(("order", f"{i}{'<' if one < other else '>' if one > other else '='}{j}"))
        elif _is_sized(one) and _is_sized(other) and len(one) != len(other):
            found.add(("unequal lengths", f"{i},{j}"))
    for (i, number), (j, items) in permutations(enumerate(arguments), 2):
        if type(number) is int and _is_sized(items):
            gap = number - len(items)
            side = "past the end" if gap > 0 else "short of the end" if gap else "at the end"
            found.add((side, f"{i},{j}"))
    return found


def departures(arguments: Arguments, given: Sequence[set[Trait]]) -> frozenset[str]:
    """The kinds of trait that these arguments have, and none of the given tests' do."""
    return frozenset(kind for kind, _ in traits(arguments).difference(*given))


def _of(value: Any, where: str) -> Iterator[Trait]:
    yield "type", f"{where}:{type(value).__name__}"
    is_inner = "." in where
    if _is_number(value):
        if value <= 0:
            yield ("zero" if value == 0 else "negative") + " item" * is_inner, where
        if abs(value) > _HUGE:
            yield "huge", where
    elif _is_sized(value) and len(value) < 2:
        yield "single" if value else "empty item" if is_inner else "empty", where
    if isinstance(value, str):
        yield from ((_class_of(char), where) for char in set(value))
    elif isinstance(value, list | tuple | set | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        for item in items:
            yield from _of(item, f"{where}.")
        if all(map(_is_number, items)) and items != sorted(items):
            yield "unsorted", where
        if len(set(map(repr, items))) < len(items):
            yield "repeats", where
        if len({len(item) for item in items if isinstance(item, list | tuple)}) > 1:
            yield "ragged", where


def _class_of(char: str) -> str:
    kinds = {"lower": char.islower(), "upper": char.isupper(), "digit": char.isdigit()}
    kinds |= {"space": char == " ", "line break": char.isspace()}
    return next((kind for kind, fits in kinds.items() if fits), "mark")


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_sized(value: object) -> bool:
    return isinstance(value, str | list | tuple | set | dict)
