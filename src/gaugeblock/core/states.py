"""The final state of a run: a folder of files, known by its contents."""

import hashlib
import os
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from gaugeblock.core.cases import Case, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest

STATE = "final_state"
NAME = "final_state.name"
DIGEST = "final_state.digest"
# Each check gets a copy in the sandbox's scratch folder, which holds twice as much.
_MOST_MIB = 8
_MOST_FILES = 1000


def files_in(folder: str) -> dict[str, str]:
    """Their absolute paths, by their names within it. Links are left out: they lead elsewhere."""
    root, size = Path(folder), 0
    found: dict[str, str] = {}
    if not os.path.isdir(root):  # noqa: PTH112, since Path's raises on a long name
        raise InputError(
            f"The final state {folder} is not a folder.",
            f"Give `{STATE}` as a folder's path, relative to the file. "
            "If it moved, `add` the file again with --replace.",
        )
    for path in root.rglob("*"):
        if path.is_file() and not path.is_symlink():
            found[path.relative_to(root).as_posix()] = str(path)
            size += path.stat().st_size
        if size > _MOST_MIB * 2**20 or len(found) > _MOST_FILES:
            raise InputError(
                f"The final state {folder} has over {_MOST_MIB} MiB or {_MOST_FILES:,} files.",
                "Keep in it only the files that the checker reads.",
            )
    return dict(sorted(found.items()))


def digest_of(files: dict[str, str]) -> str:
    try:
        hashes = {n: hashlib.sha256(Path(p).read_bytes()).hexdigest() for n, p in files.items()}
    except OSError as error:
        raise InputError(
            f"{error.filename} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error
    return digest(hashes)


def pinned(rows: list[Row], base: Path, project: Path, in_file: bool = False) -> list[Row]:
    """The rows with each state's absolute path, and the digest that it is held to from now on.

    A file may be a stranger's, so it names only what could have come with it.
    """
    home = base.expanduser().resolve()

    @cache
    def pin(name: str) -> dict[str, str]:
        try:
            folder = (home / name).resolve()
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"The final state {name[:200]!r} is not a path.", "Give the path of a folder."
            ) from error
        for what, place in (("the runs' own file", base), ("the project", project)):
            if place.expanduser().resolve().is_relative_to(folder):
                raise InputError(
                    f"The final state {name} holds {what}, whose labels no check may read.",
                    "Give each run's state a folder of its own.",
                )
        is_beside = folder.is_relative_to(home) and not any(
            part.startswith(".") for part in folder.relative_to(home).parts
        )
        if in_file and not is_beside:
            raise InputError(
                f"The final state {name} is hidden, or lies outside {home}. A check could quote "
                "its files, so a file of runs may name only the plain folders below its own.",
                "Move the state or the file there, or pass the rows from Python.",
            )
        return {STATE: str(folder), NAME: name, DIGEST: digest_of(files_in(str(folder)))}

    def of(row: Row) -> Row:
        cell = row.case.columns[STATE]
        cells = pin(cell if isinstance(cell, str) else f"{cell:.15g}")
        return replace(row, case=replace(row.case, columns=row.case.columns | cells))

    return [of(row) if STATE in row.case.columns else row for row in rows]


def frozen_files(case: Case) -> dict[str, str]:
    """The files of a case's state, provided that they are what its verdict was given on."""
    files = files_in(folder := str(case.columns[STATE]))
    if digest_of(files) != case.columns.get(DIGEST):
        raise InputError(
            f"The final state {folder} has changed since it was added.",
            "Restore it, or judge it afresh and `add` the file again with --replace.",
        )
    return files
