"""The one way in which a current criterion changes."""

from typing import Literal

from msgspec.structs import replace

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import CriterionError
from gaugeblock.engine import naming
from gaugeblock.engine.advice import word
from gaugeblock.engine.contest import Contest, Finding
from gaugeblock.engine.naming import Named
from gaugeblock.engine.opening import Gate
from gaugeblock.engine.record import Authority, given_up, promotion_record
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.wording import KINDS
from gaugeblock.engine.workspace import Workspace
from gaugeblock.search.development import Proposal
from gaugeblock.store.events import Decided, Proposed

# A searched first criterion is installed if it is this much likelier to be real than luck.
_FIRST_ODDS = 3.0


def challenge(space: Workspace, contest: Contest) -> Decision:
    """Take a frozen finalist through the gate, and record whatever comes of it."""
    if objection := contest.objection():
        return conclude(space, contest, objection)
    gate = Gate(space, contest)
    earlier, decided = gate.last_opening() or (None, None)
    if decided:
        return _repeat(space, contest, decided)
    # An opening with no decision was cut short, and is already paid for.
    opening = earlier or gate.open()
    finding = opening if isinstance(opening, Finding) else gate.rule(opening)
    if not contest.incumbent and finding.decision != "promoted":
        finding = _first_criterion(contest, finding)
    return conclude(space, contest, finding)


def enter(space: Workspace, reference: naming.Reference) -> Contest:
    """Freeze a criterion that a person names."""
    sample = Sample.unsealed(space)
    return freeze(
        space, naming.resolve(space, reference, space.vault.specimens(), space.history.kind), sample
    )


def freeze(
    space: Workspace,
    named: Named,
    sample: Sample,
    proposal: Proposal | None = None,
    search: str = "",
) -> Contest:
    """Give a criterion its candidate's name, and set it beside the incumbent."""
    criterion, kind = named.criterion, space.history.kind
    if kind and criterion.rule.gives != kind:
        raise CriterionError(
            f"{named.name} gives {KINDS[criterion.rule.gives]}, "
            f"but this project holds {KINDS[kind]}.",
            "Use a criterion of the same kind, or another --project.",
        )
    naming.check_fit(space, named, [*sample.rows, *space.vault.specimens()], "the project's cases")
    candidates = [entry.event for entry in space.history.candidates.values()]
    text = criterion.to_toml()
    frozen = next((known for known in candidates if known.hash == criterion.hash), None)
    if frozen is None or proposal:
        name = frozen.candidate if frozen else f"c{len(candidates) + 1}"
        odds, history = (proposal.odds, proposal.history) if proposal else (None, None)
        frozen = Proposed(space.user, name, criterion.hash, text, named.name, search, odds)
        with space.transaction():
            space.ledger.append(frozen, history)
    # Once a person has called it a revision, it stays one.
    is_marked = any(
        e.revision for _, _, e in space.history.decisions if e.finalist == criterion.hash
    )
    odds = proposal.odds if proposal else None
    return Contest(criterion, frozen, naming.current(space), sample, odds, revision=is_marked)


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
    by = authority.by if authority else space.user
    with space.transaction():
        event = Decided(
            by,
            action,
            history.name,
            contest.finalist.hash,
            contest.kind,
            outcome,
            finding.opening,
            contest.revision,
        )
        space.ledger.append(event, record)
    return outcome


def approve(
    space: Workspace, contest: Contest, authority: Authority, action: Literal["approve", "rollback"]
) -> Decision:
    """A named person's word stands in for the gate, but not for the floors."""
    if contest.incumbent and not contest.changed_parts:
        return conclude(
            space, contest, contest.finding("kept", "It is already current."), authority, action
        )
    if broken := contest.floors(contest.finalist):
        raise CriterionError(
            f"It breaks a floor, which no version may: {'; '.join(broken[:3])}.",
            "Repair the rule or, if a floor case is mislabelled, add it again with --replace.",
        )
    if contest.is_revision and not authority.gives_up:
        authority = replace(authority, gives_up=given_up(contest))
    verb = "approved it" if action == "approve" else "rolled back to it"
    finding = contest.finding("promoted", f"{authority.by} {verb}: {authority.why}")
    return conclude(space, contest, finding, authority, action)


def _repeat(space: Workspace, contest: Contest, decided: Decided) -> Decision:
    if decided.outcome.decision == "promoted":
        reason = "It won this challenge before, and a person has since replaced it."
        return conclude(space, contest, contest.finding("needs_approval", reason))
    repeated = "This repeats its earlier decision. Another look takes a tenth more sealed labels."
    reasons = [*decided.outcome.reasons, repeated]
    return replace(decided.outcome, version=space.history.current, reasons=reasons)


def _first_criterion(contest: Contest, finding: Finding) -> Finding:
    """With no incumbent to protect, install on whatever evidence favours it over a constant."""
    odds, reasons = contest.odds or 0.0, []
    if finding.test and finding.gain:
        # Under luck this factor averages 1, so it is a fair weight of evidence.
        odds *= (finding.test["p_value"] ** -0.5 - 1) * (finding.gain.estimate > 0)
        reasons = finding.reasons[:1]
    if odds >= _FIRST_ODDS:
        ruled = contest.finding("promoted", "It is the project's first criterion.", *reasons)
    else:
        ruled = contest.finding(
            "kept", *reasons, "On this many labels, luck could explain its fit."
        )
    evidence = finding.evidence if finding.test and ruled.decision == "kept" else ruled.evidence
    gain = finding.gain if finding.test else ruled.gain
    return ruled._replace(evidence=evidence, gain=gain, opening=finding.opening, test=finding.test)
