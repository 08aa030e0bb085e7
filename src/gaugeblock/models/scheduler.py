"""Running a batch of calls to its end, and storing each reply as it comes."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ProjectError, SuspendedError
from gaugeblock.core.progress import Progress
from gaugeblock.core.wording import plural
from gaugeblock.models.base import Call, Model, Save, Store
from gaugeblock.models.budget import Budget, in_dollars
from gaugeblock.models.lane import Lane
from gaugeblock.models.loop import PrivateLoop
from gaugeblock.models.pace import Pace


class Scheduler:
    """Keeps connections, and what it learned of each model's pace, from batch to batch."""

    def __init__(
        self, store: Store, budget: Budget, progress: Progress, concurrency: int | None
    ) -> None:
        self._store, self._budget, self._progress = store, budget, progress
        self._concurrency = concurrency
        self._paces: dict[Model, Pace] = {}
        self._loop = PrivateLoop()

    def run(self, work: Mapping[Model, Sequence[Call]], step: str) -> dict[str, Reply]:
        return self._loop.run(self._run(work, step))

    def close(self) -> None:
        for model in self._paces:
            self._loop.run(model.close())
        self._loop.close()

    async def _run(self, work: Mapping[Model, Sequence[Call]], step: str) -> dict[str, Reply]:
        changed = asyncio.Event()
        lanes = [
            Lane(model, calls, self._pace(model), self._budget, changed.set)
            for model, calls in work.items()
        ]
        replies: dict[str, Reply] = {}
        total = sum(map(len, work.values()))
        with self._store.saving(sum(lane.room for lane in lanes)) as save:

            async def finish() -> None:
                while True:
                    # Saving first means that a kill loses no more than the calls in flight.
                    if _collect(lanes, save, replies):
                        self._progress(step, len(replies), total)
                    if not await _advance(lanes, changed):
                        break

            try:
                await finish()
            except asyncio.CancelledError:
                self._interrupt(lanes)
                await finish()
            finally:
                await _abandon(lanes)
                _collect(lanes, save, replies)
        errors = [lane.error for lane in lanes] + [lane.unfinished() for lane in lanes]
        error = next(filter(None, errors), None)
        if isinstance(error, SuspendedError):
            raise self._with_account(error, len(replies), total) from error.__cause__
        if error:
            raise error
        return replies

    def _interrupt(self, lanes: Sequence[Lane]) -> None:
        for lane in lanes:
            lane.stop(InterruptedError())
        if paid := sum(len(lane.in_flight) for lane in lanes):
            self._progress(
                f"Stopping after the {plural(paid, 'call')} in flight, so that no paid reply is "
                "lost. Press Ctrl-C again to leave at once."
            )

    def _pace(self, model: Model) -> Pace:
        if model not in self._paces:
            self._paces[model] = Pace(self._concurrency or model.concurrency, model.place)
        return self._paces[model]

    def _with_account(self, error: SuspendedError, stored: int, total: int) -> SuspendedError:
        spent = self._budget.spent
        dollars = f" for {in_dollars(spent.dollars)}" if spent.dollars else ""
        return SuspendedError(
            f"{error.cause} This command made {plural(spent.calls, 'call')}{dollars}, and stored "
            f"{stored:,} of the {total:,} replies that this step lacked; they will be reused.",
            error.remedy,
        )


def _collect(lanes: Sequence[Lane], save: Save, replies: dict[str, Reply]) -> bool:
    arrived = {key: reply for lane in lanes for key, reply in lane.arrived.items()}
    if arrived:
        try:
            save(arrived)
        except ProjectError as error:
            # The calls in flight are still worth waiting for: the store has kept room for them.
            lanes[0].stop(error)
        replies |= arrived
        for lane in lanes:
            lane.arrived.clear()
    return bool(arrived)


async def _advance(lanes: Sequence[Lane], changed: asyncio.Event) -> bool:
    """Start what may start, and wait for something to change. False once nothing will."""
    now, errors = time.monotonic(), [lane.error for lane in lanes if lane.error]
    if not all(isinstance(error, Exception) for error in errors):
        return False
    due = math.inf if errors else min(lane.start_attempts(now) for lane in lanes)
    due = min(due, *(lane.break_silence(now) for lane in lanes))
    if due == math.inf and not any(lane.in_flight for lane in lanes):
        return False
    changed.clear()
    timer = asyncio.get_running_loop().call_later(min(due - now, 3600), changed.set)
    try:
        await changed.wait()
    finally:
        timer.cancel()
    return True


async def _abandon(lanes: Sequence[Lane]) -> None:
    tasks = [task for lane in lanes for task in lane.in_flight]
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
