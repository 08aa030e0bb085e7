"""The same prompt, read better: in both orders, on probabilities, at the right bar.

It writes nothing, so it costs at most one call for each output. Given several judges, it also
tries each of them, and all of them as a panel.
"""

from msgspec.structs import replace

from gaugeblock.rules import Panel, Rule
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.starts import prompt_of
from gaugeblock.search.tuning import tuned


class Tune(Proposer):
    def effort(self, data: Development, brief: Brief) -> Effort:
        return Effort(width=1)

    def __call__(self, data: Development, brief: Brief) -> Proposal:
        exam, prompt = Exam(data), prompt_of(data, brief)
        members = [tuned(replace(prompt, model=judge), exam) for judge in brief.roles.judges]
        rivals: list[Rule] = [*members, *([Panel(tuple(members))] if len(members) > 1 else [])]
        best = rivals[0]
        for rival in rivals[1:]:
            best = rival if exam.prefers(rival, best) else best
        return exam.proposal(best, [f"{exam.score(r):.3f}: {r.outline()[0]}" for r in rivals])
