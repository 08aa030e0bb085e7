"""Training mazes that keep up with their learner."""

from functools import partial

import msgspec

from gaugeblock.core.decisions import Step
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo, mazes, tell
from gaugeblock.engine.coevolve.accel.run import Curriculum
from gaugeblock.project import Project
from gaugeblock.rules import Criterion

_SHOWN = 4


def show(project: Project, say: Progress) -> Demo:
    held_out = mazes.designed(mazes.HELD_OUT)
    config = {
        "method": "accel",
        "environment": mazes.Maze,
        "generate": partial(mazes.scattered, most=10),
        "edit": mazes.edit,
        "valid": mazes.distance,
        "held_out": held_out,
        "steps": 300_000,
        "search": {"buffer": 256, "replay": 0.95, "temperature": 1.0, "children": 8},
    }
    say("1. A small network learns to walk mazes. Its generator makes rooms of at most 10 walls.")
    say("2. Train it on edits of the levels that it regrets most, and again on the rooms alone.")
    result = project.coevolve(config)
    assert isinstance(result, Curriculum)
    say(f"   {result.training_steps:,} steps trained it; {result.scoring_steps:,} scored levels.")
    say(f"3. Test both on {len(held_out)} designed levels that neither has met.")
    tell(say, *result.decision.reasons, result.decision.summary)
    say("   A generator tuned by hand comes close: docs/figures.md has the figures.")
    say("4. The evolved levels of highest regret:\n")
    kept = Criterion.from_toml(project.show(str(result.decision.candidate)).toml).tasks.inputs
    for rows in zip(*(msgspec.json.decode(one)["rows"] for one in kept[:_SHOWN]), strict=True):
        say("   " + "   ".join(rows))
    say("")
    return Demo(
        summary=result.summary,
        before=result.before.estimate,
        after=result.after.estimate,
        evolved=result.decision,
        rule=[],
        next=[
            Step("gaugeblock coevolve YOUR_CONFIG.toml", "docs/methods/accel.md has one"),
            Step("gaugeblock evolve FILE --method frontier", "the same for a benchmark's tasks"),
        ],
    )
