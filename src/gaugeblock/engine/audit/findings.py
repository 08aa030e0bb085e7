"""What an audit has against a judge."""

from msgspec import Struct

from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval


class Finding(Struct, frozen=True, kw_only=True):
    kind: str
    """A short fixed name, such as `position_bias`."""
    summary: str
    effect: Interval | None = None
    p_value: float | None = None
    slice: str | None = None
    """Where the fault sits, if not everywhere."""
    cases: list[str] = []
    """The ids of some rows that show it."""
    remedy: Step | None = None
