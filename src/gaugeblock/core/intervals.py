"""An estimate with its uncertainty."""

from msgspec import Struct


class Interval(Struct, frozen=True):
    """An estimate and its 95% interval."""

    estimate: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.estimate:{spec}} (95% interval {self.low:{spec}} to {self.high:{spec}})"
