"""From cards to a rubric: which to keep, and at what weight."""

import numpy as np
from msgspec.structs import replace

from gaugeblock.rules import Card, Rubric, Rule
from gaugeblock.rules.cards import Calibration, Mark
from gaugeblock.rules.graph import clash
from gaugeblock.search import merits
from gaugeblock.search.consensus import weigh
from gaugeblock.search.development import Brief
from gaugeblock.search.exam import Exam
from gaugeblock.search.tuning import scaled
from gaugeblock.stats.agreement import correlation

# Log odds that breaking a card adds before any label is seen. A judge may favour its own habits.
_BY_A_PERSON, _BY_ANOTHER_MODEL, _BY_THE_JUDGE = 2.0, 1.0, 0.5
_DOUBT = 2.0
_LEAST_SHARE = 0.15


class Selector:
    """`held` is the admission judge's share of the exam, which the author has not seen."""

    def __init__(self, exam: Exam, held: Exam, brief: Brief, history: list[str]) -> None:
        self._exam, self._held, self._brief, self._history = exam, held, brief, history

    def assemble(self, rubric: Rubric, method: str, most: int) -> Rubric | None:
        """The best of the rubric's cards, weighted by the labels. Vetoes and key cards stay."""
        anchor, met = self._exam.anchor, merits.of_cards(rubric, self._exam.anchor)
        priors = {card.name: self._prior(rubric, card) for card in rubric.cards}
        worth = {name: merits.discrimination(met[name], anchor) for name in priors}
        votes = {name: merits.centred(-met[name], anchor) for name in priors}
        kept: list[Card] = []
        for card in sorted(
            rubric.cards, key=lambda c: (not c.is_fixed, -worth[c.name] - priors[c.name] / 20)
        ):
            twins = [
                other.name
                for other in kept
                if correlation(votes[card.name], votes[other.name]) >= merits.NEAR_DUPLICATE
            ]
            flaws = {
                "the rubric is full": len(kept) >= most,
                f"it repeats {', '.join(twins)}": twins,
                "it stands in for length": merits.stands_in_for_length(met[card.name], anchor),
                "it sorts the labels no better than chance": worth[card.name] <= 0.5,
            }
            flaw = next((flaw for flaw, applies in flaws.items() if applies), None)
            # Labels that never exercise a person's card are no reason to drop it.
            is_untested = card.source == "person" and not (met[card.name] < 0.5).any()
            if flaw and not card.is_fixed and not is_untested:
                self._history.append(f"dropped {card.name}: {flaw}")
            else:
                kept.append(card)
        if not kept:
            return None
        weights = weigh(
            anchor,
            np.column_stack([votes[card.name] for card in kept]),
            np.array([priors[card.name] for card in kept]),
            _DOUBT * np.eye(len(kept)),
        ).weights
        shares = np.maximum(weights / max(weights.max(), 1e-9), _LEAST_SHARE).round(2).tolist()
        cards = [replace(card, weight=share) for card, share in zip(kept, shares, strict=True)]
        return calibrated(rubric.with_cards(cards), self._exam, method, self._brief.start)

    def _prior(self, rubric: Rubric, card: Card) -> float:
        by_source = {"person": _BY_A_PERSON, rubric.model: _BY_THE_JUDGE}
        trust = by_source.get(card.source, _BY_ANOTHER_MODEL)
        return trust * max(0.0, 1 - 2 * self._disagreement(rubric, card))

    def _disagreement(self, rubric: Rubric, card: Card) -> float:
        """How often other judges mark the card otherwise; 0 if there are none."""
        others = sorted(
            {*self._brief.roles.judges, self._brief.call_on("verifier")} - {rubric.model}
        )
        if card.detector or not others or not self._held:
            return 0.0
        own, *theirs = (
            [
                m.is_broken
                for m in replace(rubric, model=model).table(self._held.batch.bench, [card])[0]
            ]
            for model in (rubric.model, *others)
        )
        share = float(np.not_equal(theirs, own).mean())
        self._history.append(f"judges disagree about {card.name} on {share:.0%} of outputs")
        return share


def calibrated(rubric: Rubric, exam: Exam, method: str, start: Rule | None) -> Rubric:
    """With its bar or scale fitted, and each card's showing added to its history."""
    met, decisive = merits.of_cards(rubric, exam.anchor), _decisive(start)

    def settled(card: Card) -> Card:
        if card.name in decisive and not (met[card.name] < 0.5).any():
            # No label tests it, so no gate would notice if new weights let its breach pass.
            card = replace(card, veto=True)
        worth = merits.discrimination(met[card.name], exam.anchor)
        return card.calibrated(Calibration(method, rubric.model, len(exam), round(worth, 2)))

    return scaled(rubric.with_cards(list(map(settled, rubric.cards))), exam)


def _decisive(rule: Rule | None) -> set[str]:
    """A person's cards, any one of which is enough to fail an output."""
    if not isinstance(rule, Rubric) or rule.holds != "pass_fail":
        return set()

    def fails_alone(card: Card) -> bool:
        others = [other for other in rule.cards if other is not card and not clash(card, other)]
        score = rule.score([Mark(card, 0.0), *(Mark(other, 1.0) for other in others)])
        return (score or 0.0) < (rule.pass_at or 0.5)

    return {card.name for card in rule.cards if card.source == "person" and fails_alone(card)}
