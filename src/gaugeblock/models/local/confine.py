"""Keep a shell command away from the user's labels, with Landlock."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from gaugeblock import sandbox
from gaugeblock.models.local import grants
from gaugeblock.models.local.command import Command

# A process with threads cannot safely run code between fork and exec, so this does it afterwards.
# The worker's package is imported under its own name, so the rest of gaugeblock is never loaded.
_LAUNCHER = """
import ctypes, os, resource, signal, sys
package, command, offline, *grants = sys.argv[1:]
sys.path.append(package)
from worker import landlock, libc, seccomp
rights = {"r": landlock.READ_AND_RUN, "w": landlock.FULL_USE}
paths = {grant[1:]: rights[grant[0]] for grant in grants}
libc.prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
# With CAP_SYS_ADMIN or CAP_PERFMON, root reads others' environments in spite of Landlock.
c, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522), (ctypes.c_uint32 * 6)()
unread = c.capget(header, sets)
for at in range(6):  # Effective, permitted and inheritable: their low words, then their high.
    sets[at] &= ~(1 << 21 if at < 3 else 1 << 38 - 32)
if unread or c.capset(header, sets):
    sys.exit("its capabilities cannot be lowered")
# An earlier call may have removed a path, or put a link in its place.
landlock.restrict_to(
    {p: r for p, r in paths.items() if os.path.exists(p) and os.path.realpath(p) == p}
)
if offline:
    for kind, most in (resource.RLIMIT_FSIZE, 2**28), (resource.RLIMIT_DATA, 2**32):
        most = min(limit for limit in (most, *resource.getrlimit(kind)) if limit >= 0)
        resource.setrlimit(kind, (most, most))
    landlock.keep_signals_inside()
    seccomp.Seccomp(offline_command=True).restrict()
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, which exec would pass on.
os.execv("/bin/sh", ["sh", "-c", command])
"""
_HARMLESS = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH")


def unavailable_reason() -> str | None:
    if sys.platform != "linux":
        return "only Linux has Landlock"
    from gaugeblock.sandbox.worker.landlock import known_rights

    try:
        known_rights()
    except OSError as error:
        return str(error)
    return None


@cache
def offline_obstacle() -> str | None:
    """Tried once, so that a fault of the confinement is never taken for a command's own."""
    if reason := unavailable_reason():
        return reason
    with TemporaryDirectory(prefix="gaugeblock-") as scratch:
        arguments = Confinement(Command("true"), (), offline=True).arguments(_real(Path(scratch)))
        tried = subprocess.run(arguments, capture_output=True, text=True, cwd=scratch)
    return (tried.stderr.splitlines() or ["no message"])[-1] if tried.returncode else None


class Confinement:
    def __init__(self, command: Command, private: Sequence[Path], offline: bool = False) -> None:
        """An `offline` command gets no socket, no key and nothing of an agent's state."""
        self._command, self._offline = command, offline
        self._private = {_real(path) for path in private}
        # These are closed as wholes, but a virtual environment or a login inside them is not.
        self._closed = {*self._private, _real(command.folder), _real(Path.home())}
        named = {_real(command.folder / file): file for file in command.files}
        self.private_files = [file for path, file in named.items() if self._is_private(path)]
        """Those that the command names, and can therefore read."""
        readable = self._narrowed(map(_real, grants.installed(command)))
        writable = iter([Path(os.devnull), Path("/dev/urandom")])
        if not offline:
            readable = chain(readable, self._narrowed(map(_real, grants.settings())))
            writable = self._narrowed(map(_real, grants.writable(command)))
        self._grants = [f"r{path}" for path in {*readable, *named}]
        self._grants += [f"w{path}" for path in {*writable}]

    def arguments(self, scratch: Path, readable: Sequence[str] = ()) -> list[str]:
        """What to execute to run the command with the full use of `scratch`."""
        python = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(Path(sandbox.__file__).parent)]
        files = [f"r{path}" for path in map(_real, map(Path, readable)) if path.is_file()]
        mode = "offline" * self._offline
        return [*python, self._command.text, mode, *self._grants, *files, f"w{scratch}"]

    def environment(self, scratch: Path) -> dict[str, str]:
        if not self._offline:
            return dict(os.environ)
        return {n: os.environ[n] for n in _HARMLESS if n in os.environ} | {"HOME": str(scratch)}

    def _is_private(self, path: Path) -> bool:
        return not self._private.isdisjoint((path, *path.parents))

    def _narrowed(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Landlock can only allow, so a folder above a closed path gives way to its children."""
        for path in paths:
            if path in self._closed or self._is_private(path):
                continue
            if any(path in closed.parents for closed in self._closed):
                children = grants.children(path)
                yield from self._narrowed(child for child in children if _real(child) == child)
            else:
                yield path


def _real(path: Path) -> Path:
    # Unlike `Path.resolve`, this accepts a loop of links.
    return Path(os.path.realpath(path))
