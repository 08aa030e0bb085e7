"""What passes between the coordinator and a worker. One that might answer otherwise refuses."""

import pickle
import socket
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from gaugeblock import checks
from gaugeblock.core.errors import GaugeblockError, InputError, SandboxUnavailableError
from gaugeblock.core.work import Work
from gaugeblock.sandbox import Job, Run, Sandbox
from gaugeblock.store.runs import file_digest

_PACKAGES = ("gaugeblock", "numpy", "py3langid", "sqlglot")
_MOST_JOBS_IN_A_BUNDLE = 32


def message(work: Work[object], is_remote: bool) -> bytes:
    contents = {path: _contents(path) for path in set(work.files)} if is_remote else {}
    # Pickled twice, so that a worker can compare versions before it meets any class of ours.
    return pickle.dumps((_software(), contents, pickle.dumps(work)))


def perform(message: bytes) -> bytes:
    """All that a worker does."""
    try:
        software, contents, work = pickle.loads(message)
        _check(software, contents)
        return pickle.dumps((pickle.loads(work)(), None))
    except GaugeblockError as error:
        return pickle.dumps((None, error))
    except Exception as error:
        error.add_note(f"On a worker:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))


def outcome(reply: bytes) -> Any:
    result, error = pickle.loads(reply)
    if error:
        raise error
    return result


def _check(software: dict[str, str], contents: dict[str, str | None]) -> None:
    for name, theirs in software.items():
        if (own := _software().get(name)) != theirs:
            raise InputError(
                f"{_worker()} has {name} {own}, and this command has {theirs}.",
                "Install the same on both and restart them, since verdicts could differ.",
            )
    for path, expected in contents.items():
        if (found := _contents(path)) != expected:
            raise InputError(
                f"{_worker()} {'has other contents in' if found else 'cannot read'} {path}.",
                "Give every worker the same file at that path, or leave out --scheduler.",
            )


@cache
def _software() -> dict[str, str]:
    return {
        "Python": "{}.{}".format(*sys.version_info),
        **{name: version(name) for name in _PACKAGES},
        "gaugeblock's checks at": checks.implementation(asks=False)[:12],
    }


def _contents(path: str) -> str | None:
    try:
        return file_digest(path)
    except OSError:
        return None


def _worker() -> str:
    return f"A worker on {socket.gethostname()}"


class Bundle(NamedTuple):
    """Jobs for a worker's own sandbox."""

    jobs: Sequence[Job]
    share: float

    @property
    def files(self) -> list[str]:
        return [path for job in self.jobs for path in job.readable]

    def __call__(self) -> list[Run]:
        try:
            return list(own_sandbox().run(self.jobs))
        except SandboxUnavailableError as error:
            cause = f"{_worker()} has no sandbox, so it ran no code. {error.cause}"
            raise SandboxUnavailableError(cause, error.remedy) from error


def bundles(jobs: Sequence[Job], wanted: int) -> Iterator[Bundle]:
    """A job can take less time than sending it does, so several go together."""
    size = min(1 + len(jobs) // wanted, _MOST_JOBS_IN_A_BUNDLE)
    return (Bundle(jobs[at : at + size], size / len(jobs)) for at in range(0, len(jobs), size))


def own_sandbox() -> Sandbox:
    """One process for each of a worker's threads, which is the share of cores that it was given."""
    return _sandbox_of(threading.get_ident())


@cache
def _sandbox_of(thread: int) -> Sandbox:
    return Sandbox(1)
