"""Restrict the files that a process can open, with Linux's Landlock."""

import os
import struct

from .libc import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_QUERY_VERSION = _PATH_BENEATH = 1

_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MOVE, _TRUNCATE = 1 << 13, 1 << 14
_EDIT_FILE = _READ_FILE | _WRITE_FILE | _TRUNCATE
_EDIT_DIR = _READ_DIR | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE

# A kernel rejects rights that are newer than its version of Landlock.
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_RIGHTS_SINCE_VERSION_5 = 16


class Landlock:
    """Allows the runtime, the scratch folder and a job's readable files, and nothing else."""

    def __init__(self, runtime: list[str], scratch_folder: str) -> None:
        try:
            version = syscall(_CREATE_RULESET, 0, 0, _QUERY_VERSION)
        except OSError as error:
            raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from error
        self._known_rights = (1 << _RIGHTS_BY_VERSION.get(version, _RIGHTS_SINCE_VERSION_5)) - 1
        self._grants = {
            path: _READ_FILE | _READ_DIR if os.path.isdir(path) else _READ_FILE  # noqa: PTH112
            for path in runtime
        }
        self._grants |= {os.devnull: _EDIT_FILE, scratch_folder: _EDIT_FILE | _EDIT_DIR}
        self._usual_ruleset = self._ruleset(self._grants)

    def restrict(self, readable: tuple[str, ...]) -> None:
        ruleset = self._usual_ruleset
        if readable:
            # The usual ruleset is shared with later forks, so it must never be added to.
            ruleset = self._ruleset(dict.fromkeys(readable, _READ_FILE) | self._grants)
        syscall(_RESTRICT_SELF, ruleset)

    def _ruleset(self, grants: dict[str, int]) -> int:
        ruleset = syscall(_CREATE_RULESET, struct.pack("=Q", self._known_rights), 8)
        for path, rights in grants.items():
            descriptor = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights & self._known_rights, descriptor)
            syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule)
            os.close(descriptor)
        return ruleset
