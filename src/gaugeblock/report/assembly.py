"""From a project and some files to a page: the answer first, and what is unproven last."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from gaugeblock.core.asking import Cost
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError, ProjectError
from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming, overview
from gaugeblock.engine.audit.report import Audit
from gaugeblock.engine.workspace import Workspace
from gaugeblock.report import audit, comparison, ledger, rules, runs
from gaugeblock.report.blocks import MOST_ROWS, Block, Commands, Section, Text, listed, sentences
from gaugeblock.report.evidence import Evidence
from gaugeblock.report.page import Page, destination
from gaugeblock.tables import Table

Part: TypeAlias = tuple[str, str, Iterable[Block]]
"""A section's id, title and blocks. One with no block is left out."""


class Answer(NamedTuple):
    summary: str
    headline: str
    subtitle: str
    lead: Iterable[Block]


class Report(Struct, Result, frozen=True, kw_only=True):
    summary: str
    path: str
    left_out: list[str]
    """The parts that could not be made, each with what it would take."""
    cost: Cost | None
    next: list[Step]


def report(
    space: Workspace, tables: Sequence[Table], criteria: Sequence[naming.Reference], output: Path
) -> Report:
    criteria = [criteria] if isinstance(criteria, str | Path) else criteria
    if len(tables) > 2 or len(criteria) > 2:
        raise InputError(
            "A report takes at most two files and two criteria.", "Give the old and the new."
        )
    if not tables and not space.ledger.entries():
        raise ProjectError(
            "There is no project here to report on.",
            "Name a file to audit, or an old and a new to compare: `gaugeblock report OLD NEW`.",
        )
    write = destination(output, space.is_dry_run)
    evidence = Evidence(space, tables, criteria)
    answer = _answer(evidence)
    page = _page(evidence, answer)
    write(page)
    return Report(
        summary=" ".join([answer.summary, *page.warnings, f"The report is in {output}."]),
        path=str(output),
        left_out=evidence.left_out,
        cost=space.spent,
        next=_steps(evidence),
    )


def _answer(evidence: Evidence) -> Answer:
    if (run := evidence.run) and evidence.run_leads:
        return Answer(run.summary, runs.title(run), run.summary, runs.headline(run))
    if (status := evidence.status) and evidence.is_of_project:
        promoted = ledger.latest_promotion(evidence.space)
        said, version = promoted.outcome.summary if promoted else status.summary, status.version
        return Answer(
            said,
            f"The current criterion is {version}." if version else "There is no criterion yet.",
            f"Version {said}" if version and said.startswith(version) else said,
            ledger.headline(evidence.space, status),
        )
    if found := evidence.comparison:
        rest = sentences(found.summary.removeprefix(f"{found.headline}: "))
        return Answer(found.summary, f"{found.headline}.", rest, comparison.headline(found))
    if not (audited := evidence.audit):
        return Answer("Nothing was measured.", "Nothing was measured.", "The reasons follow.", ())
    said, lead = audited.summary, audit.headline(audited)
    if not isinstance(audited, Audit):
        return Answer(said, "Only the judge's accuracy was measured.", said, lead)
    headline = "The audit found no fault." if audited.tests else "The audit could test no fault."
    if audited.findings:
        headline = f"The audit has {plural(len(audited.findings), 'finding')}."
    subtitle = sentences(said) if said.startswith("the ") else f"The judge {said}"
    return Answer(said, headline, subtitle, lead)


def _page(evidence: Evidence, answer: Answer) -> Page:
    status = evidence.status
    measured = [*_comparison(evidence, answer.summary), *_audit(evidence, answer.summary)]
    standing = list(_standing(evidence))
    parts = [*standing, *measured] if evidence.is_of_project else [*measured, *standing]
    if evidence.is_of_project:
        run = list(_run(evidence))
        parts = [*run, *parts] if evidence.run_leads else [*parts, *run]
    if status:
        parts.append(("access", "Access log", ledger.access(evidence.space, status)))
    parts.append(("unproven", "Still unproven", _unproven(evidence)))
    files = " → ".join(f"{t.name} ({plural(len(t.rows), 'row')})" for t in evidence.tables)
    checked = overview.verify(evidence.space) if status else None
    return Page(
        subject=files or f"the project's {evidence.space.history.name} criterion",
        headline=answer.headline,
        subtitle=answer.subtitle,
        lead=list(answer.lead),
        warnings=[*([checked.summary] if checked and not checked.ok else ()), *evidence.left_out],
        sections=[
            Section(id_, title, made) for id_, title, blocks in parts if (made := list(blocks))
        ],
    )


def _comparison(evidence: Evidence, answer: str) -> Iterator[Part]:
    if found := evidence.comparison:
        title = "From " + " to ".join(ruler.name for ruler in found.rulers)
        opening = (
            [] if found.summary == answer else [Text(found.summary), *comparison.headline(found)]
        )
        blocks = [*opening, *comparison.split(found, may_quote=not evidence.sealed)]
        yield "change", "System or ruler?" if evidence.tables else title, blocks
        yield "ranking", "Ranking", comparison.ranking(found)
        yield "cases", "Flipped cases", comparison.cases(found, evidence.unsealed(found.rows))


def _audit(evidence: Evidence, answer: str) -> Iterator[Part]:
    if not (found := evidence.audit):
        return
    opening = [] if found.summary == answer else [Text(found.summary), *audit.headline(found)]
    title = "Audit, on the new file" if len(evidence.tables) == 2 else "Audit"
    if isinstance(found, Audit):
        yield "audit", title, [*opening, *audit.findings(found)]
        yield "agreement", "Agreement", audit.agreement(found)
        yield "bias", "Bias", audit.bias(found)
        yield "uncertainty", "Uncertainty", audit.uncertainty(found)
    else:
        yield "audit", title, opening


def _run(evidence: Evidence) -> Iterator[Part]:
    if run := evidence.run:
        opening = [] if evidence.run_leads else [Text(run.summary), *runs.headline(run)]
        yield "dynamics", f"Dynamics of run {run.run}", [*opening, *runs.findings(run)]
        yield "search", "The search", runs.search(run)
        yield "archive", "The archive", runs.archive(run)
        yield "skills", "Skills", runs.bank(run)
    yield "runs", "Other runs" if run else "Runs", runs.others(evidence.space, run)


def _standing(evidence: Evidence) -> Iterator[Part]:
    written = [block for named in evidence.rules for block in rules.criterion(named)]
    logged = [block for judge in evidence.logged_judges() for block in rules.logged(*judge)]
    yield "rule", "The rule", [*written, *logged]
    yield "history", "Version history", ledger.versions(evidence.space)


def _unproven(evidence: Evidence) -> Iterator[Block]:
    doubts: list[str] = [*evidence.run.unproven] if evidence.run else []
    gaps: list[str] = []
    promoted = ledger.latest_promotion(evidence.space)
    if promoted and any(named.name == promoted.outcome.version for named in evidence.rules):
        doubts += promoted.outcome.unproven
    if compared := evidence.comparison:
        if evidence.tables:
            doubts += compared.unproven
        if compared.labels_back and evidence.space.history.current:
            doubts.append("Open labels flatter any version whose search saw them.")
    if isinstance(evidence.audit, Audit):
        doubts += evidence.audit.unproven
        gaps += audit.unmeasured(evidence.audit)
    if evidence.lacks_labels:
        gaps.append("How often the judge is right: it takes a `label` column.")
    yield from listed("", doubts)
    yield from listed("Not measured, and what it would take", gaps)
    if steps := _steps(evidence):
        yield Commands("What to run next", steps)


def _steps(evidence: Evidence) -> list[Step]:
    steps = [
        *(evidence.run.next if evidence.run and evidence.run_leads else ()),
        *(evidence.comparison.next if evidence.comparison and evidence.tables else ()),
        *(evidence.audit.next if isinstance(evidence.audit, Audit) else ()),
        *(evidence.status.next if evidence.status and evidence.is_of_project else ()),
    ]
    named = (
        step
        if " --name " in step.command
        else Step(step.command + evidence.name_option, step.purpose)
        for step in steps
    )
    return list({step.command: step for step in named}.values())[:MOST_ROWS]
