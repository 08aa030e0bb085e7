"""Each command parses, calls and prints."""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import App, CycloptsError, Parameter

import gaugeblock as gb
from gaugeblock.cli.options import (
    NO_MODELS,
    USUAL,
    Columns,
    Common,
    Criteria,
    Models,
    pairs,
    two_numbers,
)
from gaugeblock.cli.terminal import ProgressLine, print_json, print_lines
from gaugeblock.core.cases import Need

F = TypeVar("F", bound=Callable[..., Any])

app = App(
    name="gaugeblock",
    help=gb.__doc__,
    version=lambda: version("gaugeblock"),
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False, show_default=False),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_places = count()


def command(function: F) -> F:
    """The help lists the commands in the order in which they stand here."""
    return app.command(function, sort_key=next(_places))


@command
def demo(example: str = "coding", /, *, common: Common = USUAL) -> None:
    """Evolve and promote a judge on a shipped example, with no model and no key.

    Args:
        example: coding (the default), coevolve, checker, tasks, reward or values.
    """
    kept = None if common.project == USUAL.project else common.project
    # The demo ends on a command for the user's own project, not for this one.
    Common(json=common.json).show(gb.demo(example, project=kept, progress=ProgressLine()))


@command
def add(
    file: Path,
    /,
    *more: Path,
    column: Columns = (),
    layer: Literal["floor", "bridge", "challenge"] | None = None,
    handpicked: bool = False,
    replace: bool = False,
    by: str = "",
    common: Common = USUAL,
) -> None:
    """Import cases and seal their labels, or take back a labelled sheet.

    Args:
        file: CSV, TSV, JSON, JSON Lines, Parquet or xlsx.
        layer: Declare the cases an anchor layer. No version may get a floor case wrong.
        handpicked: The labelled cases were not drawn at random.
        replace: Overrule stored labels and recorded verdicts that differ.
        by: Who labelled the exported cases, where no `labeller` column says.
    """
    columns = pairs("--column", column)
    common.show(
        common.open().add(
            file, *more, columns=columns, layer=layer, handpicked=handpicked, replace=replace, by=by
        )
    )


@command
def evolve(
    file: Path | None = None,
    /,
    *,
    start: Annotated[str | None, Parameter(name="--from")] = None,
    method: str = "auto",
    seed: int = 0,
    column: Columns = (),
    detector: Sequence[str] = (),
    without: Sequence[str] = (),
    use: Sequence[str] = (),
    scope: Sequence[str] = (),
    floor: Sequence[str] = (),
    miss_cost: float | None = None,
    margin: float = 0.0,
    proposer: Annotated[str | None, Parameter(group="Models")] = None,
    verifier: Annotated[str | None, Parameter(group="Models")] = None,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Search for a better criterion, and challenge with it.

    Args:
        file: Cases to add first.
        start: Where the search starts. In a project with no criterion, it becomes the first.
        method: auto (the default), double-ratchet, tune, autocalibrate, evorubric, dr-tulu,
            skillcoach, values, opencomputer, frontier or gepa.
        seed: The same seed and data give the same criterion.
        detector: Your own detectors: FILE.py or FILE.py:NAME.
        without: Leave out checks, such as phrase, peers or python.dissent.
        use: Let the rule see another column, such as reference.
        scope: Where the criterion applies, as in language=en,de.
        floor: A rate that every version must reach, as in fail_recall=0.9.
        miss_cost: What passing a bad output costs, in false alarms.
        margin: The gain that a finalist must be shown to exceed.
        proposer: The model that writes proposals, if not the judge.
        verifier: The model that admits them, if not the judge.
    """
    outcome = common.open().evolve(
        file,
        from_=start,
        method=method,
        seed=seed,
        columns=pairs("--column", column),
        detectors=detector,
        without=without,
        use=use,
        scope=pairs("--scope", scope),
        floors=pairs("--floor", floor),
        miss_cost=miss_cost,
        margin=margin,
        proposer=proposer,
        verifier=verifier,
        **models.options,
    )
    common.show(outcome, models.model)


@command
def coevolve(config: Path, /, *, models: Models = NO_MODELS, common: Common = USUAL) -> None:
    """Evolve agents together with their evaluators. Run it again to resume.

    Args:
        config: A TOML file that names the workspace, the roles and the evaluators.
    """
    common.show(common.open().coevolve(config, **models.options), models.model)


@command
def challenge(
    criterion: str,
    /,
    *,
    revision: bool = False,
    margin: float = 0.0,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> int:
    """Test a criterion against the current one, on sealed labels. Exits 1 unless promoted.

    Args:
        criterion: A version, a candidate, a .md or .toml file, or column:NAME.
        revision: It changes what is measured, and so needs approval.
        margin: The gain that it must be shown to exceed.
    """
    outcome = common.open().challenge(criterion, revision=revision, margin=margin, **models.options)
    common.show(outcome, models.model)
    return int(not models.dry_run and outcome.decision != "promoted")


@command
def label(
    candidate: str | None = None,
    /,
    *,
    need: Annotated[Need | None, Parameter(name="--for")] = None,
    export: Path | None = None,
    labeller: str | None = None,
    count: int | None = None,
    by: str = "",
    scale: str | None = None,
    port: int = 0,
    no_browser: bool = False,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Label the cases that matter most, on a local page or in a file.

    Args:
        candidate: The finalist to test; by default the last that was undecided.
        need: What the labels are for. By default the gate if a challenge is undecided, or else dev.
        export: Write the next cases to a .jsonl, .csv or .xlsx file, which `add` takes back.
        labeller: FILE.py:NAME, or a command that reads a case as JSON and exits 0 or 1.
        count: The most cases to export, or to give to the labeller.
        by: Who labels.
        scale: The lowest and the highest grade, as in 1,5.
        port: Of the page; by default a free one.
        no_browser: Only print the page's address.
    """
    result = common.open().label(
        candidate,
        for_=need,
        export=export,
        labeller=labeller,
        count=count,
        by=by,
        scale=None if scale is None else two_numbers("--scale", scale, "LOW,HIGH: 1,5"),
        port=port,
        browser=not no_browser,
        **models.options,
    )
    common.show(result, models.model)


@command
def score(
    file: Path,
    /,
    *,
    criterion: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    column: Columns = (),
    handpicked: bool = False,
    precision: float = 0.05,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Judge a file's outputs.

    Args:
        file: The cases to judge. They are not added to the project.
        criterion: A version, a candidate, a .md or .toml file, or column:NAME.
        output: Write each row's verdict, and what fired, to a .jsonl, .json, .csv or .tsv file.
        handpicked: The labelled cases were not drawn at random, so they correct nothing.
        precision: Say how many labels would give the corrected rate to within this.
    """
    columns = pairs("--column", column)
    result = common.open().score(
        file,
        criterion=criterion,
        output=output,
        columns=columns,
        handpicked=handpicked,
        precision=precision,
        **models.options,
    )
    common.show(result, models.model)


@command
def compare(
    old: Path,
    new: Path | None = None,
    /,
    *,
    criteria: Criteria = (),
    column: Columns = (),
    fail_on: Sequence[str] = (),
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> int:
    """Tell whether the system or the ruler moved. Exits 1 if a --fail-on holds.

    Args:
        old: The old system's outputs or, alone, those of several systems.
        new: The new system's outputs.
        fail_on: A condition such as 'system<0'. Repeatable.
        output: Write every case on which the criteria disagree to this file.
    """
    columns = pairs("--column", column)
    result = common.open().compare(
        old,
        new,
        criteria=criteria,
        columns=columns,
        fail_on=fail_on,
        output=output,
        **models.options,
    )
    common.show(result, models.model)
    return int(not models.dry_run and bool(result.failed))


@command
def audit(
    file: Path | None = None,
    /,
    *,
    criterion: str | None = None,
    column: Columns = (),
    handpicked: bool = False,
    open_final: str = "",
    save: Path | None = None,
    seed: int = 0,
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Find where a judge is wrong, biased or open to gaming.

    Args:
        file: The cases to try it on; by default the project's.
        criterion: By default the current one, or else the file's one recorded judge.
        handpicked: The labelled cases were not drawn at random, so they give no accuracy.
        open_final: Read the `final` tier, for this reason. The opening is recorded.
        save: A folder for challenge cases and detectors made from the findings.
        seed: Chooses the cases that are edited.
    """
    result = common.open().audit(
        file,
        criterion=criterion,
        columns=pairs("--column", column),
        handpicked=handpicked,
        open_final=open_final,
        save=save,
        seed=seed,
        **models.options,
    )
    common.show(result, models.model)


@command
def final_audit(
    baseline: Path,
    evolved: Path,
    /,
    *,
    auditor: str | None = None,
    why: str = "a final audit",
    column: Columns = (),
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Have a separate judge compare two systems' outputs, in both orders.

    Args:
        auditor: A judge of pairs; by default a plain prompt for the model.
        why: Recorded, with the result.
    """
    columns = pairs("--column", column)
    result = common.open().final_audit(
        baseline, evolved, auditor=auditor, why=why, columns=columns, **models.options
    )
    common.show(result, models.model)


@command
def report(
    *files: Path,
    criteria: Criteria = (),
    output: Annotated[Path, Parameter(alias="-o")] = Path("report.html"),
    column: Columns = (),
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Write one HTML file that works offline.

    Args:
        files: None for the project, one to audit, or an old and a new to compare.
        output: Where to write it; report.html by default.
    """
    columns = pairs("--column", column)
    result = common.open().report(
        *files, criteria=criteria, output=output, columns=columns, **models.options
    )
    common.show(result, models.model)


@command
def library(
    criterion: str = "current", /, *, models: Models = NO_MODELS, common: Common = USUAL
) -> None:
    """Report on a rubric's cards: what they catch, miss and repeat.

    Args:
        criterion: A version, a candidate or a .toml file: a rubric, or a panel that holds one.
    """
    common.show(common.open().library(criterion, **models.options), models.model)


@command
def rubrics(
    file: Path,
    /,
    *,
    given: str = "rubric",
    criterion: str | None = None,
    column: Columns = (),
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Compare one judge with no rubric, its own, a given one and the evolved one.

    Args:
        file: Labelled cases. They are not added to the project, and sealed ones are left out.
        given: The column that holds each case's rubric.
        criterion: Whose cards or criteria are the evolved rubric; by default the current one's.
    """
    columns = pairs("--column", column)
    result = common.open().rubrics(
        file, given=given, criterion=criterion, columns=columns, **models.options
    )
    common.show(result, models.model)


@command
def approve(
    criterion: str,
    /,
    *,
    by: str,
    why: str,
    gives_up: str = "",
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Make a criterion current on a named person's word.

    Args:
        criterion: A version, a candidate, a .md or .toml file, or column:NAME.
        by: Who approves it.
        why: The reason; for a revision, the outside goal that it serves.
        gives_up: What a revision gives up. By default, the verdicts that it changes.
    """
    outcome = common.open().approve(criterion, by=by, why=why, gives_up=gives_up, **models.options)
    common.show(outcome, models.model)


@command
def rollback(
    version: str,
    /,
    *,
    by: str = "",
    why: str = "no reason given",
    models: Models = NO_MODELS,
    common: Common = USUAL,
) -> None:
    """Make an earlier version current again."""
    common.show(common.open().rollback(version, by=by, why=why, **models.options), models.model)


@command
def status(*, common: Common = USUAL) -> None:
    """Show the current version, the tiers, and the gate's remaining budget."""
    common.show(common.open().status())


@command
def log(*, common: Common = USUAL) -> None:
    """List every import, opening and decision."""
    common.show(common.open().log())


@command
def show(
    criterion: str = "current",
    newer: str | None = None,
    /,
    *,
    toml: bool = False,
    common: Common = USUAL,
) -> None:
    """Show a criterion and its record or, given two, how they differ.

    Args:
        toml: Print only the criterion's file.
    """
    shown = common.open().show(criterion, newer)
    if toml and not common.json:
        sys.stdout.write(shown.toml)
    else:
        common.show(shown)


@command
def export(
    criterion: str = "current",
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("criterion.toml"),
    common: Common = USUAL,
) -> None:
    """Write a criterion to a file that works without the project.

    Args:
        criterion: A version, a candidate, a .md or .toml file, or column:NAME.
        output: The .toml file to write; by default criterion.toml.
    """
    common.show(common.open().export(criterion, output=output))


@command
def reveal(id: str, /, *, why: str, by: str = "", file: str = "", common: Common = USUAL) -> None:
    """Show a case with its label. A sealed one becomes a regression case for good.

    Args:
        file: The name of the file that it came from, if several have that id.
    """
    common.show(common.open().reveal(id, why=why, by=by, file=file))


@command
def verify(*, common: Common = USUAL) -> int:
    """Check that the project has not been edited or damaged. Exits 1 if it has."""
    verification = common.open().verify()
    common.show(verification)
    return int(not verification.ok)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        failure: gb.GaugeblockError = gb.InputError(str(error), "See `gaugeblock --help`.")
    except gb.GaugeblockError as error:
        failure = error
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        # Python would fail on what is left to print again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:  # The reader has had enough, as `head` does.
            return 141
        failure = gb.InputError("The disk is full.", "Make room, and run the same command again.")
    except KeyboardInterrupt:
        print_lines(["", "Stopped. Run the same command to resume."], sys.stderr)
        return 130
    print_lines([f"Error: {failure.cause}", failure.remedy], sys.stderr)
    if "--json" in arguments:
        print_json({"error": failure.cause, "remedy": failure.remedy})
    return 2
