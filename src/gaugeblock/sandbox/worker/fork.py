"""The life of a fork: read the request, give up every privilege, run it."""

import marshal
import math
import os
import resource
import signal
from collections.abc import Iterator
from typing import NoReturn, Protocol

from . import scratch
from .protocol import Request
from .session import run_session

_EXCHANGE = 3
_OPEN_FILES = 32
_IMPORT_SECONDS = 10
_JSON_BYTES_PER_BYTE = 6
_HIGHEST_DESCRIPTOR = 256


class Confinement(Protocol):
    """A platform's means of confining a process. It is built once, in the worker."""

    def enter(self, scratch_folder: str, readable: tuple[str, ...], memory_mb: int) -> None:
        """Confine the calling process for good."""

    def watch(self, pid: int, memory_mb: int) -> Iterator[str | None]:
        """Check, each time it is advanced, the limits that the kernel does not enforce."""


def run_fork(exchange: int, scratch_folder: str, confinement: Confinement) -> NoReturn:
    try:
        try:
            message = os.read(exchange, os.fstat(exchange).st_size)
            request = Request(*marshal.loads(message))
            os.chdir(scratch_folder)
            os.environ["HOME"] = os.environ["TMPDIR"] = scratch_folder
            _limit_resources(request, len(message))
            confinement.enter(scratch_folder, request.readable, request.memory_mb)
            _drop_descriptors(exchange)
        except Exception as error:
            os.write(2, f"{error}\n".encode())
        else:
            run_session(request, _EXCHANGE)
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
    # The limit on file size applies to the exchange file too, which must hold every outcome.
    outcome_bytes = 2 * (request.longest_text + 1) * _JSON_BYTES_PER_BYTE
    exchange_bytes = request_bytes + outcomes * outcome_bytes
    lower_limit(resource.RLIMIT_FSIZE, max(scratch.CAPACITY_BYTES, exchange_bytes))
    lower_limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    lower_limit(resource.RLIMIT_CORE, 0)


def _drop_descriptors(exchange: int) -> None:
    """Keep only the exchange file, so that nothing leads back to the worker or the parent."""
    signal.set_wakeup_fd(-1)
    os.dup2(exchange, _EXCHANGE)
    os.closerange(_EXCHANGE + 1, _HIGHEST_DESCRIPTOR)
    # Standard output is the null device, opened for reading and writing.
    os.dup2(1, 0)
    os.dup2(1, 2)
