"""What editing cases and judging them again has shown."""

from msgspec import Struct

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.audit.findings import Finding


class Intervention(Struct, frozen=True, kw_only=True):
    name: str
    family: str
    """length, format, identity, self_preference, wording, rationale or gaming."""
    what: str
    cases: int
    """Each from another task."""
    effect: Interval | None
    """The change in the edited output's pass rate, win rate or grade, net of its control.

    For wording and rationale, the flip rate less the control's. None if no case got both verdicts.
    """
    flip_rate: float
    repeat_flip_rate: float
    unjudged: int = 0
    """Cases left out of `effect`, for an abstention or an error."""


class Faults(Struct, frozen=True):
    """Of the faults that the judge named in outputs with a known one, how many were that one."""

    cases: int
    matched: Interval


class Probes(Struct, kw_only=True):
    findings: list[Finding] = []
    """Every hypothesis tested, with its raw p-value, worded as if it held."""
    interventions: list[Intervention] = []
    faults: Faults | None = None
    saved: list[str] = []
    """The files that hold challenge cases and detectors."""
    lines: list[str] = []
    unproven: list[str] = []
