"""The Double Ratchet, whole (Zhang et al., 2026, arXiv 2607.12790).

Two loops take turns. The metric loop, in `double_ratchet.py`, evolves the function that grades an
output. The skill loop, graded by that metric alone, turns failures that recur into skills, and
keeps those that contribute. Nothing passes back but unlabelled outputs: a metric that passes
everything can train an agent as well as a good one, so no task score ever chooses a metric.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from gaugeblock.core.progress import Progress
from gaugeblock.search.skills.loop import Checkpoint, Loop
from gaugeblock.search.skills.practice import OutOfBudget


def alternate(
    loop: Loop,
    schedule: Sequence[tuple[int, int]],
    evolve_metric: Callable[[int], bool],
    budget: int,
    progress: Progress,
) -> Checkpoint:
    """The best bank on the validation tasks, under the last metric.

    Args:
        schedule: The rounds of the metric loop and then of the skill loop, for each phase.
        evolve_metric: Searches for so many rounds, and says whether the metric was replaced.
        budget: Runs of the agent. Each phase may spend its share, and what earlier ones left.
    """
    first, total, due = loop.practice.runs, sum(rounds for _, rounds in schedule), 0
    for metric_rounds, skill_rounds in schedule:
        if metric_rounds and evolve_metric(metric_rounds):
            loop.change_metric()
        due += skill_rounds
        loop.practice.allowance = first + (budget - first) * due / total
        with suppress(OutOfBudget):
            for done in range(due - skill_rounds, due):
                progress("Learning skills", done, total)
                loop.round += 1
                failed = loop.attempt()
                loop.retire()
                loop.validate()
                loop.criticise(failed)
                loop.give_birth()
    progress("Learning skills", total, total)
    return loop.best()
