"""Results for a person: the answer, the evidence, what is unproven, and what to run next."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec import Struct

from gaugeblock.models.local import SHELL_PREFIXES

if TYPE_CHECKING:
    from gaugeblock.core.asking import Cost
    from gaugeblock.core.decisions import Decision, Step
    from gaugeblock.demo import Demo
    from gaugeblock.engine.estimate import Estimate
    from gaugeblock.engine.intake import Import
    from gaugeblock.engine.library.cards import CardReport
    from gaugeblock.engine.library.report import Library
    from gaugeblock.engine.overview import Log, Status, Verification
    from gaugeblock.engine.reveal import Revelation
    from gaugeblock.engine.rubrics.report import Rubrics
    from gaugeblock.engine.score import Score
    from gaugeblock.engine.show import Shown

Result: TypeAlias = Struct

_MOST_LISTED = 10
_COMMANDS_THAT_JUDGE = {"evolve", "challenge", "score", "approve", "rollback", "library", "rubrics"}


def lines(result: Result, options: list[str], models: Sequence[str] = ()) -> Iterator[str]:
    if summary := getattr(result, "summary", None):
        yield summary
    yield from _BODIES[type(result).__name__](result)
    steps = [_step(step, options, models) for step in getattr(result, "next", ())]
    yield from _section("Next", steps)


def _step(step: Step, options: list[str], models: Sequence[str]) -> str:
    """With the options that it needs in order to reach the same project and models."""
    # A shell command may hold a key, so it is not printed back.
    shown = ["COMMAND" if model.startswith(SHELL_PREFIXES) else model for model in models]
    named = [word for model in shown for word in ("--model", model)]
    words = [*(named if step.command.split()[1] in _COMMANDS_THAT_JUDGE else ()), *options]
    return f"{step.command} {shlex.join(words)}".rstrip() + f"  # {step.purpose}"


def _cost(cost: Cost | None) -> Iterator[str]:
    if cost:
        dollars = f", ${cost.dollars:,.3g}" if cost.dollars else ""
        tokens = f"{cost.input_tokens:,} tokens in, {cost.output_tokens:,} out{dollars}"
        yield ""
        yield f"Model calls: {cost.calls:,} ({tokens}). Stored replies reused: {cost.reused:,}."


def _estimate(result: Estimate) -> Iterator[str]:
    yield from _cost(result.cost)
    yield f"Cap: {result.cap}."


def _section(title: str, body: Iterable[str]) -> Iterator[str]:
    if indented := [f"  {line}" for line in body]:
        yield from ("", f"{title}:", *indented)


def _some(items: list[str]) -> list[str]:
    hidden = len(items) - _MOST_LISTED
    return (
        [*items[:_MOST_LISTED], f"… and {hidden:,} more, which --json lists"]
        if hidden > 0
        else items
    )


def _decision(result: Decision) -> Iterator[str]:
    yield from _section("Evidence", result.reasons)
    yield from _section(f"The rule of {result.candidate}", result.rule)
    yield from _section("It needs", result.needs)
    yield from _section("Still unproven", result.unproven)
    yield from _cost(result.cost)


def _tiers(tiers: dict[Any, int]) -> str:
    return (
        "Labelled tasks: " + ", ".join(f"{count:,} {tier}" for tier, count in tiers.items()) + "."
    )


def _import(result: Import) -> Iterator[str]:
    yield _tiers(result.tiers)
    conflicts = [f"{c.source}, row {c.id}, {c.column}: {c.detail}" for c in result.conflicts]
    yield from _section("Conflicts", _some(conflicts))
    yield from _section("Note", result.notes)


def _score(result: Score) -> Iterator[str]:
    counts = result.counts
    if counts.abstain or counts.error:
        yield f"It abstained on {counts.abstain:,} rows and failed on {counts.error:,}."
        if result.worst_case is not None:
            yield (
                f"Counting those, the rate lies between {result.worst_case:.3f} and "
                f"{result.best_case:.3f}."
            )
    if result.corrected:
        yield f"Corrected for the judge's errors: {result.corrected:.3f}, {result.corrected_note}."
    yield from _section(
        "What fired", _some([f"{n:>7,}  {name}" for name, n in result.fired.items()])
    )
    yield from _section(
        "Without a verdict", [f"{n:>7,}  {why}" for why, n in result.unjudged.items()]
    )
    if not result.corrected:
        unproven = (
            f"This is the judge's rate, not corrected for its errors: {result.corrected_note}."
        )
        yield from _section("Still unproven", [unproven])
    yield from _cost(result.cost)


def _library(result: Library) -> Iterator[str]:
    yield from _section("Findings", result.findings)
    covered = [
        f"{family.name}: {family.card} catches {family.caught:,} of {family.outputs:,}"
        for family in (result.coverage.families if result.coverage else ())
        if family.covered
    ]
    yield from _section("Covered failures", _some(covered))
    for report in result.cards:
        yield from _section(f"Card {report.card.name}", _card(report, result.outputs))
    yield from _section("Still unproven", result.unproven)
    yield from _cost(result.cost)


def _card(report: CardReport, outputs: int) -> Iterator[str]:
    card = report.card
    yield card.text + (f" (When: {card.when})" if card.when else "")
    force = "a veto" if card.veto else f"weight {card.weight:g}, or {report.share:.0%}"
    rank = f"; priority {card.priority}" if card.priority or card.conflicts else ""
    rank += f" ({card.priority_source})" if rank and card.priority_source else ""
    rank += f" against {', '.join(card.conflicts)}" if card.conflicts else ""
    yield f"Source: {card.source}; {force}{rank}."
    yield from (f"Meets it: {example}" for example in card.meets)
    yield from (f"Breaks it: {example}" for example in card.breaks)
    for then in card.calibration:
        yield f"In {then.by}: {then.discrimination:.2f} on {then.labels:,} labels, by {then.judge}."
    if found := report.measures:
        yield f"Applies to {found.applies:,} of {outputs:,} outputs; broken on {found.broken:,}."
        if found.discrimination is not None:
            near = "no case is near the boundary"
            if found.near_boundary is not None:
                near = f"{found.near_boundary:.2f} on the {found.close_cases:,} near the boundary"
            yield f"Discrimination {found.discrimination:.2f}; {near}."
        if found.quoted:
            yield f"Quotes not in the output: {found.misquoted:,} of {found.quoted:,}."
        if found.compared:
            yield f"Judges differ on {found.disputed:,} of {found.compared:,}."
    if report.lacks:
        yield f"Lacks {'; '.join(report.lacks)}."


def _rubrics(result: Rubrics) -> Iterator[str]:
    for name, one in result.conditions.items():
        body = [f"{result.objective.capitalize()}: {one.accuracy:.2f}"]
        body += [f"Gain over none: {one.gain:+.2f}"] if one.gain else []
        body += [f"No verdict, so counted as wrong: {one.no_verdict:,}"] if one.no_verdict else []
        if (like := one.likeness) and like.matched:
            body += [
                f"Recall of the given items: {like.recall:.2f}",
                f"Hallucination rate: {like.hallucination:.2f}",
                f"F1: {like.f1:.2f}",
            ]
        if like and like.unreadable:
            total = like.matched + like.unreadable
            body.append(f"Matches unreadable, so left out: {like.unreadable:,} of {total:,}")
        origin = f", from {result.criterion}" if name == "evolved" else ""
        yield from _section(f"{name.capitalize()}{origin}", body)
    yield from _section("Note", result.notes)
    yield from _section("Still unproven", result.unproven)
    yield from _cost(result.cost)


def _status(result: Status) -> Iterator[str]:
    yield _tiers(result.tiers)
    if result.evidence:
        yield f"{result.version} was first promoted on {result.evidence} evidence."
    if len(result.criteria) > 1:
        yield from _section("Criteria", [f"{name}: {now}" for name, now in result.criteria.items()])
    yield from _section("Declared cases", [f"{n:,} {layer}" for layer, n in result.layers.items()])
    sets = [
        f"{one.tasks:,} tasks, opened {one.opened} times, error budget {one.budget:.2g}"
        for one in result.gate
    ]
    level = (
        [f"A new finalist would be tested at level {result.next_level:.2g}."] if result.gate else []
    )
    yield from _section("Gate", [*sets, *level])


def _log(result: Log) -> Iterable[str]:
    listed = [f"{e.seq:>4}  {e.at}  {e.event.by}  {e.summary}" for e in result.events]
    return listed or ["Nothing has been recorded yet."]


def _shown(result: Shown) -> Iterator[str]:
    if result.diff is not None:
        for part, changes in result.diff.items():
            yield from _section(part, changes or ["unchanged"])
        return
    yield from _section("Rule", result.rule)
    yield from _section("It needs", result.needs)
    yield from _section("Standard", result.standard)
    yield from _section("Evidence", result.reasons)
    yield from _section("Record", _record(result.record) if result.record else ())
    yield from _section("Search", _some([line for line in result.search if "refused" not in line]))


def _record(record: dict[str, Any]) -> Iterator[str]:
    def both(pair: dict[str, float | None]) -> str:
        return " → ".join(f"{value:.2f}" for value in pair.values() if value is not None) or "none"

    yield f"Proposed by {record['proposer']}; hash {record['new']['hash']}."
    for model, roles in record.get("shared_models", {}).items():
        yield f"One model, {model}, was {' and '.join(roles)}, so their mistakes may go together."
    if record.get("exposure"):
        yield f"No label was sealed against it: {record['exposure']}"
    if record["old"]:
        yield (
            f"A {record['change']} of {record['old']['name']}, changing: "
            f"{', '.join(record['changed']) or 'nothing'}."
        )
        yield (
            f"They disagree on {len(record['disagreements']):,} of {len(record['cases']):,} "
            "open cases."
        )
    if (authority := record["authority"]) and authority["gives_up"]:
        yield f"It gives up: {authority['gives_up']}."
    yield from _some([f"Score of {name}: {both(pair)}" for name, pair in record["systems"].items()])
    yield from _some([f"Flip: {one} now ranks below {other}" for one, other in record["flips"]])
    for name, layer in record["layers"].items():
        if layer["cases"]:
            yield (
                f"{layer['cases']} {name} cases: score {both(layer['score'])}, "
                f"accuracy {both(layer['accuracy'])}"
            )


def _revelation(result: Revelation) -> Iterator[str]:
    for row in result.cases:
        yield from _section("Input", row.case.input.splitlines())
        for output in row.case.outputs:
            yield from _section("Output", output.splitlines())
        yield from _section("Label", ["none" if row.label is None else str(row.label)])


def _verification(result: Verification) -> Iterable[str]:
    return _section("Problems", _some(result.problems))


def _demo(result: Demo) -> Iterator[str]:
    yield from _section("The evolved rule", result.rule)
    yield from _section("For example, on held-out outputs", result.examples)


# By name, so that printing one result does not import the engine behind the others.
_BODIES: dict[str, Callable[[Any], Iterable[str]]] = {
    "Decision": _decision,
    "Demo": _demo,
    "Estimate": _estimate,
    "Import": _import,
    "Library": _library,
    "Log": _log,
    "Revelation": _revelation,
    "Rubrics": _rubrics,
    "Score": _score,
    "Shown": _shown,
    "Status": _status,
    "Verification": _verification,
}
