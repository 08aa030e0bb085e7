from math import comb
from statistics import fmean

import numpy as np
import pytest
from msgspec.structs import astuple

from gaugeblock.gates.objective import Labels
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.mean import Mean, mean_of_parts


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (12, 3), (30, 18), (60, 5)])
def test_on_single_rows_the_test_is_the_exact_sign_test(wins, losses):
    rows = [1] * wins + [-1] * losses + [0] * 20
    exact = sum(comb(wins + losses, k) for k in range(losses + 1)) / 2 ** (wins + losses)
    assert clustered_mean(rows, range(len(rows)), (-1, 1)).p_value() == pytest.approx(
        exact, rel=0.03
    )


def test_a_first_step_that_lands_on_a_pole_does_not_end_the_search():
    shares = [0.07500000000000001] * 3

    def p_value(nudge):
        contributions = [0.025, 0.05, 0.07500000000000001 + nudge]
        return Mean(0.5, contributions, shares, [4, 5, 2], -1, 1).p_value()

    assert p_value(0) == pytest.approx(p_value(1e-7), rel=1e-4)


def test_copies_of_a_row_in_one_task_are_no_more_evidence():
    rows = [1] * 12 + [-1] * 3 + [0] * 5
    once = clustered_mean(rows, range(20), (-1, 1))
    tenfold = clustered_mean(rows * 10, list(range(20)) * 10, (-1, 1))
    assert tenfold.p_value() == pytest.approx(once.p_value())


def clustered_draws(chance, rate, tasks, rows):
    """Rows that mostly share their task's outcome."""
    shared = np.repeat(chance.random(tasks) < rate, rows)
    own = chance.random(tasks * rows) < rate
    return np.where(chance.random(tasks * rows) < 0.8, shared, own), np.repeat(
        range(tasks), rows
    ).tolist()


@pytest.mark.parametrize("rate", [0.5, 0.9])
@pytest.mark.parametrize(("tasks", "rows"), [(30, 1), (30, 5), (100, 5)])
def test_a_rate_is_covered(rate, tasks, rows):
    chance = np.random.default_rng(0)
    found = [
        clustered_mean(*clustered_draws(chance, rate, tasks, rows), (0, 1)).interval()
        for _ in range(200)
    ]
    assert fmean(interval.low <= rate <= interval.high for interval in found) >= 0.94
    assert fmean(interval.high - interval.low for interval in found) < 2.2 / tasks**0.5


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_a_gain_in_balanced_accuracy_is_covered(rate):
    chance = np.random.default_rng(0)

    def is_covered():
        passes, tasks = clustered_draws(chance, rate, 60, 3)
        old, new = (passes == clustered_draws(chance, p, 60, 3)[0] for p in (0.7, 0.85))
        truth, old, new = (np.where(said, "pass", "fail").tolist() for said in (passes, old, new))
        interval = Labels("pass_fail", truth, tasks).gain(old, new).interval()
        return interval.low <= 0.15 <= interval.high

    assert fmean(is_covered() for _ in range(200)) >= 0.94


@pytest.mark.parametrize("levels", [2, 5, 10**6])
def test_rows_in_parts_give_the_interval_that_they_do_as_arrays(levels):
    rng = np.random.default_rng(levels)
    tasks = np.sort(rng.integers(0, 3000, 9000))
    values = rng.integers(0, levels, 9000) / (levels - 1)
    parts = [(values[of].tolist(), tasks[of].tolist()) for of in (tasks < 700, tasks >= 700)]
    whole, parted = clustered_mean(values, tasks, (0, 1)), mean_of_parts(parts, (0, 1))
    assert astuple(parted.interval()) == pytest.approx(astuple(whole.interval()), abs=1e-6)
