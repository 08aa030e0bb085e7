"""Freezing a finalist, so that nothing learned from the gate can go back into it."""

from msgspec.structs import replace

from gaugeblock.engine import naming
from gaugeblock.engine.naming import Named
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.search.development import Proposal, judge_roles
from gaugeblock.store.events import Proposed


def freeze(
    space: Workspace,
    named: Named,
    sample: Sample,
    origin: naming.Reference | None,
    proposal: Proposal | None = None,
    search: str = "",
    roles: dict[str, str] | None = None,
    exposure: str = "",
) -> Contest:
    """Give a criterion its candidate's name, and set it beside the incumbent.

    `origin` names what it was made from, and `roles` the models that searched for it.
    `exposure` says why anything else that made it could read sealed labels.
    """
    criterion, history = named.criterion, space.history
    naming.check_kind(named, history.kind)
    naming.check_fit(space, named, [*sample.rows, *space.vault.specimens()], "the project's cases")
    text, known = criterion.to_toml(), [entry.event for entry in history.candidates.values()]
    # Not by its hash, so that it keeps its name when an upgrade changes that.
    frozen = next((c for c in known if Criterion.from_toml(c.criterion) == criterion), None)
    odds = proposal.odds if proposal else None
    wanted = criterion.rule.needs.models
    roles = roles or judge_roles([model for model in wanted if model in space.judges])
    parent = history.frozen(history.current or "" if origin == "current" else str(origin))
    exposures = [
        *(earlier.exposure for earlier in (frozen, parent) if earlier),
        *(space.models.exposure(model) or "" for model in (*wanted, *roles.values())),
    ]
    exposure = max([exposure, *exposures])
    # A run that is resumed comes to its finalist again.
    is_again = frozen and frozen.search == search and (search or frozen.proposer == named.name)
    is_news = proposal and not is_again
    if frozen is None or is_news or exposure != frozen.exposure or (roles and not frozen.roles):
        name = frozen.candidate if frozen else f"c{len(known) + 1}"
        frozen = Proposed(
            space.user, name, criterion.hash, text, named.name, search, odds, roles, exposure
        )
        if proposal:
            frozen = replace(frozen, left=proposal.left, lessons=proposal.lessons)
        space.record(frozen, proposal and proposal.history)
    # Once a person has called it a revision, it stays one.
    is_marked = any(e.revision for _, _, e in history.decisions if e.finalist == criterion.hash)
    return Contest(criterion, frozen, naming.incumbent(space), sample, odds, revision=is_marked)


def thaw(space: Workspace, sample: Sample, search: str) -> Contest | None:
    """The finalist of a search that has already been run."""
    for _, _, frozen in space.ledger.of(Proposed):
        if frozen.search == search:
            criterion = Criterion.from_toml(frozen.criterion)
            return Contest(criterion, frozen, naming.incumbent(space), sample, frozen.odds)
    return None
