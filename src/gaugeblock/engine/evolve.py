"""Search the development data for a better rule, then challenge with it."""

from dataclasses import replace

from msgspec import structs

from gaugeblock import checks, sandbox
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.engine import naming
from gaugeblock.engine.advice import nothing_found
from gaugeblock.engine.candidates import freeze, thaw
from gaugeblock.engine.challenge import challenge
from gaugeblock.engine.naming import Named
from gaugeblock.engine.request import Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS
from gaugeblock.rules import Standard
from gaugeblock.search.development import Development
from gaugeblock.store.events import Decided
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
    origin = None if start is None else naming.in_project(space, start)
    based_on = origin or naming.current(space)
    standard = request.amend(based_on.criterion if based_on else Standard())
    sample = Sample.unsealed(space)
    data = _development(space, sample, standard)
    if origin and not space.history.current:
        first = Named(origin.name, standard.with_rule(origin.criterion.rule))
        space.progress(challenge(space, freeze(space, first, sample)).summary)

    notes = []
    if reason := sandbox.unavailable_reason():
        notes.append(f"Detectors that run code stayed off, for want of a sandbox. {reason}")
    rule = based_on.criterion.rule if based_on else None
    brief = replace(request.brief, start=rule, progress=space.progress, note=notes.append)
    # The incumbent is left out, so that a search that has promoted its finalist is not run again.
    search = digest(
        [request.method, space.history.name, checks.implementation(), standard.parts()],
        [brief.seed, origin and rule, brief.detectors, sorted(brief.without)],
        [data.batch.cases, data.labels, data.floor, data.can_execute],
    )
    contest = thaw(space, sample, search)
    if contest is None and (proposal := METHODS[request.method](data, brief)):
        finalist = Named(f"{request.method}, seed {brief.seed}", standard.with_rule(proposal.rule))
        contest = freeze(space, finalist, sample, proposal, search)

    if contest:
        outcome = challenge(space, replace(contest, margin=request.margin))
    else:
        outcome = nothing_found(space.history.current)
        space.record(Decided(space.user, "challenge", space.history.name, "", data.kind, outcome))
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
