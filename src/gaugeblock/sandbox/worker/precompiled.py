"""Compile a job's calls once for all the consecutive jobs that make them.

The first fork leaves the code in a file for the next. Each closes that file before it runs
anything, so no program can tamper with it, and neither the worker nor the parent ever reads it.
"""

import marshal
import os
from contextlib import suppress
from types import CodeType

from .instrument import compile_counted

# Compiling happens outside any call's budget, so it has to be certain to be quick.
_LONGEST_CALL = 1_000


def precompile(calls: tuple[str, ...], file: int) -> list[CodeType | str]:
    """Code for each call, or its text if it has to be compiled, or to fail, in its turn."""
    stored = os.pread(file, os.fstat(file).st_size, 0)
    if not stored:
        stored = marshal.dumps([_try_compiling(call.strip()) for call in calls])
        os.write(file, stored)
    # The first fork loads them too: a round trip can reorder a constant set.
    compiled: list[CodeType | str] = marshal.loads(stored)
    return compiled


def _try_compiling(call: str) -> CodeType | str:
    if len(call) <= _LONGEST_CALL:
        with suppress(Exception):
            return compile_counted(call, "eval")
    return call
