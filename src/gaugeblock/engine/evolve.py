"""Search the development data for a better rule, then challenge with it."""

from dataclasses import replace

from msgspec import structs

from gaugeblock import checks, sandbox
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.engine import naming
from gaugeblock.engine.advice import nothing_found
from gaugeblock.engine.challenge import challenge, freeze
from gaugeblock.engine.contest import Contest
from gaugeblock.engine.naming import Named
from gaugeblock.engine.request import Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS
from gaugeblock.rules import Criterion, Standard
from gaugeblock.search.development import Development
from gaugeblock.store.events import Decided, Proposed
from gaugeblock.tables import Table


def check(
    space: Workspace, request: Request, start: naming.Reference | None, table: Table | None
) -> None:
    """Refuse what is bound to fail, before the table is added and its tasks get their tiers."""
    given = table.rows if table else []
    rows = [*given, *space.vault.specimens()]
    columns = sorted({column for row in rows for column in row.case.columns})
    if all(row.label is None for row in given) and not space.vault.label_counts():
        found = f" The other columns are: {', '.join(columns[:10])}." if columns else ""
        raise InputError(
            f"There are no labels to learn from.{found}",
            "Fill in `label` for ten or more rows, or name your column with --column label=YOURS.",
        )
    for column in request.amend(Standard()).policy.use:
        if column not in columns or column in space.history.label_columns:
            raise InputError(
                f"The rule cannot be given a column {column}.",
                "Check the name after --use; labels are never allowed.",
            )
    if start is not None:
        naming.resolve(space, start, rows, space.history.kind or (table.kind if table else None))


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
    notes: list[str] = []
    brief = replace(
        request.brief,
        note=notes.append,
        start=based_on and based_on.criterion.rule,
        progress=space.progress,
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
        else _nothing_found(space, data)
    )
    if reason := sandbox.unavailable_reason():
        notes.append(
            f"Detectors that run code stayed off, because no sandbox is available: {reason}."
        )
    return structs.replace(outcome, reasons=[*outcome.reasons, *notes])


def _development(space: Workspace, sample: Sample, standard: Standard) -> Development:
    """A view of the open cases that shows a proposer only what a rule may see."""
    _, inside, batch = sample.frame(standard)
    rows, kind = [sample.rows[at] for at in inside], space.history.kind
    if kind is None or all(row.label is None for row in rows):
        raise InputError(
            "No development label lies within the scope."
            if len(rows) < len(sample.rows)
            else "Every label is sealed.",
            "Add labelled rows for the search to learn from, with `split` set to dev.",
        )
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
            criterion = Criterion.from_toml(frozen.criterion)
            return Contest(criterion, frozen, naming.current(space), sample, odds=frozen.odds)
    return None


def _nothing_found(space: Workspace, data: Development) -> Decision:
    outcome = nothing_found(space.history.current)
    with space.transaction():
        space.ledger.append(
            Decided(space.user, "challenge", space.history.name, "", data.kind, outcome)
        )
    return outcome
