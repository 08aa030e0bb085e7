"""The sizes past which a rule is refused. Searches stay far below them."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from gaugeblock.judges.prompted import Judge
from gaugeblock.rules.expressions import Detector, Node
from gaugeblock.rules.metrics import Metric
from gaugeblock.rules.panel import Panel, Rule
from gaugeblock.rules.rubric import Rubric
from gaugeblock.rules.scores import Scores

_DEEPEST = 32
_MOST = {
    "rules": 100,
    "cards": 500,
    "conflicts between cards": 2000,
    "columns of scores": 500,
    "parts in its expressions": 2000,
    "model calls for each case": 1000,
}


def check_size(rule: Rule) -> None:
    """Raises `ValueError` with the limit that it is past."""
    tally = Counter[str]()
    for what, count in _counts(rule, 1):
        tally[what] += count
        if tally[what] > _MOST[what]:
            raise ValueError(f"it has more than {_MOST[what]:,} {what}, which is the limit")


def _counts(part: Rule | Node, depth: int) -> Iterator[tuple[str, int]]:
    if depth > _DEEPEST:
        raise ValueError(
            f"its rules and expressions nest more than {_DEEPEST} deep, which is the limit"
        )
    yield "parts in its expressions" if isinstance(part, Node) else "rules", 1
    yield "model calls for each case", _calls(part)
    inner: list[Rule | Node] = []
    match part:
        case Node():
            inner += part.children
        case Panel():
            inner += part.of
        case Metric():
            inner += (*part.root, part.expression)
        case Scores():
            yield "columns of scores", len(part.columns)
        case Rubric():
            yield "cards", len(part.cards)
            yield "conflicts between cards", sum(len(card.conflicts) for card in part.cards)
            inner += (card.detector for card in part.cards if card.detector)
    for child in inner:
        yield from _counts(child, depth + 1)


def _calls(part: Rule | Node) -> int:
    """A pair takes up to twice as many."""
    match part:
        case Judge():
            return part.samples
        case Detector(settings={"judge": judge}):
            return msgspec.convert(judge, Judge).samples
        case Detector(settings={"model": _}):
            return 1
        case Rubric():
            return sum(not card.detector for card in part.cards)
    return 0
