"""Work that may be done in another process, and the means of doing much of it at once."""

import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Work(Protocol[R_co]):
    """It pickles, holds no label, and gives one result wherever and however often it runs."""

    @property
    def files(self) -> Iterable[str]:
        """Those that it reads, by their absolute paths."""

    @property
    def share(self) -> float:
        """About what part of its job it is, so that the time for the rest can be foreseen."""

    def __call__(self) -> R_co: ...


class Spread(Protocol):
    def __call__(self, works: Iterable[Work[R]]) -> Iterator[R]:
        """The results, in order. Only a bounded number of works are taken ahead."""


def one_by_one(works: Iterable[Work[R]]) -> Iterator[R]:
    return (work() for work in works)


def packed(groups: Iterable[list[T]], least: int) -> list[list[list[T]]]:
    """Whole groups, in parts that close at so many members. There is always a part."""
    parts: list[list[list[T]]] = [[]]
    size = 0
    for group in groups:
        if size >= least:
            parts.append([])
            size = 0
        parts[-1].append(group)
        size += len(group)
    return parts


class Pending(Protocol[R_co]):
    """As much of a future as is needed."""

    def done(self) -> bool: ...
    def result(self) -> R_co: ...
    def cancel(self) -> object: ...


def in_order(submit: Callable[[T], Pending[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """A result for each item. Dropping the iterator drops the items not yet begun."""
    pending: deque[Pending[R]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


class Child(Protocol):
    """A process that starts on first use."""

    def close(self) -> None: ...


C = TypeVar("C", bound=Child)


class Pool(Generic[C]):
    """Processes, and a thread to wait on each."""

    def __init__(self, size: int, child: Callable[[], C]) -> None:
        children = [child() for _ in range(size)]
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="gaugeblock")
        # Last in, first out: a trickle of work only ever starts one process.
        self._idle: LifoQueue[C] = LifoQueue()
        for one in children:
            self._idle.put(one)
        self._close_children = weakref.finalize(self, _close_all, children)

    def submit(self, use: Callable[[T, C], R], item: T) -> Future[R]:
        return self._threads.submit(self._lend, use, item)

    def close(self) -> None:
        """Stop the processes, and whatever they are doing."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._close_children()

    def _lend(self, use: Callable[[T, C], R], item: T) -> R:
        child = self._idle.get()
        try:
            return use(item, child)
        finally:
            self._idle.put(child)


def _close_all(children: Iterable[Child]) -> None:
    for child in children:
        child.close()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
