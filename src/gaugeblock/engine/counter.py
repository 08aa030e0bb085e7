"""Judging for many callers at once, on one thread that holds the models and the sandbox."""

import shutil
import tempfile
import threading
import time
import weakref
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeAlias

from msgspec.structs import replace

from gaugeblock.core.cases import Row
from gaugeblock.core.errors import InputError, SuspendedError
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.progress import Stoppable
from gaugeblock.engine import naming, reading
from gaugeblock.engine.calling import Calling
from gaugeblock.engine.judging import judge, with_tasks
from gaugeblock.engine.prompts import Setting
from gaugeblock.engine.workspace import Workspace, workspace
from gaugeblock.tables import Source

_Answer: TypeAlias = Future[list[Judgment]]

# No rule sees these, and another tool's data set may mean something else by them.
_IGNORED = dict.fromkeys(("label", "split", "id", "system"), "")
# Nothing beside a model call, and enough for callers who start together to be judged together.
_GATHERING_SECONDS = 0.005
# One prompt may always fail. If two callers are held up, it is a cap or an outage.
_SUSPENSIONS_TO_STOP = 2
_serving: ContextVar[object] = ContextVar("serving", default=None)
"""The clerk on whose behalf this code runs, in its thread or in a model's."""


class _Order(NamedTuple):
    source: Source
    columns: dict[str, str]
    answer: _Answer


class Counter:
    """Orders that arrive while it is busy are judged together, so their model calls overlap."""

    def __init__(self, reference: naming.Reference, cache: Path | None, calling: Calling) -> None:
        self._clerk = clerk = _Clerk()
        opened: Future[tuple[naming.Named, naming.Named]] = Future()
        thread = threading.Thread(
            target=clerk.serve, args=(reference, cache, calling, opened), daemon=True
        )
        thread.start()
        self.close = weakref.finalize(self, clerk.stop, thread)
        self.written, self.named = opened.result()

    def order(self, source: Source, columns: dict[str, str]) -> _Answer:
        """Cancelling the answer stops its work. `columns` apply where the source lacks ours."""
        return self._clerk.accept(_Order(source, columns, Future()))


class _Clerk:
    def __init__(self) -> None:
        self._orders: SimpleQueue[_Order | None] = SimpleQueue()
        self._unanswered: set[_Answer] = set()
        self._is_closed = False
        self._step = Stoppable()

    def accept(self, order: _Order) -> _Answer:
        if _serving.get() is self:
            raise InputError(
                "A scorer was called by its own model or rows, and would wait for itself.",
                "Load a second one for them.",
            )
        self._unanswered.add(order.answer)
        order.answer.add_done_callback(self._unanswered.discard)
        self._orders.put(order)
        if self._is_closed:
            self._turn_away()
        return order.answer

    def stop(self, thread: threading.Thread) -> None:
        self._is_closed = True
        self._turn_away()
        self._orders.put(None)
        if _serving.get() is not self:
            thread.join()

    def serve(
        self, reference: naming.Reference, cache: Path | None, calling: Calling, opened: Future[Any]
    ) -> None:
        _serving.set(self)
        with ExitStack() as stack:
            try:
                folder = cache or Path(tempfile.mkdtemp())
                if not cache:
                    # A `TemporaryDirectory` would also be removed by any forked process that exits.
                    stack.callback(shutil.rmtree, folder, ignore_errors=True)
                space = stack.enter_context(workspace(folder, "", self._report, "read", calling))
                written = naming.resolve(space, reference, Setting(is_partial=True))
                named = naming.with_judges(space, written)
                for model in named.criterion.rule.needs.models:
                    space.models.require(model, "this criterion")
            except BaseException as error:
                opened.set_exception(error)
                return
            opened.set_result((written, named))
            while not self._is_closed:
                self._fill(space, named)

    def _turn_away(self) -> None:
        for answer in self._unanswered.copy():
            _settle(answer, InputError("The scorer has been closed.", "Load the criterion again."))

    def _report(self, step: str, done: int = 0, total: int = 0) -> None:
        self._step(step, done, total)

    def _begin(self, *answers: _Answer) -> None:
        """A step of work, which stops once any of these is no longer awaited."""
        self._step = step = Stoppable()
        for answer in answers:
            answer.add_done_callback(lambda _: step.stop())

    def _fill(self, space: Workspace, named: naming.Named) -> None:
        orders = [self._orders.get()]
        time.sleep(_GATHERING_SECONDS if named.criterion.rule.needs.models else 0)
        orders += [self._orders.get() for _ in range(self._orders.qsize())]
        batch: dict[_Answer, list[Row]] = {}
        for number, (source, columns, answer) in enumerate(filter(None, orders)):
            self._begin(answer)
            try:
                ignored = _IGNORED | {ours: "" for ours, theirs in columns.items() if not theirs}
                table = reading.read(space, source, ignored, usual=columns)
                # One caller's outputs are never another's peers.
                rows = [replace(r, task=f"{number} {r.task}") for r in with_tasks(table.rows)]
                naming.check_fit(space, named, rows, table.name, is_whole=False)
                batch[answer] = rows
            except BaseException as error:
                _settle(answer, error)
        # Judging again pays for no reply twice, so a fault can be traced to its own caller.
        failure, suspensions = self._judge(space, named, batch), 0
        for answer, rows in batch.items() if failure else ():
            if len(batch) > 1 and suspensions < _SUSPENSIONS_TO_STOP:
                failure = self._judge(space, named, {answer: rows})
                suspensions += isinstance(failure, SuspendedError) and not failure.__cause__
            if failure:
                _settle(answer, failure)

    def _judge(
        self, space: Workspace, named: naming.Named, batch: dict[_Answer, list[Row]]
    ) -> BaseException | None:
        """Answers all who still wait, or else returns why it could not."""
        while batch := {answer: rows for answer, rows in batch.items() if not answer.done()}:
            self._begin(*batch)
            try:
                judged = iter(judge(space, named.criterion, [*chain(*batch.values())]))
            except BaseException as error:
                if not any(answer.done() for answer in batch):
                    return error
            else:
                for answer, rows in batch.items():
                    _settle(answer, list(islice(judged, len(rows))))
        return None


def _settle(answer: _Answer, outcome: list[Judgment] | BaseException) -> None:
    with suppress(InvalidStateError):  # It was cancelled, or turned away.
        if isinstance(outcome, BaseException):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)
