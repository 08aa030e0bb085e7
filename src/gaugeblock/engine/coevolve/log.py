"""A run's own events in the ledger, whatever its method."""

from typing import Any, NamedTuple, TypeVar

import msgspec

from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Coevolved

T = TypeVar("T")


class RunLog(NamedTuple):
    space: Workspace
    method: str
    run: str

    def record(self, step: str, summary: str, detail: object) -> None:
        self.space.record(Coevolved(self.space.user, self.method, self.run, step, summary), detail)

    def details(self, step: str, of_every_run: bool = False) -> dict[int, Any]:
        """Of each time that a step was recorded, by its event."""
        ledger = self.space.ledger
        return {
            seq: ledger.detail(seq)
            for seq, _, e in ledger.of(Coevolved)
            if (e.method, e.step) == (self.method, step) and (of_every_run or e.run == self.run)
        }

    def finished(self, kind: type[T]) -> T | None:
        """Its result, if it has been run to its end before."""
        for detail in self.details("result").values():
            self.space.progress(
                "This repeats a finished run's result. Change `seed` to search again."
            )
            return msgspec.convert(detail, kind)
        return None
