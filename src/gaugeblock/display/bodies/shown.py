"""`gaugeblock show`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from gaugeblock.display.bodies import comparison
from gaugeblock.display.layout import section, some
from gaugeblock.engine.compare.results import Crossing

if TYPE_CHECKING:
    from gaugeblock.engine.show import Shown


def body(result: Shown) -> Iterator[str]:
    if result.diff is not None:
        for part, changes in result.diff.items():
            yield from section(part, changes or ["unchanged"])
        return
    yield from section("Rule", result.rule)
    yield from section("It needs", result.needs)
    yield from section("Standard", result.standard)
    yield from section("Evidence", result.reasons)
    yield from section("Record", _record(result.record) if result.record else ())
    if (record := result.record) and record.get("table"):
        names = [record["old"]["name"], result.criterion]
        yield from comparison.table(msgspec.convert(record["table"], Crossing), names)
    yield from section("Search", some([line for line in result.search if "refused" not in line]))


def _record(record: dict[str, Any]) -> Iterator[str]:
    def both(pair: dict[str, float | None]) -> str:
        return " → ".join(f"{value:.2f}" for value in pair.values() if value is not None) or "none"

    yield f"Proposed by {record['proposer']}; hash {record['new']['hash']}."
    for model, roles in record.get("shared_models", {}).items():
        yield f"One model, {model}, was {' and '.join(roles)}, so their mistakes may go together."
    if record.get("exposure"):
        yield f"No label was sealed against it: {record['exposure']}"
    if record["old"]:
        yield (
            f"A {record['change']} of {record['old']['name']}, changing: "
            f"{', '.join(record['changed']) or 'nothing'}."
        )
    if record["old"] and record["cases"]:
        yield (
            f"They disagree on {len(record['disagreements']):,} of {len(record['cases']):,} "
            "open cases."
        )
    if (authority := record["authority"]) and authority["gives_up"]:
        yield f"It gives up: {authority['gives_up']}."
    # A first criterion has no table, and nor has a record from an early release.
    if not record.get("table"):
        yield from some([f"Score of {name}: {both(s)}" for name, s in record["systems"].items()])
        yield from some([f"Flip: {one} now ranks below {other}" for one, other in record["flips"]])
    for name, layer in record["layers"].items():
        if layer["cases"]:
            yield (
                f"{layer['cases']} {name} cases: score {both(layer['score'])}, "
                f"accuracy {both(layer['accuracy'])}"
            )
