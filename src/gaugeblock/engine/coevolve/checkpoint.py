"""A checkpoint: each slot names its best challenger, and `challenge` alone decides.

Every slot's nominee is chosen before any slot is decided.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from msgspec import Struct, structs

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import ProjectError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine.coevolve.cycles import cycle
from gaugeblock.engine.coevolve.results import Cycle, Ruling
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.engine.evolving.development import development
from gaugeblock.engine.naming import Named
from gaugeblock.engine.promotion.anchors import BY_BEST_BELIEF
from gaugeblock.engine.promotion.candidates import freeze, thaw
from gaugeblock.engine.promotion.challenge import challenge
from gaugeblock.engine.promotion.opening import next_look
from gaugeblock.engine.sample import Sample
from gaugeblock.gates.best_belief import belief_in
from gaugeblock.gates.objective import Labels, Verdicts
from gaugeblock.gates.spending import is_worth_a_try
from gaugeblock.rules import Criterion
from gaugeblock.search.development import Brief, Proposal, Proposer, Roles
from gaugeblock.stats.mean import Mean
from gaugeblock.store.journal import Journal
from gaugeblock.store.vault import Stored

_NEW_FAILURES = {"sealed": 2, "best-belief": 0}


class Challenger(Struct, frozen=True):
    proposer: str
    criterion: str
    """As TOML."""
    roles: dict[str, str] = {}
    """The models that made it."""
    bonus: float = 0.0
    """Added to its score on the anchors when the nominee is chosen. The gate never sees it."""
    odds: float | None = None
    """From the method that found it, if one did."""
    exposure: str = ""
    """Why it may have been made in sight of sealed labels."""


class _Nomination(Struct, frozen=True):
    challenger: Challenger | None
    reason: str = ""
    """Why there is none."""
    among: int = 0
    since: int = 0
    """The ledger's next event, by which a decision made just before a kill is found again."""
    cycle: Cycle | None = None


def found_by(
    slot: Slot, name: str, method: Proposer, seed: int, unlabelled: Sequence[Stored] = ()
) -> list[Challenger]:
    """What one of `evolve`'s methods makes of the incumbent, on the open anchors."""
    space, start = slot.space, slot.criterion
    cast = Roles(tuple(space.judges), space.judges[0], space.judges[0]) if space.judges else None
    # An agent's fresh output has no recorded verdicts, and only the peers that the config gives.
    without = [*slot.settings.without, "recorded", *([] if slot.has_peers else ["peers"])]
    brief = Brief(seed, start.rule, without=without, cast=cast, progress=space.progress)
    sample = Sample(space, [*slot.train, *slot.validation, *unlabelled])
    if not (found := method(development(space, sample, start), brief)):
        return []
    roles = brief.credits(found.rule.needs.models)
    criterion = start.with_rule(found.rule).to_toml()
    return [Challenger(f"{name}, seed {seed}", criterion, roles, odds=found.odds)]


class Checkpoints:
    def __init__(self, slots: Mapping[str, Slot], journal: Journal) -> None:
        self._slots, self._journal = slots, journal
        # By the incumbent's version: its challengers, and those of them that used up a try.
        self._tried: dict[str, set[str]] = defaultdict(set)
        self._failed: dict[str, list[Criterion]] = defaultdict(list)
        self.outputs: Callable[[Slot], Sequence[tuple[Problem, str]]] = lambda slot: ()
        """What a slot has graded so far. A nominee is tried on them for a cycle."""

    def hold(
        self, key: str, challengers: Callable[[Slot], Iterable[Challenger]], is_last: bool
    ) -> list[Ruling]:
        """Decide every slot, and freeze the winners. `key` names this checkpoint in the journal."""
        slots = self._slots.values()
        nominations = self._journal.once(
            f"nominees {key}",
            list[_Nomination],
            lambda: [self._nominate(slot, challengers(slot), is_last) for slot in slots],
        )
        return [self._settle(key, *pair) for pair in zip(slots, nominations, strict=True)]

    def _nominate(
        self, slot: Slot, challengers: Iterable[Challenger], is_last: bool
    ) -> _Nomination:
        anchors, settings = slot.anchors, slot.settings
        labels, old = anchors.labels, anchors.verdicts(slot.criterion)
        is_sealed = settings.gate == "sealed"

        def merit(verdicts: Verdicts) -> float:
            return labels.score(verdicts).estimate if is_sealed else belief_in(labels, verdicts)

        judged = [
            (one, anchors.verdicts(Criterion.from_toml(one.criterion)))
            for one in challengers
            if one.criterion not in self._tried[slot.version]
        ]
        nomination = partial(_Nomination, among=len(judged), since=slot.space.ledger.next_seq)
        if not (better := [pair for pair in judged if merit(pair[1]) > merit(old) + 1e-9]):
            return nomination(None, f"No new challenger beats {slot.version} on the open anchors.")
        best, new = max(better, key=lambda pair: merit(pair[1]) + pair[0].bonus)
        wanted = settings.new_failures
        wanted = _NEW_FAILURES[settings.gate] if wanted is None else wanted
        rivals = [old, *map(anchors.verdicts, self._failed[slot.version])]
        if (fresh := min(_corrected(labels, rival, new) for rival in rivals)) < wanted:
            corrects = f"The best challenger corrects {plural(fresh, 'new failure')}"
            return nomination(None, f"{corrects}; a challenge takes {wanted}.")
        # Nothing is gained by saving the gate's budget past the last checkpoint.
        is_saving = is_sealed and not is_last
        if is_saving and not _is_worth_the_gate(slot, best, gain := labels.gain(old, new)):
            return nomination(
                None,
                f"The best challenger gains {gain.estimate:.2f} on the open anchors, which the "
                "gate would probably not prove, so its budget is saved.",
            )
        if back := cycle(slot, Criterion.from_toml(best.criterion), partial(self.outputs, slot)):
            slot.space.progress(back.describe(f"A cycle: the challenger of {slot.name}"))
            best = structs.replace(best, proposer=f"{best.proposer}, a return to {back.returns_to}")
        return nomination(best, cycle=back)

    def _settle(self, key: str, slot: Slot, nomination: _Nomination) -> Ruling:
        before, challenger = slot.version, nomination.challenger
        ruling = partial(Ruling, slot=slot.name, before=before, challengers=nomination.among)
        if not challenger:
            return ruling(decision="unchallenged", reasons=[nomination.reason], after=before)
        outcome = self._journal.once(
            f"decision {key} {slot.name}",
            Decision,
            lambda: _decide(slot, challenger, nomination.since),
        )
        self._tried[before].add(challenger.criterion)
        if outcome.decision == "promoted":
            slot.freeze(str(outcome.version))
        elif outcome.evidence == "sealed":
            self._failed[before].append(Criterion.from_toml(challenger.criterion))
        return ruling(
            decision=outcome.decision,
            reasons=outcome.reasons,
            after=slot.version,
            evidence=outcome.evidence,
            candidate=outcome.candidate,
            proposer=challenger.proposer,
            gain=outcome.gain,
            cycle=nomination.cycle,
        )


def _corrected(labels: Labels, old: Verdicts, new: Verdicts) -> int:
    """The tasks on which the new verdicts put a failure right."""
    return len(set(compress(labels.tasks, labels.credits(new) > labels.credits(old))))


def _is_worth_the_gate(slot: Slot, challenger: Challenger, gain: Mean) -> bool:
    """A gate that holds none of the slot's anchors has no budget to save."""
    vault, finalist = slot.space.vault, Criterion.from_toml(challenger.criterion)
    own = {row.task for row in vault.gate_rows() if not finalist.exclusion(row.case)}
    if not (planned := next_look(slot.space, finalist.hash, own)):
        return True
    look, tasks = planned
    return is_worth_a_try(gain, tasks, look.level, slot.settings.margin)


def _decide(slot: Slot, challenger: Challenger, since: int) -> Decision:
    space, finalist = slot.space, Criterion.from_toml(challenger.criterion)
    for seq, _, decided in space.history.decisions:
        if seq >= since and (decided.finalist, decided.action) == (finalist.hash, "challenge"):
            return decided.outcome
    if space.history.current != slot.version:
        raise ProjectError(
            f"The run stopped with {slot.version} as {slot.name}, "
            f"which has since become {space.history.current}.",
            f"Run `gaugeblock rollback {slot.version} --name {slot.name}` to resume it, "
            "or change `seed` to start afresh.",
        )
    # Marked as a search's, so that no audit takes the open anchors for a fair test of it.
    found, search = Proposal(finalist.rule, challenger.odds or 1.0), digest(finalist.hash, since)
    named, made_by = Named(challenger.proposer, finalist), (challenger.roles, challenger.exposure)
    contest = thaw(space, slot.sample, search) or freeze(
        space, named, slot.sample, "current", found, search, *made_by
    )
    contest = replace(contest, margin=slot.settings.margin, odds=None)
    is_sealed = slot.settings.gate == "sealed"
    return challenge(space, contest, None if is_sealed else BY_BEST_BELIEF)
