"""How long work reports on itself."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int = 0) -> None:
        """Report `done` of `total` for a step. With no total, `step` is a line to show once."""


def silent(step: str, done: int = 0, total: int = 0) -> None:
    """Report nothing."""


class Stoppable:
    """A progress by which another thread can stop the work, as the first Ctrl-C does."""

    def __init__(self, progress: Progress = silent) -> None:
        self._progress, self._must_stop, self._has_stopped = progress, False, False

    def stop(self) -> None:
        self._must_stop = True

    def __call__(self, step: str, done: int = 0, total: int = 0) -> None:
        if self._must_stop and not self._has_stopped:
            from asyncio import CancelledError

            # Only once, so that the calls in flight, which are paid for, are still stored.
            self._has_stopped = True
            raise CancelledError
        self._progress(step, done, total)
