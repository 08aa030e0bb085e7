"""Workers on a Dask cluster. Dask itself gives a lost worker's errands to another."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from gaugeblock.core.errors import GaugeblockError, InputError, SuspendedError, needs_extra
from gaugeblock.engine.workers.errands import perform

_SECONDS_TO_ANSWER = 5
_SECONDS_TO_RETURN = 30
"""For a cluster that loses its last worker in the middle of a run."""


class Cluster:
    is_remote = True

    def __init__(self, address: str) -> None:
        # Given no address, Dask would start a cluster of its own.
        if not (isinstance(address, str) and address.strip()):
            raise InputError(f"--scheduler got {address!r}.", "Write it as tcp://HOST:8786.")
        with needs_extra("dask"):
            import distributed
        self._address, dask = address, distributed.Client
        try:
            self._client: Any = dask(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise SuspendedError(
                f"No Dask scheduler answers at {address}: {str(error).rstrip('.')}.",
                "Check the address and that `dask scheduler` is running, or leave out --scheduler.",
            ) from error
        try:
            self.await_workers(_SECONDS_TO_ANSWER)
        except BaseException:
            self.close()
            raise

    def submit(self, message: bytes) -> "_Errand":
        with self.explained():
            return _Errand(self._client.submit(perform, message, pure=False), self)

    def close(self) -> None:
        """The scheduler then drops what this client had asked for."""
        log = logging.getLogger("distributed.client")
        # Closed while it seeks a lost scheduler, the client would log a page of traceback.
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    def await_workers(self, seconds: float) -> None:
        """Dask would wait for ever."""
        deadline = time.monotonic() + seconds
        with self.explained():
            while not (size := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise SuspendedError(
                        f"The Dask cluster at {self._address} has no workers.",
                        f"Start some with `dask worker {self._address}`, and run this again.",
                    )
                time.sleep(0.1)
        self.size: int = size

    @contextmanager
    def explained(self) -> Iterator[None]:
        """An errand's own errors come back in its reply, so any other is the cluster's."""
        try:
            yield
        except GaugeblockError:
            raise
        except Exception as error:
            said = re.split(r"\.\s|\n", str(error).strip())[0].rstrip(".")
            raise SuspendedError(
                f"The Dask cluster at {self._address} failed: {type(error).__name__}: {said}.",
                "Check that its scheduler and workers are up, with this version of gaugeblock "
                "installed, and run this again.",
            ) from error


class _Errand(NamedTuple):
    future: Any
    cluster: Cluster

    def done(self) -> bool:
        return bool(self.future.done())

    def result(self) -> bytes:
        seconds = 1
        with self.cluster.explained():
            while True:
                with suppress(TimeoutError):
                    return bytes(self.future.result(seconds))
                self.cluster.await_workers(_SECONDS_TO_RETURN)
                seconds *= 2  # Or a reply that is slow to fetch would never arrive.

    def cancel(self) -> None:
        self.future.release()
