"""Search the development data for a better rule, then challenge with it."""

from dataclasses import replace

from msgspec import structs

from gaugeblock import checks, sandbox
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.engine import naming
from gaugeblock.engine.advice import WAYS_TO_SEARCH_BETTER
from gaugeblock.engine.challenge import challenge, freeze
from gaugeblock.engine.contest import Contest
from gaugeblock.engine.naming import Named
from gaugeblock.engine.request import Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS
from gaugeblock.rules import Criterion, Standard
from gaugeblock.search.development import Development
from gaugeblock.store.events import Proposed


def evolve(space: Workspace, request: Request, start: naming.Reference | None) -> Decision:
    sample = Sample.unsealed(space)
    origin = (
        None
        if start is None
        else naming.resolve(space, start, space.vault.specimens(), space.history.kind)
    )
    based_on = origin or naming.current(space)
    standard = request.amend(based_on.criterion if based_on else Standard())
    data = _development(space, sample, standard)
    if origin and not space.history.current:
        first = challenge(
            space,
            freeze(
                space, origin._replace(criterion=standard.with_rule(origin.criterion.rule)), sample
            ),
        )
        space.progress(first.summary)
    brief = replace(
        request.brief, start=based_on and based_on.criterion.rule, progress=space.progress
    )
    # The incumbent is left out, so that a search that has promoted its finalist is not run again.
    search = digest(
        [request.method, space.history.name, checks.implementation(), standard.parts()],
        [brief.seed, origin and origin.criterion.rule, brief.detectors, sorted(brief.without)],
        [data.batch.cases, data.labels, data.floor, data.can_execute],
    )
    contest = _resumed(space, sample, search)
    if contest is None and (proposal := METHODS[request.method](data, brief)):
        finalist = Named(f"{request.method}, seed {brief.seed}", standard.with_rule(proposal.rule))
        contest = freeze(space, finalist, sample, proposal, search)
    outcome = (
        challenge(space, replace(contest, margin=request.margin))
        if contest
        else _nothing_found(space)
    )
    if reason := sandbox.unavailable_reason():
        caveat = f"Detectors that run code stayed off, because no sandbox is available: {reason}."
        return structs.replace(outcome, reasons=[*outcome.reasons, caveat])
    return outcome


def _development(space: Workspace, sample: Sample, standard: Standard) -> Development:
    """A view of the open cases that shows a proposer only what a rule may see."""
    _, inside, batch = sample.frame(standard)
    rows, kind = [sample.rows[at] for at in inside], space.history.kind
    if kind is None or all(row.label is None for row in rows):
        raise InputError(
            "There are no development labels to learn from"
            + (" within the scope." if len(rows) < len(sample.rows) else "."),
            "Add a file with ten or more rows filled in under `label` (--column "
            "label=YOURS maps another name).",
        )
    if missing := [
        c for c in standard.policy.use if not any(c in row.case.columns for row in rows)
    ]:
        raise InputError(f"No case has the column {missing[0]}.", "Check the name given to --use.")
    return Development(
        kind,
        batch,
        labels=[row.label for row in rows],
        floor=[sample.layers[at] == "floor" for at in inside],
        standard=standard,
        can_execute="execute" in standard.scope.permissions and not sandbox.unavailable_reason(),
    )


def _resumed(space: Workspace, sample: Sample, search: str) -> Contest | None:
    for _, _, frozen in space.ledger.of(Proposed):
        if frozen.search == search:
            return Contest(
                Criterion.from_toml(frozen.criterion), frozen, naming.current(space), sample
            )
    return None


def _nothing_found(space: Workspace) -> Decision:
    version = space.history.current
    stays = f"{version} stays current" if version else "no judge is installed"
    return Decision(
        decision="kept",
        evidence="development",
        version=version,
        summary=f"Nothing found beats a constant answer, so {stays}.",
        reasons=["No detector tells these outputs apart."],
        next=list(WAYS_TO_SEARCH_BETTER),
    )
