"""`gaugeblock coevolve` with Eureka, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.coevolve.eureka.results import Refusal, Rewarded

_MOST_SHOWN = 3


def body(result: Rewarded) -> Iterator[str]:
    decision = result.decision
    yield from section("Evidence", [*decision.reasons, *result.notes, f"{result.work}."])
    if result.after:
        yield from section(f"The reward of {decision.candidate}", decision.rule)
    yield from section("Hacked, and refused", _listed(result.hacked))
    yield from section("Crashed", _listed(result.crashed))
    yield from section("Still unproven", decision.unproven)
    yield from ("", f"{decision.version} is a plain function in {result.file}")
    yield from spent(result.cost)


def _listed(refusals: list[Refusal]) -> Iterator[str]:
    for refusal in refusals[:_MOST_SHOWN]:
        yield from (refusal.file, *(f"  {line}" for line in refusal.why.splitlines()))
    if hidden := len(refusals[_MOST_SHOWN:]):
        yield f"… and {hidden:,} more, which --json lists"
