"""Tell a callable's state, which its own code changes, from its settings."""

import inspect
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from types import FunctionType, MemberDescriptorType, MethodType
from typing import Any

from gaugeblock.models.local.code import Place, changed_places, with_nested

CONTAINERS = (dict, list, tuple, set, frozenset, deque)


def attributes(value: object) -> dict[str, Any]:
    """What an object holds, read without running its properties."""
    found = {}
    with suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            if isinstance(slot, MemberDescriptorType) and not name.startswith("__"):
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return found


def captured(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in _cells(function).items():
        with suppress(ValueError):  # Not assigned yet.
            values[name] = cell.cell_contents
    return values


def defaults(function: FunctionType) -> dict[str, Any]:
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    positional = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    return dict(positional) | (function.__kwdefaults__ or {})


def _cells(function: FunctionType) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


class State:
    """What the code seen so far changes, and the names that it mentions."""

    def __init__(self) -> None:
        self.mentioned = {"__call__", "__str__", "version"}
        self._changed: set[tuple[int, object]] = set()

    def __len__(self) -> int:
        return len(self.mentioned) + len(self._changed)

    def add(self, owner: object, key: object = ...) -> None:
        if owner is not None:
            self._changed.add((id(owner), key))

    def holds(self, owner: object, key: object = ...) -> bool:
        """Whether this entry of the owner is state or, with no key, the whole of it."""
        return (id(owner), key) in self._changed

    def holds_captured(self, function: FunctionType, name: str) -> bool:
        return self.holds(_cells(function)[name])

    def study(self, function: object, args: tuple[object, ...], keywords: dict[str, Any]) -> None:
        """Learn what a call that starts with these arguments changes."""
        if isinstance(function, partial):
            self.study(function.func, (*function.args, *args), function.keywords | keywords)
        elif isinstance(function, MethodType):
            self.study(function.__func__, (function.__self__, *args), keywords)
        elif "__wrapped__" in attributes(function):
            self.study(attributes(function)["__wrapped__"], args, keywords)
        if isinstance(function, FunctionType):
            code = function.__code__
            given = zip(code.co_varnames[: code.co_argcount], args, strict=False)
            self._study_code(function, defaults(function) | dict(given) | keywords)

    def _study_code(self, function: FunctionType, arguments: dict[str, Any]) -> None:
        code = function.__code__
        self.mentioned.update(name for part in with_nested(code) for name in part.co_names)
        scopes = {"global": function.__globals__, "captured": captured(function)}
        scopes["local"] = arguments
        variables: dict[str, Place] = {name: ("local", name) for name in arguments}
        variables |= {name: ("captured", name) for name in code.co_freevars}
        for place in changed_places(code, variables):
            match place:
                case ("captured", name):
                    self.add(_cells(function)[name])
                case (scope, *keys) if scope in scopes:
                    self._add_beneath(scopes[scope], keys)

    def _add_beneath(self, owner: object, keys: list[Any]) -> None:
        key, *deeper = keys
        if key is ...:
            if isinstance(owner, CONTAINERS):
                self.add(owner)
            return
        entries: Mapping[Any, object]
        if isinstance(owner, dict):
            entries = owner
        elif isinstance(owner, list | tuple) and isinstance(key, int):
            entries = dict(enumerate(owner))
        else:
            entries = {key: inspect.getattr_static(owner, str(key), None)} | attributes(owner)
        if not deeper:
            self.add(owner, key)
        elif key in entries:
            self._add_beneath(entries[key], deeper)
