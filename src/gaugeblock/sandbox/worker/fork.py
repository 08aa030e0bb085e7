"""The life of a fork: read the request, give up every privilege, run it."""

import marshal
import math
import os
import resource
from collections.abc import Iterator
from typing import NoReturn, Protocol

from .precompiled import precompile
from .protocol import EXCHANGE, Request
from .scratch import CAPACITY_BYTES
from .session import run_session

OPEN_FILES = 32
_IMPORT_SECONDS = 10
_JSON_BYTES_PER_BYTE = 6
# Room for a call's compiled code or for its outcome, beyond what grows with the text.
_BYTES_PER_CALL = 32 * 1024


class Confinement(Protocol):
    """A platform's means of confining a process. It is built once, in the worker."""

    def enter(self, readable: tuple[str, ...], memory_mb: int) -> None:
        """Confine the calling process for good."""

    def watch(self, pid: int, memory_mb: int) -> Iterator[str | None]:
        """Check, each time it is advanced, the limits that the kernel does not enforce."""


def run_fork(exchange: int, compiled_calls: int, confinement: Confinement) -> NoReturn:
    try:
        message = os.read(exchange, os.fstat(exchange).st_size)
        request = Request(*marshal.loads(message))
        _limit_resources(request, len(message))
        confinement.enter(request.readable, request.memory_mb)
        calls = precompile(request.calls, compiled_calls)
        _drop_descriptors(exchange)
        run_session(request, calls, EXCHANGE)
    except Exception as error:
        # This reaches the parent only if the program has not yet started.
        os.write(2, f"{type(error).__name__}: {error}\n".encode())
    finally:
        os._exit(0)


def lower_limit(kind: int, soft: int, grace: int = 0) -> None:
    """Set a resource limit, unless the user's own is stricter."""
    ceiling = resource.getrlimit(kind)[1]
    hard = soft + grace if ceiling == resource.RLIM_INFINITY else min(soft + grace, ceiling)
    resource.setrlimit(kind, (min(soft, hard), hard))


def _limit_resources(request: Request, request_bytes: int) -> None:
    outcomes = len(request.calls) + 1
    # Each call has its own timer, but a program could switch that off.
    cpu_seconds = math.ceil(outcomes * request.cpu_seconds) + _IMPORT_SECONDS
    lower_limit(resource.RLIMIT_CPU, cpu_seconds, grace=1)
    # The limit on file size applies to the sandbox's own files too.
    call_bytes = _BYTES_PER_CALL + 2 * request.longest_text * _JSON_BYTES_PER_BYTE
    lower_limit(resource.RLIMIT_FSIZE, max(CAPACITY_BYTES, request_bytes + outcomes * call_bytes))


def _drop_descriptors(exchange: int) -> None:
    """Keep only the exchange file, so that nothing leads back to the worker or the parent."""
    os.dup2(exchange, EXCHANGE)
    os.closerange(EXCHANGE + 1, OPEN_FILES)
    # Standard output is the null device, opened for reading and writing.
    os.dup2(1, 0)
    os.dup2(1, 2)
