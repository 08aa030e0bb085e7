"""A criterion that goes back to an earlier one's verdicts. Its text is never looked at."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gaugeblock.core.hashing import digest
from gaugeblock.core.verdicts import worths
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve.results import Checkpoint, Cycle, Finding
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.rules import Criterion
from gaugeblock.stats.dynamics import LEVEL, likeliest_return

_MOST_VERSIONS = 6
_MOST_OUTPUTS, _MOST_OUTPUTS_FOR_MODELS = 400, 60


def earlier_versions(slot: Slot) -> list[naming.Named]:
    """The last few, from before this run too, unless one asks a model that was not named."""
    space = slot.space
    held = [str(e.outcome.version) for _, _, e in space.history.promotions if e.name == slot.name]
    named = (naming.resolve(space, version) for version in held[-_MOST_VERSIONS:])
    usable = {*space.judges, *slot.criterion.rule.needs.models}
    return [one for one in named if usable.issuperset(one.criterion.rule.needs.models)]


def cycle(
    slot: Slot, nominee: Criterion, outputs: Callable[[], Sequence[tuple[Problem, str]]]
) -> Cycle | None:
    """Anchors and outputs are tested apart, since a judge can swing where no anchor holds it."""
    if len(earlier := earlier_versions(slot)) < 2:
        return None
    criteria = [*(one.criterion for one in earlier), nominee]
    is_costly = any(criterion.rule.needs.models for criterion in criteria)
    distinct = {digest(problem.id, text): (problem, text) for problem, text in outputs() if text}
    most = _MOST_OUTPUTS_FOR_MODELS if is_costly else _MOST_OUTPUTS
    chosen = [distinct[key] for key in sorted(distinct)[:most]]
    grounds = {"open anchors": (list(map(slot.sample.verdicts, criteria)), slot.sample.tasks)}
    if chosen:
        verdicts = [[judged.verdict for judged in slot.grade(chosen, one)] for one in criteria]
        grounds["outputs"] = verdicts, [problem.id for problem, _ in chosen]
    found = [
        Cycle(earlier[back.earlier].name, earlier[back.between].name, on, *back[3:], p_value)
        for on, (verdicts, tasks) in grounds.items()
        if (back := likeliest_return([np.array(worths(v)) for v in verdicts], tasks))
        and (p_value := len(grounds) * back.p_value) <= LEVEL
    ]
    return min(found, key=lambda one: one.p_value, default=None)


def cycles(slot: Slot, checkpoints: Sequence[Checkpoint]) -> Iterator[Finding]:
    """What was seen before each replacement."""
    rulings = [r for checkpoint in checkpoints for r in checkpoint.rulings if r.slot == slot.name]
    made = [ruling for ruling in rulings if ruling.decision == "promoted"]
    for ruling in made:
        if back := ruling.cycle:
            yield Finding(
                "cycle",
                "found",
                f"{slot.name} went round in a circle. {back.describe(ruling.after)}",
                f"Label outputs on which {back.returns_to} and {back.leaves} disagree, and add "
                f"them as anchors; or raise `margin` in [evaluators.{slot.name}].",
                p_value=back.p_value,
            )
    if not any(ruling.cycle for ruling in made):
        said = "returned to no earlier version's verdicts"
        if not made or len(earlier_versions(slot)) < 3:
            said = "has not changed often enough to go round in a circle"
        yield Finding("cycle", "clear", f"{slot.name} {said}.")
