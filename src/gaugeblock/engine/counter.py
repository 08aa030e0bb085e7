"""Judging for many callers at once, on one thread that holds the models and the sandbox."""

import tempfile
import threading
import time
import weakref
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.progress import Stoppable
from gaugeblock.engine import naming, reading
from gaugeblock.engine.calling import Calling
from gaugeblock.engine.judging import judge, with_tasks
from gaugeblock.engine.prompts import Setting
from gaugeblock.engine.workspace import Workspace, workspace
from gaugeblock.tables import Source

# No rule sees these, and another tool's data set may mean something else by them.
_IGNORED = dict.fromkeys(("label", "split", "id", "system"), "")
# Nothing beside a model call, and enough for callers who start together to be judged together.
_GATHERING_SECONDS = 0.005


class _Order(NamedTuple):
    source: Source
    answer: Future[list[Judgment]]


class Counter:
    """Orders that arrive while it is busy are judged together, so their model calls overlap."""

    def __init__(self, reference: naming.Reference, cache: Path | None, calling: Calling) -> None:
        clerk = _Clerk()
        opened: Future[tuple[naming.Named, naming.Named]] = Future()
        thread = threading.Thread(
            target=clerk.serve, args=(reference, cache, calling, opened), daemon=True
        )
        thread.start()
        self._orders = clerk.orders
        self.close = weakref.finalize(self, clerk.stop, thread)
        self.written, self.named = opened.result()

    def order(self, source: Source) -> Future[list[Judgment]]:
        """Cancelling the answer stops the work, unless others wait for the same batch."""
        order = _Order(source, Future())
        self._orders.put(order)
        return order.answer


class _Clerk:
    def __init__(self) -> None:
        self.orders: SimpleQueue[_Order | None] = SimpleQueue()
        self._in_hand: list[_Order] = []
        self._progress = Stoppable()

    def serve(
        self, reference: naming.Reference, cache: Path | None, calling: Calling, opened: Future[Any]
    ) -> None:
        with ExitStack() as stack:
            try:
                folder = cache or Path(stack.enter_context(tempfile.TemporaryDirectory()))
                space = stack.enter_context(workspace(folder, "", self._progress, "read", calling))
                written = naming.resolve(space, reference, Setting(is_partial=True))
                named = naming.with_judges(space, written)
                for model in named.criterion.rule.needs.models:
                    space.models.require(model, "this criterion")
            except Exception as error:
                opened.set_exception(error)
                return
            opened.set_result((written, named))
            while self._take(_GATHERING_SECONDS if named.criterion.rule.needs.models else 0):
                self._fill(space, named)

    def stop(self, thread: threading.Thread) -> None:
        for order in self._in_hand:
            order.answer.cancel()
        self.orders.put(None)
        if thread is not threading.current_thread():
            thread.join()

    def _take(self, lingering: float) -> bool:
        """Wait for orders. False means that the counter has closed."""
        taken = [self.orders.get()]
        time.sleep(lingering)
        taken += [self.orders.get() for _ in range(self.orders.qsize())]
        self._in_hand = [order for order in taken if order and not order.answer.cancelled()]
        if None not in taken:
            return True
        for order in self._in_hand:
            order.answer.cancel()
        return False

    def _fill(self, space: Workspace, named: naming.Named) -> None:
        self._progress.must_stop = False
        for order in self._in_hand:
            order.answer.add_done_callback(self._note_cancellation)
        accepted: list[tuple[_Order, list[Row]]] = []
        for number, order in enumerate(self._in_hand):
            try:
                table = reading.read(space, order.source, _IGNORED)
                # One caller's outputs are never another's peers.
                rows = [replace(r, task=f"{number} {r.task}") for r in with_tasks(table.rows)]
                naming.check_fit(space, named, rows, table.name, is_whole=False)
                accepted.append((order, rows))
            except Exception as error:
                _settle(order, error)
        try:
            judged = iter(judge(space, named.criterion, [r for _, rows in accepted for r in rows]))
            for order, rows in accepted:
                _settle(order, list(islice(judged, len(rows))))
        except BaseException as error:
            for order, _ in accepted:
                _settle(order, error)

    def _note_cancellation(self, answer: object) -> None:
        self._progress.must_stop = all(order.answer.done() for order in self._in_hand)


def _settle(order: _Order, outcome: list[Judgment] | BaseException) -> None:
    with suppress(InvalidStateError):  # It was cancelled.
        if isinstance(outcome, BaseException):
            order.answer.set_exception(outcome)
        else:
            order.answer.set_result(outcome)
