"""Where a command's work is done: in this process, on its machine's cores, or on a cluster.

This process coordinates. It alone holds labels, keys, caps and caches, and calls models.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol, TypeVar

from gaugeblock.core.errors import InputError
from gaugeblock.core.work import Pending, Work, in_order, usable_cores
from gaugeblock.sandbox import Job, Run, Sandbox

R = TypeVar("R")

_SECONDS_TO_WARM_UP = 0.7
"""What a process may take to start and to load what its checks need."""
_SECONDS_FOR_A_WORKER = 2 * _SECONDS_TO_WARM_UP
_SECONDS_TO_SEND = 0.002
"""A shorter work is done sooner than it is sent."""
_AHEAD_PER_WORKER = 4


class Executor(Protocol):
    """The seam. It has `errands.perform` called on each message, again if a worker is lost."""

    @property
    def size(self) -> int:
        """How many it performs at once."""

    @property
    def is_remote(self) -> bool:
        """Whether its workers may be on other machines."""

    def submit(self, message: bytes) -> Pending[bytes]: ...

    def close(self) -> None: ...


class Workers:
    """The same results, in the same order, whatever the count and the scheduler."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None and (type(count) is not int or count < 1):
            raise InputError(f"--workers is {count!r}.", "Give a whole number, 1 or more.")
        self._count = count or usable_cores()
        self.sandbox = Sandbox(self._count)
        """This machine's."""
        self._executor: Executor | None = None
        self._hired = 1
        """How many of `count` the work so far has been worth."""
        if scheduler is not None:
            from gaugeblock.engine.workers.cluster import Cluster

            self._executor = Cluster(scheduler)

    def close(self) -> None:
        self.sandbox.close()
        if self._executor:
            self._executor.close()

    def spread(self, works: Iterable[Work[R]]) -> Iterator[R]:
        """With no cluster, works are done in this process until the rest are worth sharing."""
        works, spent, done = iter(works), 0.0, 0.0
        for number, work in enumerate(works):
            wanted = min(_workers_worth(number, spent, done), self._count)
            if wanted > 1 or self._is_fully_staffed:
                self._hired = max(self._hired, wanted)
                yield from self._send(chain([work], works))
                return
            began = time.thread_time()
            result = work()
            spent, done = spent + time.thread_time() - began, done + work.share
            yield result

    @property
    def _is_fully_staffed(self) -> bool:
        return bool(self._executor and (self._executor.is_remote or self._hired == self._count))

    def run(self, jobs: Sequence[Job]) -> Iterator[Run]:
        """Untrusted code. Each job is a process already, so this machine needs no go-between."""
        if not (self._executor and self._executor.is_remote):
            return self.sandbox.run(jobs)
        from gaugeblock.engine.workers.errands import bundles

        most = self._executor.size * _AHEAD_PER_WORKER
        return chain.from_iterable(self._send(bundles(jobs, most)))

    def _send(self, works: Iterable[Work[R]]) -> Iterator[R]:
        from gaugeblock.engine.workers import errands, processes

        executor = self._executor = self._executor or processes.Processes(self._count)
        messages = (errands.message(work, executor.is_remote) for work in works)
        # A process starts only when all the others are busy.
        ahead = executor.size * _AHEAD_PER_WORKER if self._is_fully_staffed else self._hired
        for reply in in_order(executor.submit, messages, ahead):
            yield errands.outcome(reply)


def _workers_worth(works: int, spent: float, done: float) -> int:
    """For the rest of a job, whose first works were the part `done` and took so many seconds."""
    # This process had to warm up too, which must not pass for a sign of long work.
    steady = spent - _SECONDS_TO_WARM_UP
    if steady < max(_SECONDS_TO_WARM_UP, works * _SECONDS_TO_SEND) or not done:
        return 0
    return int(steady * (1 - done) / done / _SECONDS_FOR_A_WORKER)
