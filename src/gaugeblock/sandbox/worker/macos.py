"""Confinement on macOS: Seatbelt, through nono, and a watch on what it cannot limit."""

import os
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .fork import lower_limit
from .runtime import runtime_paths

_SYSTEM_PATHS = (
    *("/usr/lib", "/System/Library", "/usr/share/zoneinfo"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar"),
)
_CHECKS_ASLEEP = 20


class MacConfinement:
    def __init__(self, scratch_folder: str) -> None:
        # The parent's site-packages are on the import path only by now.
        import nono_py  # type: ignore[import-not-found, unused-ignore]

        self._nono = nono_py
        self._runtime = runtime_paths(_SYSTEM_PATHS)
        self._scratch_folder = scratch_folder

    def enter(self, readable: tuple[str, ...], memory_mb: int) -> None:
        access = self._nono.AccessMode
        capabilities = self._nono.CapabilitySet()
        for path in (*self._runtime, *readable):
            allow = capabilities.allow_path if Path(path).is_dir() else capabilities.allow_file
            allow(path, access.READ)
        capabilities.allow_file(os.devnull, access.READ_WRITE)
        capabilities.allow_path(self._scratch_folder, access.READ_WRITE)
        capabilities.block_network()
        lower_limit(resource.RLIMIT_NPROC, 0)
        self._nono.apply(capabilities)

    def watch(self, pid: int, memory_mb: int) -> Iterator[str | None]:
        return watch_with_ps(pid, memory_mb)


def watch_with_ps(pid: int, memory_mb: int) -> Iterator[str | None]:
    """Report a process that is too large, or keeps being found asleep.

    One that is only short of CPU is runnable, not asleep, however long it has to queue.
    """
    asleep = 0
    while True:
        command = ["ps", "-o", "state=", "-o", "rss=", "-p", str(pid)]
        fields = subprocess.run(command, capture_output=True, text=True).stdout.split()
        state, kilobytes = fields or ("Z", "0")
        asleep += state[0] in "SIT"
        if int(kilobytes) > memory_mb * 1024:
            yield "memory"
        else:
            yield "blocked" if asleep >= _CHECKS_ASLEEP else None
