"""Running coroutines from synchronous code, even inside a notebook's event loop."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class PrivateLoop:
    def __init__(self) -> None:
        # With a factory, the runner leaves the thread's current event loop alone.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._task: asyncio.Task[Any] | None = None

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Ctrl-C cancels the coroutine, lets it clean up, and then raises KeyboardInterrupt."""
        context = contextvars.copy_context()
        return self._outside_any_loop(
            lambda: self._runner.run(self._main(coroutine), context=context)
        )

    async def _main(self, coroutine: Coroutine[Any, Any, T]) -> T:
        self._task = asyncio.current_task()
        return await coroutine

    def close(self) -> None:
        self._outside_any_loop(self._runner.close)

    def _outside_any_loop(self, work: Callable[[], T]) -> T:
        if not _is_in_a_loop():
            return work()
        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(work)
            try:
                return outcome.result()
            finally:
                if not outcome.done():
                    self._loop.call_soon_threadsafe(self._cancel)

    def _cancel(self) -> None:
        """As Ctrl-C does. Cancelling asyncio's own tasks too can hang a starting process."""
        if self._task:
            self._task.cancel()


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
