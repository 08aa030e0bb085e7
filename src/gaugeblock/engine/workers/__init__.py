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

_SECONDS_ALONE = 1.0
"""Starting a process takes a good part of this, so less work is not worth sharing."""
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
        if scheduler is not None:
            from gaugeblock.engine.workers.cluster import Cluster

            self._executor = Cluster(scheduler)

    def close(self) -> None:
        self.sandbox.close()
        if self._executor:
            self._executor.close()

    def spread(self, works: Iterable[Work[R]]) -> Iterator[R]:
        """With no cluster, works are done in this process until they have proved many."""
        works, spent = iter(works), 0.0
        for work in works:
            if self._executor or (spent >= _SECONDS_ALONE and self._count > 1):
                yield from self._send(chain([work], works))
                return
            began = time.thread_time()
            result = work()
            spent += time.thread_time() - began
            yield result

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
        for reply in in_order(executor.submit, messages, executor.size * _AHEAD_PER_WORKER):
            yield errands.outcome(reply)
