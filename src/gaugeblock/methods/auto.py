"""The default: methods in turn, cheapest first, each starting from the best so far.

A later method's rule takes over only if it does better than luck would be likely to, since picking
the top scorer on a few labels mostly picks noise.
"""

from dataclasses import replace
from statistics import fmean

from gaugeblock.checks import TRAJECTORY
from gaugeblock.methods.autocalibrate import AutoCalibrate
from gaugeblock.methods.double_ratchet import DoubleRatchet
from gaugeblock.methods.evorubric import EvoRubric
from gaugeblock.methods.skillcoach import SkillCoach
from gaugeblock.methods.tune import Tune
from gaugeblock.rules import Prompt, Rubric
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam


def _stages(data: Development, brief: Brief) -> dict[str, Proposer]:
    if isinstance(brief.start, Rubric):
        return (
            {"skillcoach": SkillCoach()} if brief.start.dimensions else {"evorubric": EvoRubric()}
        )
    stages: dict[str, Proposer] = {"tune": Tune(), "autocalibrate": AutoCalibrate()}
    if fmean(map(TRAJECTORY.suits, data.batch.bench.cases)) >= 0.5:
        stages["skillcoach"] = SkillCoach()
    return stages | {"double-ratchet": DoubleRatchet()}


class Auto(Proposer):
    needs_model = False

    def effort(self, data: Development, brief: Brief) -> Effort:
        if not brief.has_judge:
            return DoubleRatchet().effort(data, brief)
        efforts = [stage.effort(data, brief) for stage in _stages(data, brief).values()]
        proposals, passes, widths = zip(*efforts, strict=True)
        return Effort(sum(proposals), sum(passes), sum(widths))

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        if not brief.has_judge:
            return DoubleRatchet()(data, brief)
        exam, history = Exam(data), []
        # A prompt comes back from tuning, at worst as it was. Any other start must be beaten.
        start = None if isinstance(brief.start, Prompt | Rubric) else brief.start
        best = exam.proposal(start, []) if start else None
        for name, stage in _stages(data, brief).items():
            if best and not exam.mistakes(best.rule):
                break
            brief.progress(f"Trying {name}.")
            found = stage(data, replace(brief, start=best.rule) if best else brief)
            if found is None:
                continue
            is_better = not best or exam.prefers(found.rule, best.rule)
            if best and not brief.start and name == "double-ratchet":
                # It weighs our own plain prompt against detectors, so it has the benefit of doubt.
                is_better = not exam.prefers(best.rule, found.rule)
            verdict = "takes the lead" if is_better else "is not clearly better"
            history.append(f"{name} scores {exam.score(found.rule):.3f}, and {verdict}")
            history += [f"{name}: {line}" for line in found.history]
            best = found if is_better else best
        return best and Proposal(best.rule, best.odds, history)
