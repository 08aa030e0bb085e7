"""`gaugeblock score`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.core.wording import plural
from gaugeblock.display.layout import section, some, spent

if TYPE_CHECKING:
    from gaugeblock.engine.scoring.score import Score


def body(result: Score) -> Iterator[str]:
    counts = result.counts
    if result.other_tasks:
        yield f"Left out, as not among its tasks: {plural(result.other_tasks, 'row')}."
    if (abstained := counts.abstain - result.other_tasks) or counts.error:
        yield f"It abstained on {abstained:,} rows and failed on {counts.error:,}."
        if result.worst_case is not None:
            yield (
                f"Counting those, the rate lies between {result.worst_case:.3f} and "
                f"{result.best_case:.3f}."
            )
    if result.corrected:
        rates = {
            "The judge alone": result.rate,
            "The labels alone": result.labels_only,
            "Corrected": result.corrected,
        }
        listed = [f"{name:<18}{rate:.3f}" for name, rate in rates.items() if rate]
        yield from section(f"Evidence, {result.corrected_note}", listed)
    yield from section("Precision", [result.labels_needed_note])
    yield from section("What fired", some([f"{n:>7,}  {name}" for name, n in result.fired.items()]))
    yield from section(
        "Without a verdict", [f"{n:>7,}  {why}" for why, n in result.unjudged.items()]
    )
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)
