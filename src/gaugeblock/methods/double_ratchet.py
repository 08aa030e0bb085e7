"""Double Ratchet's metric loop (Zhang et al., 2026, arXiv 2607.12790).

It is easier to say what is wrong with an output than what is right, so the metric is a small tree
of drawback detectors, and a pass means that none was found. A few labels anchor the search; the
detectors' consensus on unlabelled outputs keeps it from memorising them. With a model, the judge
prompt is one more detector, and the model writes others: functions, and narrow questions.
"""

from dataclasses import dataclass, field, replace

from gaugeblock.checks import CHECKS
from gaugeblock.search.author import Author
from gaugeblock.search.commissions import QUESTIONS, written_detectors
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.ratchet import Ratchet, Settings
from gaugeblock.search.starts import as_detector, prompt_of
from gaugeblock.search.tuning import tuned


@dataclass(frozen=True)
class DoubleRatchet(Proposer):
    needs_model = False

    settings: Settings = field(default_factory=Settings)
    writing_rounds: int = 2

    def effort(self, data: Development, brief: Brief) -> Effort:
        if not brief.cast:
            return Effort()
        return Effort(2 * self.writing_rounds, width=1 + QUESTIONS * self.writing_rounds)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        data = Exam(data).surroundings() if brief.has_judge else data
        exam = Exam(data)
        author = brief.cast and Author(exam, brief)
        if brief.has_judge and not CHECKS["model.prompt"].aliases.intersection(brief.without):
            judge = as_detector(tuned(prompt_of(data, brief), exam))
            brief = replace(brief, detectors=[*brief.detectors, judge])
        ratchet = Ratchet(data, brief, self.settings)
        ratchet.select()
        idle = 0
        while ratchet.round < self.settings.rounds and idle < self.settings.patience:
            ratchet.round += 1
            brief.progress("Searching", ratchet.round, self.settings.rounds)
            if author and ratchet.round <= self.writing_rounds:
                ratchet.adopt(written_detectors(author, brief, ratchet.metric, ratchet.allows))
            ratchet.give_birth(ratchet.failures())
            gain = ratchet.select()
            ratchet.retire()
            ratchet.promote_shadows()
            idle = idle + 1 if gain < self.settings.least_gain else 0
        return ratchet.proposal()
