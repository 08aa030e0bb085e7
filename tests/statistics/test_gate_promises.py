"""Seeded simulations of what the gate promises, each beside a control that breaks the promise."""

from statistics import fmean

import numpy as np
import pytest

from benchmarks.gate_worlds import BETTER, NO_BETTER, Trial, World, through_the_gate
from gaugeblock.gates.budget import LIFETIME, Look, plan_look
from gaugeblock.gates.objective import Labels
from gaugeblock.gates.paired import detectable_gain, paired_gate
from gaugeblock.stats.clustered import clustered_mean


def promotion_rate(world, sets, level=None):
    return fmean(through_the_gate(Trial(world, seed), level)[0] for seed in range(sets))


@pytest.mark.parametrize("world", NO_BETTER.values(), ids=NO_BETTER)
def test_twenty_challengers_that_are_no_better_rarely_win(world):
    assert promotion_rate(world, 300) <= 0.05


@pytest.mark.parametrize(
    "name", ["independent errors", "adapts to decisions", "adapts to reported gains"]
)
def test_without_the_budget_they_often_would(name):
    assert promotion_rate(NO_BETTER[name], 100, level=0.03) > 0.12


def test_a_plain_sign_test_would_promote_a_challenger_that_is_only_more_lenient():
    trials = [Trial(NO_BETTER["more lenient, pass rate 0.8"], seed) for seed in range(100)]
    gains = [(t.challenger(0) == t.passes).astype(int) - (t.incumbent == t.passes) for t in trials]
    assert fmean(clustered_mean(g, range(len(g)), (-1, 1)).p_value() <= 0.03 for g in gains) > 0.5


def test_a_clearly_better_challenger_wins_at_the_first_try():
    assert promotion_rate(BETTER, 1000) >= 0.9


def test_the_gain_said_to_be_detectable_is_mostly_detected():
    gain = detectable_gain(100, disagreement=0.34, level=0.03)
    assert promotion_rate(World((0.7, 0.7), (0.7 + gain, 0.7 + gain), tries=1), 400) >= 0.7


def test_the_whole_tree_of_decisions_stays_within_the_budget():
    def worst_case(looks, depth):
        if not depth:
            return 0
        look = plan_look(looks, str(depth), {1: 100})
        refused = 2 * worst_case([*looks, look], depth - 1)
        return refused + max(
            look.level, worst_case([*looks, look._replace(promoted=True)], depth - 1)
        )

    assert 0.045 < worst_case([], 9) <= LIFETIME


def test_all_the_looks_at_one_finalist_stay_within_the_budget_however_labels_arrive():
    def is_ever_promoted(seed):
        trial = Trial(World(tasks=400), seed)
        truth, old, new = map(trial.words, (trial.passes, trial.incumbent, trial.challenger(0)))
        looks = []
        for batches in range(1, 11):
            looks.append(plan_look(looks, "finalist", dict.fromkeys(range(batches), 40)))
            read = slice(40 * looks[-1].gate_sets[0], 40 * batches)
            labels = Labels("pass_fail", truth[read], range(400)[read])
            if paired_gate(labels, old[read], new[read], looks[-1].level).decision == "promoted":
                return True
        assert sum(look.level for look in looks) <= LIFETIME
        return False

    assert fmean(map(is_ever_promoted, range(300))) <= 0.05


def test_new_budget_covers_only_the_new_labels():
    worn = [Look(str(attempt), [1], 0.03 * 0.2**attempt) for attempt in range(6)]
    look = plan_look(worn, "new", {1: 100, 2: 100})
    assert (list(look.gate_sets), look.level) == ([2], pytest.approx(0.03))
    assert plan_look(worn, "new", {1: 100, 2: 3}).level < 1e-5


@pytest.mark.parametrize(
    ("kind", "miss_cost"), [("pairwise", None), ("graded", None), ("pass_fail", 4.0)]
)
def test_the_other_objectives_hold_their_level(kind, miss_cost):
    chance = np.random.default_rng(0)
    answers = {
        "pairwise": ["a", "b", "tie"],
        "graded": [1.0, 2.0, 5.0],
        "pass_fail": ["pass", "fail"],
    }[kind]

    def is_promoted():
        truth = chance.choice(answers, 60)
        old, new = (
            np.where(chance.random(60) < 0.5, truth, chance.choice(answers, 60)).tolist()
            for _ in "ab"
        )
        labels = Labels(kind, truth.tolist(), range(60), miss_cost)
        return paired_gate(labels, old, new, 0.03).decision == "promoted"

    assert fmean(is_promoted() for _ in range(1000)) <= 0.035


def test_ties_constants_abstentions_and_margins():
    labels = Labels("pass_fail", ["pass", "fail"] * 50, range(100))
    right, wrong = labels.values, ["fail", "pass"] * 50

    def decision(old, new, margin=0.0):
        return paired_gate(labels, old, new, 0.03, margin).decision

    assert decision(right, right) == "kept"
    assert decision(wrong, ["pass"] * 100) == "kept"
    assert decision(right[:80] + wrong[80:], right[:60] + [None] * 40) == "kept"
    assert decision(right[:80] + wrong[80:], right) == "promoted"
    assert decision(right[:80] + wrong[80:], right, margin=0.15) == "undecided"
