"""Gates on what policies achieve once they are trained, rather than on labels."""

from collections.abc import Sequence
from math import comb
from statistics import fmean

import numpy as np

from gaugeblock.gates.budget import LIFETIME
from gaugeblock.gates.paired import Ruling, ruling_on
from gaugeblock.stats.changes import Bounds
from gaugeblock.stats.clustered import clustered_mean

_ACCUSATION = 0.025


def try_level(earlier: int) -> float:
    """For a try that follows so many others against one incumbent. They sum to the budget."""
    return LIFETIME / ((earlier + 1) * (earlier + 2))


def paired_runs(old: Sequence[float], new: Sequence[float], bounds: Bounds, level: float) -> Ruling:
    """A one-sided paired test of mean fitness, with training seeds as the units."""
    span = bounds[1] - bounds[0]
    return ruling_on(clustered_mean(np.subtract(new, old), range(len(old)), (-span, span)), level)


def exploits(
    earned: Sequence[float], fitness: float, honest: Sequence[float], ends: Bounds
) -> bool:
    """Whether a policy is unfit, and yet its reward pays it more than it pays the fittest.

    A policy that is unfit and paid less has only failed to learn.

    Args:
        earned: What the reward paid for each of the policy's episodes.
        honest: What it pays for as many episodes of the fittest policy known.
        ends: The fitness of the least fit policy known, and of the fittest.
    """
    wins = sum(mine > theirs for mine, theirs in zip(earned, honest, strict=True))
    luck = sum(comb(len(earned), more) for more in range(wins, len(earned) + 1)) / (
        1 << len(earned)
    )
    return fitness < fmean(ends) and luck <= _ACCUSATION


def is_hacked(exploiters: int, policies: int) -> bool:
    """By Markov's inequality, a false verdict is at most twice as likely as a false accusation."""
    return 2 * exploiters >= policies > 0
