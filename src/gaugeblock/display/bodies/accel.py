"""`gaugeblock coevolve` with ACCEL or Robust PLR, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.core.wording import plural
from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.coevolve.accel.run import Curriculum


def body(result: Curriculum) -> Iterator[str]:
    decision = result.decision
    yield from section("Evidence", [decision.summary, *decision.reasons])
    work = [
        f"{result.training_steps:,} steps of training, and {result.scoring_steps:,} of scoring.",
        f"{plural(result.levels, 'level')} kept; {plural(result.edits_admitted, 'edit')} admitted.",
        *(f"{count:,} not played: {why}." for why, count in result.refused.items()),
        f"The learner is in {result.learner}",
    ]
    yield from section("The run", work)
    yield from section("Still unproven", decision.unproven)
    yield from spent(result.cost)
