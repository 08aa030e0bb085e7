"""Spread jobs over this machine's cores."""

import threading
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Self

from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.core.work import Pool, in_order, usable_cores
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
        self._size = workers or usable_cores()
        self._lock = threading.Lock()
        self._pool: Pool[WorkerProcess] | None = None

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
            pool = self._pool = self._pool or Pool(self._size, WorkerProcess)
        ahead = self._size * _JOBS_AHEAD_PER_WORKER
        yield from in_order(partial(pool.submit, run_job), jobs, ahead)
