"""The worker: fork for each request, watch the fork, and say how it ended."""

import gc
import importlib
import os
import resource
import select
import signal
import socket
import sys
from contextlib import closing, suppress

from .fork import OPEN_FILES, Confinement, lower_limit, run_fork
from .scratch import Scratch
from .session import prepare_interpreter

if sys.platform == "darwin":
    from .macos import MacConfinement as NativeConfinement
else:
    from .linux import LinuxConfinement as NativeConfinement

_PRELOADED = (
    *("bisect", "cmath", "collections", "copy", "datetime", "functools", "heapq", "itertools"),
    *("json", "math", "operator", "random", "re", "sqlite3", "string", "typing"),
)
_WATCH_SECONDS = 0.1
_IDLE_SECONDS = 1.0
_ENDING_BY_SIGNAL: dict[int, str] = {
    signal.SIGPROF: "cpu",
    signal.SIGXCPU: "cpu",
    signal.SIGSYS: "blocked",
}


def serve(temporary_folder: str, site_packages: list[str]) -> None:
    """Answer requests on standard input until the parent closes it or dies."""
    try:
        sys.path += site_packages
        for module in _PRELOADED:
            with suppress(ImportError):  # Python can be built without SQLite.
                importlib.import_module(module)
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_NOFILE, OPEN_FILES)
        prepare_interpreter()
        with closing(Scratch(temporary_folder)) as scratch:
            _Server(NativeConfinement(scratch.path), scratch).serve()
    except Exception as error:
        sys.exit(f"{error}")


class _Server:
    def __init__(self, confinement: Confinement, scratch: Scratch) -> None:
        self._confinement = confinement
        self._scratch = scratch
        self._parent = os.getppid()
        self._control = socket.socket(fileno=os.dup(0))
        # Signals become readable bytes, so one select covers both the parent and the fork.
        self._signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Signal settings are inherited, and the CPU limit depends on these two being fatal.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.signal(signal.SIGXCPU, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def serve(self) -> None:
        # A collection in a fork would otherwise touch, and so copy, every inherited page.
        gc.freeze()
        while not self._orphaned():
            if not select.select([self._control], [], [], _IDLE_SECONDS)[0]:
                continue
            memory_mb, files, *_ = socket.recv_fds(self._control, 64, 2)
            if not files:
                return
            self._control.sendall(self._fork(files, int(memory_mb)).encode() + b"\n")

    def _fork(self, files: list[int], memory_mb: int) -> str:
        exchange, compiled_calls = files
        pid = os.fork()
        if pid == 0:
            signal.set_wakeup_fd(-1)
            run_fork(exchange, compiled_calls, self._confinement)
        os.close(exchange)
        os.close(compiled_calls)
        ending = self._await_ending(pid, memory_mb)
        if not self._scratch.is_empty():
            ending = "output" if self._scratch.overflows() else ending
            self._scratch.empty()
        return ending

    def _await_ending(self, pid: int, memory_mb: int) -> str:
        watch = self._confinement.watch(pid, memory_mb)
        while True:
            ready = select.select([self._signals, self._control.fileno()], [], [], _WATCH_SECONDS)[
                0
            ]
            if self._signals in ready:
                os.read(self._signals, 4096)
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    return _ENDING_BY_SIGNAL.get(-os.waitstatus_to_exitcode(status), "died")
            elif ready or self._orphaned():
                _kill(pid)
                sys.exit()
            elif overrun := "output" if self._scratch.overflows() else next(watch, None):
                _kill(pid)
                return overrun

    def _orphaned(self) -> bool:
        # End of input is not enough: a fork of the parent would hold its end of the socket open.
        return os.getppid() != self._parent


def _kill(pid: int) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
