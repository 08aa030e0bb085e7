"""Letting a dry run reach the calls that are made about what a model writes."""

import json
from collections.abc import Sequence

from gaugeblock.core.asking import Ask, Reply, Request
from gaugeblock.core.hashing import digest


def with_standins(ask: Ask) -> Ask:
    """An unasked request for lists of text gets the longest reply that its schema allows."""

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
