"""Opening the gate within its error budget, and ruling on what it holds."""

from math import log2

from gaugeblock.core.wording import plural
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.budget import Look, plan_look
from gaugeblock.gates.paired import detectable_gain, paired_gate
from gaugeblock.store.events import Decided, Opened, Revealed
from gaugeblock.store.identity import likeness
from gaugeblock.store.ledger import Entry

# Each look costs most of what a finalist has left, so a trickle of labels does not earn one, and
# nor does a gate on which much is yet to be recorded.
_GROWTH_FOR_ANOTHER_LOOK = 1.1
_LEAST_RECORDED = 0.8


def next_look(space: Workspace, finalist: str, usable: set[str]) -> tuple[Look, int] | None:
    """A finalist's next try and how many tasks it would read, if the gate has any `usable` ones."""
    sizes = {seq: len(usable.intersection(tasks)) for seq, tasks in space.vault.gate_sets().items()}
    if not (sizes := {seq: size for seq, size in sizes.items() if size}):
        return None
    look = plan_look(space.history.looks, finalist, sizes)
    return look, sum(sizes[seq] for seq in look.gate_sets)


class Gate:
    """The sealed cases as one contest meets them. Only `rule` reads a label."""

    def __init__(self, space: Workspace, contest: Contest) -> None:
        self._space, self._contest = space, contest
        self._in_scope = [
            r for r in space.vault.gate_rows() if not contest.standard.exclusion(r.case)
        ]
        self._counted = [row for row in self._in_scope if contest.was_asked(row)]
        self._distinct = len({(row.task, likeness(row).content) for row in self._counted})

    def last_opening(self) -> tuple[Entry[Opened], Decided | None] | None:
        """The latest look at this very question, unless there is something new to look at."""
        history, contest = self._space.history, self._contest
        question = (history.name, contest.finalist.hash, contest.incumbent_hash, contest.margin)
        for entry, decided in reversed(history.openings):
            earlier = entry.event
            if (earlier.name, earlier.finalist, earlier.incumbent, earlier.margin) == question:
                has_grown = self._distinct >= _GROWTH_FOR_ANOTHER_LOOK * earlier.labels
                is_amended = history.amended_since(entry.seq) & {"label", *contest.columns}
                return None if decided and (has_grown or is_amended) else (entry, decided)
        return None

    def has_grown_since(self, seq: int) -> bool:
        return bool(
            {row.task for row in self._counted} - self._space.vault.tasks_labelled_before(seq)
        )

    def open(self) -> Entry[Opened] | Finding:
        """Record an opening or, if the gate could promote no one, say so and spend nothing."""
        space, contest = self._space, self._contest
        if len(self._counted) < _LEAST_RECORDED * len(self._in_scope):
            lacking = sorted(
                c for c in contest.columns if not all(r.has(c) for r in self._in_scope)
            )
            return contest.finding(
                "undecided",
                f"Only {len(self._counted)} of {len(self._in_scope)} sealed cases were added with "
                f"{', '.join(lacking[:3])}, so the gate stays shut. "
                "Add them again with it filled in.",
            )
        usable, gate_sets = {row.task for row in self._counted}, space.vault.gate_sets()
        if not (planned := next_look(space, contest.finalist.hash, usable)):
            where = " within the scope" if gate_sets else ""
            return contest.finding(
                "undecided", f"No labels are sealed{where}, so no gain can be proved."
            )
        look, tasks = planned
        if tasks < -log2(max(look.level, 1e-300)):
            reason = (
                f"The gate's {plural(tasks, 'task')} could prove nothing at level {look.level:.2g}."
            )
            return contest.finding("undecided", reason)
        for model in contest.models:
            space.models.require(model, "the gate")
        detectable = min(1.0, detectable_gain(tasks, contest.disagreement, look.level))
        space.progress(
            f"Opening the gate: {plural(tasks, 'sealed task')} at level {look.level:.2g} "
            f"can show a gain of about {detectable:.2f}."
        )
        event = Opened(
            by=space.user,
            why=f"to test {contest.frozen.candidate} against {contest.rival_name}",
            name=space.history.name,
            finalist=contest.finalist.hash,
            incumbent=contest.incumbent_hash,
            gate_sets=tuple(look.gate_sets),
            first_opened=tuple(
                task for task in gate_sets.get(space.ledger.next_seq, ()) if task in usable
            ),
            labels=self._distinct,
            level=look.level,
            margin=contest.margin,
            detectable_gain=detectable,
        )
        space.record(event)
        return space.ledger.of(Opened)[-1]

    def rule(self, opening: Entry[Opened]) -> Finding:
        """Judge the opened cases under both sides, and apply the gate."""
        space, contest, terms = self._space, self._contest, opening.event
        stored = space.vault.gate_cases(opening.seq)
        if not any(side.rule.needs.peers for side in contest.sides):
            stored = [case for case in stored if case.row.label is not None]
        sample = Sample(space, stored)
        sealed = contest.anchor(sample)
        labels = sealed.labels
        if not labels or (labels.is_balanced and not labels.vary):
            reason = "The sealed labels are all of one class, so they cannot show a balance."
            return Finding("undecided", "sealed", [reason], opening=opening.seq)
        old, new = sealed.verdicts(contest.rival), sealed.verdicts(contest.finalist)
        ruling = paired_gate(labels, old, new, terms.level, terms.margin)
        gain = ruling.gain.interval()
        before, after = labels.score(old).estimate, labels.score(new).estimate
        measured = (
            f"On {plural(len(labels), 'sealed label')} from {plural(ruling.gain.tasks, 'task')}, "
            f"{labels.objective} is {after:.2f}, against {before:.2f} for {contest.rival_name}: "
            f"a gain of {gain:+.2f}."
        )
        reasons = [measured, ruling.reason]
        if None in old or None in new:
            reasons.append(
                f"Giving no verdict counts as wrong: {new.count(None)} times for it, and "
                f"{old.count(None)} for {contest.rival_name}."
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
        finding = Finding(
            ruling.decision, "sealed", reasons, gain, None, opening.seq, test, self._caveats()
        )
        return contest.unless_outage(finding, contest.error_share(sample))

    def _caveats(self) -> tuple[str, ...]:
        known = sum(len(e.cases) for _, _, e in self._space.ledger.of(Revealed) if not e.unsealed)
        caveat = (
            f"Conflicts have disclosed or replaced {plural(known, 'sealed label')}; "
            "the log says when."
        )
        return (caveat,) if known else ()
