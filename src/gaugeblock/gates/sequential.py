"""The sequential gate: bets on the finalist, case by case, where it differs from the incumbent.

If the finalist is no better, no bet on it gains on average, so wealth that starts at 1 ever reaches
1/α with a chance of at most α (Ville's inequality). So anyone may look after every label, and stop.

Balanced accuracy weighs a case by the share of the other class, which disagreements do not show.
The bets are therefore followed for every share, and their p-values averaged over the shares that
random labels on the other cases, where the two agree, leave open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.intervals import Interval
from gaugeblock.gates.shares import Counts
from gaugeblock.stats.clustered import Array
from gaugeblock.stats.mean import root

# Each bet is the best one for some true gain, unless that would take more than a likely edge: the
# finalist's wins less its losses, as a share of the disagreements.
_GAINS = np.array([0.03, 0.08, 0.12, 0.25])
_EDGES = np.array([0.15, 0.45, 0.6, 0.8])
_BET_SHARES = np.array([0.05, 0.65, 0.25, 0.05])
_MOST_AT_RISK = 0.9
_HOPELESS_WEALTH = 0.1
_USUAL_EDGE, _LEAST_EDGE, _DRAWS_FORESEEN = 0.35, 0.15, 12
_PASS_SHARES = 1 / (1 + np.exp(-np.linspace(-5, 5, 101)))
_BETWEEN_SHARES = (_PASS_SHARES[1:] + _PASS_SHARES[:-1]) / 2


class Duel(NamedTuple):
    """A labelled disagreement, drawn from one task."""

    gain: float
    """The finalist's credit less the incumbent's, as a share of the most that it could be."""
    passed: float = 0.5
    """1 for a pass, 0 for a fail, and a half if no one could tell."""
    weight: float = 1.0
    """How many rows' worth of disagreement it stands for."""
    heaviest: float = 1.0
    """The most that `weight` could have been."""
    rows: float = 1.0
    """Those looked through to find it, which puts its gain on the objective's scale."""


class Tally(NamedTuple):
    """One task's labels that were drawn at random, on cases where the two agree."""

    passes: float
    rows: float


class Glance(NamedTuple):
    p_value: float
    is_hopeless: bool
    """Whether a worthwhile gain would seldom have done so badly."""


def likely_edge(gain: float | None, disagreement: float) -> float:
    """A gain seen so far is taken with caution: it is why this finalist is being tested."""
    if gain is None:
        return _USUAL_EDGE
    return (min(gain / max(disagreement, 0.01), 1) + _USUAL_EDGE) / 2


def labels_to_settle(edge: float, level: float, p_value: float = 1.0) -> int:
    """Roughly how many more disagreements it takes, if the finalist keeps this edge on them."""
    edge = min(max(edge, _LEAST_EDGE), 0.7)
    return max(3, ceil(2 * (log(p_value / level) + 0.5) / edge**2))


@dataclass(frozen=True)
class Evidence:
    """`steps` are in the order drawn. `known` is what earlier labels say of the share of passes
    among agreements, or None if the objective does not balance the classes."""

    steps: Sequence[Duel | Tally]
    disagreement: float
    """Roughly how often the two differ. It sizes the bets, so it bears on power, not on error."""
    known: Counts | None = None
    margin: float = 0.0
    """The gain that must be exceeded."""

    @cached_property
    def duels(self) -> list[Duel]:
        return [step for step in self.steps if isinstance(step, Duel)]

    @cached_property
    def glances(self) -> list[Glance]:
        """At the start, and after each duel."""
        if not self.duels:
            return [Glance(1.0, False)]
        wealth = self._wealth(self.margin, 1)
        found = self._p_values(wealth), self._expected(wealth) <= _HOPELESS_WEALTH
        return [Glance(1.0, False), *map(Glance, *(part.tolist() for part in found))]

    def p_value(self, null: float, side: Literal[1, -1] = 1) -> float:
        """The least so far, for the hypothesis that the true gain is at most (or least) `null`."""
        return float(self._p_values(self._wealth(null, side)).min())

    def _p_values(self, wealth: Array) -> Array:
        return np.minimum(self._expected(1 / np.maximum(wealth, 1)), 1)

    @cached_property
    def estimate(self) -> float:
        if not self.duels:
            return 0.0
        share = self._beliefs[:, -1].mean(axis=0) @ self._shares[self._overall[-1]]
        gain, passed, weight, _, rows = self._columns
        worth = 0.5 / np.where(passed, share, 1 - share)
        return float(np.clip((gain * weight) @ worth / rows.sum(), -1, 1))

    def interval(self) -> Interval:
        """The gains that no look so far has ruled out."""
        low = root(lambda at: self.p_value(at) - 0.025, -1, self.estimate)
        high = root(lambda at: 0.025 - self.p_value(at, -1), self.estimate, 1)
        return Interval(self.estimate, min(low, self.estimate), max(high, self.estimate))

    def labels_to_settle(self, level: float, foreseen: float) -> int:
        """`foreseen` is the edge that was expected at the start."""
        if not self.duels:
            return labels_to_settle(foreseen, level)
        weight, rows = self._columns[2], self._columns[4]
        seen = (self.estimate - self.margin) * rows.sum() / weight.mean()
        edge = (seen + foreseen * _DRAWS_FORESEEN) / (len(weight) + _DRAWS_FORESEEN)
        needed = labels_to_settle(edge, level, max(self.glances[-1].p_value, level))
        return ceil(needed * len(self.steps) * float(weight @ weight / weight.sum() ** 2))

    @cached_property
    def _columns(self) -> Array:
        return np.array(self.duels, float).T

    @cached_property
    def _shares(self) -> Array:
        return np.array([0.5]) if self.known is None else _PASS_SHARES

    def _expected(self, values: Array) -> Array:
        """After each duel, the mean over the shares, by the belief that makes it greater."""
        values = np.take_along_axis(values, self._overall, axis=1)
        greater: Array = (self._beliefs * values).sum(axis=2).max(axis=0)
        return greater

    @cached_property
    def _overall(self) -> NDArray[np.intp]:
        """After each duel, for each share of passes among agreements, the nearest among all."""
        if self.known is None:
            return np.zeros((len(self.duels), 1), np.intp)
        _, passed, weight, _, rows = self._columns
        disputed = np.cumsum(weight)[:, None]
        rate = np.minimum(disputed / np.cumsum(rows)[:, None], 1)
        overall = rate * np.cumsum(weight * passed)[:, None] / disputed + (1 - rate) * self._shares
        return np.asarray(np.searchsorted(_BETWEEN_SHARES, overall))

    @cached_property
    def _beliefs(self) -> Array:
        """After each duel, how far the random labels favour each share of passes among agreements.

        One belief imagines one more pass, and the other one more fail, as Clopper and Pearson do.
        """
        if self.known is None:
            return np.ones((1, len(self.duels), 1))
        passes, rows = np.array([s if isinstance(s, Tally) else (0, 0) for s in self.steps]).T
        # A duel is weighed with all the random labels that come before the next one.
        at = [place for place, step in enumerate(self.steps) if isinstance(step, Duel)]
        ends = np.array([*at[1:], len(self.steps)]) - 1
        # Kish's count, as if a task's rows always had one label.
        scale = np.cumsum(rows) / np.maximum(np.cumsum(rows**2), 1)
        passed, failed = (
            before + (np.cumsum(since) * scale)[ends, None]
            for before, since in zip(self.known, (passes, rows - passes), strict=True)
        )
        logs = passed * np.log(self._shares) + failed * np.log1p(-self._shares)
        imagined = np.array([self._shares, 1 - self._shares])[:, None]
        beliefs = np.exp(logs - logs.max(axis=1, keepdims=True)) * imagined
        beliefs /= beliefs.sum(axis=2, keepdims=True)
        return np.asarray(beliefs)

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
        edges = np.minimum(_GAINS / max(self.disagreement, 0.01), _EDGES)
        wanted = edges / np.outer(usual, spread)[:, :, None]
        worst = np.outer(heaviest, 0.5 / np.minimum(shares, 1 - shares))
        stakes = np.minimum(wanted, _MOST_AT_RISK / worst[:, :, None])
        return (gain * weight)[:, None] * worth, stakes

    def _wealth(self, null: float, side: int) -> Array:
        """After each duel, under each share. A null gain is a toll on every row looked through."""
        gains, stakes = self._bets
        toll = side * null * self._columns[4][:, None, None] * stakes
        logs = np.cumsum(np.log1p(side * gains[:, :, None] * stakes) - toll, axis=0)
        wealth: Array = np.exp(np.minimum(logs, 300)) @ _BET_SHARES
        return wealth
