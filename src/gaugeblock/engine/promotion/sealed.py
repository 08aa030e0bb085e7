"""The default test: the sealed labels, all at once or in a sequential trial."""

from functools import partial

from msgspec.structs import replace

from gaugeblock.core.decisions import Decision
from gaugeblock.engine.promotion.advice import word
from gaugeblock.engine.promotion.contest import Contest, Finding, Test
from gaugeblock.engine.promotion.first import first_criterion
from gaugeblock.engine.promotion.opening import Gate
from gaugeblock.engine.promotion.trials.trial import Trial, with_outlook
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.paired import is_constant
from gaugeblock.store.events import Decided

ONE_CLASS_ACCURACY = 0.7
_ENOUGH_TO_CALL_CONSTANT = 20


def on_sealed_labels(space: Workspace) -> Test:
    return Test(partial(_rule, space), _objection)


def _objection(contest: Contest) -> Finding | None:
    if contest.is_revision:
        return contest.unless_revision(contest.finding("promoted"))
    verdicts = contest.sample.verdicts(contest.finalist)
    if (
        contest.dev.labels.vary
        and len(verdicts) >= _ENOUGH_TO_CALL_CONSTANT
        and is_constant(verdicts)
    ):
        return contest.finding("kept", "It gives every case the same answer, or none.")
    if contest.was_searched and not _looks_better(contest):
        return contest.finding("kept", "The search found nothing better, so the gate stays shut.")
    return None


def _looks_better(contest: Contest) -> bool:
    if contest.dev_gain:
        return contest.dev_gain.estimate > 1e-9
    # Labels of one class cannot favour it over a constant; they can only speak against it.
    sample, dev, finalist = contest.sample, contest.dev, contest.finalist
    tells_apart = not is_constant(sample.verdicts(finalist))
    has_unlabelled = len(sample.rows) > len(dev.labels)
    return tells_apart and has_unlabelled and dev.score(finalist) >= ONE_CLASS_ACCURACY


def _rule(space: Workspace, contest: Contest) -> Finding | Decision:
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
        finding = first_criterion(contest, finding)
    return with_outlook(space, contest, finding)


def _continue(space: Workspace, contest: Contest, finding: Finding) -> Finding | Decision:
    """A sequential test may be looked at any number of times. Only news is recorded."""
    looks = [e for _, _, e in space.history.decisions if e.opening == finding.opening]
    if looks and looks[-1].outcome.decision == "promoted":
        return _repeat(space, contest, looks[-1])
    finding = with_outlook(space, contest, finding)
    if looks and looks[-1].outcome.reasons == finding.reasons:
        return word(contest, finding, space.history.current, "challenge")
    return finding


def _repeat(space: Workspace, contest: Contest, decided: Decided) -> Finding | Decision:
    if decided.outcome.decision == "promoted":
        reason = "It won this challenge before, and a person has since replaced it."
        return contest.finding("needs_approval", reason)
    repeated = "This repeats its earlier decision, since there are too few new labels for another."
    reasons = [*decided.outcome.reasons, repeated]
    return replace(decided.outcome, version=space.history.current, reasons=reasons)
