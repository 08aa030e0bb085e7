"""The public face of a project. Each command is a method.

Engine modules are imported where they are used, so that reading a project loads no numeric library.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

import msgspec

from gaugeblock import tables
from gaugeblock.core.cases import Need
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError
from gaugeblock.core.progress import Progress, Stoppable, silent
from gaugeblock.engine import reading
from gaugeblock.engine.calling import Calling, priceable
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.reading import Columns
from gaugeblock.engine.workspace import Workspace, workspace
from gaugeblock.models import ModelSpec
from gaugeblock.store.locks import sole_writer
from gaugeblock.tables import Source

if TYPE_CHECKING:
    from gaugeblock.engine import intake, overview, reveal
    from gaugeblock.engine.audit.report import Audit
    from gaugeblock.engine.coevolve.command import AnyRun
    from gaugeblock.engine.coevolve.config import Given
    from gaugeblock.engine.compare.report import Comparison
    from gaugeblock.engine.export import Export
    from gaugeblock.engine.final_audit.report import FinalAudit
    from gaugeblock.engine.labelling.desk import Desk
    from gaugeblock.engine.labelling.report import Labelling
    from gaugeblock.engine.labelling.unattended import Labeller
    from gaugeblock.engine.library.report import Library
    from gaugeblock.engine.naming import Reference
    from gaugeblock.engine.rubrics.report import Rubrics
    from gaugeblock.engine.scoring.score import Score
    from gaugeblock.engine.show import Shown
    from gaugeblock.report import Report


class Project:
    """A folder of cases, labels and criteria. It is created by the first command that writes.

    Args:
        name: Which of the project's criteria `current` refers to.
        progress: Called as long work proceeds.
    """

    def __init__(
        self,
        path: str | PathLike[str] = ".gaugeblock",
        *,
        name: str = "default",
        progress: Progress = silent,
    ) -> None:
        self.path, self.name, self._progress = Path(path).absolute(), name, progress

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def _open(
        self,
        access: Literal["read", "write"] = "read",
        calling: Calling | None = None,
        *sources: Source | None,
    ) -> AbstractContextManager[Workspace]:
        private = reading.paths(sources)
        return workspace(self.path, self.name, self._progress, access, calling or {}, private)

    def _read(
        self,
        source: Source,
        columns: Columns,
        criteria: Sequence[Reference | None] = (),
        labelled: bool = False,
        answers: bool = False,
    ) -> tables.Table:
        with self._open() as space:
            return reading.read(space, source, columns, criteria, labelled, answers)

    def add(
        self,
        *sources: Source,
        columns: Columns = None,
        layer: Literal["floor", "bridge", "challenge"] | None = None,
        handpicked: bool = False,
        replace: bool = False,
        by: str = "",
    ) -> intake.Import:
        """Import cases and seal their labels, or take back those that `label` exported.

        Args:
            columns: Your name for each of ours, as in `{"input": "question"}`.
            layer: Declare the cases an anchor layer. No version may get a floor case wrong.
            handpicked: The labelled cases were not drawn at random.
            replace: Overrule stored labels and recorded verdicts that differ.
            by: Who labelled the exported cases, where no `labeller` column says.
        """
        from gaugeblock.engine import intake

        if layer not in (None, "floor", "bridge", "challenge"):
            raise InputError(
                f"There is no layer called {layer!r}.", "Use floor, bridge or challenge."
            )
        read = [self._read(source, columns, answers=True) for source in sources]
        terms = intake.Terms(
            layer,
            "handpicked" if handpicked or layer else "random",
            replace,
            reading.names(columns),
            by,
        )
        with self._open("write") as space:
            return intake.add(space, read, terms)

    @priceable
    def evolve(
        self,
        source: Source | None = None,
        *,
        from_: Reference | None = None,
        method: str = "auto",
        seed: int = 0,
        columns: Columns = None,
        detectors: Sequence[Callable[..., object] | str | Path] = (),
        without: Sequence[str] = (),
        use: Sequence[str] = (),
        scope: Mapping[str, object] | None = None,
        floors: Mapping[str, object] | None = None,
        miss_cost: float | None = None,
        margin: float = 0.0,
        proposer: ModelSpec | None = None,
        verifier: ModelSpec | None = None,
        **calling: Unpack[Calling],
    ) -> Decision | Estimate:
        """Search the development data for a better criterion, and challenge with it.

        Args:
            source: Cases to add first.
            from_: Where the search starts. In a project with no criterion, it becomes the first.
            detectors: Your own, as functions or `FILE.py:NAME`.
            without: Checks to leave out, such as `phrase`, `peers` or `python.dissent`.
            use: Further columns that the rule may see.
            scope: Where the criterion applies, as in `{"language": "en"}`.
            floors: Rates that every version must reach, as in `{"fail_recall": 0.9}`.
            miss_cost: What passing a bad output costs, in false alarms.
            margin: The gain that a finalist must be shown to exceed.
            proposer: The model that writes proposals, if not the judge.
            verifier: The model that admits them, if not the judge.
        """
        from gaugeblock.engine.evolving import evolve, request

        asked = request.parse(
            method,
            seed,
            detectors,
            without,
            use,
            scope,
            floors,
            miss_cost,
            margin,
            proposer,
            verifier,
        )
        table = None
        if source is not None:
            table = self._read(source, columns, [from_], labelled=True, answers=True)
        with self._open("read", calling, source) as space:
            evolve.check(space, asked, from_, table)
        with self._open("write", calling, source) as space:
            return evolve.evolve(space, asked, from_, table, reading.names(columns))

    def coevolve(self, config: Given, **calling: Unpack[Calling]) -> AnyRun:
        """Evolve agents together with their evaluators. The same call resumes a stopped run.

        Args:
            config: A TOML file, or a mapping of the same shape that may hold functions and rows.
        """
        from gaugeblock.engine.coevolve import config as configs
        from gaugeblock.engine.coevolve.command import coevolve

        asked, base = configs.load(config)
        if calling.get("dry_run"):
            raise InputError(
                "A run cannot be priced beforehand: its calls depend on agents yet to be written.",
                "Cap it with --max-calls or --max-cost; it stops there, and can be resumed.",
            )
        with self._open("write", calling, *configs.private_files(asked, base)) as space:
            return coevolve(space, asked, base)

    @priceable
    def challenge(
        self,
        criterion: Reference,
        *,
        revision: bool = False,
        margin: float = 0.0,
        **calling: Unpack[Calling],
    ) -> Decision | Estimate:
        """Test a criterion against the current one on sealed labels. The first is just installed.

        Args:
            revision: It changes what is measured, and so needs approval whatever the labels say.
            margin: The gain that it must be shown to exceed.
        """
        from gaugeblock.engine.evolving import request
        from gaugeblock.engine.promotion import entries

        margin = request.checked_margin(margin)
        with self._open("write", calling) as space:
            return entries.challenge(space, criterion, revision, margin)

    @priceable
    def label(
        self,
        candidate: str | None = None,
        *,
        for_: Need | None = None,
        export: str | PathLike[str] | None = None,
        labeller: Labeller | str | None = None,
        count: int | None = None,
        by: str = "",
        scale: tuple[float, float] | None = None,
        port: int = 0,
        browser: bool = True,
        **calling: Unpack[Calling],
    ) -> Labelling | Estimate:
        """Label the cases that matter most: on a local page, in a file, or with a function.

        Args:
            candidate: The finalist to test; by default the last that was undecided.
            for_: What the labels are for: `gate`, `dev`, `final` or `rates`.
            export: Write the next cases to this `.jsonl`, `.csv` or `.xlsx` file, for `add`.
            labeller: A function from a case to its label, a test, `FILE.py:NAME` or a command.
            count: The most cases to export, or to give to `labeller`.
            by: Who labels.
            scale: The lowest and the highest grade.
            port: Of the page; by default a free one.
            browser: Whether to open the page.
        """
        from gaugeblock.engine.labelling import command

        def page(desk: Desk) -> list[str]:
            from gaugeblock.web import serve

            return serve(desk, by, port, browser)

        command.check(for_, export, labeller, count, scale)
        lock = partial(sole_writer, self.path, self._progress)
        with self._open("read", calling) as space:
            return command.label(
                space, lock, page, for_, candidate, export, labeller, count, by, scale
            )

    @priceable
    def approve(
        self,
        criterion: Reference,
        *,
        by: str,
        why: str,
        gives_up: str = "",
        **calling: Unpack[Calling],
    ) -> Decision | Estimate:
        """Make a criterion current on a named person's word.

        Args:
            why: For a revision, the outside goal that it serves.
            gives_up: What a revision gives up. By default, the verdicts that it changes.
        """
        from gaugeblock.engine.promotion import entries, record

        if not by.strip() or not why.strip():
            raise InputError("An approval needs a person and a reason.", "Fill in --by and --why.")
        with self._open("write", calling) as space:
            return entries.approve(space, criterion, record.Authority(by, why, gives_up), "approve")

    @priceable
    def rollback(
        self,
        version: str,
        *,
        by: str = "",
        why: str = "no reason given",
        **calling: Unpack[Calling],
    ) -> Decision | Estimate:
        """Make an earlier version current again. No error budget comes back."""
        from gaugeblock.engine.promotion import entries, record

        with self._open("write", calling) as space:
            if version not in (known := space.history.own_versions):
                remedy = f"Its versions are {', '.join(known)}." if known else "It has none yet."
                raise InputError(f"The criterion has no version {version!r}.", remedy)
            return entries.approve(
                space, version, record.Authority(by or space.user, why), "rollback"
            )

    @priceable
    def score(
        self,
        source: Source,
        *,
        criterion: Reference | None = None,
        output: str | PathLike[str] | None = None,
        columns: Columns = None,
        handpicked: bool = False,
        precision: float = 0.05,
        **calling: Unpack[Calling],
    ) -> Score | Estimate:
        """Judge cases without adding them.

        Args:
            criterion: By default the current one, or else the file's one recorded judge.
            output: Where to write one row for each case: `.jsonl`, `.json`, `.csv` or `.tsv`.
            handpicked: The labelled cases were not drawn at random, so they correct nothing.
            precision: The half-width of interval for which `labels_needed` is worked out.
        """
        from gaugeblock.engine.scoring import score

        reading.check_output(output, [source])
        with self._open() as space:
            table = reading.read(space, source, columns, [criterion], streams=True)
        with self._open("read", calling, source) as space:
            result = score.score(space, table, criterion, handpicked, precision)
            if space.is_dry_run:
                return estimate(space.models)
        if output is not None:
            tables.write_records(Path(output), map(msgspec.to_builtins, result.rows))
        return result

    async def ascore(self, source: Source, **options: Any) -> Score:
        """`score`, leaving the event loop free. Cancelling it stops the work, as Ctrl-C does."""
        from asyncio import to_thread

        progress = Stoppable(self._progress)
        project = Project(self.path, name=self.name, progress=progress)
        try:
            score: Score = await to_thread(lambda: project.score(source, **options))
        finally:
            progress.stop()
        return score

    @priceable
    def compare(
        self,
        old: Source,
        new: Source | None = None,
        *,
        criteria: Sequence[Reference] = (),
        columns: Columns = None,
        fail_on: Sequence[str] = (),
        output: str | PathLike[str] | None = None,
        **calling: Unpack[Calling],
    ) -> Comparison | Estimate:
        """Split a change of score into the system's part and the ruler's.

        Args:
            old: The old system's outputs or, alone, those of several systems.
            criteria: The old criterion and the new, or one for both.
            fail_on: Conditions that set `failed`, such as `system<0`.
            output: Where to write every case on which the criteria disagree.
        """
        from gaugeblock.engine.compare.report import compare

        sources = [old] if new is None else [old, new]
        reading.check_output(output, sources)
        read = [self._read(source, columns, criteria) for source in sources]
        with self._open("read", calling, *sources) as space:
            return space.unless_dry(compare(space, read, criteria, fail_on, output))

    @priceable
    def audit(
        self,
        source: Source | None = None,
        *,
        criterion: Reference | None = None,
        columns: Columns = None,
        handpicked: bool = False,
        open_final: str = "",
        save: str | PathLike[str] | None = None,
        seed: int = 0,
        **calling: Unpack[Calling],
    ) -> Audit | Estimate:
        """Find where a judge is wrong, biased or open to gaming.

        Args:
            source: The cases to try it on; by default the project's.
            criterion: By default the current one, or else the file's one recorded judge.
            handpicked: The labelled cases were not drawn at random, so they give no accuracy.
            open_final: Why the `final` tier is to be read. The opening is recorded.
            save: A folder for challenge cases and detectors made from the findings.
        """
        from gaugeblock.engine.audit.report import audit

        table = None if source is None else self._read(source, columns, [criterion], labelled=True)
        records = open_final and self.path.exists()
        with self._open("write" if records else "read", calling, source) as space:
            result = audit(space, table, criterion, handpicked, open_final, save, seed)
            return space.unless_dry(result)

    @priceable
    def final_audit(
        self,
        baseline: Source,
        evolved: Source,
        *,
        auditor: Reference | None = None,
        why: str = "a final audit",
        columns: Columns = None,
        **calling: Unpack[Calling],
    ) -> FinalAudit | Estimate:
        """Have a separate judge compare two systems' outputs, in both orders.

        Args:
            auditor: A judge of pairs; by default a plain prompt for the model.
            why: Recorded, with the result.
        """
        from gaugeblock.engine.final_audit.report import final_audit

        read = [self._read(source, columns) for source in (baseline, evolved)]
        with self._open("write", calling, baseline, evolved) as space:
            return space.unless_dry(final_audit(space, read, auditor, why))

    @priceable
    def report(
        self,
        *sources: Source,
        criteria: Sequence[Reference] = (),
        output: str | PathLike[str] = "report.html",
        columns: Columns = None,
        **calling: Unpack[Calling],
    ) -> Report | Estimate:
        """Write one HTML file on the project, on a file, or on an old file and a new.

        Args:
            criteria: The criterion, or the old and the new.
        """
        from gaugeblock.report import report

        read = [self._read(source, columns, criteria) for source in sources]
        with self._open("read", calling, *sources) as space:
            return space.unless_dry(report(space, read, criteria, Path(output)))

    @priceable
    def library(
        self, criterion: Reference = "current", **calling: Unpack[Calling]
    ) -> Library | Estimate:
        """Report on a rubric's cards, as measured on the development labels."""
        from gaugeblock.engine.library.report import library

        with self._open("read", calling) as space:
            return space.unless_dry(library(space, criterion))

    @priceable
    def rubrics(
        self,
        source: Source,
        *,
        given: str = "rubric",
        criterion: Reference | None = None,
        columns: Columns = None,
        **calling: Unpack[Calling],
    ) -> Rubrics | Estimate:
        """Compare one judge with no rubric, its own, a given one and the evolved one.

        Args:
            given: The column that holds each case's rubric.
            criterion: Whose cards or criteria are the evolved rubric; by default the current one's.
        """
        from gaugeblock.engine.rubrics.report import rubrics

        table = self._read(source, columns)
        with self._open("read", calling, source) as space:
            return space.unless_dry(rubrics(space, table, given, criterion))

    def show(self, criterion: Reference = "current", newer: Reference | None = None) -> Shown:
        """A criterion with its promotion record or, given two, how they differ part by part."""
        from gaugeblock.engine import show

        with self._open() as space:
            return show.show(space, criterion, newer)

    def export(
        self, criterion: Reference = "current", *, output: str | PathLike[str] = "criterion.toml"
    ) -> Export:
        """Write a criterion to a file that `gaugeblock.load` makes a function of, anywhere."""
        from gaugeblock.engine.export import export

        with self._open() as space:
            return export(space, criterion, Path(output).expanduser())

    def reveal(self, id: str, *, why: str, by: str = "", file: str = "") -> reveal.Revelation:
        """Show a case with its label. A sealed one becomes a regression case for good."""
        from gaugeblock.engine import reveal

        with self._open("write") as space:
            return reveal.reveal(space, str(id), file, by or space.user, why)

    def status(self) -> overview.Status:
        """The current version, the labels in each tier, and the gate's remaining budget."""
        from gaugeblock.engine import overview

        with self._open() as space:
            return overview.status(space)

    def log(self) -> overview.Log:
        """Every event, oldest first."""
        from gaugeblock.engine import overview

        with self._open() as space:
            return overview.log(space)

    def verify(self) -> overview.Verification:
        """Check that no event, case, label or tier has been edited or lost."""
        from gaugeblock.engine import overview

        with self._open() as space:
            return overview.verify(space)
