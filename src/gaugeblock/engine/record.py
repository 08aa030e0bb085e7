"""The promotion record: what changed, on whose word, and how the ruler moved.

Everything case by case comes from open cases, so a record can be shown to anyone.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from gaugeblock.core.cases import Verdict
from gaugeblock.engine.contest import Contest, Finding
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import Scope
from gaugeblock.rules.floors import matches
from gaugeblock.store.events import Opened, Revealed

_MOST_SYSTEMS = 50


class Authority(Struct, frozen=True):
    by: str
    why: str
    """For a revision, the outside goal that it serves."""
    gives_up: str = ""


class Pair(Struct, frozen=True):
    """A figure under each criterion; None where it gave no verdict, or there is no old one."""

    old: float | None
    new: float | None


class CaseResult(Struct, frozen=True):
    id: str
    system: str
    old: Verdict | None
    new: Verdict | None


class Layer(Struct, frozen=True):
    cases: int
    score: Pair
    accuracy: Pair


class Record(Struct, frozen=True, kw_only=True):
    old: dict[str, str] | None
    new: dict[str, str]
    changed: list[str]
    change: Literal["first", "repair", "revision"]
    authority: Authority | None
    scope: Scope
    proposer: str
    models: dict[str, str]
    """By role."""
    shared_models: dict[str, list[str]]
    """The roles of each model that had several, and whose mistakes may therefore go together."""
    exposure: str
    evidence: str
    gate: dict[str, Any] | None
    systems: dict[str, Pair]
    """Each system's score. Any two systems make a 2x2 table."""
    flips: list[tuple[str, str]]
    """Systems of which the first was at least as good, and is now worse."""
    cases: list[CaseResult]
    disagreements: list[str]
    layers: dict[str, Layer]
    openings: list[dict[str, Any]]
    retired_scores: str | None
    """The version whose scores no longer compare with new ones."""
    cost: dict[str, int | float | None]


def as_score(verdict: Verdict) -> float:
    """What a verdict adds to a rate: a pass, a win for `a`, or its grade."""
    return float(verdict in ("pass", "a")) if isinstance(verdict, str) else verdict


def promotion_record(
    space: Workspace, contest: Contest, finding: Finding, authority: Authority | None
) -> Record:
    incumbent, cases = contest.incumbent, _cross_score(contest)
    by_system = defaultdict(list)
    for case in cases:
        by_system[case.system or "all"].append(case)
    systems = {name: _scores(members) for name, members in sorted(by_system.items())}
    roles = contest.frozen.roles or judge_roles(contest.finalist.rule.needs.models)
    by_model = {model: [r for r in roles if roles[r] == model] for model in roles.values()}
    return Record(
        old=_identity(*incumbent) if incumbent else None,
        new=_identity(contest.frozen.candidate, contest.finalist),
        changed=contest.changed_parts,
        change="revision" if contest.is_revision else "repair" if incumbent else "first",
        authority=authority,
        scope=contest.finalist.scope,
        proposer=contest.frozen.proposer,
        models=roles,
        shared_models={m: its for m, its in by_model.items() if len(its) > 1},
        exposure=contest.frozen.exposure,
        evidence=finding.evidence,
        gate=finding.test,
        systems=systems,
        flips=_flips(dict(list(systems.items())[:_MOST_SYSTEMS])),
        cases=cases,
        disagreements=[case.id for case in cases if incumbent and case.old != case.new],
        layers={
            layer: _layer(contest, cases, layer)
            for layer in ("floor", "bridge", "challenge", "regression")
        },
        openings=[
            {"event": seq, "at": at, "by": event.by, "what": event.describe()}
            for seq, at, event in space.ledger.entries()
            if isinstance(event, Revealed) or (isinstance(event, Opened) and seq == finding.opening)
        ],
        retired_scores=incumbent.name if incumbent and finding.decision == "promoted" else None,
        cost={"sandbox_runs": space.run.executed, **asdict(space.models.cost)},
    )


def judge_roles(models: Sequence[str]) -> dict[str, str]:
    return {f"judge {n}" if n > 1 else "judge": model for n, model in enumerate(models, 1)}


def given_up(contest: Contest) -> str:
    """What a revision measurably gives up, when its authoriser names nothing."""
    cases = _cross_score(contest)
    unjudged = sum(case.old is not None and case.new is None for case in cases)
    changed = sum(None not in (case.old, case.new) and case.old != case.new for case in cases)
    return (
        f"of {len(cases)} open cases, {unjudged} are no longer judged and {changed} change verdict"
    )


def _identity(name: str, criterion: Criterion) -> dict[str, str]:
    return {"name": name, "hash": criterion.hash}


def _cross_score(contest: Contest) -> list[CaseResult]:
    sample, incumbent = contest.sample, contest.incumbent
    new = sample.verdicts(contest.finalist)
    old = sample.verdicts(incumbent.criterion) if incumbent else [None] * len(new)
    judged = zip(sample.rows, old, new, strict=True)
    return [CaseResult(row.id, row.system, before, after) for row, before, after in judged]


def _scores(cases: list[CaseResult]) -> Pair:
    old = [as_score(case.old) for case in cases if case.old is not None]
    new = [as_score(case.new) for case in cases if case.new is not None]
    return Pair(fmean(old) if old else None, fmean(new) if new else None)


def _flips(systems: dict[str, Pair]) -> list[tuple[str, str]]:
    scored = {
        name: (p.old, p.new)
        for name, p in systems.items()
        if p.old is not None and p.new is not None
    }
    return [
        (one, other)
        for pair in combinations(scored, 2)
        for one, other in (pair, pair[::-1])
        if scored[one][0] >= scored[other][0] and scored[one][1] < scored[other][1]
    ]


def _layer(contest: Contest, cases: list[CaseResult], layer: str) -> Layer:
    sample = contest.sample
    members = [
        (c, row.label)
        for c, row, of in zip(cases, sample.rows, sample.layers, strict=True)
        if of == layer
    ]
    labelled = [(case, label) for case, label in members if label is not None]
    accuracy = Pair(
        fmean(matches(case.old, label) for case, label in labelled)
        if labelled and contest.incumbent
        else None,
        fmean(matches(case.new, label) for case, label in labelled) if labelled else None,
    )
    return Layer(len(members), _scores([case for case, _ in members]), accuracy)
