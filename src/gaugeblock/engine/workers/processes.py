"""Workers on this machine.

Each is a fresh interpreter. Unlike a fork it inherits no label, key or lock, and unlike those of
`multiprocessing` it does not import the user's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from gaugeblock.core.errors import SuspendedError
from gaugeblock.core.work import Pool
from gaugeblock.engine.workers.errands import perform
from gaugeblock.models.shell_secrets import public_environment

_TRIES = 3
_WATCH_SECONDS = 0.2
_ONE_THREAD = dict.fromkeys(("MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Processes:
    is_remote = False

    def __init__(self, size: int) -> None:
        self.size, self._pool = size, Pool(size, _Interpreter)

    def submit(self, message: bytes) -> Future[bytes]:
        return self._pool.submit(_see_through, message)

    def close(self) -> None:
        self._pool.close()


class _Interpreter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def ask(self, message: bytes) -> bytes:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        pickle.dump(message, process.stdin)
        process.stdin.flush()
        reply: bytes = pickle.load(process.stdout)
        return reply

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # Leaving it closes the pipes, and waits.
                process.kill()

    def close(self) -> None:
        self._is_closed = True
        self.stop()


def _see_through(message: bytes, interpreter: _Interpreter) -> bytes:
    for _ in range(_TRIES):
        try:
            return interpreter.ask(message)
        except (OSError, EOFError, pickle.UnpicklingError):
            interpreter.stop()
    raise SuspendedError(
        f"A worker process was lost {_TRIES} times on the same work, perhaps for want of memory.",
        "Run this again with fewer --workers; 1 starts none.",
    )


def _start() -> subprocess.Popen[bytes]:
    path = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=public_environment() | _ONE_THREAD | path,
        start_new_session=True,  # Ctrl-C is for the parent to handle.
    )


def serve() -> None:
    """Perform errands until the parent hangs up or dies."""
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the user's code prints must not pass for a reply.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), replies:
        while True:
            pickle.dump(perform(pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    os._exit(1)
