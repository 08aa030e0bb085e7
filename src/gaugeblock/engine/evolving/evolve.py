"""`evolve`: check what a method needs, add the cases, and run it."""

from importlib import import_module

from msgspec.structs import replace

from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError, needs_extra
from gaugeblock.engine import intake, naming
from gaugeblock.engine.estimate import Estimate
from gaugeblock.engine.evolving import frontier
from gaugeblock.engine.evolving.request import EvolveRequest
from gaugeblock.engine.evolving.search import search
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS, method_for
from gaugeblock.rules import Standard
from gaugeblock.tables import Table


def evolve(
    space: Workspace,
    request: EvolveRequest,
    start: naming.Reference | None,
    table: Table | None,
    columns: dict[str, str],
) -> Decision | Estimate:
    """`columns` is the mapping that the table was read with."""
    added = intake.Import()
    if table:
        added = intake.add(space, [table], intake.Terms(columns=columns | table.inferred))
        if not space.is_dry_run:
            space.progress(added.summary)
    if METHODS[request.method].anchor == "results":
        outcome = frontier.roll(space, request, start, table)
    else:
        outcome = search(space, request, start)
    if isinstance(outcome, Estimate):
        return outcome
    return replace(outcome, unproven=[*outcome.unproven, *added.warnings()], cost=space.spent)


def check(
    space: Workspace, request: EvolveRequest, start: naming.Reference | None, table: Table | None
) -> None:
    """Refuse what is bound to fail, before the table is added and its tasks get their tiers."""
    rows = [*(table.rows if table else ()), *space.vault.specimens()]
    columns = sorted({column for row in rows for column in row.case.columns})
    named = naming.current(space)
    if start is not None:
        named = naming.with_judges(
            space, naming.resolve(space, start, naming.setting(space, table))
        )
        naming.check_kind(named, space.history.kind or (table.kind if table else None))
    method = METHODS[method_for(request.method, named.criterion.rule if named else None)]
    if method.package:
        with needs_extra(method.package):
            import_module(method.package)
    if method.anchor == "results":
        frontier.contestants(space, start, table)
    elif not (method.anchor == "references" and "reference" in columns):
        _check_labels(space, table, columns)
    for column in request.amend(Standard()).policy.use:
        if column not in columns or column in space.history.label_columns:
            raise InputError(
                f"The rule cannot be given a column {column}.",
                "Check the name after --use; labels are never allowed.",
            )
    if named and method.start:
        naming.check_fit(space, named, rows, "the cases")
    if method.needs_model and not space.judges:
        raise InputError(
            f"The method {request.method} needs a model, and none is named.",
            "Pass --model PROVIDER/NAME, or leave out --method.",
        )


def _check_labels(space: Workspace, table: Table | None, columns: list[str]) -> None:
    labels = [*(r.label for r in table.rows), *(r.verdict for r in table.replies)] if table else []
    if all(label is None for label in labels) and not space.vault.label_counts():
        found = f" The other columns are: {', '.join(columns[:10])}." if columns else ""
        raise InputError(
            f"There are no labels to learn from.{found}",
            "Fill in `label` for ten or more rows, or name your column with --column label=YOURS.",
        )
