"""What a person needs to see before they approve a candidate, and their approval."""

from collections import defaultdict
from itertools import chain, zip_longest

from msgspec import Struct

from gaugeblock.core.cases import Case, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.engine import show
from gaugeblock.engine.labelling.desk import Desk, blind
from gaugeblock.engine.promotion import challenge, entries
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.promotion.record import Authority
from gaugeblock.engine.workspace import Workspace

_MOST_FLIPS = 12


class Flip(Struct, frozen=True):
    case: Case
    old: Verdict | None
    new: Verdict | None
    label: Verdict | None


class Approval(Struct, frozen=True, kw_only=True):
    candidate: str
    against: str | None
    """The current version, which may be later than the one that it challenged."""
    is_revision: bool
    reasons: list[str]
    diff: dict[str, list[str]]
    cases: int
    flipped: int
    flips: list[Flip]
    """Some of them, from each direction of change in turn."""


def pending(space: Workspace) -> list[str]:
    waiting = space.history.waiting
    return [name for name, last in waiting.items() if last.outcome.decision == "needs_approval"]


def review(desk: Desk, candidate: str) -> Approval:
    space = desk.space
    with desk.lock():
        contest = entries.enter(space, candidate, may_swap=False)
    against = space.history.current
    if against:
        diff = show.show(space, against, candidate).diff or {}
    else:
        diff = {"rule": [f"+{line}" for line in contest.finalist.applied.outline()]}
    flips = _flips(contest)
    # Whoever has seen the verdicts on an unlabelled case can no longer label it blind.
    shown = [flip for flip in flips if flip.label is not None or not desk.is_testing]
    return Approval(
        candidate=candidate,
        against=against,
        is_revision=contest.is_revision,
        reasons=space.history.waiting[candidate].outcome.reasons,
        diff={part: lines for part, lines in diff.items() if lines},
        cases=len(contest.sample.rows),
        flipped=len(flips),
        flips=_varied(shown)[:_MOST_FLIPS],
    )


def _flips(contest: Contest) -> list[Flip]:
    sample, incumbent = contest.sample, contest.incumbent
    new = sample.verdicts(contest.finalist)
    old = sample.verdicts(incumbent.criterion) if incumbent else [None] * len(new)
    judged = zip(sample.rows, old, new, strict=True)
    return [Flip(blind(row.case), was, now, row.label) for row, was, now in judged if was != now]


def _varied(flips: list[Flip]) -> list[Flip]:
    directions = defaultdict(list)
    for flip in sorted(flips, key=lambda flip: flip.label is None):
        directions[flip.old, flip.new].append(flip)
    return list(filter(None, chain(*zip_longest(*directions.values()))))


def approve(desk: Desk, candidate: str, against: str | None, authority: Authority) -> None:
    """`against` is the version that the person saw it beside."""
    space = desk.space
    with desk.lock():
        if candidate not in pending(space) or against != space.history.current:
            raise InputError(
                "The project has changed since this approval was shown.", "Read it again."
            )
        contest = entries.enter(space, candidate, may_swap=False)
        if not authority.by or not authority.why:
            raise InputError("An approval needs a person and a reason.", "Fill in both.")
        if contest.is_revision and not authority.gives_up:
            raise InputError("A revision gives something up.", "Say what.")
        outcome = challenge.approve(space, contest, authority, "approve")
    if desk.candidate == candidate:
        desk.decision = outcome
    desk.approved.append(outcome)
