"""DR Tulu's evolving rubrics (2025, arXiv 2511.19399).

Beside its persistent cards, a rubric keeps a buffer for each question. New items are written from
that question's own outputs, and stay only while they are among those that spread them most. The
buffer is part of the rule, in `rules/buffer.py`, since each new question needs its own.
"""

from dataclasses import dataclass, field

from msgspec.structs import replace

from gaugeblock.core.errors import InputError
from gaugeblock.rules.buffer import Buffer
from gaugeblock.search import forms
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.selection import calibrated
from gaugeblock.search.starts import rubric_cards, rubric_of

_PERSISTENT = "Write the rubric items that matter most for every input of this kind."


@dataclass(frozen=True)
class DrTulu(Proposer):
    buffer: Buffer = field(default_factory=Buffer)
    persistent: int = 2
    """How many to write, when the user has given none."""

    def effort(self, data: Development, brief: Brief) -> Effort:
        rounds = -(-max(map(len, data.batch.bench.pools)) // self.buffer.group)
        given = len(rubric_cards(brief.start)) or self.persistent
        return Effort(proposals=1, width=given + rounds * 6)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        if not data.batch.bench.has_peers:
            raise InputError(
                "DR Tulu compares the outputs for a question, and most questions have only one.",
                "Add other outputs for the same inputs, or use --method evorubric.",
            )
        exam, cards = Exam(data), rubric_cards(brief.start)
        if not cards:
            author = Author(exam, brief)
            form = forms.cards(self.persistent, author.model)
            [written] = author.write(form, [Commission(_PERSISTENT, author.sample(6))])
            cards = tuple({card.name: card for card in written}.values())
        if not cards:
            return None
        rubric = replace(rubric_of(data, brief, cards), partial=True, buffer=self.buffer)
        rubric = calibrated(rubric, exam, "dr-tulu", brief.start)
        return exam.proposal(
            rubric, [f"{exam.score(rubric):.3f} with {len(cards)} persistent cards"]
        )
