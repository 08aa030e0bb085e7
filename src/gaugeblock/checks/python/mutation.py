"""New arguments in the image of an example's."""

import random
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gaugeblock.checks.python.examples import examples
from gaugeblock.core.hashing import digest

_TYPICAL_CALLS = 36
_EDGE_CALLS = 24


@dataclass(frozen=True)
class Probes:
    typical: tuple[str, ...]
    """Calls that keep the example's types, signs and shapes."""
    edge: tuple[str, ...]
    """Calls with something empty, zero, negative, repeated or out of place."""


@lru_cache(maxsize=1024)
def probes(prompt: str) -> Probes:
    given = [example for example in examples(prompt) if example.arguments]
    if not given:
        return Probes((), ())
    # Seeded by the task alone: every solution, in every run, meets the same calls.
    chance = random.Random(digest([example.test for example in given]))
    seen = {example.call_with(example.arguments) for example in given}

    def draw(wanted: int, mutate: Callable[[Any, random.Random], object]) -> tuple[str, ...]:
        calls: list[str] = []
        for attempt in range(4 * wanted):
            example = given[attempt % len(given)]
            call = example.call_with(_mutate_some(example.arguments, mutate, chance))
            if call not in seen and len(calls) < wanted:
                seen.add(call)
                calls.append(call)
        return tuple(calls)

    return Probes(draw(_TYPICAL_CALLS, _typical), draw(_EDGE_CALLS, _edge))


def _mutate_some(
    arguments: tuple[object, ...],
    mutate: Callable[[Any, random.Random], object],
    chance: random.Random,
) -> tuple[object, ...]:
    chosen = chance.randrange(len(arguments))
    mutated = [
        mutate(value, chance) if at == chosen else _maybe(value, 0.4, chance)
        for at, value in enumerate(arguments)
    ]
    # An integer that gave a list's length in the example most likely has to go on giving it.
    for before, after in zip(arguments, list(mutated), strict=True):
        if isinstance(before, list) and isinstance(after, list) and len(before) > 2:
            for at, value in enumerate(arguments):
                if type(value) is int and value == len(before):
                    mutated[at] = len(after)
    sizes = [len(value) for value in arguments if isinstance(value, list | tuple)]
    if len(sizes) > 1 and len(set(sizes)) == 1 and mutate is _typical:
        # Likewise sequences of one length are most likely read in step.
        shortest = min(len(value) for value in mutated if isinstance(value, list | tuple))
        mutated = [v[:shortest] if isinstance(v, list | tuple) else v for v in mutated]
    return tuple(mutated)


def _maybe(value: object, rate: float, chance: random.Random) -> object:
    return _typical(value, chance) if chance.random() < rate else value


def _typical(value: Any, chance: random.Random, resize: bool = True) -> object:
    match value:
        case bool():
            return chance.random() < 0.5
        case int():
            size = abs(value)
            spans = [(size - 3, size + 3), (1, 12), (1, 2 * size + 2)]
            return max(1, chance.randint(*chance.choice(spans))) * (-1 if value < 0 else 1)
        case float():
            return round(value * chance.uniform(0.2, 2) + chance.random(), 2)
        case str():
            if " " in value and chance.random() < 0.5:
                return " ".join(_rearranged(value.split(" "), chance))
            letters = [_alike(char, chance) if chance.random() < 0.1 else char for char in value]
            return "".join(_rearranged(letters, chance))
        case list() | tuple():
            # Inner sequences are records or a matrix's rows, so they keep their length.
            items = [
                _typical(item, chance, resize=False) if chance.random() < 0.4 else item
                for item in value
            ]
            is_record = isinstance(value, tuple) and len(value) <= 3
            if resize and not is_record and len({type(item) for item in items}) == 1:
                items = _rearranged(items, chance)
            return type(value)(_keeping_order(value, items, chance))
        case set():
            return set(_rearranged(sorted(value, key=repr), chance))
        case dict():
            kept = _rearranged(list(value), chance)
            return {key: _maybe(value[key], 0.5, chance) for key in kept}
    return value


def _alike(char: str, chance: random.Random) -> str:
    alphabets = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
    return chance.choice(next((alphabet for alphabet in alphabets if char in alphabet), char))


def _rearranged(items: list[Any], chance: random.Random) -> list[Any]:
    """The items after a few are dropped, copied or moved."""
    items = list(items)
    for _ in range(chance.randint(1, 3) if items else 0):
        at, to = chance.randrange(len(items)), chance.randrange(len(items))
        match chance.choice(["drop", "copy", "swap", "cut"]):
            case "drop" if len(items) > 1:
                del items[at]
            case "copy":
                items.insert(to, items[at])
            case "cut" if abs(at - to) > 1:
                items = items[min(at, to) : max(at, to) + 1]
            case _:
                items[at], items[to] = items[to], items[at]
    return items


def _keeping_order(original: Any, items: list[Any], chance: random.Random) -> list[Any]:
    """A sorted example may be a precondition or a coincidence, so most mutants stay sorted."""
    numeric = len(original) > 2 and all(type(item) in (int, float) for item in original)
    was_sorted = numeric and list(original) == sorted(original)
    return sorted(items) if was_sorted and chance.random() < 0.7 else items


def _edge(value: Any, chance: random.Random) -> object:
    match value:
        case bool():
            return not value
        case int() | float():
            large = [10 * value + 1, 100, chance.randint(100, 1000)]
            return type(value)(chance.choice([0, 0, 1, 1, 2, -1, -value, *large]))
        case str():
            at = chance.randint(0, len(value))
            inserted = value[:at] + chance.choice([*" _10Az.-\n\t!", "  ", "12"])
            whole = ["", value[:1], value.upper(), value.lower(), value.title(), value + value]
            whole += [value[::-1], f" {value} ", "123"]
            return chance.choice([*whole, *[inserted + value[at:]] * 7])
        case list() | tuple() if value:
            items = list(value)
            at = chance.randrange(len(items))
            one = [*items[:at], _edge(items[at], chance), *items[at + 1 :]]
            every = [_edge(item, chance) for item in items]
            shapes = [[], items[:1], items[:2], items[::-1], items * 2, [items[at]] * len(items)]
            shapes += [[_typical(item, chance, resize=False) for item in items * 3]]
            return type(value)(chance.choice([*shapes, one, one, one, every]))
        case dict() if value:
            key = chance.choice(list(value))
            return chance.choice([{}, {key: value[key]}, {**value, key: _edge(value[key], chance)}])
        case set():
            return set()
    return value
