"""Scores across versions: one stretch for each, with a break between any two."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.intervals import Interval
from gaugeblock.engine.workspace import Workspace


class Break(Struct, frozen=True):
    """The same stored outputs, just before and just after a change of ruler."""

    previous: str
    change: str
    """`repair` or `revision`."""
    changed: list[str]
    cases: int
    """How many both rulers judged. With none, nothing links the scores on its two sides."""
    disagreements: int
    ruler: Interval | None
    """None if the two cannot be subtracted, or the record is too old to hold it."""


class Stretch(Struct, frozen=True):
    """The time for which one version was current. Only scores within one stretch compare."""

    version: str
    at: str
    action: str
    """`challenge`, `approve` or `rollback`."""
    evidence: str
    opened_by: Break | None
    """None for the first."""
    start: dict[str, float]
    """Each system's score on the open cases, when the version became current."""
    end: dict[str, float]
    """The same when it was replaced, on the cases held by then; empty while it is current."""


def history(space: Workspace) -> list[Stretch]:
    """Oldest first. It reads only promotion records, so it judges nothing."""
    stretches: list[Stretch] = []
    last_hash = ""
    # One record at a time, since each holds a verdict for every open case.
    for seq, at, event in space.history.own_promotions:
        record, outcome = space.ledger.detail(seq), event.outcome
        # An upgrade in between may have changed the code that applies the version.
        if stretches and record["old"]["hash"] == last_hash:
            stretches[-1] = replace(stretches[-1], end=_scores(record, "old"))
        gap, start = _break(record) if record["old"] else None, _scores(record, "new")
        stretches.append(
            Stretch(str(outcome.version), at, event.action, outcome.evidence, gap, start, {})
        )
        last_hash = record["new"]["hash"]
    return stretches


def _scores(record: dict[str, Any], ruler: str) -> dict[str, float]:
    return {name: s[ruler] for name, s in record["systems"].items() if s[ruler] is not None}


def _break(record: dict[str, Any]) -> Break:
    both = [case for case in record["cases"] if None not in (case["old"], case["new"])]
    return Break(
        record["old"]["name"],
        record["change"],
        record["changed"],
        len(both),
        sum(case["old"] != case["new"] for case in both),
        msgspec.convert((record.get("table") or {}).get("ruler"), Interval | None),
    )
