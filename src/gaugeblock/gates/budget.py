"""How a gate set's 5% chance of a false promotion is shared among its tries.

A challenger may be chosen in the light of earlier decisions, so the budget is spread over the tree
of all possible decisions, not only along the path taken. A try spends 60% of what is left. The
rest is halved between the futures that follow `kept` and `undecided`. The future that follows a
promotion inherits what was spent: either that promotion was false and is already counted, or it
was true and risked nothing. By induction, the whole tree stays within the budget.
"""

from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

LIFETIME = 0.05
_SPENT_PER_TRY = 0.6
_POWER = 0.8
SPENT_PER_TRIAL = 0.9
"""A sequential test needs no second look, and its labels seldom suit another finalist."""


class Look(NamedTuple):
    """One reading of sealed labels. A gate set is the tasks that were first opened together."""

    finalist: str
    gate_sets: Sequence[int]
    level: float
    promoted: bool = False


def remaining(looks: Sequence[Look], gate_set: int) -> float:
    budget = LIFETIME
    for look in looks:
        if gate_set in look.gate_sets:
            # A young set read at an old set's low level splits evenly among the three futures.
            spent = max(look.level, budget / 3)
            budget = spent if look.promoted else (budget - spent) / 2
    return budget


def errors_to_pass(level: float) -> float:
    """How many standard errors a gain must span to be promoted at this level."""
    return -NormalDist().inv_cdf(max(level, 1e-300))


def reach(level: float) -> float:
    """How many standard errors a true gain must span to be seen four times in five."""
    return errors_to_pass(level) + NormalDist().inv_cdf(_POWER)


def plan_look(
    looks: Sequence[Look], finalist: str, sizes: Mapping[int, int], share: float = _SPENT_PER_TRY
) -> Look:
    """The gate sets to read, and the level, that can show the smallest gain. It reads no label.

    `sizes` gives each set's tasks, oldest set first. A worn set lowers the level of any look that
    includes it, so the choice is how many of the oldest to leave out.
    """
    own = LIFETIME - sum(look.level for look in looks if look.finalist == finalist)
    budgets = {gate_set: remaining(looks, gate_set) for gate_set in sizes}
    ordered = list(sizes)
    options = [
        Look(finalist, newest, share * min(own, *(budgets[one] for one in newest)))
        for newest in (ordered[start:] for start in range(len(ordered)))
    ]
    return min(options, key=lambda o: reach(o.level) / sqrt(sum(sizes[one] for one in o.gate_sets)))
