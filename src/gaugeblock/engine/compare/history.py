"""Scores across versions: one stretch for each, with a break between any two."""

from typing import Any

import msgspec
from msgspec import Struct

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
    promotions = [e for e in space.history.promotions if e.event.name == space.history.name]
    records = [space.ledger.detail(entry.seq) for entry in promotions]
    return [
        Stretch(
            str(event.outcome.version),
            at,
            event.action,
            event.outcome.evidence,
            _break(record) if record["old"] else None,
            _scores(record, "new"),
            # An upgrade in between may have changed the code that applies the version.
            _scores(following, "old") if following and _continues(record, following) else {},
        )
        for (_, at, event), record, following in zip(
            promotions, records, [*records[1:], None], strict=False
        )
    ]


def _continues(record: dict[str, Any], following: dict[str, Any]) -> bool:
    return bool(record["new"]["hash"] == following["old"]["hash"])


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
