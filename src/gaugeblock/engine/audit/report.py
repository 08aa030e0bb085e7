"""An audit of one judge: where it is wrong, where it leans, and how sure its score is."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Kind
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.results import Result
from gaugeblock.engine import naming
from gaugeblock.engine.audit import faults, final, probes, verdict, voices
from gaugeblock.engine.audit.agreement import (
    Baseline,
    Labellers,
    Marked,
    agreement,
    baseline,
    between_labellers,
)
from gaugeblock.engine.audit.cases import Cases, gather, some_tasks
from gaugeblock.engine.audit.findings import Finding, surviving
from gaugeblock.engine.audit.groups import Breakdown, Calibration, breakdowns, calibration
from gaugeblock.engine.audit.position import Position, swaps
from gaugeblock.engine.audit.remedies import with_remedies
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.audit.uncertainty import (
    Channels,
    Uncertainty,
    channels,
    members_of,
    uncertainty,
)
from gaugeblock.engine.audit.versions import Abstentions, over_versions
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column
from gaugeblock.tables import Table

_REPEATS_FOR_MODELS = 40
_MOST_REPEATS = 300
# With fewer fresh labels than this, the others say more about where a judge goes wrong.
_ENOUGH_FRESH = 30


class Counts(Struct, frozen=True):
    ok: int
    abstain: int
    error: int
    sealed: int
    out_of_scope: int
    """The last two were left out."""


class Audit(Struct, Result, frozen=True, kw_only=True):
    summary: str
    criterion: str
    hash: str
    kind: Kind
    counts: Counts
    accuracy: Interval | None
    """For grades: one less the mean error, as a share of the labels' range."""
    balanced_accuracy: Interval | None
    order_accuracy: Interval | None
    order_within_tasks: Interval | None
    labels: int
    """How many lie behind those four figures and the baseline."""
    accuracy_note: str
    """Which labels they are, or why there is no accuracy."""
    baseline: Baseline | None
    labellers: Labellers | None
    diagnosed_on: Literal["fresh", "development"] | None
    """The labels behind the breakdowns, calibration, channels and label-based findings."""
    breakdowns: list[Breakdown]
    calibration: Calibration | None
    position_flips: Interval | None
    position: Position | None
    single_order: Position | None
    """For a prompt that averages both orders: its model in one order, from the same replies."""
    abstentions: list[Abstentions]
    uncertainty: Uncertainty
    channels: Channels | None
    findings: list[Finding]
    tests: int
    """How many were run. Between them they have a 5% chance of a false finding."""
    probes: probes.Probes
    final_openings: list[str] | None
    """None unless the final tier was opened; then, its earlier openings."""
    unproven: list[str]
    cost: Cost | None
    next: list[Step]

    def unmeasured(self) -> Iterator[str]:
        """What is missing from the breakdowns and the uncertainty, and what would fill it."""
        for one in self.breakdowns:
            if not one.groups:
                yield f"Agreement by {one.by}: {one.note}."
        for name, source in asdict(self.uncertainty).items():
            if source.spread is None:
                yield f"{name.capitalize()} uncertainty: {source.note}."


def audit(
    space: Workspace,
    table: Table | None,
    criterion: naming.Reference | None,
    handpicked: bool,
    open_final: str,
    save: str | PathLike[str] | None,
    seed: int,
) -> Audit:
    cases = gather(space, table, criterion, handpicked, seed)
    opened = final.open_final(space, cases, open_final, handpicked) if open_final else None
    if not cases.entries and not opened:
        raise InputError(
            f"No case is left to audit {cases.named.name} on: {cases.sealed:,} are sealed, "
            f"and {cases.out_of_scope:,} are outside its scope.",
            "Give it other cases, or read the final tier with --open-final WHY.",
        )
    subject = Subject(space, cases.named, [entry.row for entry in cases.entries])
    scores, recorded = voices.scores_of(subject), voices.recorded(subject)
    fresh, shown = marked_labels(subject, cases)
    is_fresh = len(shown) == len(fresh)
    counted = opened.marked if opened else fresh
    agreed = agreement(
        counted, opened.scores if opened else scores.values[fresh.positions] if scores else None
    )
    repeated = _repeated(subject, seed)
    swap, single = swaps(subject, cases.blind, repeated, seed)
    abstentions, tests = over_versions(subject, seed)
    if leaning := single or swap:
        tests += leaning.tests(is_averaged=bool(single))
    members = members_of(subject, recorded, seed)
    groups, calibrated = [], None
    if shown:
        tests += faults.weak_slices(shown)
        tests += faults.length_preference(shown)
        tests += faults.self_preference(shown, _models(cases))
        own = cases.named.criterion.rule.needs.columns
        others = [values[shown.positions] for name, values in recorded.items() if name not in own]
        scored = scores and scores._replace(values=scores.values[shown.positions])
        groups = breakdowns(shown, scored, others, is_fresh)
        calibrated = calibration(shown, scored, is_fresh) if scored else None
    probed = probes.run(subject, seed, save) if subject.rows else probes.Probes()
    tests += probed.findings
    kept = surviving(tests)
    findings = with_remedies(space, cases, kept, None if save is None else Path(save))
    statuses = [judgment.status for judgment in subject.judgments]
    result = Audit(
        summary="",
        criterion=cases.named.name,
        hash=cases.named.criterion.hash,
        kind=subject.kind,
        counts=Counts(
            statuses.count("ok"),
            statuses.count("abstain"),
            statuses.count("error"),
            cases.sealed,
            cases.out_of_scope,
        ),
        accuracy=agreed.accuracy,
        balanced_accuracy=agreed.balanced_accuracy,
        order_accuracy=agreed.order_accuracy,
        order_within_tasks=agreed.order_within_tasks,
        labels=len(counted),
        accuracy_note=verdict.accuracy_note(cases, counted, bool(opened)),
        baseline=baseline(counted),
        labellers=between_labellers(cases.entries, voices.values_of(subject.judgments), shown),
        diagnosed_on=None if not shown else "fresh" if is_fresh else "development",
        breakdowns=groups,
        calibration=calibrated,
        position_flips=swap.position.flips if swap else None,
        position=swap.position if swap else None,
        single_order=single.position if single else None,
        abstentions=abstentions,
        uncertainty=uncertainty(subject, cases.entries, recorded, members, repeated, seed),
        channels=channels(shown, members, recorded),
        findings=findings,
        tests=sum(test.p_value is not None for test in tests),
        probes=replace(probed, findings=[found for found in probed.findings if found in kept]),
        final_openings=opened.earlier if opened else None,
        unproven=[],
        cost=space.spent,
        next=[],
    )
    return replace(
        result,
        summary=verdict.summary(result),
        unproven=[*verdict.unproven(result, cases), *probed.unproven],
        next=verdict.steps(space, result, cases, scores),
    )


def marked_labels(subject: Subject, cases: Cases) -> tuple[Marked, Marked]:
    """The labels that give an accuracy, and those that the diagnostics use."""
    verdicts = [judgment.verdict for judgment in subject.judgments]
    fresh, every = (
        Marked.of(subject.rows, verdicts, counted, subject.kind, cases.kind)
        for counted in ([e.standing == "fresh" for e in cases.entries], [True] * len(verdicts))
    )
    return fresh, fresh if len(fresh) >= _ENOUGH_FRESH else every


def _repeated(subject: Subject, seed: int) -> list[int]:
    """The rows to judge twice. A recorded verdict cannot be asked for again."""
    rule = subject.named.criterion.rule
    if rule.needs.models:
        return some_tasks(subject.rows, _REPEATS_FOR_MODELS, seed)
    is_recorded = isinstance(rule, Column) or any(map(voices.is_judge, rule.needs.columns))
    return [] if is_recorded else some_tasks(subject.rows, _MOST_REPEATS, seed)


def _models(cases: Cases) -> list[str]:
    needs, logged = cases.named.criterion.rule.needs, cases.table.judges if cases.table else {}
    columns = [column for column in needs.columns if voices.is_judge(column)]
    # A rule over many recorded judges is no one model's.
    if len(columns) != 1:
        return list(needs.models)
    named = [logged[columns[0]].model] if columns[0] in logged else []
    return [*needs.models, *named, voices.model_and_prompt(columns[0])[0]]
