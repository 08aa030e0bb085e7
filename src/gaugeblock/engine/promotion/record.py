"""The promotion record: what changed, on whose word, and how the ruler moved.

Everything case by case comes from open cases, so a record can be shown to anyone.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from gaugeblock.core.cases import Verdict
from gaugeblock.engine.compare.crossing import by_system, cross, layers
from gaugeblock.engine.compare.marks import Crossed, Marks, Positions, System, coded
from gaugeblock.engine.compare.results import Crossing, Layer, Pair
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import Scope
from gaugeblock.search.development import judge_roles
from gaugeblock.store.events import Revealed


class Authority(Struct, frozen=True):
    by: str
    why: str
    """For a revision, the outside goal that it serves."""
    gives_up: str = ""


class CaseResult(Struct, frozen=True):
    id: str
    system: str
    old: Verdict | None
    new: Verdict | None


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
    table: Crossing | None
    """What `compare` gives for the open cases. None for a first criterion."""
    systems: dict[str, Pair]
    """Each system's score, on its own tasks."""
    flips: list[tuple[str, str]]
    """Systems of which the first was at least as good, and is now worse."""
    cases: list[CaseResult]
    disagreements: list[str]
    layers: dict[str, Layer]
    openings: list[dict[str, Any]]
    retired_scores: str | None
    """The version whose scores no longer compare with new ones."""
    cost: dict[str, int | float | None]


def promotion_record(
    space: Workspace, contest: Contest, finding: Finding, authority: Authority | None
) -> Record:
    incumbent, sample, cases = contest.incumbent, contest.sample, _cross_score(contest)
    crossed, systems, table = crossing(contest)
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
        table=table,
        systems={system.name: Pair(system.score(0), system.score(1)) for system in systems},
        flips=[(flip.fell, flip.rose) for flip in table.flips] if table else [],
        cases=cases,
        disagreements=[case.id for case in cases if incumbent and case.old != case.new],
        layers=layers(crossed, sample.rows, sample.layers),
        openings=[
            {"event": seq, "at": at, "by": event.by, "what": event.describe()}
            for seq, at, event in space.ledger.entries()
            if isinstance(event, Revealed) or seq == finding.opening
        ],
        retired_scores=incumbent.name if incumbent and finding.decision == "promoted" else None,
        cost={"sandbox_runs": space.run.executed, **asdict(space.models.cost)},
    )


def crossing(contest: Contest) -> tuple[Crossed, list[System], Crossing | None]:
    """The open cases under both sides, each system's share of them, and what `compare` gives."""
    crossed, sample = _crossed(contest), contest.sample
    at = _ordinary(sample.layers)
    groups = by_system([sample.rows[one] for one in at], at)
    systems = [crossed.system(name or "all", members) for name, members in groups.items()]
    sides, outputs = systems if len(systems) < 3 else [], crossed.system("all", at)
    table = cross(sides, systems, outputs) if contest.incumbent and systems else None
    return crossed, systems, table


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


def _crossed(contest: Contest) -> Crossed:
    sample = contest.sample

    def marks(criterion: Criterion) -> Marks:
        found = Marks.of(criterion, sample.judgments(criterion))
        found.refuse_outsiders(sample.rows)
        return found

    new, incumbent = marks(contest.finalist), contest.incumbent
    old = (
        marks(incumbent.criterion) if incumbent else Marks.missing(new.criterion, len(sample.rows))
    )
    return Crossed(coded(sample.tasks)[0], old, new)


def _ordinary(declared: Sequence[str | None]) -> Positions:
    """Declared cases are reported apart, but bridge cases serve where there are no others."""
    usual = np.flatnonzero([layer in (None, "regression") for layer in declared])
    return usual if len(usual) else np.flatnonzero([layer == "bridge" for layer in declared])
