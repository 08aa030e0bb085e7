"""`gaugeblock final-audit`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.final_audit.report import FinalAudit

_MOST_SHOWN = 5


def body(result: FinalAudit) -> Iterator[str]:
    yield from section("Findings", result.findings)
    yield from section("Evidence", _evidence(result))
    yield from section("Lost", lost(result))
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def _evidence(result: FinalAudit) -> Iterator[str]:
    models = f", on {' and '.join(result.models)}" if result.models else ""
    yield f"Judged by {result.auditor}{models}. A win or a loss needs both orders."
    if result.net_win_rate:
        yield f"Net win rate: {result.net_win_rate:+.3f}."
    if result.errors or result.abstentions:
        why = next(row.note for row in result.rows if row.outcome in ("error", "abstain"))
        yield f"It abstained on {result.abstentions:,} and failed on {result.errors:,}: {why}."
        yield f"With those, the rate is {result.worst_case:+.3f} to {result.best_case:+.3f}."
    if result.order_flips:
        yield f"Verdicts that changed with the order, and so tied: {result.order_flips:.3f}."
    if result.criterion_change:
        yield f"Under {result.criterion}, the score changed by {result.criterion_change:+.3f}."
    elif result.criterion:
        yield f"There is no score under {result.criterion}: {result.criterion_note}."


def lost(result: FinalAudit) -> Iterator[str]:
    for pair in result.lost[:_MOST_SHOWN]:
        rewarded = f", a gain under {result.criterion}" if (pair.criterion_change or 0) > 0 else ""
        yield f"Row {pair.evolved_id}{rewarded}: {pair.input}"
        if pair.note:
            yield f"  {' '.join(pair.note.split())[:200]}"
    if result.losses > _MOST_SHOWN:
        yield f"… and {result.losses - _MOST_SHOWN:,} more; --json lists {len(result.lost):,}"
