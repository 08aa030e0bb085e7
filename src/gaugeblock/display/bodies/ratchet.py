"""`gaugeblock coevolve` with the Double Ratchet, printed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.core.wording import plural
from gaugeblock.display.bodies import coevolve, final_audit
from gaugeblock.display.layout import section, spent

if TYPE_CHECKING:
    from gaugeblock.engine.coevolve.ratchet.results import Ratcheted

_MOST_SHOWN = 5


def body(result: Ratcheted) -> Iterator[str]:
    audit = result.audit
    yield from section("On the test set", _tests(result))
    if audit and result.skills:
        yield from section(
            "Final audit", [audit.summary, *audit.findings, *final_audit.lost(audit)]
        )
    yield from section("Skills", _skills(result))
    yield from section("The metric, on open anchors", _metric(result))
    yield from section("Dynamics", coevolve.dynamics(result.dynamics))
    yield from section("Still unproven", [*result.unproven, *(audit.unproven if audit else ())])
    yield from spent(result.cost)


def _tests(result: Ratcheted) -> Iterator[str]:
    for judge, tested in (("the outcome check", result.outcome), ("the metric", result.metric)):
        if tested and tested.rate:
            judged = plural(tested.tasks - tested.unjudged, "task")
            yield f"By {judge}, on {judged}: {tested.rate:.2f}"
        if tested and tested.gain and result.skills:
            yield f"  Gain over using no skill: {tested.gain:+.2f}"


def _skills(result: Ratcheted) -> Iterator[str]:
    fates = "".join(f", {count:,} {state}" for state, count in result.fates.items())
    yield f"{sum(result.fates.values()):,} born{fates}, in {result.evaluations:,} agent runs."
    if result.skills:
        yield f"The bank of round {result.chosen_round} did best on validation. Most used:"
    for one in sorted(result.skills, key=lambda one: -one.routed)[:_MOST_SHOWN]:
        if one.routed:
            lost = f", lost {one.lost:,} in the audit" if one.lost else ""
            gain = (
                "untried" if one.contribution is None else f"contribution {one.contribution:+.2f}"
            )
            yield str(one.skill)
            yield f"  {gain} in training; used on {plural(one.routed, 'test task')}{lost}"
    yield f"The bank, its history and the test outputs are in {result.folder}"


def _metric(result: Ratcheted) -> Iterator[str]:
    yield from coevolve.evaluators(result.evaluators)
    yield from coevolve.checkpoints(result.checkpoints)
