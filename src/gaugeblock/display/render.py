"""Results for a person: the answer, the evidence, what is unproven, and what to run next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from gaugeblock.core.results import Result
from gaugeblock.core.wording import plural
from gaugeblock.display.bodies import (
    accel,
    audit,
    coevolve,
    comparison,
    eureka,
    final_audit,
    library,
    ratchet,
    rubrics,
    score,
    shown,
)
from gaugeblock.display.layout import section, some, spent

if TYPE_CHECKING:
    from gaugeblock.core.decisions import Decision
    from gaugeblock.demo import Demo
    from gaugeblock.engine.estimate import Estimate
    from gaugeblock.engine.export import Export
    from gaugeblock.engine.intake import Import
    from gaugeblock.engine.labelling.report import Labelling
    from gaugeblock.engine.overview import Log, Status, Verification
    from gaugeblock.engine.reveal import Revelation

_LONGEST_RULE = 30


def lines(result: Result, completed: Callable[[str], str] = str) -> Iterator[str]:
    """`completed` may add options to a command that is suggested."""
    if summary := getattr(result, "summary", None):
        yield summary
    yield from _BODIES[type(result).__name__](result)
    steps = getattr(result, "next", ())
    yield from section("Next", [f"{completed(one.command)}  # {one.purpose}" for one in steps])


def _estimate(result: Estimate) -> Iterator[str]:
    yield from spent(result.cost)
    yield f"Cap: {result.cap}."


def _decision(result: Decision) -> Iterator[str]:
    now = f", now {result.version}" if result.decision == "promoted" else ""
    yield from section("Evidence", result.reasons)
    yield from section(f"The rule of {result.candidate}{now}", _first_lines(result.rule))
    yield from section("It needs", result.needs)
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def _first_lines(rule: list[str]) -> list[str]:
    is_long = len(rule) > _LONGEST_RULE
    return [*rule[:_LONGEST_RULE], "… `gaugeblock show` has the rest"] if is_long else rule


def _tiers(tiers: dict[Any, int]) -> str:
    return (
        "Labelled tasks: " + ", ".join(f"{count:,} {tier}" for tier, count in tiers.items()) + "."
    )


def _import(result: Import) -> Iterator[str]:
    yield _tiers(result.tiers)
    conflicts = [f"{c.source}, row {c.id}, {c.column}: {c.detail}" for c in result.conflicts]
    yield from section("Conflicts", some(conflicts))
    yield from section("Note", result.notes)


def _status(result: Status) -> Iterator[str]:
    yield _tiers(result.tiers)
    if result.evidence:
        yield f"{result.version} was first promoted on {result.evidence} evidence."
    if len(result.criteria) > bool(result.version):
        yield from section("Criteria", [f"{name}: {now}" for name, now in result.criteria.items()])
    yield from section("Declared cases", [f"{n:,} {layer}" for layer, n in result.layers.items()])
    sets = [
        f"{plural(one.tasks, 'task')}, opened {plural(one.opened, 'time')}, "
        f"error budget {one.budget:.2g}"
        for one in result.gate
    ]
    level = (
        [f"A new finalist would be tested at level {result.next_level:.2g}."] if result.gate else []
    )
    yield from section("Gate", [*sets, *level])
    yield from section(
        "Sequential tests", some([f"The test {one.describe()}" for one in result.trials])
    )


def _log(result: Log) -> Iterable[str]:
    return list(result.story()) or ["Nothing has been recorded yet."]


def _revelation(result: Revelation) -> Iterator[str]:
    for row in result.cases:
        yield from section("Input", row.case.input.splitlines())
        for output in row.case.outputs:
            yield from section("Output", output.splitlines())
        yield from section("Label", ["none" if row.label is None else str(row.label)])


def _labelling(result: Labelling) -> Iterator[str]:
    if result.challenge:
        yield from _decision(result.challenge)
    yield from section("Note", result.notes)
    yield from spent(result.cost)


def _export(result: Export) -> Iterable[str]:
    return section("It needs", result.needs)


def _verification(result: Verification) -> Iterable[str]:
    return section("Problems", some(result.problems))


def _demo(result: Demo) -> Iterator[str]:
    yield from section("The evolved rule", result.rule)
    yield from section("For example, on held-out outputs", result.examples)


# By name, so that printing one result does not import the engine behind the others.
_BODIES: dict[str, Callable[[Any], Iterable[str]]] = {
    "Audit": audit.body,
    "Coevolution": coevolve.body,
    "Ratcheted": ratchet.body,
    "Curriculum": accel.body,
    "Rewarded": eureka.body,
    "Comparison": comparison.body,
    "FinalAudit": final_audit.body,
    "Report": lambda result: (),
    "Decision": _decision,
    "Demo": _demo,
    "Estimate": _estimate,
    "Export": _export,
    "Import": _import,
    "Labelling": _labelling,
    "Library": library.body,
    "Log": _log,
    "Revelation": _revelation,
    "Rubrics": rubrics.body,
    "Score": score.body,
    "Shown": shown.body,
    "Status": _status,
    "Verification": _verification,
}
