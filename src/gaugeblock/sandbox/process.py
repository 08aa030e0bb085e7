"""Start a worker, ask it for forks, and stop it."""

import marshal
import os
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.sandbox.worker.protocol import ENDINGS, Request

REMEDY = (
    "Run on macOS, or on Linux 5.13 or later (x86-64 or ARM64) with Landlock and seccomp enabled."
)

# The package is imported under its own name, so the rest of gaugeblock is never loaded.
_START = (
    "import sys; sys.path.append(sys.argv[1]); from worker.server import serve; sys.path.pop(); "
    "serve(sys.argv[2], sys.argv[3:])"
)
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "TZ": "UTC0",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_QUERY_PERSONALITY, _ADDR_NO_RANDOMIZE = -1, 0x40000


class WorkerProcess:
    """A clean interpreter that forks on request. It starts on first use, and again if it dies."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: _Connection | None = None
        self._closed = False

    def fork(self, request: Request) -> tuple[bytes, str]:
        """Run a request in a new fork. Return what the fork wrote, and what ended it."""
        try:
            return self._try_fork(request)
        except SandboxUnavailableError:
            # A job cannot harm its worker, so a lost worker must not become the job's outcome.
            return self._try_fork(request)

    def close(self) -> None:
        """Stop for good. A thread that is waiting in `fork` gets `CancelledError`."""
        self._closed = True
        self._disconnect()

    def _try_fork(self, request: Request) -> tuple[bytes, str]:
        try:
            return self._connect().fork(request)
        except OSError as error:
            self._disconnect()
            raise SandboxUnavailableError(f"The sandbox failed: {error}.", REMEDY) from error

    def _connect(self) -> "_Connection":
        with self._lock:
            if self._closed:
                raise CancelledError
            self._connection = self._connection or _Connection()
            return self._connection

    def _disconnect(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()


class _Connection:
    """One run of the worker process."""

    def __init__(self) -> None:
        self._process, self._control = _start_worker()
        self._in_use = threading.Lock()
        self._calls: tuple[str, ...] = ()
        self._compiled_calls = _anonymous_file()

    def fork(self, request: Request) -> tuple[bytes, str]:
        message = marshal.dumps(tuple(request))
        with self._in_use, _anonymous_file() as exchange:
            exchange.write(message)
            exchange.seek(0)
            if request.calls != self._calls or self._compiled_calls.closed:
                self._compiled_calls.close()
                self._calls, self._compiled_calls = request.calls, _anonymous_file()
            files = [exchange.fileno(), self._compiled_calls.fileno()]
            socket.send_fds(self._control, [b"%d" % request.memory_mb], files)
            ending = _await_ending(self._control)
            if ending == "output":
                # The call during which a full scratch folder is noticed depends on timing.
                return b"", ending
            exchange.seek(len(message))
            return exchange.read(), ending

    def close(self) -> None:
        # On end of input the worker kills its fork, clears up and exits.
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        with self._in_use:
            self._control.close()
            self._compiled_calls.close()


def _start_worker() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    ours.settimeout(None)
    theirs.settimeout(None)
    # Some builds of Python cannot find their own library without this.
    loader = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    # -S and -P keep .pth files, editable installs and the working folder off the import path.
    python = [sys.executable, "-S", "-P", "-X", "utf8", "-W", "ignore", "-c", _START]
    with theirs, _fixed_addresses():
        process = subprocess.Popen(
            [*python, str(Path(__file__).parent), tempfile.gettempdir(), *_site_packages()],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=theirs.fileno(),
            cwd="/",
            env=_ENVIRONMENT | loader,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
    return process, ours


@contextmanager
def _fixed_addresses() -> Iterator[None]:
    """Where Linux allows it, start this thread's processes without address randomisation.

    Types and, before Python 3.12, None hash by address, which would reorder sets between workers.
    """
    import ctypes

    personality = getattr(ctypes.CDLL(None), "personality", lambda _: 0)
    usual = personality(_QUERY_PERSONALITY)
    personality(usual | _ADDR_NO_RANDOMIZE)
    try:
        yield
    finally:
        personality(usual)


def _await_ending(control: socket.socket) -> str:
    reply = control.recv(4096).decode(errors="replace").strip()
    if reply in ENDINGS:
        return reply
    raise OSError(reply.splitlines()[0] if reply else "its worker process was stopped")


def _site_packages() -> list[str]:
    folders = {*site.getsitepackages(), site.getusersitepackages()}
    return [folder for folder in sys.path if folder in folders]


def _anonymous_file() -> IO[bytes]:
    # A file, unlike a pipe, never blocks its writer and does not wake the reader for each call.
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("gaugeblock-job"), "w+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)
