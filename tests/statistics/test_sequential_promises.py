"""Seeded simulations of the sequential gate, with a look after every label."""

from statistics import fmean, median

import pytest

from benchmarks.sequential_worlds import NO_BETTER, World
from gaugeblock.gates.sequential import Evidence, labels_to_settle

BETTER = World((0.75, 0.75), (0.87, 0.87), pass_rate=0.6, known=60)


def promoted(world, runs, level, **options):
    return fmean(world.run(seed, level, **options).decision == "promoted" for seed in range(runs))


@pytest.mark.parametrize(
    "name",
    [
        "independent errors",
        "better only on small tasks",
        "better by just the margin",
        "more lenient, pass rate 0.5, 60 labels before",
        "more lenient, pass rate 0.9, 0 labels before",
        "stricter, pass rate 0.7, 60 labels before",
        "more lenient, 80 labels half of them fails",
        "the same, with weak judges",
    ],
)
def test_a_finalist_that_is_no_better_is_promoted_no_more_often_than_the_level(name):
    # A wide level, so that few runs would show an excess.
    assert promoted(NO_BETTER[name], 150, 0.2, gives_up=False, most=50) <= 0.2


def test_a_lenient_finalist_would_win_if_the_classes_were_not_balanced():
    world = NO_BETTER["more lenient, pass rate 0.9, 0 labels before"]
    endings = (world.run(seed, 1e-9, gives_up=False, most=50) for seed in range(20))
    plain = (Evidence(ending.evidence.duels, 0.2) for ending in endings)
    assert fmean(evidence.p_value(0) <= 0.045 for evidence in plain) > 0.8


def test_a_better_finalist_is_mostly_promoted_in_about_the_labels_foretold():
    endings = [BETTER.run(seed, 0.045) for seed in range(80)]
    foretold = labels_to_settle(0.12 / 0.315, 0.045)
    assert fmean(ending.decision == "promoted" for ending in endings) >= 0.85
    assert foretold / 1.5 <= median(ending.labels for ending in endings) <= 1.5 * foretold


def test_a_worse_finalist_is_given_up_within_a_few_labels():
    endings = [World((0.85, 0.85), (0.75, 0.75), known=60).run(seed, 0.045) for seed in range(40)]
    assert {ending.decision for ending in endings} == {"kept"}
    assert median(ending.labels for ending in endings) <= 25


@pytest.mark.parametrize("uneven", [False, True])
def test_the_interval_at_the_stop_covers_the_true_gain(uneven):
    world = World((0.7, 0.8), (0.9, 0.8), pass_rate=0.7, known=30, uneven=uneven)
    stops = [world.run(seed, 0.045, most=50).evidence for seed in range(100)]
    assert fmean(min(e.p_value(0.1), e.p_value(0.1, -1)) > 0.025 for e in stops) >= 0.95
    interval = stops[0].interval()
    assert stops[0].p_value(interval.low) == pytest.approx(0.025, rel=0.01)
    assert stops[0].p_value(interval.high, -1) == pytest.approx(0.025, rel=0.01)
    assert fmean(evidence.estimate for evidence in stops) == pytest.approx(0.1, abs=0.04)
