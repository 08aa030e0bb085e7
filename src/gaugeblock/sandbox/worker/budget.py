"""What one call may spend, counted so that the machine's load makes no difference."""

import builtins
import sys
from signal import ITIMER_PROF, setitimer
from typing import Any

_SLEEP_SECONDS = 60.0
_import = builtins.__import__


class Exhausted(BaseException):
    """Unwinds a call. Catching it gains nothing: the next step raises it again."""


class Budget:
    def __init__(self, steps: int, cpu_seconds: float) -> None:
        self._steps = self._steps_left = steps
        self._cpu_seconds = cpu_seconds
        self._slept = 0.0
        self.exhausted: str | None = None

    def refill(self) -> None:
        self._steps_left = self._steps
        self._slept = 0.0
        self.exhausted = None
        # SIGPROF has no handler, so it ends the fork even in the middle of a C function.
        setitimer(ITIMER_PROF, self._cpu_seconds)

    def step(self) -> bool:
        self._steps_left -= 1
        if self._steps_left < 0:
            self.exhausted = self.exhausted or "steps"
            raise Exhausted
        return True

    def sleep(self, seconds: float, /) -> None:
        """Stand in for `time.sleep`: count the time without spending it."""
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self._slept += seconds
        if self._slept > _SLEEP_SECONDS:
            self.exhausted = self.exhausted or "blocked"
            self._steps_left = 0
            raise Exhausted

    def import_untimed(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        """Stand in for `__import__`: a large library alone can take about a call's CPU time."""
        if name in sys.modules:
            return _import(name, *arguments, **keywords)
        remaining, _ = setitimer(ITIMER_PROF, 0)
        try:
            return _import(name, *arguments, **keywords)
        finally:
            setitimer(ITIMER_PROF, remaining)
