"""How often each finding on a run's dynamics is a false alarm, and how often it is missed."""

import astray_worlds as worlds
import numpy as np
import pytest

from gaugeblock.stats.dynamics import likeliest_return, outruns

RUNS = 300
NULLS = {
    "noisy twins": (worlds.noisy_twins, {}),
    "twins that slip a task at a time": (worlds.noisy_twins, {"rows_a_task": 8}),
    "five twins": (worlds.noisy_twins, {"versions": 5}),
    "half undone": (worlds.half_undone, {}),
    "steady progress": (worlds.steady_progress, {}),
    "no gain": (worlds.no_gain, {}),
    "equal gains": (worlds.equal_gains, {}),
}


@pytest.mark.parametrize("name", NULLS)
def test_false_alarms_stay_within_five_percent(name):
    world, options = NULLS[name]
    assert worlds.alarms(world, 100, RUNS, **options) <= 0.05 + 2 * (0.05 / RUNS) ** 0.5


@pytest.mark.parametrize("world", [worlds.swing, worlds.gamed], ids=["cycle", "lag"])
def test_a_planted_fault_is_found(world):
    assert worlds.alarms(world, 100, 100) >= 0.9


def test_shared_sources_are_told_from_strangers():
    assert (worlds.alarms(worlds.strangers, 0, RUNS), worlds.alarms(worlds.kin, 0, RUNS)) == (0, 1)


def test_grades_can_return_and_a_missing_verdict_is_no_disagreement():
    low, high, tasks = np.full(40, 2.0), np.full(40, 6.0), range(40)
    assert likeliest_return([low, high, low + 1], tasks).p_value < 0.001
    assert likeliest_return([low, high, high + 1], tasks).p_value > 0.5
    assert likeliest_return([low, np.full(40, np.nan), low], tasks) is None
    assert outruns(np.ones(40), np.full(40, np.nan)) == 1
