"""Spread jobs over workers."""

import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Self

from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.sandbox.availability import find_obstacle
from gaugeblock.sandbox.process import WorkerProcess
from gaugeblock.sandbox.records import Job, Run
from gaugeblock.sandbox.runner import run_job

# Enough to keep the other workers busy while the oldest job runs into its CPU limit.
_JOBS_AHEAD_PER_WORKER = 256


class Sandbox:
    """Runs jobs in parallel, each in a fresh, confined process. Threads may share one.

    Workers start when first needed: by default, up to one per usable core.
    """

    def __init__(self, workers: int | None = None) -> None:
        self._size = workers or _usable_cores()
        self._lock = threading.Lock()
        self._pool: _Pool | None = None

    def run(self, jobs: Iterable[Job]) -> Iterator[Run]:
        """Yield one run per job, in order. Dropping the iterator drops the jobs not yet begun.

        Raises:
            SandboxUnavailableError: Code cannot be confined here, so none was run.
            InputError: One of a job's readable files does not exist.
        """
        if obstacle := find_obstacle():
            raise SandboxUnavailableError(*obstacle)
        return self._run_in_order(jobs)

    def close(self) -> None:
        """Stop the workers and whatever they are running. A later `run` starts new ones."""
        with self._lock:
            pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run_in_order(self, jobs: Iterable[Job]) -> Iterator[Run]:
        with self._lock:
            pool = self._pool = self._pool or _Pool(self._size)
        pending: deque[Future[Run]] = deque()
        window = self._size * _JOBS_AHEAD_PER_WORKER
        try:
            for job in jobs:
                pending.append(pool.submit(job))
                while pending and (len(pending) >= window or pending[0].done()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


class _Pool:
    """Worker processes, and a thread to wait on each."""

    def __init__(self, size: int) -> None:
        workers = [WorkerProcess() for _ in range(size)]
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="gaugeblock-sandbox")
        # Last in, first out: a trickle of jobs only ever starts one process.
        self._idle: LifoQueue[WorkerProcess] = LifoQueue()
        for worker in workers:
            self._idle.put(worker)
        self._close_workers = weakref.finalize(self, _close_all, workers)

    def submit(self, job: Job) -> Future[Run]:
        return self._threads.submit(self._run, job)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._close_workers()

    def _run(self, job: Job) -> Run:
        worker = self._idle.get()
        try:
            return run_job(job, worker)
        finally:
            self._idle.put(worker)


def _close_all(workers: list[WorkerProcess]) -> None:
    for worker in workers:
        worker.close()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
