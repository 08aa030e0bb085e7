"""What the labels say about the dimensions, and how probable they are under one account."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, lgamma
from typing import NamedTuple

import numpy as np

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.verdicts import worth
from gaugeblock.rules.expressions import Mask, Numbers
from gaugeblock.rules.values import Readings, Values, margin, weighted_mean
from gaugeblock.stats.clustered import codes
from gaugeblock.stats.logistic import fit_logistic, sigmoid

# How far the whole span of the mean may move a label, in logits or in units of a grade's noise.
_STEEPNESS = (5.0, 15.0, 50.0)
_FREE_INTERCEPT = 10.0**2
# Labels are taken to go against a true veto or priority about once in twenty times.
_SLIPS, _OBEYS = 1.0, 19.0
_FEWEST_TASKS = 3
LEAST_NOISE = 1e-4


class Fit(NamedTuple):
    slopes: Numbers
    log_evidence: float
    residuals: Numbers
    """Of the cases that are left to the weights."""


@dataclass(frozen=True)
class Testimony:
    """Labelled cases of which every dimension was read."""

    kind: Kind
    readings: Readings
    labels: Numbers
    """Grades; or 1 for a pass or a win for the first output, and a half for a tie."""
    tasks: Numbers
    positions: Sequence[int]
    """Among the cases that they were taken from."""

    @staticmethod
    def of(
        kind: Kind, readings: Readings, labels: Sequence[Verdict | None], tasks: Sequence[Hashable]
    ) -> Testimony:
        usable = readable(readings)
        said = {at: worth(v) for at, v in enumerate(labels) if v is not None and usable[at]}
        coded = codes([tasks[at] for at in said]).astype(float)
        return Testimony(kind, readings.only([*said]), np.array([*said.values()]), coded, [*said])

    def only(self, places: Sequence[int]) -> Testimony:
        readings, positions = self.readings.only(places), [self.positions[at] for at in places]
        return Testimony(self.kind, readings, self.labels[places], self.tasks[places], positions)

    @cached_property
    def targets(self) -> Numbers:
        """Grades are counted up from the lowest, in standard deviations."""
        if self.kind != "graded":
            return self.labels
        return np.asarray((self.labels - self.labels.min()) / (self.labels.std() or 1))

    @property
    def varies(self) -> bool:
        """Whether the labels tell any outputs apart."""
        return len({*self.labels, *[0.5] * (self.kind == "pairwise")}) > 1

    def unusual(self, readings: Readings) -> Mask:
        """By case and dimension: whether a pair differs, or an output is off these ones' median."""
        usual = np.zeros(len(readings.names))
        for place, seen in enumerate(self.readings.levels[0].T if self.kind != "pairwise" else ()):
            if len(known := seen[~np.isnan(seen)]):
                usual[place] = np.quantile(known, 0.5, method="nearest")
        return np.asarray(abs(margin(readings.levels) - usual) > 0)

    @cached_property
    def exercises(self) -> Numbers:
        """For each dimension, the tasks that put it to the test."""
        return np.array([len(set(self.tasks[its])) for its in self.unusual(self.readings).T], float)

    @property
    def shortfall(self) -> Numbers:
        return max(1, min(_FEWEST_TASKS, len(set(self.tasks)))) - self.exercises

    def exercised(self, among: Mask | None = None) -> Mask:
        cases = self if among is None else self.only(np.flatnonzero(among).tolist())
        return cases.shortfall <= 0

    def design(self, values: Values) -> Numbers:
        """A dimension that does not apply stands at the mean of the rest, as in a verdict."""
        levels = values.scaled(self.readings)
        weights = np.array([values.weights[name] + 1e-6 for name in self.readings.names])
        return margin(np.where(np.isnan(levels), weighted_mean(levels, weights)[..., None], levels))

    def fit(
        self,
        features: Numbers,
        rulings: Numbers,
        credit: float,
        steepness: Sequence[float] = _STEEPNESS,
    ) -> Fit:
        """Slopes of no less than 0, drawn towards equal. Each label counts for `credit` of one."""
        kept = np.ones(features.shape[1], bool)
        while True:
            tries = (self._fit(features[:, kept], rulings, credit, s) for s in steepness)
            best = max(tries, key=lambda fit: fit.log_evidence)
            if best.slopes.min(initial=inf) > 0:
                slopes = np.zeros(len(kept))
                slopes[kept] = best.slopes
                return best._replace(slopes=slopes)
            kept[np.flatnonzero(kept)[best.slopes.argmin()]] = False

    def _fit(self, features: Numbers, rulings: Numbers, credit: float, steepness: float) -> Fit:
        free, count = np.isnan(rulings), features.shape[1]
        design, targets = self.centred(features[free]), self.targets[free]
        prior = np.diag([*[0.0] * count, _FREE_INTERCEPT])
        prior[:count, :count] = (steepness / max(count, 1)) ** 2 * (1 + np.eye(count))
        design = np.column_stack([design, np.full(len(design), self.kind != "pairwise")])
        misses = abs(self.targets - rulings)[~free]
        if self.kind != "graded":
            slopes, evidence = fit_logistic(design, targets, np.zeros(count + 1), prior, credit)
            slips, obeys = credit * misses.sum(), credit * (1 - misses).sum()
            evidence += _log_beta(_SLIPS + slips, _OBEYS + obeys) - _log_beta(_SLIPS, _OBEYS)
            return Fit(slopes[:count], evidence, targets - sigmoid(design @ slopes))
        # Bayesian regression, with the size of the noise integrated out.
        precision = np.linalg.inv(prior)
        curvature = credit * design.T @ design + precision
        slopes = np.linalg.solve(curvature, credit * design.T @ targets).astype(float)
        residuals, labels = targets - design @ slopes, credit * len(free)
        squares = credit * (residuals @ residuals + misses @ misses) + slopes @ precision @ slopes
        misfit = labels * np.log(squares + LEAST_NOISE * labels)
        freedom = np.linalg.slogdet(prior @ curvature)[1]
        return Fit(slopes[:count], -float(misfit + freedom) / 2, residuals)

    def centred(self, figures: Numbers) -> Numbers:
        """A pair has a natural zero: no lead."""
        is_free = self.kind != "pairwise" and len(figures)
        return np.asarray(figures - figures.mean(axis=0)) if is_free else figures

    def credit(self, values: Values) -> float:
        """What one label is worth, since those of one task tend to err together."""
        rulings = values.rulings(self.readings)
        free = np.isnan(rulings)
        design = self.design(values)[:, self.exercised(free)]
        _, tasks, sizes = np.unique(self.tasks[free], return_inverse=True, return_counts=True)
        if not design.size or sizes.max() == 1:
            return 1.0
        pulls = self.centred(design[free]) * self.fit(design, rulings, 1.0).residuals[:, None]
        by_task = np.zeros((len(sizes), design.shape[1]))
        np.add.at(by_task, tasks, pulls)
        seen = ((by_task**2).sum(axis=0) / ((pulls**2).sum(axis=0) + 1e-12)).max()
        # Few tasks cannot show how alike their rows are, so they are taken to be much alike.
        inflation = (len(sizes) * seen + 2 * sizes.mean()) / (len(sizes) + 1)
        return float(1 / np.clip(inflation, 1, sizes.max()))


def readable(readings: Readings) -> Mask:
    usable: Mask = np.asarray((~np.isnan(readings.levels)).any(axis=2).all(axis=0))
    usable[[at for at, _ in readings.faults]] = False
    return usable


def _log_beta(one: float, other: float) -> float:
    return lgamma(one) + lgamma(other) - lgamma(one + other)
