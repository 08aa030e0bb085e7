"""Putting cards to outputs."""

from collections.abc import Sequence

from msgspec import Struct

from gaugeblock.checks import Bench, Fault
from gaugeblock.core.cases import Case
from gaugeblock.judges import items
from gaugeblock.judges.opinion import Opinion
from gaugeblock.judges.reading import Unreadable
from gaugeblock.rules.cards import Card, Mark
from gaugeblock.rules.expressions import Detector, Expression


class Marker(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The judge of a rubric's cards."""

    model: str = ""
    instructions: str = ""
    """In place of the built-in opening line, as for another language."""
    partial: bool = False
    """Whether a card can be half met."""
    evidence: bool = False
    """Whether a card is met only if the judge quotes the output for it."""

    def marks(self, bench: Bench, asked: Sequence[tuple[int, Card]]) -> list[Mark]:
        """One for each position on the bench and card."""
        questions = [(bench.cases[at], self._item(c)) for at, c in asked if not c.detector]
        opinions = iter(items.check(questions, self.model, bench.ask) if questions else ())
        return [
            _detected(card, card.detector, bench, at)
            if card.detector
            else self._judged(card, next(opinions), bench.cases[at])
            for at, card in asked
        ]

    def table(self, bench: Bench, cards: Sequence[Card]) -> list[list[Mark]]:
        """Every card's marks on every output, a row for each card."""
        marks = self.marks(bench, [(at, card) for at in range(len(bench)) for card in cards])
        return [marks[row :: len(cards)] for row in range(len(cards))]

    def _item(self, card: Card) -> items.Item:
        examples = card.meets, card.breaks
        return items.Item(card.text, card.when, *examples, self.partial, self.instructions)

    def _judged(self, card: Card, opinion: Opinion | Unreadable, case: Case) -> Mark:
        if isinstance(opinion, Unreadable):
            return Mark(card, None, opinion.excerpt, fault=opinion.why)
        met, quote = opinion
        is_quoted = items.is_quoted(quote, case)
        if self.evidence and met is not None and not is_quoted:
            return Mark(card, 0.0, quote, is_unfounded=met >= 0.5 or bool(quote.strip()))
        return Mark(card, met, quote, is_unfounded=bool(quote.strip()) and not is_quoted)


def _detected(card: Card, expression: Expression, bench: Bench, at: int) -> Mark:
    for detector in expression.detectors():
        if isinstance(result := detector.results(bench)[at], Fault):
            return Mark(card, None, fault=result.message)
    spoke, severity = bench.remember(
        (expression.key, "marks"),
        lambda: (expression.findings(bench).spoke, expression.severity(bench)),
    )
    evidence = "; ".join(fired.on for fired in expression.fired(bench, at))
    if isinstance(expression, Detector) and severity[at]:
        # On a ramp, a card can fall short without being broken.
        evidence = expression.evidence(bench, at)
    return Mark(card, 1 - float(severity[at]) if spoke[at] else None, evidence)
