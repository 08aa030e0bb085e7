"""The parts that printed results are made of."""

from collections.abc import Iterable, Iterator

from gaugeblock.core.asking import Cost

_MOST_LISTED = 10


class Heading(str):
    """A line that stands out, where it can."""


def section(title: str, body: Iterable[str]) -> Iterator[str]:
    if indented := [f"  {line}" for line in body]:
        yield from ("", Heading(f"{title}:"), *indented)


def some(items: list[str]) -> list[str]:
    hidden = len(items) - _MOST_LISTED
    return (
        [*items[:_MOST_LISTED], f"… and {hidden:,} more, which --json lists"]
        if hidden > 0
        else items
    )


def spent(cost: Cost | None) -> Iterator[str]:
    if cost:
        dollars = f", ${cost.dollars:,.3g}" if cost.dollars else ""
        tokens = f"{cost.input_tokens:,} tokens in, {cost.output_tokens:,} out{dollars}"
        yield ""
        yield f"Model calls: {cost.calls:,} ({tokens}). Stored replies reused: {cost.reused:,}."
