"""Dry runs. Each request is priced where it would have been sent."""

import json
from collections.abc import Sequence

from msgspec import Struct

from gaugeblock.core.asking import Ask, Cost, Reply, Request
from gaugeblock.core.hashing import digest
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.models import Models


class Estimate(Struct, Result, frozen=True):
    summary: str
    cost: Cost
    """With replies of a usual length, and no call skipped that only a reply could make needless."""
    ceiling: Cost
    """With every reply at its longest."""
    cap: str


def estimate(models: Models) -> Estimate:
    cost, ceiling = models.cost, models.ceiling
    summary = f"It would make up to {plural(cost.calls, 'model call')}"
    if cost.dollars is None:
        summary += ", at a price that is not known; --price IN,OUT gives one"
    elif cost.dollars:
        summary += f", for about ${cost.dollars:,.3g} and at most ${ceiling.dollars:,.3g}"
    return Estimate(f"{summary}. Nothing was called or changed.", cost, ceiling, models.cap)


def with_standins(ask: Ask) -> Ask:
    """Lets a dry run reach the calls that are made about what a model writes.

    An unasked request for lists of text gets the longest reply that its schema allows.
    """

    def asking(requests: Sequence[Request], step: str) -> list[Reply]:
        replies = zip(requests, ask(requests, step), strict=True)
        return [(r.ending == "unasked" and _longest(request)) or r for request, r in replies]

    return asking


def _longest(request: Request) -> Reply | None:
    fields = request.schema["properties"] if request.schema else {}
    if not fields or not all("maxLength" in field.get("items", ()) for field in fields.values()):
        return None
    # Each text is unlike any other, since equal requests would be priced once.
    lists = {
        name: [
            digest(request.prompt, name, number).ljust(field["items"]["maxLength"], "x")
            for number in range(field["maxItems"])
        ]
        for name, field in fields.items()
    }
    return Reply(json.dumps(lists))
