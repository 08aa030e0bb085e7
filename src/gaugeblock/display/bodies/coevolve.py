"""`gaugeblock coevolve`, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.core.wording import plural
from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.coevolve.results import Checkpoint, Coevolution, Finding, Pick, Version


def body(result: Coevolution) -> Iterator[str]:
    yield from section("Chosen by best belief", _picks(result))
    yield from section("Evaluators, on open anchors", evaluators(result.evaluators))
    yield from section("Checkpoints", checkpoints(result.checkpoints))
    yield from section("Dynamics", dynamics(result.dynamics))
    yield from section("Work", _work(result))
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def _picks(result: Coevolution) -> Iterator[str]:
    yield from _pick("Generalist", result.generalist)
    for role, pick in result.specialists.items():
        if pick.node == result.generalist.node:
            yield f"Specialist {role}: the same node"
        else:
            yield from _pick(f"Specialist {role}", pick)


def _pick(title: str, pick: Pick) -> Iterator[str]:
    yield f"{title}: node {pick.node}, best belief {pick.belief:.2f}, in {pick.folder}"
    for role, tested in pick.test.items():
        if tested.rate:
            judge = "its outcome check" if tested.evidence == "outcome" else "the last evaluator"
            judged = plural(tested.tasks - tested.unjudged, "test task")
            yield f"  {role} on {judged}, by {judge}: {tested.rate:.2f}"
        if tested.gain:
            yield f"  {role}'s gain over the start: {tested.gain:+.2f}"


def evaluators(slots: dict[str, list[Version]]) -> Iterator[str]:
    for name, versions in slots.items():
        yield f"{name}: " + ", then ".join(f"{v.version} {v.anchor_score:.2f}" for v in versions)


def checkpoints(held: list[Checkpoint]) -> Iterator[str]:
    return (line for checkpoint in held for line in _checkpoint(checkpoint))


def _checkpoint(checkpoint: Checkpoint) -> Iterator[str]:
    for ruling in checkpoint.rulings:
        what = {
            "promoted": f"{ruling.after} replaces {ruling.before}, on {ruling.evidence} evidence. ",
            "unchallenged": "",
        }.get(ruling.decision, f"{ruling.candidate}, {ruling.decision.replace('_', ' ')}. ")
        yield f"{checkpoint.evaluations:>6,}  {ruling.slot}: {what}{ruling.reasons[0]}"
        if ruling.cycle:
            yield f"{'':8}{ruling.cycle.describe('A cycle: it')}"
    for shift in checkpoint.shifts:
        yield (
            f"{'':8}{shift.role} went from {shift.cells['old_old']:.2f} to "
            f"{shift.cells['new_new']:.2f} on {plural(shift.tasks, 'task')}: "
            f"system {shift.system.estimate:+.2f}, ruler {shift.ruler.estimate:+.2f}."
        )
    for name, size in checkpoint.pooled.items():
        yield f"{'':8}Revision: {name} is also to reject a pool of {plural(size, 'output')}."


def dynamics(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        mark = {"found": "FOUND", "unchecked": "unchecked", "clear": "not found"}[finding.state]
        yield f"{finding.kind.capitalize()}, {mark}: {finding.summary}"
        if finding.remedy:
            yield f"  Remedy: {finding.remedy}"


def _work(result: Coevolution) -> Iterator[str]:
    work, nodes = result.work, result.nodes
    yield "Evaluations: " + ", ".join(f"{n:,} of {role}" for role, n in work.evaluations.items())
    yield "Agent runs: " + ", ".join(f"{n:,} {split}" for split, n in work.outputs.items())
    if judged := sum(r.challengers for one in result.checkpoints for r in one.rulings):
        yield f"Challengers judged on the open anchors: {judged:,}"
    if work.erased:
        yield f"Records erased: {work.erased:,}, of which {work.judged_again:,} were judged again"
    yield f"Edits: {work.edits:,}, of which {nodes - 1:,} joined the archive"
    yield from (f"  {count:,} dropped: {why}" for why, count in work.failed_edits.items())
