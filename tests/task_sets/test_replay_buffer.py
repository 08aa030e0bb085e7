from collections import Counter

import numpy as np
import pytest

from gaugeblock.methods.accel import Settings
from gaugeblock.search.replay import Buffer
from gaugeblock.search.rl.episodes import Episode


def held(staleness=0.0):
    buffer = Buffer(3, 0.5, staleness)
    buffer.offer([("low", 0.1), ("high", 0.9), ("middle", 0.5)])
    return buffer


def test_chances_mix_rank_with_staleness():
    buffer = held(0.3)
    buffer.draws, buffer.drawn_at = 4, {"low": 1, "high": 4, "middle": 3}
    ranked = np.array([1 / 9, 1, 1 / 4])
    expected = 0.7 * ranked / ranked.sum() + 0.3 * np.array([3, 0, 1]) / 4
    assert buffer.chances() == pytest.approx(expected)


def test_draws_follow_the_chances_and_staleness_revisits_the_lowest():
    def lows(staleness):
        buffer, chance = held(staleness), np.random.default_rng(0)
        return Counter(buffer.draw(1, chance)[0] for _ in range(1000))["low"] / 1000

    assert lows(0) == pytest.approx(4 / 49, abs=0.025)
    assert lows(0.5) > 0.2


def test_a_newcomer_displaces_the_least_likely_unless_it_scores_lower():
    buffer = held()
    assert buffer.offer([("worse", 0.05), ("equal", 0.1), ("high", 0.2)]) == ["equal"]
    assert buffer.scores == {"high": 0.2, "middle": 0.5, "equal": 0.1}


def test_a_stale_level_outlasts_a_better_one_just_drawn():
    buffer = held(0.9)
    buffer.draws, buffer.drawn_at = 9, {"low": 0, "high": 9, "middle": 9}
    buffer.offer([("new", 0.6)])
    assert set(buffer.scores) == {"low", "high", "new"}


def test_both_regrets_by_hand():
    episode = Episode([0, 1, 2], [0, 0], [0.0, 1.0], [0.9, 0.2, 0.0], True)
    loss = Settings(regret="positive-value-loss", discount=1, trace=0.5)
    # The advantages are -0.7 + 0.5 * 0.8, and 0.8.
    assert loss.regret_of(episode, 1) == pytest.approx(0.4)
    assert Settings().regret_of(episode, 2) == pytest.approx(2 - 0.55)
