"""The weights that fit the labels, and the case whose label would narrow them most."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gaugeblock.core.cases import Verdict
from gaugeblock.core.intervals import Interval
from gaugeblock.rules.expressions import Numbers
from gaugeblock.rules.values import Readings, Values, margin, weighted_mean
from gaugeblock.search.development import Development
from gaugeblock.search.values.testimony import LEAST_NOISE, Testimony, readable
from gaugeblock.stats.logistic import sigmoid

_USUAL_STEEPNESS, _STEEPNESS_SPREAD, _INTERCEPT_SPREAD = 8.0, 1.5, 5.0
_FEWEST_WALKERS, _STEPS_A_PARAMETER, _SNAPSHOTS = 48, 30, 16
# No draw is ever exactly 0 or 1, so a range that ends this share of its width from one reaches it.
_REACH = 0.1


class Doubt:
    """Draws of the weights, given the vetoes and priorities. Beforehand, all are equally likely."""

    def __init__(self, said: Testimony, values: Values) -> None:
        self._said, self._values = said, values
        free = np.isnan(values.rulings(said.readings))
        self._told = said.exercised(free)
        free &= ~np.isnan(values.scaled(said.readings)[..., self._told]).all(axis=2).any(axis=0)
        self._levels = values.scaled(said.readings)[:, free][..., self._told]
        self._targets, self._credit = said.targets[free][:, None], said.credit(values)
        self._draws = _walk(self._log_density, self._start()) if self._told.any() else None

    def _start(self) -> Numbers:
        said, values = self._said, self._values
        design = said.design(values)[:, self._told]
        slopes = said.fit(design, values.rulings(said.readings), self._credit).slopes
        level = self._targets.mean() if said.kind == "graded" else 0.0
        return np.append(np.log(slopes + 0.02 * slopes.sum() + 0.01), level)

    def _predictions(self, draws: Numbers, levels: Numbers) -> Numbers:
        """Grades or logits, by case and draw. A draw is log slopes, and then an intercept."""
        slopes = np.exp(draws[:, :-1]).T
        means = margin(weighted_mean(levels, slopes))
        if self._said.kind == "pairwise":
            return np.asarray(means * slopes.sum(axis=0))
        own = means if levels is self._levels else margin(weighted_mean(self._levels, slopes))
        return np.asarray((means - own.mean(axis=0)) * slopes.sum(axis=0) + draws[:, -1])

    def _log_density(self, draws: Numbers) -> Numbers:
        predicted, targets = self._predictions(draws, self._levels), self._targets
        if self._said.kind == "graded":
            fit = -len(targets) / 2 * np.log(((targets - predicted) ** 2).mean(0) + LEAST_NOISE)
        else:
            losses = np.maximum(predicted, 0) + np.log1p(np.exp(-abs(predicted)))
            fit = (targets * predicted - losses).sum(axis=0)
        total = np.log(np.exp(draws[:, :-1]).sum(axis=1))
        prior = (draws[:, :-1] - total[:, None]).sum(axis=1)
        prior -= ((total - np.log(_USUAL_STEEPNESS)) / _STEEPNESS_SPREAD) ** 2 / 2
        return np.asarray(self._credit * fit + prior - (draws[:, -1] / _INTERCEPT_SPREAD) ** 2 / 2)

    def ranges(self) -> dict[str, Interval]:
        """The shares of the weight that fit. Any does, for a dimension that is not exercised."""
        names = self._said.readings.names
        own = np.array([self._values.share(name) for name in names])
        found = np.array([own, np.zeros_like(own), np.ones_like(own)])
        if self._draws is not None:
            middle, low, high = np.quantile(_shares(self._draws), [0.5, 0.025, 0.975], axis=0)
            reach = _REACH * (high - low)
            ends = low * (low > reach), np.where(1 - high > reach, high, 1)
            found[:, self._told] = np.array([middle, *ends]) * (own[self._told].sum() or 1)
        middle, low, high = (100 * found).round(6)
        rounded = np.array([middle.round(), np.floor(low), np.ceil(high)]) / 100
        return {name: Interval(*one) for name, one in zip(names, rounded.T.tolist(), strict=True)}

    def trade_off(self) -> tuple[str, str] | None:
        """The two dimensions between which weight could move furthest."""
        if self._draws is None or self._told.sum() < 2:
            return None
        shares, names = _shares(self._draws), np.array(self._said.readings.names)[self._told]
        spreads = (shares[:, :, None] - shares[:, None, :]).std(axis=0)
        one, other = divmod(int(spreads.argmax()), len(names))
        return str(names[one]), str(names[other])

    def narrowing(
        self, readings: Readings, among: Sequence[int], asked: Collection[int] = ()
    ) -> Iterator[int]:
        """Cases by how much of the weights' variance a label would remove, after those before.

        First come any that would exercise a dimension for which the labels have too few.
        """
        cases = [*asked, *among]
        found = readings.only(cases)
        is_open = readable(readings)[cases] & np.isnan(self._values.rulings(found))
        shares, answers, noise = self._answers(found)
        answers *= is_open[:, None]
        news, wanted = self._said.unusual(found).astype(float), self._said.shortfall
        left = np.arange(len(cases)) >= len(asked)
        for turn in range(len(cases)):
            spreads = (answers**2).mean(axis=1) + noise
            removed = ((answers @ shares / len(shares)) ** 2).sum(axis=1) / spreads
            worth = np.where(left, removed + is_open * (news @ (wanted > 0)), -1)
            at = turn if turn < len(asked) else int(worth.argmax())
            # Take out of every draw what this label is expected to settle.
            settled = answers[at] / (len(shares) * (spreads[at] + np.sqrt(spreads[at] * noise[at])))
            shares -= np.outer(answers[at], settled @ shares)
            answers -= np.outer(answers @ settled, answers[at])
            left[at], wanted = False, wanted - news[at]
            if turn >= len(asked):
                yield cases[at]

    def _answers(self, readings: Readings) -> tuple[Numbers, Numbers, Numbers]:
        """How the draws differ on the weights and on each case's label, and that label's noise."""
        count = readings.levels.shape[1]
        if self._draws is None:
            return np.zeros((1, 1)), np.zeros((count, 1)), np.ones(count)
        levels = self._values.scaled(readings)[..., self._told]
        answers = np.nan_to_num(self._predictions(self._draws, levels))
        if self._said.kind == "graded":
            misses = self._targets - self._predictions(self._draws, self._levels)
            noise = np.full(count, (misses**2).mean())
        else:
            answers = sigmoid(answers)
            noise = (answers * (1 - answers)).mean(axis=1)
        shares = _shares(self._draws)
        return shares - shares.mean(0), answers - answers.mean(1)[:, None], noise + LEAST_NOISE


@dataclass(frozen=True)
class Narrower:
    """Chooses cases to label, for a criterion whose aggregation weighs its dimensions."""

    data: Development
    readings: Readings
    values: Values

    def choices(
        self, labels: Sequence[Verdict | None], asked: Collection[int], among: Sequence[int]
    ) -> Iterator[int]:
        said = Testimony.of(self.data.kind, self.readings, labels, self.data.batch.tasks)
        if not said.varies:
            return iter(among)
        due = [at for at in asked if labels[at] is None]
        return Doubt(said, self.values).narrowing(self.readings, among, due)


def _shares(draws: Numbers) -> Numbers:
    slopes = np.exp(draws[:, :-1])
    return np.asarray(slopes / slopes.sum(axis=1, keepdims=True))


def _walk(log_density: Callable[[Numbers], Numbers], start: Numbers) -> Numbers:
    """Differential-evolution Monte Carlo: each half of the walkers steps by the other's spread."""
    chance, size = np.random.default_rng(0), len(start)
    half = max(_FEWEST_WALKERS, 4 * size) // 2
    walkers = start + 0.2 * chance.standard_normal((2, half, size))
    density = np.array([log_density(walkers[0]), log_density(walkers[1])])
    steps, snapshots = _STEPS_A_PARAMETER * (size + 2), []
    for step in range(steps):
        for own in (0, 1):
            one, other = walkers[1 - own][chance.integers(half, size=(2, half))]
            reach = chance.uniform(0, 2.38 * np.sqrt(2 / size), (half, 1))
            moved = np.clip(walkers[own] + reach * (one - other), -30, 30)
            found = log_density(moved)
            is_taken = np.log(chance.random(half)) < found - density[own]
            walkers[own, is_taken], density[own, is_taken] = moved[is_taken], found[is_taken]
        if step >= steps // 2 and not (steps - step) % (steps // 2 // _SNAPSHOTS):
            snapshots.append(walkers.reshape(-1, size).copy())
    return np.concatenate(snapshots)
