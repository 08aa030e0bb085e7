"""Restrict the system calls that a process can make, with a small seccomp filter."""

import ctypes
import errno
import fcntl
import os
import struct
import sys

from .libc import prctl
from .syscalls import ALLOWED, BEYOND_A_FOLDER, CONDITIONAL, SOCKETPAIR, WAITING

_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
# For each machine: its column in the tables of system calls, and the kernel's name for it.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_LOAD, _AND, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _REFUSE, _KILL = 0x7FFF0000, 0x00050000 | errno.EACCES, 0x80000000

_X32, _SOCKET_TYPE, _STREAM = 0x40000000, 0xF, 1
_FUTEX_OPERATION, _FUTEX_WAKES = 0x7F, [1, 10]
# Left out are the commands that wait for a lock, take a lease or signal another process.
_FCNTL_COMMANDS = [
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD),
    *(fcntl.F_GETFL, fcntl.F_GETLK, fcntl.F_SETLK),
]

# An operation, how far to jump if true and if false, and an operand.
Instruction = tuple[int, int, int, int]
# The rule for the system calls from this number up to the next span's.
Span = tuple[int, list[Instruction]]


class Seccomp:
    """Allows computing and file access, kills a process that waits, and refuses all else."""

    def __init__(self, offline_command: bool = False) -> None:
        """A command must start programs and wait for them, so it is refused far less."""
        machine = os.uname().machine
        if machine not in _MACHINES or sys.maxsize < 2**32:
            raise OSError(f"there is no system call filter for this Python on {machine}")
        column, name = _MACHINES[machine]
        program = [
            (_LOAD, 0, 0, _MACHINE_OFFSET),
            (_JUMP_IF_EQUAL, 1, 0, name),
            _return(_KILL),
            (_LOAD, 0, 0, _NUMBER_OFFSET),
            *(_for_a_command(column) if offline_command else _for_a_job(column)),
        ]
        code = b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
        self._code = ctypes.create_string_buffer(code)
        self._header = struct.pack("HP", len(program), ctypes.addressof(self._code))

    def restrict(self) -> None:
        prctl(_PR_SET_SECCOMP, _MODE_FILTER, self._header)


def _for_a_command(column: int) -> list[Instruction]:
    refused = [number for row in BEYOND_A_FOLDER.values() if (number := row[column]) is not None]
    return [
        (_JUMP_IF_AT_LEAST, 0, 1, _X32),
        _return(_REFUSE),
        *_return_if(refused, _REFUSE),
        (_JUMP_IF_EQUAL, 1, 0, SOCKETPAIR[column]),
        _return(_ALLOW),
        # Event loops need a pair of streams. A pair of any other type can be aimed elsewhere.
        _argument(1),
        (_AND, 0, 0, _SOCKET_TYPE),
        *_return_if([_STREAM], _ALLOW),
        _return(_REFUSE),
    ]


def _for_a_job(column: int) -> list[Instruction]:
    conditions = {
        "fcntl": [_argument(1), *_return_if(_FCNTL_COMMANDS, _ALLOW), _return(_REFUSE)],
        "futex": [
            _argument(1),
            (_AND, 0, 0, _FUTEX_OPERATION),
            *_return_if(_FUTEX_WAKES, _ALLOW),
            _return(_KILL),
        ],
        "open": _no_truncating_reads(flags=1),
        "openat": _no_truncating_reads(flags=2),
        # Limits can be read but not set, even by root.
        "prlimit64": _only_if_null(2),
    }
    rules = {
        number: rule
        for row, rule in [
            *((row, [_return(_ALLOW)]) for row in ALLOWED.values()),
            *((row, [_return(_KILL)]) for row in WAITING.values()),
            *((row, conditions[name]) for name, row in CONDITIONAL.items()),
        ]
        if (number := row[column]) is not None
    }
    spans: list[Span] = []
    for number in range(max(rules) + 2):
        rule = rules.get(number, [_return(_REFUSE)])
        if not spans or rule != spans[-1][1]:
            spans.append((number, rule))
    return _binary_search(spans)


def _binary_search(spans: list[Span]) -> list[Instruction]:
    # The kernel tries a new filter on every system call number, so a flat list slows each fork.
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    below, above = _binary_search(spans[:middle]), _binary_search(spans[middle:])
    return [(_JUMP_IF_AT_LEAST, len(below), 0, spans[middle][0]), *below, *above]


def _no_truncating_reads(flags: int) -> list[Instruction]:
    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is not opened for writing.
    return [
        _argument(flags),
        (_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE),
        *_return_if([os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE], _REFUSE),
        _return(_ALLOW),
    ]


def _only_if_null(pointer: int) -> list[Instruction]:
    return [
        _argument(pointer),
        (_JUMP_IF_EQUAL, 0, 3, 0),
        _argument(pointer, high_half=True),
        *_return_if([0], _ALLOW),
        _return(_REFUSE),
    ]


def _return_if(values: list[int], action: int) -> list[Instruction]:
    """Return `action` if the loaded word is one of `values`; otherwise carry on."""
    *others, last = values
    jumps = [(_JUMP_IF_EQUAL, len(others) - at, 0, value) for at, value in enumerate(others)]
    return [*jumps, (_JUMP_IF_EQUAL, 0, 1, last), _return(action)]


def _argument(index: int, high_half: bool = False) -> Instruction:
    return (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * index + 4 * high_half)


def _return(action: int) -> Instruction:
    return (_RETURN, 0, 0, action)
