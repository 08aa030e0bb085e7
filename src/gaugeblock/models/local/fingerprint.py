"""Identify a callable by its code and by what that code can read but does not change."""

import argparse
import datetime
import inspect
import numbers
import re
import string
import sys
from collections.abc import Mapping
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from gaugeblock.core.errors import ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.models.local.code import MUTATORS, global_names, wording
from gaugeblock.models.local.state import CONTAINERS, State, attributes, captured, defaults
from gaugeblock.models.shell_secrets import secrets, without_secrets

_WRITTEN_OUT = (bytes, numbers.Number, range, PurePath, datetime.date, datetime.timedelta)
_STANDARD_LIBRARY = PurePath(inspect.__file__).parent
_RECORDS = (SimpleNamespace, argparse.Namespace, string.Template)
# The rest of a library's object is connections, caches and counters.
_LIBRARY_SETTINGS = frozenset(
    {"model", "model_id", "model_name", "model_path", "name_or_path", "temperature", "version"}
    | {"__wrapped__", "_mock_return_value", "_mock_side_effect", "_mock_wraps"}
)


def innermost(function: object) -> object:
    """The callable beneath any partial applications."""
    return innermost(function.func) if isinstance(function, partial) else function


def fingerprint(function: object) -> str:
    state = State()
    package = _package(getattr(innermost(function), "__module__", None))
    try:
        # Code that is met late can show that something met earlier is state.
        while True:
            known = len(state)
            found = _Walk(state, package).digest(function)
            if len(state) == known:
                return found
    except RecursionError as error:
        raise ModelError(
            "The model function holds data that is nested too deeply to identify it by.",
            "Load that data inside the function.",
        ) from error


def _package(module: object) -> str:
    return str(module).partition(".")[0]


class _Walk:
    """One pass over all that a callable can reach."""

    def __init__(self, state: State, own_package: str) -> None:
        self._state = state
        self._own_package, self._secrets = own_package, secrets()
        # Each value is kept so that no other takes its id.
        self._seen: dict[int, tuple[object, str]] = {}

    def digest(self, value: object) -> str:
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            self._seen[id(value)] = value, digest(ascii(self._describe(value)))
        return self._seen[id(value)][1]

    def _describe(self, value: Any) -> object:
        # A mock or proxy can lie to `isinstance`.
        kind = type(value)
        if issubclass(kind, Enum):
            return value.name, self.digest(value.value)
        if issubclass(kind, str):
            return without_secrets(value, self._secrets)
        if value is None or issubclass(kind, _WRITTEN_OUT):
            return "value", str(value)
        if kind is re.Pattern:
            return value.pattern, value.flags
        if issubclass(kind, (*CONTAINERS, MappingProxyType)):
            contents = "state" if self._state.holds(value) else self._contents(value)
            return (contents, self._object(value)) if self._is_own_class(kind) else contents
        if hasattr(kind, "tolist"):
            return "array", value.tolist()
        if kind is CodeType:
            return self.digest(wording(value))
        if kind is FunctionType:
            return self._function(value)
        if issubclass(kind, partial):
            self._state.study(value, (), {})
            parts = value.func, value.args, dict(sorted(value.keywords.items()))
            return self.digest(parts), self._entries(value, attributes(value))
        if kind is MethodType:
            self._state.study(value, (), {})
            return self.digest((value.__func__, value.__self__))
        if kind is BuiltinMethodType:
            if value.__name__ in MUTATORS:
                self._state.add(value.__self__)
            return value.__name__, self.digest(value.__self__)
        if kind in (property, cached_property, staticmethod, classmethod):
            return self.digest(_function_behind(value))
        if issubclass(kind, ModuleType):
            if self._is_own(value.__name__):
                return self._entries(vars(value), self._mentioned(vars(value)))
            return value.__name__
        return self._class(value, value) if issubclass(kind, type) else self._object(value)

    def _contents(self, container: Any) -> object:
        if isinstance(container, set | frozenset):
            return "set", sorted(map(self.digest, container))
        entries = container.items() if isinstance(container, Mapping) else enumerate(container)
        return [
            (self.digest(key), self.digest(item))
            for key, item in list(entries)
            if not self._state.holds(container, key)
        ]

    def _function(self, function: FunctionType) -> object:
        self._state.study(function, (), {})
        closure = captured(function).items()
        constant = {k: v for k, v in closure if not self._state.holds_captured(function, k)}
        # `functools.wraps` overwrites `__module__`.
        if not self._is_own(function.__globals__.get("__name__")):
            return function.__qualname__, self._settings(function), self._entries(None, constant)
        used = global_names(function.__code__) & function.__globals__.keys()
        outer = {name: function.__globals__[name] for name in used if not name.startswith("__")}
        return (
            self.digest(function.__code__),
            self._entries(function.__globals__, outer),
            self._entries(None, constant),
            self._entries(None, defaults(function)),
            self._entries(function, self._mentioned(attributes(function))),
        )

    def _object(self, value: object) -> object:
        kind = type(value)
        if not (issubclass(kind, _RECORDS) or self._is_own_class(kind)):
            return _package(kind.__module__), kind.__name__, self._settings(value)
        cached = {
            name
            for name in attributes(value)
            if isinstance(inspect.getattr_static(kind, name, None), cached_property)
        }
        held = {name: item for name, item in attributes(value).items() if name not in cached}
        return self._class(kind, value), self._entries(value, held)

    def _class(self, kind: type, receiver: object) -> object:
        """The constants of a class, and those of its methods that the code may call."""
        described: list[object] = [kind.__name__]
        # An existing object's attributes already show what its constructor did.
        called = self._state.mentioned | ({"__init__"} if receiver is kind else set())
        for base in filter(self._is_own_class, kind.__mro__):
            members = {}
            for name, member in vars(base).items():
                is_constant = not (name.startswith("_") or hasattr(type(member), "__get__"))
                if name in called or is_constant:
                    members[name] = member
                if name in called - {"__init__"} and not isinstance(member, staticmethod):
                    first = kind if isinstance(member, classmethod) else receiver
                    self._state.study(_function_behind(member), (first,), {})
            described.append(self._entries(base, members))
        return described

    def _settings(self, value: object) -> object:
        held = attributes(value)
        return self._entries(value, {name: held[name] for name in held.keys() & _LIBRARY_SETTINGS})

    def _mentioned(self, entries: Mapping[str, object]) -> dict[str, object]:
        names = entries.keys() & self._state.mentioned
        return {name: entries[name] for name in names if not name.startswith("__")}

    def _entries(self, owner: object, entries: Mapping[str, object]) -> object:
        names = sorted(name for name in entries if not self._state.holds(owner, name))
        return [(name, self.digest(entries[name])) for name in names]

    def _is_own_class(self, kind: type) -> bool:
        if kind.__module__ == "builtins":  # As that of a class defined by `exec` may be.
            return any(type(member) is FunctionType for member in vars(kind).values())
        return self._is_own(kind.__module__)

    def _is_own(self, module: object) -> bool:
        """Whether a module is the user's, and not a library that the callable merely uses."""
        package = _package(module)
        file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
        if package in sys.stdlib_module_names:
            return bool(file) and not PurePath(file).is_relative_to(_STANDARD_LIBRARY)
        is_installed = {"site-packages", "dist-packages"} & {*PurePath(file).parts}
        return package != "gaugeblock" and (package == self._own_package or not is_installed)


def _function_behind(member: object) -> object:
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member
