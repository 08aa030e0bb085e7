"""Linux calls that the standard library does not wrap."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl = _libc.syscall, _libc.prctl
_syscall.argtypes = _prctl.argtypes = [ctypes.c_void_p] * 5


def syscall(number: int, *arguments: int | bytes) -> int:
    return _checked(_syscall(number, *arguments, *[0] * (4 - len(arguments))))


def prctl(option: int, *arguments: int | bytes) -> int:
    return _checked(_prctl(option, *arguments, *[0] * (4 - len(arguments))))


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
