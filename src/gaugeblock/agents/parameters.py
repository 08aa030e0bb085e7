"""Declared values: what each may be, and a small random step from where it is."""

import math
from random import Random
from typing import Annotated, Any, Self, TypeAlias

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

VALUES_FILE = ".parameters.json"
_STEP_SHARE = 0.2
"""A step's standard deviation, as a share of the range."""
Options: TypeAlias = Annotated[tuple[Any, ...], Meta(min_length=1, max_length=1000)]


class _Declared(
    Struct, frozen=True, tag_field="kind", forbid_unknown_fields=True, omit_defaults=True
):
    value: Any

    @property
    def allowed(self) -> str:
        """The values that it may take, in words."""
        raise NotImplementedError

    @property
    def is_allowed(self) -> bool:
        raise NotImplementedError

    def step(self, chance: Random) -> Any:
        """A value nearby; perhaps the same one."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        if not self.is_allowed:
            raise ValueError(f"{as_json(self.value)[:80]} is not {self.allowed}")

    def at(self, value: object) -> Self:
        """Raises `ValueError` if the declaration does not allow the value."""
        fields = msgspec.to_builtins(self) | {"value": value}
        return msgspec.json.decode(as_json(fields), type=type(self))


class Number(_Declared, frozen=True, tag="number"):
    value: float
    low: float
    high: float
    log: bool = False
    """Steps by ratios."""

    @property
    def allowed(self) -> str:
        return f"a {'positive ' * self.log}number from {self.low:g} to {self.high:g}"

    @property
    def is_allowed(self) -> bool:
        floor = 0 if self.log else -math.inf
        return floor < self.low <= self.value <= self.high and self.high - self.low < math.inf

    def step(self, chance: Random) -> float:
        noise = chance.gauss(0, _STEP_SHARE)
        if self.log:
            moved = self.value * (self.high / self.low) ** noise
        else:
            moved = self.value + (self.high - self.low) * noise
        return min(max(float(f"{moved:.6g}"), self.low), self.high)


class Integer(_Declared, frozen=True, tag="integer"):
    value: int
    low: int
    high: int

    @property
    def allowed(self) -> str:
        return f"a whole number from {self.low} to {self.high}"

    @property
    def is_allowed(self) -> bool:
        return self.low <= self.value <= self.high

    def step(self, chance: Random) -> int:
        noise = chance.gauss(0, _STEP_SHARE * (self.high - self.low))
        moved = self.value + (math.ceil(noise) if noise > 0 else math.floor(noise))
        return min(max(moved, self.low), self.high)


class Choice(_Declared, frozen=True, tag="choice"):
    options: Options

    @property
    def allowed(self) -> str:
        return f"one of {as_json(self.options)}"

    @property
    def is_allowed(self) -> bool:
        return as_json(self.value) in map(as_json, self.options)

    def at(self, value: object) -> Self:
        # 1 may stand for the option 1.0.
        spellings = [value, *(option for option in self.options if option == value)]
        known = set(map(as_json, self.options))
        chosen = next((one for one in spellings if as_json(one) in known), value)
        return replace(self, value=_Declared.at(self, chosen).value)

    def step(self, chance: Random) -> Any:
        return chance.choice(self.options)


class Subset(_Declared, frozen=True, tag="subset"):
    """Some of the options. A step adds, drops or exchanges one, and keeps the options' order."""

    value: tuple[Any, ...]
    options: Options
    least: Annotated[int, Meta(ge=0)] = 1
    most: int | None = None

    @property
    def _sizes(self) -> range:
        return range(self.least, (len(self.options) if self.most is None else self.most) + 1)

    @property
    def allowed(self) -> str:
        return f"a list of {self.least} to {self._sizes.stop - 1} of {as_json(self.options)}"

    @property
    def is_allowed(self) -> bool:
        known = set(map(as_json, self.value)).intersection(map(as_json, self.options))
        return len(known) == len(self.value) and len(known) in self._sizes

    def step(self, chance: Random) -> tuple[Any, ...]:
        options = {as_json(option): option for option in self.options}
        held = list(map(as_json, self.value))
        spare = [key for key in options if key not in held]
        drop, add = chance.choice([(0, 1), (1, 0), (1, 1)])
        if drop > len(held) or add > len(spare) or len(held) - drop + add not in self._sizes:
            return self.value
        keys = {*chance.sample(held, len(held) - drop), *chance.sample(spare, add)}
        return tuple(option for key, option in options.items() if key in keys)


class Order(_Declared, frozen=True, tag="order"):
    """The same items in any order. A step moves one."""

    value: Options

    @property
    def allowed(self) -> str:
        return "the same items in any order"

    @property
    def is_allowed(self) -> bool:
        return True

    def at(self, value: object) -> Self:
        moved = _Declared.at(self, value)
        if sorted(map(as_json, moved.value)) != sorted(map(as_json, self.value)):
            raise ValueError(f"{as_json(value)[:80]} is not {self.allowed}")
        return replace(self, value=moved.value)

    def step(self, chance: Random) -> tuple[Any, ...]:
        items = list(self.value)
        item = items.pop(chance.randrange(len(items)))
        items.insert(chance.randint(0, len(items)), item)
        return tuple(items)


Parameter: TypeAlias = Number | Integer | Choice | Subset | Order


def as_json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()
