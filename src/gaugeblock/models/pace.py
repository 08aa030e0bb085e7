"""How hard to press one model, and when to give up on it. The caller supplies the time."""

import math
import random
from collections import deque

from gaugeblock.models.base import Place, Setback

OUTAGE_SECONDS = 12.0
RATE_LIMIT_SECONDS = 75.0
"""Most rate limits are counted by the minute."""
FIRST_BACKOFF_SECONDS = 0.05
# How long a refusal takes to come back, and so how long a first request goes alone.
REFUSAL_SECONDS = {"loopback": 0.025, "remote": 1.0}

_BACKOFF_GROWTH = 1.3
_BACKOFFS_IN_PATIENCE = 12
_ROUNDS_IN_OUTAGE = 3
_OPENING_GROWTH = 8
_jitter = random.Random()


class Pace:
    def __init__(self, ceiling: int, place: Place) -> None:
        self.started = 0
        """How many attempts have started. Each takes the new count as its serial number."""
        self.ceiling = ceiling
        self.last_setback: Setback | None = None
        """Kept here, since the wait that it asks for can hold up later batches too."""
        self._limit = float(ceiling)
        self._refusal_seconds = REFUSAL_SECONDS.get(place, 0.0)
        self._is_proven = not self._refusal_seconds
        self._opened_at: float | None = None
        self._paused_until = 0.0
        self._turned_away: deque[int] = deque(maxlen=256)
        self._replies_in_a_row = 0
        self._failed_rounds = 0
        self._round_ends_with = 0
        self._failing_since = 0.0
        self._patience = OUTAGE_SECONDS

    def next_start(self, in_flight: int, now: float) -> float:
        """When one more attempt may start; infinity if that waits on another's end."""
        if in_flight >= int(self._limit) or self.is_exhausted(now):
            return math.inf
        if self._is_proven or self._opened_at is None or not in_flight:
            return self._paused_until
        stages = 1 + int(math.log(in_flight, _OPENING_GROWTH))
        return max(self._paused_until, self._opened_at + stages * self._refusal_seconds)

    def is_exhausted(self, now: float) -> bool:
        if self._paused_until - now > RATE_LIMIT_SECONDS:
            return True
        waited = max(now, self._paused_until) - self._failing_since
        return self._failed_rounds >= _ROUNDS_IN_OUTAGE and waited > self._patience

    def start(self, in_flight: int, now: float) -> int:
        if not in_flight:
            self._opened_at = now
        if self._failed_rounds >= _ROUNDS_IN_OUTAGE:
            self._pause(now + self.backoff(self._failed_rounds))
        self.started += 1
        return self.started

    def note_reply(self) -> None:
        self._is_proven = True
        self.forgive()
        self._replies_in_a_row += 1
        is_calm = self._replies_in_a_row > 3 * self._limit
        self._limit = min(self.ceiling, self._limit + (1 if is_calm else 1 / self._limit))

    def forgive(self) -> None:
        self._failed_rounds, self._round_ends_with, self._patience = 0, 0, OUTAGE_SECONDS

    def note_setback(self, setback: Setback, serial: int, now: float) -> None:
        self.last_setback, self._replies_in_a_row = setback, 0
        if not self._failed_rounds:
            self._failing_since = now
        # Attempts that were in flight together fail together, and count as one.
        if serial > self._round_ends_with:
            self._failed_rounds += 1
            self._round_ends_with = self.started
        if setback.kind == "rate_limit":
            self._patience = RATE_LIMIT_SECONDS
        if setback.retry_after:
            self._pause(now + setback.retry_after)
        if setback.kind != "fault":
            # A full server turns away one attempt after another. One that fails at random does
            # not, and would gain nothing from fewer in flight.
            if serial - 1 in self._turned_away and serial - 2 in self._turned_away:
                self._limit = max(1.0, self._limit - 1)
            self._turned_away.append(serial)

    def backoff(self, failures: int) -> float:
        longest = self._patience / _BACKOFFS_IN_PATIENCE
        seconds = min(longest, FIRST_BACKOFF_SECONDS * _BACKOFF_GROWTH ** min(failures, 50))
        return seconds * _jitter.uniform(0.5, 1)

    def _pause(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)
