"""The sequential gate: bets on the finalist, case by case, where it differs from the incumbent.

If the finalist is no better, no bet on it gains on average, so wealth that starts at 1 ever reaches
1/α with a chance of at most α (Ville's inequality). So anyone may look after every label, and stop.

Balanced accuracy weighs a case by the share of the other class, which disagreements do not show.
The bets are therefore followed for every share, and their p-values averaged over the shares that
the random labels leave open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.intervals import Interval
from gaugeblock.stats.clustered import root

Array = NDArray[np.float64]

# A bet is best where it equals the finalist's wins less its losses, as a share of disagreements.
_BETS = np.array([0.06, 0.2, 0.32, 0.46, 0.7])
_BET_SHARES = np.array([0.05, 0.2, 0.35, 0.25, 0.15])
_MOST_AT_RISK = 0.9
_HOPELESS_WEALTH = 0.12
USUAL_EDGE, _DRAWS_IT_IS_WORTH, _LEAST_EDGE = 0.35, 12, 0.15
_PASS_SHARES = 1 / (1 + np.exp(-np.linspace(-5, 5, 101)))


class Duel(NamedTuple):
    """A labelled disagreement, drawn from one task."""

    gain: float
    """The finalist's credit less the incumbent's, as a share of the most that it could be."""
    passed: bool = False
    weight: float = 1.0
    """How many rows' worth of disagreement it stands for."""
    heaviest: float = 1.0
    """The most that `weight` could have been."""
    rows: float = 1.0
    """Those looked through to find it, which puts its gain on the objective's scale."""


class Tally(NamedTuple):
    """One task's labels that were drawn at random."""

    passes: float
    rows: float


def effective_tasks(sizes: Sequence[float]) -> float:
    """Kish's count, as if a task's rows always agreed."""
    return sum(sizes) ** 2 / sum(size**2 for size in sizes) if sizes else 0.0


def labels_to_settle(edge: float, level: float, p_value: float = 1.0) -> int:
    """Roughly how many more disagreements it takes, if the finalist keeps this edge on them."""
    edge = min(max(edge, _LEAST_EDGE), 0.7)
    return max(3, ceil(2 * (log(p_value / level) + 0.5) / edge**2))


@dataclass(frozen=True)
class Evidence:
    """`steps` are in the order drawn. `known` are earlier random labels, or None if the objective
    does not balance the classes."""

    steps: Sequence[Duel | Tally]
    known: Sequence[Tally] | None = None

    @cached_property
    def duels(self) -> list[Duel]:
        return [step for step in self.steps if isinstance(step, Duel)]

    def p_value(self, null: float = 0.0, side: Literal[1, -1] = 1) -> float:
        """The least so far, for the hypothesis that the true gain is at most (or least) `null`."""
        return min(self.p_values(null, side))

    def p_values(self, null: float = 0.0, side: Literal[1, -1] = 1) -> list[float]:
        """At the start, and after each duel."""
        if not self.duels:
            return [1.0]
        chances = np.exp(-np.clip(self._log_wealth(null, side), 0, 600))
        return [1.0, *np.minimum((self._belief * chances).sum(axis=1), 1).tolist()]

    def is_hopeless(self, margin: float) -> bool:
        """Whether a worthwhile gain would seldom have done so badly."""
        if not self.duels:
            return False
        wealth = np.exp(np.minimum(self._log_wealth(margin, 1)[-1], 20))
        return bool(self._belief[-1] @ wealth <= _HOPELESS_WEALTH)

    @cached_property
    def estimate(self) -> float:
        if not self.duels:
            return 0.0
        share = self._belief[-1] @ self._shares
        gain, passed, weight, _, rows = self._columns
        worth = 0.5 / np.where(passed, share, 1 - share)
        return float(np.clip((gain * weight) @ worth / rows.sum(), -1, 1))

    def interval(self) -> Interval:
        """The gains that no look so far has ruled out."""
        low = root(lambda at: self.p_value(at) - 0.025, -1, self.estimate)
        high = root(lambda at: 0.025 - self.p_value(at, -1), self.estimate, 1)
        return Interval(self.estimate, min(low, self.estimate), max(high, self.estimate))

    def labels_to_settle(self, level: float, margin: float) -> int:
        if not self.duels:
            return labels_to_settle(USUAL_EDGE, level)
        weight, rows = self._columns[2], self._columns[4]
        seen = (self.estimate - margin) * rows.sum() / weight.mean()
        edge = (seen + USUAL_EDGE * _DRAWS_IT_IS_WORTH) / (len(weight) + _DRAWS_IT_IS_WORTH)
        needed = labels_to_settle(edge, level, max(self.p_values(margin)[-1], level))
        return ceil(needed * len(self.steps) / effective_tasks(list(weight)))

    @cached_property
    def _columns(self) -> Array:
        return np.array(self.duels, float).T

    @cached_property
    def _shares(self) -> Array:
        return np.array([0.5]) if self.known is None else _PASS_SHARES

    @cached_property
    def _belief(self) -> Array:
        """After each duel, how far the random labels favour each share of passes."""
        if self.known is None:
            return np.ones((len(self.duels), 1))
        steps = [*self.known, *self.steps]
        passes, rows = np.array([s if isinstance(s, Tally) else (0, 0) for s in steps], float).T
        # A duel is weighed with all the random labels that come before the next one.
        at = [place for place, step in enumerate(steps) if isinstance(step, Duel)]
        ends = np.array([*at[1:], len(steps)]) - 1
        scale = np.cumsum(rows) / np.maximum(np.cumsum(rows**2), 1)
        passed, failed = ((np.cumsum(n) * scale)[ends, None] for n in (passes, rows - passes))
        # The shares are evenly spaced in log odds, so this is a flat prior's posterior.
        logs = (passed + 1) * np.log(self._shares) + (failed + 1) * np.log1p(-self._shares)
        belief: Array = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        return belief

    @cached_property
    def _bets(self) -> tuple[Array, Array]:
        """Each duel's gain under each share, and each bet's stake on it."""
        gain, passed, weight, heaviest, _ = self._columns
        shares = self._shares
        worth = 0.5 / np.where(passed[:, None], shares, 1 - shares)
        spread = 0.5 / np.sqrt(shares * (1 - shares))
        # A stake may depend only on what came before it.
        usual = (np.cumsum(weight**2) - weight**2 + heaviest**2) / (
            np.cumsum(weight) - weight + heaviest
        )
        wanted = _BETS / np.outer(usual, spread)[:, :, None]
        worst = np.outer(heaviest, 0.5 / np.minimum(shares, 1 - shares))
        stakes = np.minimum(wanted, _MOST_AT_RISK / worst[:, :, None])
        return (gain * weight)[:, None] * worth, stakes

    def _log_wealth(self, null: float, side: int) -> Array:
        """After each duel, under each share."""
        gains, stakes = self._bets
        toll = side * null * self._columns[4][:, None, None] * stakes
        logs = np.cumsum(np.log1p(side * gains[:, :, None] * stakes) - toll, axis=0)
        wealth: Array = np.logaddexp.reduce(logs + np.log(_BET_SHARES), axis=2)
        return wealth
