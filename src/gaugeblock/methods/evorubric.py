"""EvoRubric's rubric loop (2026, arXiv 2605.29847).

A memory pool of cards grows round by round. To enter, a card must satisfy a meta-verifier, tell
outputs apart, and agree with the rubrics that were written beside its own. The pool starts from
the user's rubric, and lives on in the criterion.
"""

from dataclasses import dataclass

import numpy as np

from gaugeblock.core.cases import Case
from gaugeblock.core.errors import ModelError
from gaugeblock.judges import items
from gaugeblock.judges.opinion import Opinion
from gaugeblock.judges.reading import Unreadable
from gaugeblock.rules import Card, Rubric
from gaugeblock.search import forms, merits
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.selection import Selector
from gaugeblock.search.starts import rubric_cards, rubric_of
from gaugeblock.stats.agreement import correlation

_WRITE = "Write rubric items, not yet in the pool, that tell the better outputs from the worse."
_SOUND = items.Item(
    "The output states one checkable quality that matters in responses to inputs like these."
)


@dataclass(frozen=True)
class EvoRubric(Proposer):
    rounds: int = 2
    peers: int = 3
    cards_each: int = 2
    pool_size: int = 8
    least_spread: float = 0.02

    def effort(self, data: Development, brief: Brief) -> Effort:
        written, given = self.rounds * self.peers * self.cards_each, len(rubric_cards(brief.start))
        return Effort(self.rounds * self.peers + written, written + given, self.pool_size + given)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        exam, pool = Exam(data), rubric_cards(brief.start)
        author, history = Author(exam, brief), list[str]()
        best: Rubric | None = None
        selector = Selector(exam, author.held, brief, history)
        for _ in range(self.rounds):
            wrong = author.shown.mistakes(best) if best else []
            memory = {"pool": "\n".join(card.text for card in pool)} if pool else {}
            commissions = [
                Commission(_WRITE, [*author.sample(2, wrong), *author.sample(4)], memory)
                for _ in range(self.peers)
            ]
            rubrics = author.write(forms.cards(self.cards_each, author.model), commissions)
            written = [card for rubric in rubrics for card in rubric]
            sound = _verified(written, author.held or exam, brief, history)
            rubrics = [[card for card in rubric if card in sound] for rubric in rubrics]
            admitted = self._admitted(rubrics, pool, exam, brief, history)
            if cards := tuple({card.name: card for card in (*admitted, *pool)}.values()):
                candidate = rubric_of(data, brief, cards)
                best = selector.assemble(candidate, "evorubric", self.pool_size) or best
                pool = best.cards if best else ()
        if best is None:
            brief.note("No card was admitted. " + " ".join(f"{line}." for line in history[:3]))
        return exam.proposal(best, history) if best else None

    def _admitted(
        self,
        rubrics: list[list[Card]],
        pool: tuple[Card, ...],
        exam: Exam,
        brief: Brief,
        history: list[str],
    ) -> list[Card]:
        """The cards that vary, and go with the mean of the other rubrics, the pool among them."""
        cards = tuple({c.name: c for rubric in (*rubrics, pool) for c in rubric}.values())
        if not cards:
            return []
        met = merits.of_cards(rubric_of(exam.data, brief, cards), exam.anchor)
        marks = {name: merits.centred(values, exam.anchor) for name, values in met.items()}
        admitted = []
        for rubric in rubrics:
            peers = [
                marks[c.name] for other in (*rubrics, pool) if other is not rubric for c in other
            ]
            consensus = np.sum([np.zeros(len(exam.anchor.bench)), *peers], axis=0)
            for card in rubric:
                if marks[card.name].std() < self.least_spread:
                    history.append(f"refused “{card.text}”: every output gets the same mark")
                elif correlation(marks[card.name], consensus) < 0:
                    history.append(f"refused “{card.text}”: it goes against its peers")
                else:
                    history.append(f"admitted {card.name}")
                    admitted.append(card)
        return admitted


def _verified(cards: list[Card], held: Exam, brief: Brief, history: list[str]) -> list[Card]:
    """The verifier sees a card and inputs that its author did not: no label, and no history."""
    inputs = "\n\n".join(case.input[:400] for case in held.batch.cases[:3])
    asked = [(Case(inputs, (card.text,)), _SOUND) for card in cards]
    opinions = items.check(asked, brief.call_on("verifier"), held.batch.ask)
    if opinions and all(isinstance(said, Unreadable) for said in opinions):
        raise ModelError(
            f"The verifier {brief.roles.verifier} gave no verdict on any card.",
            "Name another model with --verifier.",
        )
    sound = []
    for card, said in zip(cards, opinions, strict=True):
        if isinstance(said, Opinion) and (said.score or 0) >= 0.5:
            sound.append(card)
        else:
            history.append(f"refused “{card.text}”: the verifier does not accept it")
    return sound
