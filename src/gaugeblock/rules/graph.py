"""The rule graph: which of a rubric's cards count on an output, once conflicts are resolved."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from gaugeblock.core.judgments import Cause, Edge, Vertex
from gaugeblock.rules.cards import Card, Mark


def clash(one: Card, other: Card) -> bool:
    return one.name in other.conflicts or other.name in one.conflicts


def contested(cards: Iterable[Card]) -> set[str]:
    """The names on either side of a conflict."""
    return {name for card in cards if card.conflicts for name in (card.name, *card.conflicts)}


class Subgraph(NamedTuple):
    """The cards that apply to one output, and the conflicts among them."""

    standing: list[Mark]
    overruled: list[tuple[Mark, Mark]]
    """Each winner with its loser."""
    deadlocks: list[tuple[Mark, Mark]]
    """Cards of equal priority, of which one is met and one broken."""

    @classmethod
    def of(cls, marks: Sequence[Mark]) -> "Subgraph":
        graph = cls([], [], [])
        applying = [mark for mark in marks if mark.met is not None]
        disputed = contested(mark.card for mark in applying)
        for mark in sorted(applying, key=lambda mark: -mark.card.priority):
            others = graph.standing if mark.card.name in disputed else ()
            rivals = [rival for rival in others if clash(rival.card, mark.card)]
            if rivals and rivals[0].card.priority > mark.card.priority:
                graph.overruled.append((rivals[0], mark))
                continue
            graph.standing.append(mark)
            graph.deadlocks.extend((r, mark) for r in rivals if r.is_broken != mark.is_broken)
        return graph

    def vertices(self, side: str) -> Iterator[Vertex]:
        for mark in self.standing:
            yield _vertex(mark, "broken" if mark.is_broken else "met", side)
        for _, loser in self.overruled:
            yield _vertex(loser, "overruled", side)

    def edges(self, side: str) -> Iterator[Edge]:
        for winner, loser in self.overruled:
            cards = winner.card, loser.card
            source = f" ({winner.card.priority_source})" if winner.card.priority_source else ""
            why = f"priority {cards[0].priority} over {cards[1].priority}{source}"
            yield Edge(cards[0].name, cards[1].name, why, side)
        for one, other in self.deadlocks:
            yield Edge(one.card.name, other.card.name, "equal priority", side)

    @property
    def cause(self) -> Cause | None:
        broken = [mark for mark in self.standing if mark.is_broken]
        # A card that was broken in order to meet its rival is the rubric's fault, not the output's.
        forced = [winner for winner, loser in self.overruled if not loser.is_broken]
        if self.deadlocks:
            return "conflict"
        if any(not mark.is_unfounded and mark not in forced for mark in broken):
            return "output"
        if any(mark.is_unfounded for mark in broken):
            return "judge"
        return "conflict" if broken else None


def _vertex(mark: Mark, state: Literal["met", "broken", "overruled"], side: str) -> Vertex:
    return Vertex(mark.card.name, state, mark.evidence, mark.is_unfounded, side)
