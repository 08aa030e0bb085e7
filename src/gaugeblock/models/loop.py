"""Running coroutines from synchronous code, even inside a notebook's event loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_THREADS = 1024


class PrivateLoop:
    """It never runs on the main thread, so Ctrl-C cannot break into a write."""

    def __init__(self) -> None:
        self._loop = asyncio.SelectorEventLoop()
        # Threads start as they are needed, and a model's concurrency limits them.
        self._loop.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Each Ctrl-C cancels the coroutine. Once it has ended, KeyboardInterrupt is raised."""
        task = self._loop.create_task(coroutine)
        return _undisturbed(
            lambda: self._loop.run_until_complete(task),
            # Cancelling asyncio's own tasks too can hang a starting process.
            lambda: self._loop.call_soon_threadsafe(task.cancel),
        )

    def close(self) -> None:
        """Unlike `asyncio.Runner`, it does not wait for a function that was given up on."""
        self.run(_wind_down())
        self._loop.close()


async def _wind_down() -> None:
    left = asyncio.all_tasks() - {asyncio.current_task()}
    for task in left:
        task.cancel()
    await asyncio.gather(*left, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_asyncgens()


def _undisturbed(work: Callable[[], T], on_ctrl_c: Callable[[], object]) -> T:
    if threading.current_thread() is not threading.main_thread() and not _is_in_a_loop():
        return work()
    interruption = None
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(work)
        while not outcome.done():
            try:
                wait([outcome], timeout=0.1)  # Not every system breaks off a wait for a signal.
            except KeyboardInterrupt as error:
                interruption = error
                on_ctrl_c()
    if interruption:
        raise interruption
    return outcome.result()


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
