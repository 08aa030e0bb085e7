"""Opening the gate within its error budget, and ruling on what it holds."""

from math import log2
from statistics import fmean

from gaugeblock.engine.contest import Contest, Finding
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.wording import plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.budget import Look, plan_look
from gaugeblock.gates.paired import detectable_gain, paired_gate, tasks_to_settle
from gaugeblock.rules import Criterion
from gaugeblock.stats.clustered import Mean
from gaugeblock.store.events import Decided, Opened
from gaugeblock.store.ledger import Entry

# Each look costs most of what a finalist has left, so a trickle of labels does not earn one.
_GROWTH_FOR_ANOTHER_LOOK = 1.1
_USUAL_DISAGREEMENT = 0.25


def next_look(space: Workspace, finalist: str = "") -> tuple[Look, int] | None:
    """The look that a finalist would get, with its number of tasks; None if nothing is sealed."""
    sizes = {seq: len(tasks) for seq, tasks in space.vault.gate_sets().items()}
    if not sizes:
        return None
    look = plan_look(space.history.looks, finalist, sizes)
    return look, sum(sizes[one] for one in look.gate_sets)


def last_opening(space: Workspace, contest: Contest) -> tuple[Entry[Opened], Decided | None] | None:
    """This finalist's latest look against this incumbent, unless enough labels have come since."""
    pair = (contest.finalist.hash, contest.incumbent and contest.incumbent.criterion.hash)
    for entry, decided in reversed(space.history.openings):
        if (entry.event.finalist, entry.event.incumbent) == pair:
            has_grown = _gate_labels(space) >= _GROWTH_FOR_ANOTHER_LOOK * entry.event.labels
            return None if decided and has_grown else (entry, decided)
    return None


def _gate_labels(space: Workspace) -> int:
    tiers = space.vault.tiers()
    return sum(count for task, count in space.vault.label_counts().items() if tiers[task] == "gate")


def open_gate(space: Workspace, contest: Contest) -> Entry[Opened] | Finding:
    """Record an opening or, if the gate could promote no one, say so and spend nothing."""
    planned = next_look(space, contest.finalist.hash)
    if planned is None:
        return contest.finding("undecided", "No labels are sealed, so no gain can be proved.")
    look, tasks = planned
    if tasks < -log2(max(look.level, 1e-300)):
        reason = (
            f"The gate's {plural(tasks, 'task')} could prove nothing at the level left, "
            f"{look.level:.2g}."
        )
        return contest.finding("undecided", reason)
    detectable = min(1.0, detectable_gain(tasks, _disagreement(contest), look.level))
    space.progress(
        f"Opening the gate: {plural(tasks, 'sealed task')} at level {look.level:.2g} "
        f"can show a gain of about {detectable:.2f}."
    )
    with space.transaction():
        fresh = space.vault.gate_sets().get(space.ledger.next_seq, [])
        event = Opened(
            by=space.user,
            why=f"to test {contest.frozen.candidate} against {contest.rival_name}",
            finalist=contest.finalist.hash,
            incumbent=contest.incumbent.criterion.hash if contest.incumbent else None,
            gate_sets=tuple(look.gate_sets),
            first_opened=tuple(fresh),
            labels=_gate_labels(space),
            level=look.level,
            margin=contest.margin,
            detectable_gain=detectable,
        )
        space.ledger.append(event)
    return space.ledger.of(Opened)[-1]


def _disagreement(contest: Contest) -> float:
    """How often the two sides differ on open cases."""
    new = contest.sample.verdicts(contest.finalist)
    if len(new) < 10 or contest.kind == "graded":
        return _USUAL_DISAGREEMENT
    rival = contest.rival
    old = contest.sample.verdicts(rival) if isinstance(rival, Criterion) else [rival] * len(new)
    return fmean(one != other for one, other in zip(old, new, strict=True))


def rule_on(space: Workspace, contest: Contest, opening: Entry[Opened]) -> Finding:
    """Judge the opened cases under both sides, and apply the gate."""
    terms = opening.event
    sealed = Sample(space, space.vault.gate_cases(opening.seq)).anchor(
        contest.standard, contest.kind
    )
    labels = sealed.labels
    if not labels:
        return Finding(
            "undecided", "sealed", ["No sealed label lies within the scope."], opening=opening.seq
        )
    old, new = sealed.verdicts(contest.rival), sealed.verdicts(contest.finalist)
    ruling = paired_gate(labels, old, new, terms.level, terms.margin)
    gain, before, after = (
        ruling.gain.interval(),
        labels.score(old).estimate,
        labels.score(new).estimate,
    )
    measured = (
        f"On {plural(len(labels), 'sealed label')} from {plural(ruling.gain.tasks, 'task')}, "
        f"{labels.objective} is {after:.2f}, against {before:.2f} for {contest.rival_name}: "
        f"a gain of {gain:+.2f}."
    )
    test = {
        "objective": labels.objective,
        "labels": len(labels),
        "tasks": ruling.gain.tasks,
        "incumbent": before,
        "finalist": after,
        "p_value": ruling.p_value,
        "level": terms.level,
        "margin": terms.margin,
        "detectable_gain": terms.detectable_gain,
    }
    more = _more_tasks(space, contest, ruling.gain) if ruling.decision == "undecided" else None
    return Finding(
        ruling.decision, "sealed", [measured, ruling.reason], gain, more, opening.seq, test
    )


def _more_tasks(space: Workspace, contest: Contest, gain: Mean) -> int:
    """The fewer of two ways to settle it: more tasks beside these, or a new gate set alone."""
    past, finalist = space.history.looks, contest.finalist.hash
    beside = plan_look(past, finalist, dict.fromkeys(past[-1].gate_sets, 1)).level
    alone = plan_look(past, finalist, {space.ledger.next_seq: 1}).level
    return max(
        gain.tasks // 10 + 1,
        min(
            tasks_to_settle(gain, beside, contest.margin) - gain.tasks,
            tasks_to_settle(gain, alone, contest.margin),
        ),
    )
