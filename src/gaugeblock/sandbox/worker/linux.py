"""Confinement on Linux: Landlock for files, and seccomp for everything else."""

import resource
import signal
from collections.abc import Iterator

from .fork import lower_limit
from .landlock import Landlock
from .libc import prctl
from .runtime import runtime_paths
from .seccomp import Seccomp

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 1, 4, 38
_SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/etc/ld.so.cache", "/usr/share/zoneinfo"),
)


class LinuxConfinement:
    def __init__(self, scratch_folder: str) -> None:
        self._seccomp = Seccomp()
        self._landlock = Landlock(runtime_paths(_SYSTEM_PATHS), scratch_folder)
        # Forks inherit both. The second keeps their crashes away from the system's crash reporter.
        prctl(_PR_SET_NO_NEW_PRIVS, 1)
        prctl(_PR_SET_DUMPABLE, 0)

    def enter(self, readable: tuple[str, ...], memory_mb: int) -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        self._landlock.restrict(readable)
        lower_limit(resource.RLIMIT_AS, memory_mb * 2**20)
        self._seccomp.restrict()

    def watch(self, pid: int, memory_mb: int) -> Iterator[str | None]:
        """The kernel enforces every limit."""
        return iter(())
