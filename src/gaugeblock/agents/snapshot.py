"""A workspace at one moment: its text files and its declared parameters."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from random import Random
from types import MappingProxyType
from typing import Any

import msgspec
from msgspec import Struct

from gaugeblock.agents.parameters import Parameter, as_json
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.models.local.folder import MOST_BYTES, MOST_FILES, is_skipped, read_folder, too_much

SLOT = re.compile(r"\$\{(\w+)\}")
"""Where a parameter's value goes, in any file but Python."""
_PLAIN_NAME = re.compile(r"[^\\:\x00-\x1f\x7f\ud800-\udfff]+")
_LONGEST_PATH_BYTES = 200
_TRIES, _ANOTHER_STEP = 200, 0.3
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class Snapshot(Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """Make one with `read` or `of`. msgspec can store it, and checks it again on decoding."""

    texts: tuple[tuple[str, str], ...] = ()
    declared: tuple[tuple[str, Parameter], ...] = ()

    def __post_init__(self) -> None:
        _check_files(self.texts)

    def __hash__(self) -> int:
        return hash(self.hash)

    @staticmethod
    def of(files: Mapping[str, str], parameters: Mapping[str, object] | None = None) -> "Snapshot":
        """`parameters` are declarations: tables as a config has them, or `Parameter`s."""
        declared = tuple((n, _declaration(n, p)) for n, p in sorted((parameters or {}).items()))
        try:
            return Snapshot(tuple(sorted(files.items())), declared)
        except ValueError as fault:
            raise _unusable("The workspace", fault) from fault

    @staticmethod
    def read(folder: Path, parameters: Mapping[str, object] | None = None) -> "Snapshot":
        """Hidden files and folders are left out."""
        if not folder.is_dir():
            raise InputError(f"The workspace {folder} is not a folder.", "Check the path.")
        try:
            return Snapshot.of(read_folder(folder.resolve()), parameters)
        except (ValueError, OSError) as fault:
            raise _unusable(f"The workspace {folder}", fault) from fault

    @cached_property
    def hash(self) -> str:
        return digest(self.texts, self.declared)

    @property
    def files(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self.texts))

    @property
    def values(self) -> dict[str, Any]:
        """A fresh copy of each parameter's value."""
        return msgspec.json.decode(self._values, type=dict)

    @cached_property
    def _values(self) -> str:
        return as_json({name: declared.value for name, declared in self.declared})

    def filled(self, text: str) -> str:
        """The text with each `${parameter}` filled in."""
        values = self.values
        return SLOT.sub(lambda slot: _in_words(values.get(slot[1], slot[0])), text)

    @cached_property
    def filled_files(self) -> Mapping[str, str]:
        """The files as an agent finds them."""
        filled = {p: text if p.endswith(".py") else self.filled(text) for p, text in self.texts}
        return MappingProxyType(filled)

    def edited(
        self,
        files: Mapping[str, str | None] | None = None,
        values: Mapping[str, object] | None = None,
    ) -> "Snapshot":
        """A child. None deletes a file. Raises `ValueError` with what is wrong with the edit."""
        declared = dict(self.declared)
        for name, value in (values or {}).items():
            if name not in declared:
                raise ValueError(f"no parameter is called {name!r}")
            try:
                declared[name] = declared[name].at(value)
            except ValueError as fault:
                raise ValueError(f"the parameter {name} is out of bounds: {fault}") from fault
        merged = {**self.files, **(files or {})}
        texts = sorted((path, text) for path, text in merged.items() if text is not None)
        return Snapshot(tuple(texts), tuple(declared.items()))

    def mutated(self, chance: Random) -> "Snapshot":
        """With one parameter moved a step, or now and then more. Unchanged if none can move."""
        values = {}
        for _ in range(_TRIES if self.declared else 0):
            name, declared = chance.choice(self.declared)
            if as_json(value := declared.step(chance)) != as_json(declared.value):
                values[name] = value
                if chance.random() >= _ANOTHER_STEP:
                    break
        return self.edited(values=values)

    def diff(self, child: "Snapshot") -> str:
        """A line for each parameter that changed, then a unified diff of the files."""
        before, old, new = self.values, self.files, child.files
        lines = [
            f"{name}: {as_json(before.get(name))} -> {as_json(value)}"
            for name, value in child.values.items()
            if as_json(value) != as_json(before.get(name))
        ]
        for path in sorted(p for p in {*old, *new} if old.get(p) != new.get(p)):
            lines += [
                f"--- {f'a/{path}' if path in old else '/dev/null'}",
                f"+++ {f'b/{path}' if path in new else '/dev/null'}",
            ]
            was, now = (side.get(path, "").splitlines() for side in (old, new))
            lines += list(difflib.unified_diff(was, now, lineterm=""))[2:]
        return "\n".join(lines)

    def write(self, folder: Path) -> None:
        """Write the files into a new folder, with their `${parameter}`s as they stand."""
        folder.mkdir(parents=True)
        for path, text in self.texts:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())


def _check_files(texts: tuple[tuple[str, str], ...]) -> None:
    size, seen = 0, set[str]()
    for path, text in texts:
        is_plain = _PLAIN_NAME.fullmatch(path) and len(path.encode()) <= _LONGEST_PATH_BYTES
        if not is_plain or any(not part or is_skipped(part) for part in path.split("/")):
            raise ValueError(f"{path[:80]!r} is not a plain path inside the workspace")
        if _NOT_TEXT.search(text):
            raise ValueError(f"{path} is not UTF-8 text")
        # Some file systems take these for one name.
        name = unicodedata.normalize("NFC", path).casefold()
        if name in seen:
            raise ValueError(f"{path} differs from another name only in case")
        seen.add(name)
        size += len(text.encode())
        if size > MOST_BYTES or len(seen) > MOST_FILES:
            raise ValueError(too_much(path))
    for name in seen:
        if clash := next((name[:at] for at in _slashes(name) if name[:at] in seen), None):
            raise ValueError(f"{clash} is both a file and a folder")


def _slashes(path: str) -> list[int]:
    return [found.start() for found in re.finditer("/", path)]


def _declaration(name: str, given: object) -> Parameter:
    try:
        if not name.isidentifier():
            raise ValueError("a name has only letters, digits and underscores")
        declared: Parameter = msgspec.json.decode(as_json(given), type=Parameter)
    except (ValueError, TypeError) as fault:
        raise InputError(
            f"The parameter {name} is not valid: {fault}.",
            'Declare it as in {kind = "integer", value = 2, low = 1, high = 8}. '
            "The kinds are number, integer, choice, subset and order.",
        ) from fault
    return declared


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return value if isinstance(value, str) else as_json(value)


def _unusable(what: str, fault: Exception) -> InputError:
    return InputError(
        f"{what} cannot be used: {fault}.",
        "Keep only prompts and code in it, as plain files, and keep data elsewhere.",
    )
