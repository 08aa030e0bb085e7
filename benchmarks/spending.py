"""The CPU time and the memory that a process spends."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_MAXRSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
_SAMPLE_SECONDS = 0.02
# Linux starts a child's peak memory at its parent's, so a small process stands in between.
_WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", sum(usage[:2]), time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    cpu: float
    """In seconds, with that of the workers that have ended."""
    wall: float
    megabytes: float
    """The peak of the largest process."""


def so_far() -> Cost:
    """Of this process. Only a difference in `wall` means anything."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = max(usage.ru_maxrss for usage in usages) / _MAXRSS_PER_MEGABYTE
    return Cost(sum(sum(usage[:2]) for usage in usages), time.perf_counter(), peak)


def run(
    command: Sequence[str | Path],
    may_say_no: bool = False,
    sample: Callable[[int], object] | None = None,
    **options: Any,
) -> tuple[str, Cost]:
    """What a new process printed, and its cost. If it fails, so does the benchmark.

    Args:
        may_say_no: Whether exit 1 is an answer.
        sample: Called every 20 ms with the id of the process's parent.
        options: For `subprocess.Popen`.
    """
    watched = [sys.executable, "-S", "-c", _WATCHER, *command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(watched, stdout=out, stderr=errors, **options) as watcher:
            while sample and watcher.poll() is None:
                sample(watcher.pid)
                time.sleep(_SAMPLE_SECONDS)
        out.seek(0)
        errors.seek(0)
        printed, said = out.read(), errors.read()
    if watcher.returncode and not (
        may_say_no and watcher.returncode == 1 and "Traceback" not in said
    ):
        sys.exit(f"{' '.join(map(str, command))} failed:\n{printed}{said}")
    cpu, wall, peak = map(float, said.split()[-3:])
    return printed, Cost(cpu, wall, peak / _MAXRSS_PER_MEGABYTE)
