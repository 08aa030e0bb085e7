"""`gaugeblock audit`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.audit.findings import Finding
    from gaugeblock.engine.audit.groups import Breakdown, Calibration
    from gaugeblock.engine.audit.position import Position
    from gaugeblock.engine.audit.report import Audit


def body(result: Audit) -> Iterator[str]:
    marked = " (development labels)" if result.diagnosed_on == "development" else ""
    yield from section("Findings", (line for f in result.findings for line in _finding(f)))
    yield from section("Agreement", _agreement(result))
    for breakdown in result.breakdowns:
        note = f", {breakdown.note}" if breakdown.note else ""
        title = f"{breakdown.measure.capitalize()} by {breakdown.by}{note}{marked}"
        yield from section(title, _groups(breakdown))
    yield from section(f"Calibration{marked}", _calibration(result.calibration))
    yield from section("Position", _position(result.position))
    yield from section("Position, of its model in one order", _position(result.single_order))
    versions = [
        f"{one.version}: " + (f"{one.rate:.0%}" if one.rate else f"unknown. {one.note}")
        for one in result.abstentions
    ]
    yield from section("Abstentions, on the same cases", versions)
    yield from section("Edited cases", result.probes.lines)
    yield from section("Uncertainty in its score, as standard deviations", _uncertainty(result))
    yield from section("Not measured", result.unmeasured())
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def _finding(finding: Finding) -> Iterator[str]:
    yield finding.summary
    facts = [
        f"effect {finding.effect:+.2f}" if finding.effect else "",
        "" if finding.p_value is None else f"p = {finding.p_value:.1g}",
        f"rows {', '.join(finding.cases[:3])}" if finding.cases else "",
    ]
    if any(facts):
        yield "  " + "; ".join(filter(None, facts))


def _agreement(result: Audit) -> Iterator[str]:
    counts = result.counts
    figures = {
        "Closeness" if result.kind == "graded" else "Accuracy": result.accuracy,
        "Balanced accuracy": result.balanced_accuracy,
        "Order accuracy": result.order_accuracy,
        "Order accuracy within a task": result.order_within_tasks,
    }
    if result.accuracy:
        yield f"{result.accuracy_note[0].upper()}{result.accuracy_note[1:]}."
    yield from (f"{name}: {figure:.2f}" for name, figure in figures.items() if figure)
    if base := result.baseline:
        yield f"Always answering “{base.answer}”: {base.accuracy:.2f}"
    if people := result.labellers:
        alpha = "" if people.alpha is None else f", Krippendorff's alpha {people.alpha:.2f}"
        yield f"Between {people.count} labellers: {people.agreement:.2f}{alpha}"
        if people.judge_agreement:
            yield f"Between it and one labeller: {people.judge_agreement:.2f}"
    yield f"Verdicts: {counts.ok:,}; abstentions: {counts.abstain:,}; errors: {counts.error:,}."
    if counts.out_of_scope:
        yield f"Out of scope, and left out: {counts.out_of_scope:,}."


def _groups(breakdown: Breakdown) -> Iterator[str]:
    width = max((len(group.name) for group in breakdown.groups), default=0)
    for group in breakdown.groups:
        within = f" ({i.low:.2f} to {i.high:.2f})" if (i := group.interval) else ""
        yield f"{group.name:<{width}}  {group.rate:.2f}{within}  n = {group.labels:,}"


def _calibration(calibration: Calibration | None) -> Iterator[str]:
    if calibration:
        slope = "" if calibration.slope is None else f", at a slope of {calibration.slope:.2f}"
        yield f"Its scores miss the labels by {calibration.error:.2f} on average{slope}."
        yield "score " + " ".join(f"{one.score:5.2f}" for one in calibration.bins)
        yield "label " + " ".join(f"{one.label:5.2f}" for one in calibration.bins)


def _position(position: Position | None) -> Iterator[str]:
    if position:
        yield f"Swapping the outputs changes {position.flips:.1%} of {position.pairs:,} verdicts."
        if position.flips.estimate:
            yield (
                f"Towards the output shown first: {position.first:,}; second: {position.second:,}; "
                f"no verdict in one order: {position.unreadable:,}."
            )
        if position.repeat_flips and position.repeat_flips.estimate:
            yield (
                f"An unchanged repeat changes {position.repeat_flips.estimate:.1%}; "
                f"net of that, {position.net_flips:.1%}."
            )


def _uncertainty(result: Audit) -> Iterator[str]:
    for name, source in asdict(result.uncertainty).items():
        if source.spread is not None:
            moved = f"; a verdict moves by {source.disagreement:.2f}" if source.disagreement else ""
            yield f"{name:<8}  {source.spread:.3f}  {source.note}{moved}"
    if found := result.channels:
        yield (
            f"The {found.judges} {found.of} are worth {found.effective:.1f} independent ones. "
            f"The errors of {' and '.join(found.closest)} correlate most: {found.correlation:.2f}."
        )
