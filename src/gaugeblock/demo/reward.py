"""A reward for a car that must rock its way out of a valley."""

from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import GaugeblockError
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo, tell
from gaugeblock.engine.coevolve.eureka.results import Rewarded
from gaugeblock.project import Project

CONFIG = {
    "method": "eureka",
    "environment": "MountainCarContinuous-v0",
    "fitness": "terminates",
    "horizon": 200,
    "search": {"rounds": 1, "seeds": 2, "fresh_seeds": 16},
}


def show(project: Project, say: Progress) -> Demo:
    say("1. A car has 200 steps to reach a flag. Gymnasium's reward fines it for using fuel.")
    say("2. Search for a reward, with no model. Fitness is the share of drives that reach it.")
    result = project.coevolve(CONFIG)
    assert isinstance(result, Rewarded)
    if not (result.before and result.after):
        raise GaugeblockError(result.summary, "Run `gaugeblock coevolve` with more `rounds`.")
    for refusal in result.hacked[:1]:
        say(f"   One was refused as hacked. {refusal.why}")
    say("3. Train on the winner and on the car's own reward, with the same learner and steps.")
    tell(say, *result.decision.reasons, f"{result.work}.", f"{result.decision.summary}\n")
    before, after = result.before.estimate, result.after.estimate
    return Demo(
        summary=f"On fresh seeds, the share that reach the flag went from {before:.2f} to "
        f"{after:.2f}.",
        before=before,
        after=after,
        evolved=result.decision,
        rule=result.decision.rule,
        next=[Step("gaugeblock coevolve YOUR_CONFIG.toml", "docs/methods/eureka.md has one")],
    )
