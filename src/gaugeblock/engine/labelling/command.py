"""`label`: in a file, with a function, or on the page."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import get_args

from gaugeblock.core.cases import Need
from gaugeblock.core.errors import InputError
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.labelling import sheets, unattended
from gaugeblock.engine.labelling.desk import Desk
from gaugeblock.engine.labelling.pool import fresh_tasks
from gaugeblock.engine.labelling.report import Labelling, report
from gaugeblock.engine.workspace import Workspace


def check(
    need: Need | None,
    export: str | PathLike[str] | None,
    labeller: object,
    count: int | None,
    scale: tuple[float, float] | None,
) -> None:
    if need not in (None, *get_args(Need)):
        raise InputError(f"Labels cannot be for {need!r}.", "Use gate, dev, final or rates.")
    if export is not None and labeller is not None:
        raise InputError("--export and --labeller are two ways to label.", "Give one of them.")
    if count is not None and (count < 1 or (export is None and labeller is None)):
        raise InputError(
            f"--count {count} has no use here.", "Give 1 or more, with --export or --labeller."
        )
    if scale and not scale[0] < scale[1]:
        raise InputError("The scale must rise.", "Give the lowest grade first, as in --scale 1,5.")


def label(
    space: Workspace,
    lock: Callable[[], AbstractContextManager[object]],
    page: Callable[[Desk], list[str]],
    need: Need | None,
    candidate: str | None,
    export: str | PathLike[str] | None,
    labeller: unattended.Labeller | str | None,
    count: int | None,
    by: str,
    scale: tuple[float, float] | None,
) -> Labelling | Estimate:
    """`lock` is held for each write. `page` serves the desk, and returns notes for the report."""
    if space.is_dry_run:
        return _rehearse(Desk(space, nullcontext, need, candidate, scale), count)
    file = None if export is None else Path(export).expanduser()
    if file:
        sheets.check(space, file)
    desk = Desk(space, lock, need, candidate, scale)
    if file:
        return sheets.export(desk, file, count, by)
    if labeller is None:
        return report(desk, page(desk))
    unattended.label(desk, labeller, count, by)
    return report(desk)


def _rehearse(desk: Desk, count: int | None) -> Estimate:
    """Models' verdicts are not known yet, so a test may have to go through the whole pool."""
    desk.cases(len(fresh_tasks(desk.space, "gate")) if desk.need == "gate" else count or 1)
    return estimate(desk.space.models)
