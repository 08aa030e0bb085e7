"""The one way in which a current criterion changes."""

from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias

from msgspec.structs import replace

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import CriterionError, ModelError
from gaugeblock.engine import replay
from gaugeblock.engine.advice import word
from gaugeblock.engine.contest import Contest, Finding
from gaugeblock.engine.opening import Gate
from gaugeblock.engine.record import Authority, given_up, promotion_record
from gaugeblock.engine.trials.trial import Trial, with_outlook
from gaugeblock.engine.values import with_doubts
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.objective import LabelGate
from gaugeblock.store.events import Decided

Test: TypeAlias = Callable[[Contest], Finding]
"""A method's own anchor and gate, in place of the sealed labels. It names its evidence."""

# A searched first criterion is installed if it is this much likelier to be real than luck.
_FIRST_ODDS = 3.0


def challenge(space: Workspace, contest: Contest, test: Test | None = None) -> Decision:
    """Take a frozen finalist through the gate, and record whatever comes of it."""
    if not contest.incumbent:
        _check_readable(contest)
    if not test and replay.applies(contest):
        test = partial(replay.replay, space)
    if objection := contest.objection(has_own_test=bool(test)):
        return conclude(space, contest, objection)
    if exposure := contest.frozen.exposure:
        doubt = contest.finding("needs_approval", f"No label is sealed against it: {exposure}")
        return conclude(
            space, contest, doubt if contest.incumbent else _first_criterion(contest, doubt)
        )
    if test:
        return conclude(space, contest, contest.unless_revision(test(contest)))
    gate, trial = Gate(space, contest), Trial.find(space, contest)
    earlier, decided = gate.last_opening() or (None, None)
    if trial:
        finding = trial.rule()
        if finding.decision != "undecided" or decided or not gate.has_grown_since(trial.seq):
            return _continue(space, contest, finding)
    if decided:
        return _repeat(space, contest, decided)
    # An opening with no decision was cut short, and is already paid for.
    opening = earlier or gate.open()
    finding = opening if isinstance(opening, Finding) else gate.rule(opening)
    if not contest.incumbent and finding.decision != "promoted":
        finding = _first_criterion(contest, finding)
    return conclude(space, contest, with_outlook(space, contest, finding))


def on_open_labels(gate: LabelGate) -> Test:
    def test(contest: Contest) -> Finding:
        old, new = (contest.dev.verdicts(side) for side in (contest.rival, contest.finalist))
        wins, reason = gate(contest.dev.labels, old, new, contest.margin)
        return contest.finding("promoted" if wins else "kept", reason)

    return test


def conclude(
    space: Workspace,
    contest: Contest,
    finding: Finding,
    authority: Authority | None = None,
    action: Literal["challenge", "approve", "rollback"] = "challenge",
) -> Decision:
    """Cross-score the stored outputs, then write the decision and its record in one transaction."""
    history = space.history
    is_promoted = finding.decision == "promoted"
    version = history.version_for(contest.frozen.candidate) if is_promoted else history.current
    told = with_doubts(contest, finding) if action == "challenge" else finding
    outcome = word(contest, told, version, action)
    record = promotion_record(space, contest, finding, authority)
    by, finalist = authority.by if authority else space.user, contest.finalist.hash
    event = Decided(by, action, history.name, finalist, contest.kind, outcome, finding.opening)
    space.record(replace(event, revision=contest.revision, margin=contest.margin), record)
    return outcome


def approve(
    space: Workspace, contest: Contest, authority: Authority, action: Literal["approve", "rollback"]
) -> Decision:
    """A named person's word stands in for the gate, but not for the floors."""
    if contest.incumbent and not contest.changed_parts:
        finding = contest.finding("kept", "It is already current.")
        return conclude(space, contest, finding, authority, action)
    if broken := contest.broken_floors:
        raise CriterionError(
            f"It breaks a floor, which no version may: {'; '.join(broken[:3])}.",
            "Keep `policy.floors` as they are in the current version."
            if contest.lowered_floors
            else "Repair the rule or, if a floor case is mislabelled, add it again with --replace.",
        )
    if contest.is_revision and not authority.gives_up:
        authority = replace(authority, gives_up=given_up(contest))
    verb = "approved it" if action == "approve" else "rolled back to it"
    finding = contest.finding("promoted", f"{authority.by} {verb}: {authority.why}")
    return conclude(space, contest, finding, authority, action)


def _check_readable(contest: Contest) -> None:
    """A first criterion faces no test, so one that never gives a verdict is stopped here."""
    judgments = contest.sample.judgments(contest.finalist)
    if contest.finalist.rule.needs.models and {j.status for j in judgments} == {"error"}:
        example = "".join(f" It began: “{fired.on}”" for fired in judgments[0].fired if fired.on)
        raise ModelError(
            f"The judge gave no verdict on any of {len(judgments)} cases: "
            f"{judgments[0].note}.{example}",
            "State a reply format in the prompt, such as “Answer PASS or FAIL”, or change model.",
        )


def _continue(space: Workspace, contest: Contest, finding: Finding) -> Decision:
    """A sequential test may be looked at any number of times. Only news is recorded."""
    looks = [e for _, _, e in space.history.decisions if e.opening == finding.opening]
    if looks and looks[-1].outcome.decision == "promoted":
        return _repeat(space, contest, looks[-1])
    finding = with_outlook(space, contest, finding)
    if looks and looks[-1].outcome.reasons == finding.reasons:
        return word(contest, finding, space.history.current, "challenge")
    return conclude(space, contest, finding)


def _repeat(space: Workspace, contest: Contest, decided: Decided) -> Decision:
    if decided.outcome.decision == "promoted":
        reason = "It won this challenge before, and a person has since replaced it."
        return conclude(space, contest, contest.finding("needs_approval", reason))
    repeated = "This repeats its earlier decision, since there are too few new labels for another."
    reasons = [*decided.outcome.reasons, repeated]
    return replace(decided.outcome, version=space.history.current, reasons=reasons)


def _first_criterion(contest: Contest, finding: Finding) -> Finding:
    """With no incumbent to protect, install on whatever evidence favours it over a constant."""
    odds = contest.odds or 0.0
    reasons = finding.reasons[:1] if finding.test or contest.frozen.exposure else []
    if finding.test and finding.gain:
        # Under luck this factor averages 1, so it is a fair weight of evidence.
        odds *= (finding.test["p_value"] ** -0.5 - 1) * (finding.gain.estimate > 0)
    if odds >= _FIRST_ODDS:
        ruled = contest.finding("promoted", "It is the project's first criterion.", *reasons)
    else:
        ruled = contest.finding("kept", *reasons, "Luck could explain its fit to these labels.")
    evidence = finding.evidence if finding.test and ruled.decision == "kept" else ruled.evidence
    gain = finding.gain if finding.test else ruled.gain
    return ruled._replace(evidence=evidence, gain=gain, opening=finding.opening, test=finding.test)
