"""Arguments for new tests, bred from a suite's own and from the constants in the reference."""

import random
import string
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

Arguments: TypeAlias = tuple[Any, ...]

_ODD_CHARACTERS = "  \t\n_.,-!@#1aA0zZ"


class Breeder:
    def __init__(self, given: Sequence[Arguments], constants: Sequence[object], seed: str) -> None:
        self._given, self._chance = given, random.Random(seed)
        self._numbers = [c for c in constants if type(c) is int and abs(c) < 10_000] or [2]
        self._letters = "".join(c for c in constants if isinstance(c, str) and len(c) < 30)

    def __iter__(self) -> Iterator[Arguments]:
        chance, bred = self._chance, list(self._given)
        while True:
            parent = chance.choice(chance.choice([self._given, self._given, bred]))
            child, first = list(parent), chance.randrange(len(parent))
            for at, value in enumerate(parent):
                if at == first or chance.random() < 0.35:
                    child[at] = self._varied(value)
                # Equal arguments, and a number that occurs in a list, are rare by chance.
                alike = [v for v in _leaves(child) + child if type(v) is type(value)]
                if alike and len(parent) > 1 and chance.random() < 0.08:
                    child[at] = chance.choice(alike)
            bred.append(self._with_lengths_kept(parent, child))
            yield bred[-1]

    def _with_lengths_kept(self, parent: Arguments, child: list[Any]) -> Arguments:
        """A number that gave a length goes on giving it, and rows of one length stay so."""
        sized = [at for at, value in enumerate(parent) if isinstance(value, list | tuple | str)]
        if len({len(parent[at]) for at in sized}) == 1 and self._chance.random() < 0.7:
            shortest = min(len(child[at]) for at in sized)
            child = [v[:shortest] if at in sized else v for at, v in enumerate(child)]
        for at, value in enumerate(parent):
            for other in sized:
                if type(value) is int and self._chance.random() < 0.9:
                    gaps = {g[at] - len(g[other]) for g in self._alike(parent)}
                    if gaps in ({0}, {-1}):
                        child[at] = len(child[other]) + gaps.pop()
        return tuple(child)

    def _alike(self, parent: Arguments) -> list[Arguments]:
        return [g for g in self._given if list(map(type, g)) == list(map(type, parent))]

    def _varied(self, value: Any, is_inner: bool = False) -> Any:
        pick, between = self._chance.choice, self._chance.randint
        match value:
            case bool():
                return not value
            case int():
                near = [value + between(-3, 3), between(1, 2 * abs(value) + 2), between(1, 12)]
                marked = [pick(self._numbers) + between(-1, 1), 2 ** between(1, 10), 0, 1, 2]
                far = [between(10, 130), between(100, 2000), -value, -between(1, 12)]
                huge = [10 ** between(4, 9) + pick([0, 1, 7, 9, 19])] * (not is_inner)
                return pick([*near, *near, *near, *marked, *far, *huge])
            case float():
                scaled = round(value * self._chance.uniform(0.1, 3), 2)
                return pick([scaled, scaled, scaled, -scaled, float(between(0, 12))])
            case str():
                return self._text(value)
            case list() | tuple():
                return type(value)(self._items(list(value), is_inner))
            case set():
                return set(self._rearranged(sorted(value, key=repr)))
            case dict():
                kept = self._rearranged(list(value))
                return {k: pick([value[k], self._varied(value[k], True)]) for k in kept}
        return value

    def _text(self, text: str) -> str:
        pick, between = self._chance.choice, self._chance.randint
        own = text or "a"
        at, letters = between(0, len(text)), pick([own, self._letters or own, _ODD_CHARACTERS])
        few = self._chance.choices(pick([own, own + letters]), k=between(2, 4))
        kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
        alike = [pick(next((k for k in kinds if c in k), c)) for c in text]
        usual = [
            "".join(self._rearranged(list(text))),
            " ".join(self._rearranged(text.split(" "))),
            "".join(self._chance.choices(few, k=between(1, 8))),
            "".join(pick(pair) for pair in zip(text, alike, strict=True)),
            text[:at] + pick(letters) + text[at:],
            text[:at] + pick(letters) * between(1, 2) + text[at + 1 :],
            pick([text + pick(letters), pick(letters) + text]),
            pick([text + text, text + text[::-1], text[::-1], f"{text} {text}"]),
            pick([text.upper(), text.lower(), text.title(), text.swapcase()]),
            pick(["", "", text[:1], text[:2]]),
        ]
        return pick(usual)

    def _items(self, items: list[Any], is_inner: bool) -> list[Any]:
        pick, between = self._chance.choice, self._chance.randint
        rate = pick([0, 0.15, 0.4, 1])
        varied = [self._varied(v, True) if self._chance.random() < rate else v for v in items]
        # An inner sequence is most often a record or a row, which keeps its length.
        if not items or (is_inner and self._chance.random() < 0.85):
            return varied
        if self._chance.random() < 0.05:
            varied = _negated(varied)
        drawn = self._chance.choices(varied, k=between(1, len(items) + 3))
        rare = [[], [], varied[:1], varied[:2], varied[::-1], items + varied, drawn[:1] * 3]
        found = pick([varied, varied, self._rearranged(varied), drawn, pick(rare), pick(rare)])
        is_numeric = all(type(item) in (int, float) for item in found + items)
        is_sorted = is_numeric and self._chance.random() < (0.6 if items == sorted(items) else 0.1)
        return sorted(found) if is_sorted else found

    def _rearranged(self, items: list[Any]) -> list[Any]:
        """With a few dropped, copied or moved."""
        items, chance = list(items), self._chance
        for _ in range(chance.randint(1, 3)):
            if items:
                item = items.pop(chance.randrange(len(items)))
                for _ in range(chance.randint(0, 2)):
                    items.insert(chance.randint(0, len(items)), item)
        return items


def _negated(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_negated, value))
    return -abs(value) if type(value) in (int, float) else value


def _leaves(value: Any) -> list[Any]:
    is_nested = isinstance(value, list | tuple)
    return [leaf for item in value for leaf in _leaves(item)] if is_nested else [value]
