"""The one way in which a current criterion changes."""

from typing import Literal

from msgspec.structs import replace

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import CriterionError
from gaugeblock.engine.promotion.advice import word
from gaugeblock.engine.promotion.anchors import usual_test
from gaugeblock.engine.promotion.contest import Contest, Finding, Test
from gaugeblock.engine.promotion.first import check_readable, first_criterion
from gaugeblock.engine.promotion.record import Authority, given_up, promotion_record
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.events import Decided


def challenge(space: Workspace, contest: Contest, test: Test | None = None) -> Decision:
    """Take a frozen finalist through its test, and record whatever comes of it."""
    test = test or usual_test(space, contest)
    if not contest.incumbent:
        check_readable(contest)
    if finding := objection(contest, test):
        return conclude(space, contest, finding)
    ruled = test.rule(contest)
    if isinstance(ruled, Decision):
        return ruled
    return conclude(space, contest, contest.unless_revision(ruled))


def already_decided(space: Workspace, contest: Contest) -> Decision | None:
    """What came of a finalist since it was last frozen, for a run that is being resumed."""
    history, name = space.history, contest.frozen.candidate
    since = history.candidates[name].seq
    later = (event.outcome for seq, _, event in history.decisions if seq > since)
    return next((outcome for outcome in later if outcome.candidate == name), None)


def objection(contest: Contest, test: Test) -> Finding | None:
    """The finding, if the test is not to be run."""
    finding = contest.objection() or test.objection(contest)
    if finding or not (exposure := contest.frozen.exposure):
        return finding
    doubt = contest.finding("needs_approval", f"No label is sealed against it: {exposure}")
    return doubt if contest.incumbent else first_criterion(contest, doubt)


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
    outcome = word(contest, finding, version, action)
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
