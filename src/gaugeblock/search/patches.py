"""Local changes to a rubric with dimensions, and the conditions on which one is admitted."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.checks.trajectory import distractors
from gaugeblock.core.asking import Reply
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import choice, record, text
from gaugeblock.judges.writing import written
from gaugeblock.rules import Card, Rubric
from gaugeblock.search.author import Form
from gaugeblock.search.exam import Exam
from gaugeblock.search.forms import Draft
from gaugeblock.search.tuning import scaled

_WORTH_OF_COVERAGE, _COST_OF_A_CARD = 0.1, 0.01
_MARGIN = 0.02
_MATERIAL_COVERAGE, _MATERIAL_SCORE = 0.02, 0.01


class Patch(Struct, frozen=True):
    change: str
    """`add DIMENSION`, `reword CARD` or `remove CARD`. As one field, a schema can list them all."""
    text: str = ""

    def __str__(self) -> str:
        return self.change if self.action == "remove" else f"{self.change} “{self.text}”"

    @property
    def action(self) -> str:
        return self.change.partition(" ")[0]

    @property
    def target(self) -> str:
        return self.change.partition(" ")[2]

    def applied(self, rubric: Rubric, source: str) -> list[Card]:
        cards, new = {card.name: card for card in rubric.cards}, Draft(self.text).card(source)
        if self.action == "add":
            cards.setdefault(new.name, replace(new, dimension=self.target))
        elif self.action == "reword":
            old = cards[self.target]
            cards[self.target] = replace(old, text=new.text, source=source, calibration=())
        else:
            del cards[self.target]
        return list(cards.values())


def form(rubric: Rubric) -> Form[Patch]:
    """It offers only changes that stand a chance, and none where a detector does the scoring."""
    loose = [card for card in rubric.cards if not (card.is_fixed or card.detector)]
    detected = {card.dimension for card in rubric.cards if card.detector and card.key}
    judged = [name for name in rubric.dimensions if name not in detected]
    spare = [c for c in loose if sum(c.dimension == d.dimension for d in rubric.cards) > 1]
    changes = [
        *(f"add {dimension}" for dimension in judged or rubric.dimensions),
        *(f"reword {card.name}" for card in loose),
        *(f"remove {card.name}" for card in spare),
    ]
    listed = " or ".join(f'"{change}"' for change in changes)
    instruction = (
        f'Reply with JSON: {{"change": {listed}, '
        '"text": one checkable thing that a good trajectory does, or "" if you remove a card}'
    )
    schema = record(change=choice(changes), text=text(200))
    return Form(instruction, schema, partial(_read, {card.name for card in rubric.cards}))


def _read(names: Collection[str], reply: Reply) -> list[Patch] | Unreadable:
    patch = written(reply, Patch)
    if isinstance(patch, Unreadable):
        return patch
    if patch.action != "add" and not (
        patch.action in ("reword", "remove") and patch.target in names
    ):
        return Unreadable("it was not one of the changes on offer", patch.change[:80])
    return [patch] if patch.action == "remove" or patch.text.strip() else []


def damage(rubric: Rubric, cards: Sequence[Card]) -> Iterator[str]:
    """What is wrong with a patch's cards that takes no replay to see."""
    for card in rubric.cards:
        if card.is_fixed and card not in cards:
            yield f"it touches the key card {card.name}"
    filled = {card.dimension for card in cards}
    for dimension in filled.difference(rubric.dimensions):
        yield f"it adds the dimension {dimension}"
    for dimension in {card.dimension for card in rubric.cards} - filled:
        yield f"it empties the dimension {dimension}"


class Replay:
    """A version on cases that its author never saw, at the bar that suits it there.

    `skills` is the column of required tools, if there is one.
    """

    def __init__(self, rubric: Rubric, held: Exam, judge: str, skills: str | None) -> None:
        self.rubric = rubric
        rubric, bench = scaled(replace(rubric, model=judge), held), held.batch.bench
        granted = rubric.table(bench, rubric.cards)
        # The same replies, with the judge taken at its word.
        claimed = replace(rubric, evidence=False).table(bench, rubric.cards)
        is_backed = [
            bool(mark.met)
            for claims, marks in zip(claimed, granted, strict=True)
            for claim, mark in zip(claims, marks, strict=True)
            if not claim.card.detector and (claim.met or 0) >= 0.5
        ]
        self.agreement = held.score(rubric)
        self.coverage = sum(is_backed) / len(is_backed) if is_backed else 1.0
        self._scores = {
            name: np.array(
                [
                    rubric.score([mark for mark in sheet if mark.card.dimension == name]) or 0.0
                    for sheet in zip(*granted, strict=True)
                ]
            )
            for name in rubric.dimensions
        }
        astray = [bool(skills and distractors(case, skills)) for case in bench.cases]
        outcomes = list(zip(held.verdicts(rubric), held.labels.values, strict=True))
        self._lapses = {
            "claims more credit without evidence": is_backed.count(False),
            "gives more credit for using a distractor": round(
                self._scores.get("selection", np.zeros(len(bench)))[astray].sum(), 6
            ),
            "passes more failed trajectories": outcomes.count(("pass", "fail")),
        }

    def __str__(self) -> str:
        return (
            f"quality {self.quality:.3f} (agreement {self.agreement:.3f}, "
            f"coverage {self.coverage:.2f}, cards {len(self.rubric.cards)})"
        )

    @property
    def quality(self) -> float:
        bulk = _COST_OF_A_CARD * len(self.rubric.cards)
        return self.agreement + _WORTH_OF_COVERAGE * self.coverage - bulk

    def objections(self, old: "Replay") -> Iterator[str]:
        """Why this version may not follow another."""
        for lapse, amount in self._lapses.items():
            if amount > old._lapses[lapse]:
                yield f"it {lapse}"
        shift = max(np.abs(self._scores[d] - old._scores[d]).mean() for d in self._scores)
        if shift < _MATERIAL_SCORE and self.coverage - old.coverage < _MATERIAL_COVERAGE:
            yield "nothing material changes"
        if (gain := round(self.quality - old.quality, 9)) <= _MARGIN:
            yield f"quality changes by {gain:+.3f}, and must rise by more than {_MARGIN}"
