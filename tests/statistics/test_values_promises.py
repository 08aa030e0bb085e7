"""What is promised about inferred values, on labellers whose values are known."""

import numpy as np
import pytest

from benchmarks.values_worlds import EQUAL, WORLDS, World, draw, held, inferred, narrowed
from gaugeblock.search.values.doubt import Doubt
from gaugeblock.search.values.testimony import Testimony as Said


def said(world, seed):
    weights, *cases = draw(world, seed)
    return weights, Said.of(world.kind, *cases)


@pytest.mark.parametrize(
    "name", ["pairs without noise", "pairs, two weights of 0", "ratings, 6 alike to a task"]
)
def test_the_ranges_hold_the_true_weights(name):
    runs = (said(WORLDS[name], seed) for seed in range(15))
    covered, width = np.mean([held(Doubt(one, EQUAL), weights) for weights, one in runs], axis=0)
    assert covered >= 0.9
    assert width < 0.35


def test_chosen_pairs_narrow_the_ranges_faster_than_random_ones():
    world = World(sureness=30)
    chosen, random = (
        np.mean([narrowed(world, seed, is_chosen, asked=20)[1] for seed in range(8)])
        for is_chosen in (True, False)
    )
    assert chosen < 0.85 * random


def test_equal_weights_are_not_dressed_up():
    world = World(weights=(0.25,) * 4, labels=50)
    found = [inferred(said(world, seed)[1]).values for seed in range(12)]
    assert sum(set(one.weights.values()) == {0.25} for one in found) >= 10
    assert sum(bool(one.vetoes or one.priorities) for one in found) <= 1
