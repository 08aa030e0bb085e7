"""Which test a contest takes, unless its method brings one."""

from functools import partial

from gaugeblock.engine.promotion.contest import Contest, Finding, Test
from gaugeblock.engine.promotion.replay import replay
from gaugeblock.engine.promotion.sealed import on_sealed_labels
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.best_belief import best_belief_gate


def usual_test(space: Workspace, contest: Contest) -> Test:
    if contest.incumbent and all(side.rule.is_replayed for side in contest.sides):
        return Test(partial(replay, space))
    sealed = on_sealed_labels(space)
    if contest.finalist.rule.proved_by and not space.vault.gate_rows():
        reason = "It is proved by what comes of using it, which `challenge` does not run."
        return sealed._replace(rule=lambda contest: contest.finding("undecided", reason))
    return sealed


def _best_belief(contest: Contest) -> Finding:
    old, new = (contest.dev.verdicts(side) for side in (contest.rival, contest.finalist))
    wins, reason = best_belief_gate(contest.dev.labels, old, new, contest.margin)
    return contest.finding("promoted" if wins else "kept", reason)


BY_BEST_BELIEF = Test(_best_belief)
"""On the open labels."""
