"""One model's share of a batch: its queue, its attempts in flight, and what stopped it."""

import asyncio
import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Iterable

from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models import usage
from gaugeblock.models.base import Amended, Call, Model, Outcome, Rejected, Setback
from gaugeblock.models.budget import Budget, Cap, in_dollars
from gaugeblock.models.pace import Pace

# Measured from the server's last answer to anything, since it may be working through a queue.
SILENCE_SECONDS = 900.0
SHORTEST_SILENCE_SECONDS = 120.0
_SILENCE_IN_SLOWEST_REPLIES = 20
_REJECTIONS_TO_STOP = 5
_BYTES_PER_TOKEN = 8
_BYTES_BESIDE_A_REPLY = 2**14


class Lane:
    def __init__(
        self,
        model: Model,
        calls: Iterable[Call],
        pace: Pace,
        budget: Budget,
        wake: Callable[[], None],
    ) -> None:
        self.arrived: dict[str, Reply] = {}
        self.in_flight: set[asyncio.Task[None]] = set()
        self.error: BaseException | None = None
        """What stops the whole batch."""
        self._model, self._queue, self._pace, self._wake = model, deque(calls), pace, wake
        self._account, self._spent = budget.account(model), budget.spent
        self._blocked_by: tuple[Cap, float] | None = None
        self._rejections: list[Rejected] = []
        self._active_at = 0.0
        self._slowest_reply: float | None = None
        self.room = sum(
            _BYTES_BESIDE_A_REPLY + _BYTES_PER_TOKEN * limit
            for limit in heapq.nlargest(pace.ceiling, map(model.token_limit, self._queue))
        )
        """What the most replies that can be in flight may take on the disk, in bytes."""
        model.open()
        pace.forgive()

    def stop(self, error: BaseException) -> None:
        """Let nothing more start. The first reason stands."""
        self.error = self.error or error

    def start_attempts(self, now: float) -> float:
        """Start all that may start, in order. Returns when to come back, if nothing ends first."""
        self._blocked_by = None
        while self._queue:
            call = self._queue[0]
            due = max(call.not_before, self._pace.next_start(len(self.in_flight), now))
            if due > now:
                return due
            limit = self._model.token_limit(call)
            reserved = self._account.most_dollars(usage.at_most(call.request, limit))
            if cap := self._account.reserve(reserved):
                self._blocked_by = cap, reserved
                break
            self._active_at = now
            serial = self._pace.start(len(self.in_flight), now)
            attempt = self._attempt(self._queue.popleft(), serial, limit, reserved)
            self.in_flight.add(asyncio.create_task(attempt))
        return math.inf

    def break_silence(self, now: float) -> float:
        """Abandon the attempts at a server that has gone quiet. Returns when to look again."""
        if not self.in_flight or self._model.place in ("function", "shell"):
            return math.inf
        allowed = SILENCE_SECONDS
        if self._slowest_reply is not None:
            usual = _SILENCE_IN_SLOWEST_REPLIES * self._slowest_reply
            allowed = max(SHORTEST_SILENCE_SECONDS, min(allowed, usual), 2 * self._slowest_reply)
        if now >= self._active_at + allowed:
            self._active_at = now
            for task in self.in_flight:
                task.cancel()
        return self._active_at + allowed

    def unfinished(self) -> Exception | None:
        """Why calls are left, once nothing more can start."""
        if self._blocked_by:
            cap, reserved = self._blocked_by
            reason = f": the next call could cost {in_dollars(reserved)}" if cap.is_dollars else ""
            if cap.is_dollars and cap.used > 1.01 * (self._spent.dollars or 0):
                reason += f", and {in_dollars(cap.used)} is held for calls whose cost is unknown"
            return SuspendedError(
                f"The cap of {cap} stopped the work{reason}.",
                f"Run it again to go on, with a higher {cap.option} if need be.",
            )
        if self._queue and (setback := self._pace.last_setback):
            wait = setback.retry_after
            when = f"in {wait:,.0f} s, as it asks" if wait else "once the server is well"
            return SuspendedError(
                f"{self._model.name} is not answering ({setback.cause}).",
                f"Run it again {when}.",
            )
        return self._rejection() if self._rejections else None

    async def _attempt(self, call: Call, serial: int, limit: int, reserved: float) -> None:
        started_at = time.monotonic()
        outcome: Outcome | None = None
        used: usage.Usage | None = usage.UNBILLED
        try:
            outcome, used = await self._model.attempt(call, limit)
        except asyncio.CancelledError:
            outcome, used = Setback(f"no answer in {time.monotonic() - started_at:,.0f} s"), None
        except BaseException as error:
            self.stop(error)
        try:
            self._charge(call, outcome, used, reserved)
            self._active_at = time.monotonic()
            self._file(call, outcome, serial, started_at)
        except Exception as error:
            self.stop(error)
        finally:
            self.in_flight.discard(asyncio.current_task())
            self._wake()

    def _charge(
        self, call: Call, outcome: Outcome | None, used: usage.Usage | None, reserved: float
    ) -> None:
        # With no count, the cap keeps the whole reservation, and the report gets an estimate.
        if used is not None:
            self._account.settle(reserved, used)
        elif isinstance(outcome, Reply):
            used = usage.estimated(call.request, outcome.text)
        else:
            used = usage.UNBILLED
        self._spent.add(used, self._account.dollars(used))

    def _file(self, call: Call, outcome: Outcome | None, serial: int, started_at: float) -> None:
        now = self._active_at
        match outcome:
            case Reply():
                self.arrived[call.key] = outcome
                self._slowest_reply = max(self._slowest_reply or 0.0, now - started_at)
                self._pace.note_reply()
            case Amended():
                self._queue.appendleft(call)
            case Setback():
                self._pace.note_setback(outcome, serial, now)
                call.failures += 1
                call.not_before = now + self._pace.backoff(call.failures)
                # At the back, a call that always fails holds up no other.
                self._queue.append(call)
            case Rejected():
                self._rejections.append(outcome)
                if self._slowest_reply is None and len(self._rejections) >= _REJECTIONS_TO_STOP:
                    self.stop(self._rejection())

    def _rejection(self) -> ModelError:
        count = len(self._rejections)
        return ModelError(
            f"{self._model.name} rejected {'a request' if count == 1 else f'{count:,} requests'} "
            f"({self._rejections[0].cause}).",
            "Change what it objects to, or use another model. Any other replies are stored.",
        )
