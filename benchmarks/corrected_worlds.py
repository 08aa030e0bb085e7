"""Simulated files whose true mean is known, for the corrected rate's benchmark and tests."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gaugeblock.stats.corrected import Correction


class File(NamedTuple):
    verdicts: list
    truths: list
    """None where a row is unlabelled."""
    tasks: list
    bounds: tuple

    def correction(self):
        return Correction([self[:3]], self.bounds)


@dataclass(frozen=True)
class World:
    mean: float
    """The pass rate or, for grades from 1 to 5, the mean grade's place on that scale."""
    labels: int
    recalls: tuple[float, float] = (0.85, 0.85)
    """How often the judge is right about a pass, and about a fail."""
    rows: int = 1000
    per_task: int = 1
    alike: float = 0.8
    """The chance that a row shares its task's luck."""
    whole_tasks: bool = False
    """Whether labels come in whole tasks, rather than in single rows."""
    silent: float = 0.0
    """The share of fails that get no verdict. A quarter as many passes get none."""
    graded: bool = False

    @property
    def truth(self):
        return 1 + 4 * self.mean if self.graded else self.mean

    def draw(self, chance):
        def luck():
            shared = np.repeat(chance.random(self.rows // self.per_task), self.per_task)
            return np.where(chance.random(self.rows) < self.alike, shared, chance.random(self.rows))

        if self.graded:
            truths = 1.0 + sum(luck() < self.mean for _ in range(4))
            passes = truths > 3
            verdicts = np.clip(truths + 0.5 + 2 * (luck() - 0.5), 1, 5).astype(object)
        else:
            truths = passes = luck() < self.mean
            is_right = luck() < np.where(passes, *self.recalls)
            verdicts = np.where(passes == is_right, "pass", "fail").astype(object)
        verdicts[luck() < self.silent * np.where(passes, 0.25, 1)] = None
        order = np.arange(self.rows) if self.whole_tasks else chance.permutation(self.rows)
        known = np.where(order < self.labels, truths.astype(float), None)
        tasks = np.arange(self.rows) // self.per_task
        bounds = (1, 5) if self.graded else (0, 1)
        return File(verdicts.tolist(), known.tolist(), tasks.tolist(), bounds)

    def files(self, count, seed=0):
        chance = np.random.default_rng(seed)
        return (self.draw(chance) for _ in range(count))


def ours(file):
    interval = file.correction().interval()
    return interval.low, interval.high


def coverage_and_width(intervals, truth):
    return (
        fmean(low <= truth <= high for low, high in intervals),
        fmean(high - low for low, high in intervals),
    )
