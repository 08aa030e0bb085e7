"""Restrict the files that a process can open, with Linux's Landlock."""

import os
import struct

from .libc import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_QUERY_VERSION = _PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_MOVE, _TRUNCATE, _CONTROL_DEVICE = 1 << 13, 1 << 14, 1 << 15
_EDIT_FILE = _READ_FILE | _WRITE_FILE | _TRUNCATE
_EDIT_DIR = _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE
_FILE_RIGHTS = _EDIT_FILE | _EXECUTE | _CONTROL_DEVICE

READ_AND_RUN = _READ_FILE | _READ_DIR | _EXECUTE
FULL_USE = ~_MAKE_DEVICES

# A kernel rejects rights that are newer than its version of Landlock.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_RIGHTS_SINCE_VERSION_5 = 16
_SCOPES_SINCE, _SCOPE_SIGNALS = 6, 2


def known_rights() -> int:
    """The rights that this kernel can withhold. Raises `OSError` if it has no Landlock."""
    try:
        version = syscall(_CREATE_RULESET, 0, 0, _QUERY_VERSION)
    except OSError as error:
        raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from error
    return (1 << _RIGHTS_BY_VERSION.get(version, _RIGHTS_SINCE_VERSION_5)) - 1


def restrict_to(grants: dict[str, int]) -> None:
    """Leave this process and its descendants only these rights, beneath these paths."""
    syscall(_RESTRICT_SELF, _ruleset(grants))


def keep_signals_inside() -> None:
    """From Linux 6.12, leave this process and its descendants only one another to signal."""
    if syscall(_CREATE_RULESET, 0, 0, _QUERY_VERSION) >= _SCOPES_SINCE:
        scoped = struct.pack("=QQQ", 0, 0, _SCOPE_SIGNALS)
        syscall(_RESTRICT_SELF, syscall(_CREATE_RULESET, scoped, len(scoped)))


class Landlock:
    """Allows the runtime, the scratch folder and a job's readable files, and nothing else."""

    def __init__(self, runtime: list[str], scratch_folder: str) -> None:
        self._grants = dict.fromkeys(runtime, _READ_FILE | _READ_DIR)
        self._grants |= {os.devnull: _EDIT_FILE, scratch_folder: _EDIT_FILE | _EDIT_DIR}
        self._usual_ruleset = _ruleset(self._grants)

    def restrict(self, readable: tuple[str, ...]) -> None:
        if readable:
            # The usual ruleset is shared with later forks, so it must never be added to.
            restrict_to(dict.fromkeys(readable, _READ_FILE) | self._grants)
        else:
            syscall(_RESTRICT_SELF, self._usual_ruleset)


def _ruleset(grants: dict[str, int]) -> int:
    known = known_rights()
    ruleset = syscall(_CREATE_RULESET, struct.pack("=Q", known), 8)
    for path, rights in grants.items():
        fitting = known if os.path.isdir(path) else known & _FILE_RIGHTS  # noqa: PTH112
        descriptor = os.open(path, os.O_PATH)
        syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights & fitting, descriptor))
        os.close(descriptor)
    return ruleset
