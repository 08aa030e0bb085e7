"""Lets many plain, blocking functions share batches of model calls and sandbox runs.

Each waits on a thread, but only one runs at a time, in a fixed order. When all of them wait, the
calling thread serves them together. So an outage is raised there, where no agent can catch it.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Service: TypeAlias = Callable[[Sequence[Any], str], list[Any]]
"""From a batch and the name of the step to a result for each item, as `Ask` and `Runner` are."""
Wait: TypeAlias = Callable[[Service, Sequence[Any]], list[Any]]

_MOST_THREADS = 256


class _Abandoned(BaseException):
    """Unwinds a function whose batch has stopped."""


def together(works: Sequence[Callable[[Wait], T]], step: str) -> list[T]:
    """Each function's result. It is given a `wait`, through which to use any service."""
    unstarted, results = deque(enumerate(works)), dict[int, T]()

    def carry_on(wait: Wait) -> None:
        """A thread goes on to the next function, so those that never wait share one."""
        while unstarted:
            at, work = unstarted.popleft()
            results[at] = work(wait)

    turns, waiting = list[_Turn](), list[_Turn]()
    try:
        while unstarted and len(turns) < _MOST_THREADS:
            turns.append(_Turn(carry_on))
            waiting += [turns[-1]] if turns[-1].start() else []
        while waiting:
            queues = defaultdict(list)
            for turn in waiting:
                queues[turn.service].append(turn)
            waiting = []
            for service, queue in queues.items():
                served = iter(service([item for turn in queue for item in turn.items], step))
                waiting += [t for t in queue if t.resume(list(islice(served, len(t.items))))]
        return [results[at] for at in range(len(works))]
    finally:
        unstarted.clear()
        for turn in turns:
            turn.abandon()


class _Turn:
    service: Service
    items: Sequence[Any]

    def __init__(self, work: Callable[[Wait], None]) -> None:
        self._work = work
        self._results: SimpleQueue[list[Any] | None] = SimpleQueue()
        self._is_waiting: SimpleQueue[bool | BaseException] = SimpleQueue()

    def start(self) -> bool:
        """Run until it waits, and say True, or until it ends."""
        Thread(target=self._run, daemon=True).start()
        return self._pause()

    def resume(self, results: list[Any]) -> bool:
        self._results.put(results)
        return self._pause()

    def abandon(self) -> None:
        self._results.put(None)

    def _pause(self) -> bool:
        if isinstance(state := self._is_waiting.get(), BaseException):
            raise state
        return state

    def _run(self) -> None:
        try:
            self._work(self._wait)
            self._is_waiting.put(False)
        except BaseException as error:
            self._is_waiting.put(error)

    def _wait(self, service: Service, items: Sequence[Any]) -> list[Any]:
        self.service, self.items = service, items
        self._is_waiting.put(True)
        # A function that swallows `_Abandoned` and asks again stays here, using nothing.
        if (results := self._results.get()) is None:
            raise _Abandoned
        return results
