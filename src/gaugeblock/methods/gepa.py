"""GEPA (Agrawal et al., 2025, arXiv 2507.19457), run by its own package.

A model reflects on a few judged cases and rewrites the judge's prompt. A rewrite that does better
on those cases is tried on held ones, and parents are drawn from the Pareto front over them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from gaugeblock.core.errors import Halt
from gaugeblock.core.judgments import Judgment
from gaugeblock.rules import Prompt
from gaugeblock.search import forms
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam, Example
from gaugeblock.search.starts import prompt_of

if TYPE_CHECKING:
    from gepa.core.adapter import EvaluationBatch
    from gepa.core.result import GEPAResult

_REFLECT = (
    "The grader's current prompt is above, with what it said of each case. Work out why it "
    "differs from the labels where it does, and write a better prompt."
)
# GEPA passes over cases that a prompt gets right, so a good prompt might never be reflected on.
_MOST_DRAWS_PER_REWRITE = 5


@dataclass(frozen=True)
class Gepa(Proposer):
    package = "gepa"
    rewrites: int = 12

    def effort(self, data: Development, brief: Brief) -> Effort:
        return Effort(self.rewrites, passes=self.rewrites + 1, width=1)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        from gepa.api import optimize

        exam, start = Exam(data), prompt_of(data, brief)
        author, draws = Author(exam, brief), self.rewrites * _MOST_DRAWS_PER_REWRITE
        # GEPA's protocol wants `propose_new_texts` to be an attribute, where this has a method.
        adapter: Any = _Adapter(start, author)

        def is_done(gepa_state: Any) -> bool:
            return len(brief.attempts) >= self.rewrites or gepa_state.i >= draws

        try:
            result: GEPAResult[Judgment, int] = optimize(
                {"prompt": start.text},
                trainset=_items(author.shown),
                valset=_items(author.held) or None,
                adapter=adapter,
                stop_callbacks=is_done,
                logger=SimpleNamespace(log=lambda message: None),
                seed=brief.seed,
            )
        except Halt as halt:
            raise halt.args[0] from None
        prompts = [replace(start, text=candidate["prompt"]) for candidate in result.candidates]
        history = [f"{exam.score(prompt):.3f}: {prompt.text}" for prompt in prompts]
        return exam.proposal(max(prompts, key=exam.score), history)


class _Item(NamedTuple):
    exam: Exam
    at: int


def _items(exam: Exam) -> list[_Item]:
    return [_Item(exam, at) for at in range(len(exam))]


@dataclass(frozen=True)
class _Adapter:
    start: Prompt
    author: Author

    def evaluate(
        self, batch: list[_Item], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Example, Judgment]:
        from gepa.core.adapter import EvaluationBatch

        exam, places = batch[0].exam, [item.at for item in batch]
        asked, examples = sorted(set(places)), exam.examples
        prompt = replace(self.start, text=candidate["prompt"])
        said = dict(zip(asked, prompt.judge(exam.batch.only(asked)), strict=True))
        verdicts = [said[at].verdict if at in said else None for at in range(len(exam))]
        labels, losses = exam.labels.values, 1 - exam.labels.credits(verdicts)
        if exam.labels.is_balanced:
            losses *= [len(labels) / len(set(labels)) / labels.count(label) for label in labels]
        return EvaluationBatch(
            outputs=[said[at] for at in places],
            scores=(1 - losses[places]).tolist(),
            trajectories=[examples[at] for at in places],
        )

    def make_reflective_dataset(
        self, candidate: object, eval_batch: EvaluationBatch[Example, Judgment], components: object
    ) -> dict[str, list[dict[str, Any]]]:
        judged = zip(eval_batch.trajectories or (), eval_batch.outputs, strict=True)
        return {"prompt": [{"example": one, "said": judgment.feedback} for one, judgment in judged]}

    def propose_new_texts(
        self, candidate: dict[str, str], dataset: Mapping[str, Sequence[Any]], components: object
    ) -> dict[str, str]:
        cases = dataset["prompt"]
        material = {"current_prompt": candidate["prompt"]}
        material |= {f"grader_on_case_{n}": case["said"] for n, case in enumerate(cases, 1)}
        commission = Commission(_REFLECT, [case["example"] for case in cases], material)
        try:
            [written] = self.author.write(forms.rewrite(self.start), [commission])
        except Exception as error:
            raise Halt(error) from error
        return {"prompt": written[0]} if written else {}
