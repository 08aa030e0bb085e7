"""`gaugeblock library`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.display.layout import section, some, spent

if TYPE_CHECKING:
    from gaugeblock.engine.library.cards import CardReport
    from gaugeblock.engine.library.report import Library


def body(result: Library) -> Iterator[str]:
    yield from section("Findings", result.findings)
    covered = [
        f"{family.name}: {family.card} catches {family.caught:,} of {family.outputs:,}"
        for family in (result.coverage.families if result.coverage else ())
        if family.covered
    ]
    yield from section("Covered failures", some(covered))
    for report in result.cards:
        yield from section(f"Card {report.card.name}", _card(report, result.outputs))
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def _card(report: CardReport, outputs: int) -> Iterator[str]:
    card = report.card
    yield card.text + (f" (When: {card.when})" if card.when else "")
    force = "a veto" if card.veto else f"weight {card.weight:g}, or {report.share:.0%}"
    rank = f"; priority {card.priority}" if card.priority or card.conflicts else ""
    rank += f" ({card.priority_source})" if rank and card.priority_source else ""
    rank += f" against {', '.join(card.conflicts)}" if card.conflicts else ""
    yield f"Source: {card.source}; {force}{rank}."
    yield from (f"Meets it: {example}" for example in card.meets)
    yield from (f"Breaks it: {example}" for example in card.breaks)
    for then in card.calibration:
        yield f"In {then.by}: {then.discrimination:.2f} on {then.labels:,} labels, by {then.judge}."
    if found := report.measures:
        yield f"Applies to {found.applies:,} of {outputs:,} outputs; broken on {found.broken:,}."
        if found.discrimination is not None:
            near = "no case is near the boundary"
            if found.near_boundary is not None:
                near = f"{found.near_boundary:.2f} on the {found.close_cases:,} near the boundary"
            yield f"Discrimination {found.discrimination:.2f}; {near}."
        if found.quoted:
            yield f"Quotes not in the output: {found.misquoted:,} of {found.quoted:,}."
        if found.compared:
            yield f"Judges differ on {found.disputed:,} of {found.compared:,}."
    if report.lacks:
        yield f"Lacks {'; '.join(report.lacks)}."
