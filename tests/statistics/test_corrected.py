from dataclasses import replace
from statistics import fmean, median

import numpy as np
import pytest

from benchmarks.corrected_worlds import World, coverage_and_width, ours
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.stats.corrected import Correction, label_variance
from gaugeblock.stats.mean import labels_alone

SETTINGS = {
    "plain": {},
    "errs one way, rarely": {"recalls": (1, 0.86)},
    "gives no verdict on many fails": {"silent": 0.3},
    "clustered": {"per_task": 5},
    "labelled by task": {"per_task": 5, "whole_tasks": True},
    "graded": {"graded": True, "silent": 0.1},
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_truth_is_covered(setting):
    worlds = [World(m, n, rows=200, **SETTINGS[setting]) for m in (0.5, 0.9) for n in (30, 100)]
    covered = []
    for seed, world in enumerate(worlds):
        found = list(map(ours, world.files(250, seed)))
        least, most = (1, 5) if world.graded else (0, 1)
        assert all(least <= low < high <= most for low, high in found)
        covered.append(coverage_and_width(found, world.truth)[0])
    # So few runs pin down the mean; benchmarks/corrected.py holds each cell to 94%.
    assert fmean(covered) >= 0.94
    assert min(covered) >= 0.92


@pytest.mark.parametrize(("labels", "ppi_width"), [(30, 0.248), (100, 0.145)])
def test_it_is_about_as_narrow_as_ppi(labels, ppi_width):
    found = list(map(ours, World(0.5, labels).files(150)))
    assert coverage_and_width(found, 0.5)[1] <= 1.1 * ppi_width


def test_grades_on_another_scale_narrow_the_interval_as_much():
    [file] = World(0.5, 100, graded=True).files(1)
    rescaled = file._replace(verdicts=[100 - 7 * grade for grade in file.verdicts])
    useless = file._replace(verdicts=[3.0] * len(file.verdicts))
    assert ours(rescaled) == pytest.approx(ours(file))
    assert np.ptp(ours(file)) < 0.7 * np.ptp(ours(useless))


def test_copies_of_a_row_in_one_task_are_no_more_evidence():
    [file] = World(0.5, 30, rows=200).files(1)
    copied = Correction([(file.verdicts * 4, file.truths * 4, file.tasks * 4)]).interval()
    assert (copied.low, copied.high) == pytest.approx(ours(file))


@pytest.mark.parametrize("setting", ["plain", "labelled by task", "graded"])
@pytest.mark.parametrize("pilot", [60, 1500])
def test_the_labels_needed_give_about_that_precision(setting, pilot):
    world, chance = World(0.5, pilot, rows=1500, **SETTINGS[setting]), np.random.default_rng(1)
    wanted = 0.12 if world.graded else 0.07
    planned = [file.correction().labels_needed(wanted, world.rows) for file in world.files(25)]
    got = [np.ptp(ours(replace(world, labels=n).draw(chance))) / 2 for n in planned]
    assert median(got) == pytest.approx(wanted, rel=0.12)


def test_a_file_is_too_small_just_when_labelling_all_of_it_falls_short():
    world = World(0.5, 100, rows=1000, per_task=5)
    best = median(np.ptp(ours(file)) / 2 for file in replace(world, labels=1000).files(20))
    pilots = [file.correction() for file in world.files(20)]
    assert all(pilot.labels_needed(0.8 * best, 1000) is None for pilot in pilots)
    assert all(pilot.labels_needed(1.25 * best, 1000) for pilot in pilots)


@pytest.mark.parametrize("passes", [50, 90])
def test_labels_alone_give_the_precision_that_they_were_planned_for(passes):
    variance = label_variance([([1] * passes + [0] * (100 - passes), range(100))], passes / 100, 1)
    needed = labels_alone(variance, 1, 0.05)
    got = clustered_mean(
        np.arange(needed) < needed * passes / 100, range(needed), (0, 1)
    ).interval()
    assert (got.high - got.low) / 2 == pytest.approx(0.05, rel=0.05)
