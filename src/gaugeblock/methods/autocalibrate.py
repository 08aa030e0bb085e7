"""AutoCalibrate (Liu et al., 2024, arXiv 2309.13308).

A model drafts criteria from small samples of labelled cases. The labels select the best drafts, the
model refines those on the cases that they get wrong, and the winner goes into the judge's prompt.
"""

from dataclasses import dataclass

from msgspec.structs import replace

from gaugeblock.rules import Prompt
from gaugeblock.search import forms
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.starts import prompt_of
from gaugeblock.search.tuning import tuned

_DRAFT = "Work out the criteria by which the person labelled these cases."
_REFINE = (
    "Following the current criteria, the grader got these cases wrong. Write the criteria again, "
    "changing, adding or removing some, so that it would agree with the labels."
)


@dataclass(frozen=True)
class AutoCalibrate(Proposer):
    sample_sizes: tuple[int, ...] = (4, 6, 8)
    trials: int = 2
    survivors: int = 2
    most_criteria: int = 5

    def effort(self, data: Development, brief: Brief) -> Effort:
        proposals = len(self.sample_sizes) * self.trials + self.survivors
        return Effort(proposals, passes=proposals, width=1)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        exam, start = Exam(data), prompt_of(data, brief)
        author, form = Author(exam, brief), forms.criteria(self.most_criteria)
        scores: dict[tuple[str, ...], tuple[float, Prompt]] = {}
        history = []

        def select(step: str, commissions: list[Commission]) -> list[Prompt]:
            for criteria in map(tuple, filter(None, author.write(form, commissions))):
                if criteria in scores:
                    continue
                prompt = tuned(replace(start, criteria=criteria), exam)
                scores[criteria] = exam.score(prompt), prompt
                history.append(f"{step}, {scores[criteria][0]:.3f}: {' | '.join(criteria)}")
            return [prompt for _, prompt in sorted(scores.values(), key=lambda tried: -tried[0])]

        sizes = self.sample_sizes * self.trials
        drafts = select("draft", [Commission(_DRAFT, author.sample(size)) for size in sizes])
        refinements = [
            Commission(_REFINE, author.sample(6, wrong), {"criteria": "\n".join(draft.criteria)})
            for draft in drafts[: self.survivors]
            if (wrong := author.shown.mistakes(draft))
        ]
        ranked = select("refinement", refinements)
        return exam.proposal(ranked[0], history) if ranked else None
