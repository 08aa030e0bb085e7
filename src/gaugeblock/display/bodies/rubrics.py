"""`gaugeblock rubrics`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.rubrics.report import Rubrics


def body(result: Rubrics) -> Iterator[str]:
    for name, one in result.conditions.items():
        body = [f"{result.objective.capitalize()}: {one.accuracy:.2f}"]
        body += [f"Gain over none: {one.gain:+.2f}"] if one.gain else []
        body += [f"No verdict, so counted as wrong: {one.no_verdict:,}"] if one.no_verdict else []
        if (like := one.likeness) and like.matched:
            body += [
                f"Recall of the given items: {like.recall:.2f}",
                f"Hallucination rate: {like.hallucination:.2f}",
                f"F1: {like.f1:.2f}",
            ]
        if like and like.unreadable:
            total = like.matched + like.unreadable
            body.append(f"Matches unreadable, so left out: {like.unreadable:,} of {total:,}")
        origin = f", from {result.criterion}" if name == "evolved" else ""
        yield from section(f"{name.capitalize()}{origin}", body)
    yield from section("Note", result.notes)
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)
