"""Contests that a person starts by naming a criterion."""

from dataclasses import replace
from typing import Literal

from msgspec import structs

from gaugeblock.core.decisions import Decision
from gaugeblock.engine import naming
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.evolving.rehearsal import rehearse_contest
from gaugeblock.engine.promotion import challenge as steps
from gaugeblock.engine.promotion.candidates import freeze
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.promotion.record import Authority
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace


def challenge(
    space: Workspace, reference: naming.Reference, revision: bool, margin: float
) -> Decision | Estimate:
    contest = enter(space, reference, may_swap=True)
    if space.is_dry_run:
        rehearse_contest(space, contest.sides, opens_gate=bool(contest.incumbent))
        return estimate(space.models)
    marked = replace(contest, revision=revision or contest.revision, margin=margin)
    return structs.replace(steps.challenge(space, marked), cost=space.spent)


def approve(
    space: Workspace,
    reference: naming.Reference,
    authority: Authority,
    action: Literal["approve", "rollback"],
) -> Decision | Estimate:
    # What a person approves is the criterion as they read it, with its own model.
    contest = enter(space, reference, may_swap=False)
    if space.is_dry_run:
        rehearse_contest(space, contest.sides, opens_gate=False)
        return estimate(space.models)
    return structs.replace(steps.approve(space, contest, authority, action), cost=space.spent)


def enter(space: Workspace, reference: naming.Reference, may_swap: bool) -> Contest:
    named = naming.with_judges(space, naming.in_project(space, reference), may_swap)
    sides = [side.criterion for side in (named, naming.current(space)) if side]
    return freeze(space, named, Sample.between(space, sides), reference)
