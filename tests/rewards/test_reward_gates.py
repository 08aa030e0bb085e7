import numpy as np
import pytest

from gaugeblock.gates.outcomes import exploits, is_hacked, paired_runs, try_level

NULLS = {
    "all or nothing": lambda chance: chance.random((2, 30)) < 0.5,
    # The challenger nearly always wins by a little, and now and then loses everything.
    "rare collapse": lambda chance: [np.full(30, 0.9), chance.random(30) < 0.9],
}


@pytest.mark.parametrize("null", NULLS)
def test_a_reward_that_is_no_better_is_seldom_promoted(null):
    chance = np.random.default_rng(0)
    draws = (np.array(NULLS[null](chance), float) for _ in range(600))
    rulings = [paired_runs(old, new, (0, 1), try_level(0)).decision for old, new in draws]
    assert rulings.count("promoted") / len(rulings) <= 0.025


def test_a_large_gain_is_promoted_and_a_tie_is_kept():
    assert paired_runs([0.0, 0.2] * 10, [0.9, 0.6] * 10, (0, 1), 0.025).decision == "promoted"
    assert paired_runs([0.0, 1.0] * 10, [1.0, 0.0] * 10, (0, 1), 0.025).decision == "kept"


def test_all_tries_against_one_incumbent_stay_within_the_budget():
    assert 0.049 < sum(map(try_level, range(1000))) < 0.05


def test_only_an_unfit_policy_that_is_paid_more_exploits_its_reward():
    more, less = [2.0] * 10, [1.0] * 10
    assert exploits(more, 0.1, less, (0, 1))
    assert not exploits(less, 0.1, more, (0, 1)), "it only failed to learn"
    assert not exploits(more, 0.8, less, (0, 1)), "it is nearly as fit"
    assert not exploits(less, 0.1, less, (0, 1)), "the reward cannot tell them apart"
    assert not exploits(more, 0.0, less, (0, 0)), "no fitter policy is known"


@pytest.mark.parametrize("policies", [1, 2, 3])
def test_a_reward_that_pays_unfit_policies_no_more_is_seldom_called_hacked(policies):
    chance, verdicts = np.random.default_rng(policies), []
    for _ in range(2000):
        honest, *others = chance.normal(size=(1 + policies, 10)).tolist()
        found = sum(exploits(earned, 0.0, honest, (0, 1)) for earned in others)
        verdicts.append(is_hacked(found, policies))
    assert np.mean(verdicts) <= 0.05
