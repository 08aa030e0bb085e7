"""What a sitting of labelling came to."""

from collections.abc import Sequence

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Need
from gaugeblock.core.decisions import Decision, Outcome, Step
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.labelling.pool import fresh_tasks

USES: dict[Need, tuple[str, Step]] = {
    "dev": ("for development", Step("gaugeblock evolve", "search with the new labels")),
    "final": (
        "in the final tier",
        Step('gaugeblock audit --open-final "REASON"', "measure the judge on them"),
    ),
    "rates": (
        "for corrected rates",
        Step("gaugeblock score FILE", "correct the rate of the file that they came from"),
    ),
}


class Labelling(Struct, Result, frozen=True, kw_only=True):
    summary: str
    need: Need
    labels: int
    """All that have been given for this need, or in this test."""
    exported: int = 0
    decision: Outcome | None = None
    version: str | None = None
    """The current version afterwards."""
    challenge: Decision | None = None
    """Where the test stands, if the labels are for one."""
    notes: list[str] = []
    cost: Cost | None = None
    next: list[Step] = []


def report(desk: Desk, notes: Sequence[str] = ()) -> Labelling:
    outcome = desk.conclude() or next(reversed(desk.approved), None)
    labels = desk.standing().labels
    if outcome:
        summary, steps = outcome.summary, outcome.next
    else:
        use, step = USES[desk.need]
        summary, steps = f"The project has {plural(labels, 'drawn label')} {use}.", [step]
        if not fresh_tasks(desk.space, desk.need):
            steps.append(Step("gaugeblock add FILE", "add outputs on new tasks, to label more"))
    disputed = len(desk.disputes())
    note = f"Labellers disagree on {plural(disputed, 'case')}; `gaugeblock label` settles them."
    return Labelling(
        summary=summary,
        need=desk.need,
        labels=labels,
        decision=outcome.decision if outcome else None,
        version=desk.space.history.current,
        challenge=outcome,
        notes=[*notes, *([note] if disputed else [])],
        cost=desk.space.spent,
        next=steps,
    )
