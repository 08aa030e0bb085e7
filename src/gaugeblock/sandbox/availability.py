"""Find out whether confinement holds on this machine, by trying it."""

import functools
import os
import socket
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.sandbox.process import REMEDY, WorkerProcess
from gaugeblock.sandbox.records import Job, Outcome
from gaugeblock.sandbox.runner import run_job

_PROBE_SOURCE = """
import os
from _socket import socket

def reach(family, kind, address):
    client = socket(family, kind)
    client.connect(address)
    client.send(b"probe")
"""


class Obstacle(NamedTuple):
    cause: str
    remedy: str


def unavailable_reason() -> str | None:
    """Why no code can be run here and what to do about it, or None if code can be run."""
    obstacle = find_obstacle()
    return " ".join(obstacle) if obstacle else None


def find_obstacle() -> Obstacle | None:
    if os.environ.get("GAUGEBLOCK_SANDBOX", "").strip().lower() == "off":
        return Obstacle("GAUGEBLOCK_SANDBOX=off has turned code execution off.", "Unset it.")
    if sys.platform not in ("linux", "darwin"):
        return Obstacle(f"There is no sandbox for {sys.platform}.", REMEDY)
    return _self_check()


@functools.cache
def _self_check() -> Obstacle | None:
    try:
        with ExitStack() as stack:
            probes = _forbidden_calls(stack)
            worker = stack.enter_context(closing(WorkerProcess()))
            run = run_job(Job(_PROBE_SOURCE, tuple(probes.values())), worker)
    except SandboxUnavailableError as error:
        return Obstacle(error.cause, error.remedy)
    except OSError as error:
        return Obstacle(
            f"The sandbox has no scratch space: {error}.", "Set TMPDIR to a writable folder."
        )
    if run.load != Outcome("returned"):
        return Obstacle(f"Python does not run in the sandbox: {run.load.value}.", REMEDY)
    allowed = [act for act, call in zip(probes, run.calls, strict=True) if not _refused(call)]
    if allowed:
        return Obstacle(f"The sandbox did not refuse to {', '.join(allowed)}.", REMEDY)
    return None


def _forbidden_calls(stack: ExitStack) -> dict[str, str]:
    """Calls that must fail, by what they do. Their targets are made here and last with `stack`."""
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="gaugeblock-")))
    (folder / "private").touch()
    calls = {
        "read a file": f"open({str(folder / 'private')!r}).close()",
        "write a file": f"open({str(folder / 'new')!r}, 'w').close()",
        "list a folder": f"os.listdir({str(folder)!r})",
        "signal a process": f"os.kill({os.getpid()}, 0)",
        "start a process": "os.fork() or os._exit(0)",
    }
    listeners: list[tuple[str, int, int, tuple[str, int] | str]] = [
        ("TCP", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        ("UDP", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        ("a Unix socket", socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "socket")),
    ]
    for name, family, kind, address in listeners:
        # A machine without loopback can still confine code.
        with suppress(OSError):
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            calls[f"use {name}"] = f"reach({family:d}, {kind:d}, {listener.getsockname()!r})"
    return calls


def _refused(outcome: Outcome) -> bool:
    # A process limit refuses a fork with EAGAIN, which Python raises as BlockingIOError.
    refusals = ("PermissionError", "BlockingIOError")
    return outcome.status == "raised" and outcome.value.startswith(refusals)
