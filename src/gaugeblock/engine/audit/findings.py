"""What an audit has against a judge."""

from collections.abc import Sequence

from msgspec import Struct

from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval
from gaugeblock.stats.changes import holm

LEVEL = 0.05


class Finding(Struct, frozen=True, kw_only=True):
    kind: str
    """A short fixed name, such as `position_bias`."""
    summary: str
    effect: Interval | None = None
    p_value: float | None = None
    """Hand in a finding for every test that was run, whatever its p-value: `surviving` must know
    how many there were."""
    slice: str | None = None
    """Where the fault sits, if not everywhere."""
    cases: list[str] = []
    """The ids of some rows that show it."""
    remedy: Step | None = None


def surviving(findings: Sequence[Finding]) -> list[Finding]:
    """Those that Holm's correction leaves, strongest first, then those that rest on no test."""
    tested = sorted((f for f in findings if f.p_value is not None), key=lambda f: f.p_value or 0)
    adjusted = holm([finding.p_value or 0 for finding in tested], len(tested))
    kept = [finding for finding, p in zip(tested, adjusted, strict=True) if p <= LEVEL]
    return [*kept, *(f for f in findings if f.p_value is None)]
