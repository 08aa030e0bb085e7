"""Seeded simulations of what `compare` promises."""

import numpy as np
import pytest

from benchmarks.compare_coverage import SHAPES, coverage, false_flips
from gaugeblock.stats.changes import change_interval, holm
from gaugeblock.stats.clustered import clustered_mean


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("tasks", "rate"), [(30, 0.9), (100, 0.5)])
def test_intervals_cover(tasks, rate, shape):
    assert np.mean(list(coverage(tasks, rate, shape, runs=120).values())) >= 0.95


def test_systems_that_tie_rarely_make_a_significant_flip():
    assert false_flips(systems=6, tasks=100, runs=100) <= 0.05


def test_a_change_on_shared_tasks_has_the_gates_interval():
    before, after = (np.random.default_rng(0).random((2, 60)) < 0.7).astype(float)
    ours = change_interval(before, after, (0, 1))
    theirs = clustered_mean(after - before, range(60), (-1, 1)).interval()
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=1e-3)


def test_repeating_rows_narrows_no_interval(project):
    rows = [
        {"input": f"Q{n}", "output": system, "system": system, "judge.a": n % period > 0}
        for system, period in (("old", 2), ("new", 3))
        for n in range(30)
    ]
    assert project.compare(10 * rows).system == project.compare(rows).system


def test_holm_allows_for_the_tests_that_are_not_given():
    assert holm([0.02, 0.001, 0.021], tests=5) == pytest.approx([0.08, 0.005, 0.08])
