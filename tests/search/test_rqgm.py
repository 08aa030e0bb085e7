from collections import Counter

import numpy as np
import pytest

from benchmarks import coevolve_gates as gates
from benchmarks.coevolve_scale import Coins, judged_again, own_counts, summed_upwards
from gaugeblock.gates.best_belief import best_belief, best_belief_gate
from gaugeblock.methods.rqgm import RedQueen, Settings, checkpoints
from gaugeblock.search.archive import Archive, Measure, Record

TASKS = list("abcdefghij")


def archive_of(*measures):
    return Archive(measures, np.random.default_rng(0))


def fill(archive, node, measure, successes, failures=0, unjudged=0):
    results = [True] * successes + [False] * failures + [None] * unjudged
    for task, success in enumerate(results):
        archive.record(Record(node, measure, str(task), success))


@pytest.mark.parametrize(
    ("successes", "failures", "belief"),
    [(17, 13, 0.418), (70, 54, 0.4905), (9, 1, 0.636), (60, 40, 0.517), (0, 0, 0.05)],
)
def test_best_belief_gives_the_published_values(successes, failures, belief):
    assert best_belief(successes, failures) == pytest.approx(belief, abs=5e-4)


@pytest.mark.parametrize("count", [1, 50, 100_000])
def test_best_belief_is_exact_at_the_ends(count):
    assert best_belief(count, 0) == pytest.approx(0.05 ** (1 / (count + 1)), abs=1e-5)
    assert best_belief(0, count) == pytest.approx(1 - 0.95 ** (1 / (count + 1)), abs=1e-5)


def test_under_best_belief_one_answer_wins_but_a_tie_or_a_margin_keeps():
    labels = gates.labels(20)
    right = list(labels.values)
    one_wrong, another_wrong = [None, *right[1:]], [*right[:-1], None]
    assert best_belief_gate(labels, one_wrong, right)[0]
    assert not best_belief_gate(labels, one_wrong, another_wrong)[0]
    assert not best_belief_gate(labels, one_wrong, right, margin=0.1)[0]
    assert not best_belief_gate(gates.labels(4), [None] * 4, right[:4])[0]


def test_utility_is_the_mean_over_tasks_and_then_over_roles():
    archive = archive_of(Measure("x", "x", TASKS), Measure("y", "y", TASKS))
    fill(archive, 0, "x", 9, 1)
    assert (archive.utility(0), archive.belief(0)) == (None, 0)
    fill(archive, 0, "y", 0, 2)
    assert archive.utility(0) == pytest.approx(0.45)
    assert archive.belief(0, "x") == best_belief(9, 1)


def test_with_roles_tried_equally_belief_is_the_papers():
    archive = archive_of(Measure("x", "x", TASKS), Measure("y", "y", TASKS))
    fill(archive, 0, "x", 9, 6)
    fill(archive, 0, "y", 8, 7)
    assert archive.belief(0) == best_belief(17, 13)


def test_a_missing_verdict_is_no_failure_and_earns_no_belief():
    archive = archive_of(Measure("x", "x", TASKS))
    fill(archive, 0, "x", 4, unjudged=6)
    assert (archive.utility(0), archive.clades.tolist()) == (1, [[4], [0]])
    assert archive.belief(0) == best_belief(4, 6)


def test_roles_take_turns_and_no_task_is_drawn_twice():
    halves = [Measure(name, "y", TASKS) for name in ("good", "bad")]
    archive = archive_of(Measure("x", "x", TASKS), *halves)
    trials = [archive.take(0) for _ in range(12)]
    assert Counter(trial.measure for trial in trials) == {"x": 6, "good": 3, "bad": 3}
    while archive.has_untried[0]:
        trials.append(archive.take(0))
    assert len(set(trials)) == len(trials) == 30


def test_erasure_takes_exactly_what_depends_on_the_slot_and_offers_it_first():
    slots = {"by one": "one", "by two": "two", "fixed": None}
    archive = archive_of(*(Measure(name, name, TASKS, slot=slot) for name, slot in slots.items()))
    archive.add(0)
    made = [Record(*archive.take(node), True) for node in (0, 1) for _ in range(9)]
    for record in made:
        archive.record(record)
    erased = archive.erase(["one"])
    assert erased == [record for record in made if record.measure == "by one"]
    assert {*archive.records(0), *archive.records(1)} == set(made) - set(erased)
    assert archive.clades.tolist() == [[12, 6], [0, 0]]
    assert [Record(*archive.take(1), True) for _ in range(3)] == erased[3:]


def test_clade_counts_equal_a_recount_after_every_batch():
    world = Coins(1)
    for _ in world.search(600):
        assert world.archive.clades.tolist() == summed_upwards(
            world.archive, own_counts(world.archive)
        )
    assert world.erased


def test_checkpoints_are_exponential_and_no_batch_straddles_one():
    settings = Settings(first_checkpoint=10, ratio=1.5, batch=7)
    stops = checkpoints(100, settings)
    assert stops == [10, 15, 22, 33, 50, 75]
    world = Coins(0)
    spent = list(RedQueen(world.archive, world, settings, world.chance).search(100))
    assert {*stops, 100} <= set(spent)
    assert spent[-1] == 100


def test_the_archive_grows_as_ucb_air_says():
    world = Coins(0)
    before = 0
    for spent in world.search(500):
        assert len(world.archive) == int(before**0.6) + 1
        before = spent


def test_thompson_sampling_spends_the_budget_on_better_clades():
    gains = []
    for seed in range(5):
        world = Coins(seed)
        list(world.search(2000))
        tried = [world.rates[trial.node] for trial in world.seen.elements()]
        gains.append(np.mean(tried) - np.mean(world.rates))
    assert np.mean(gains) > 0.005


def test_records_judged_again_stay_under_a_fixed_share_of_the_budget():
    for budget in (192, 1920):
        erased, again = judged_again(budget, seed=0)
        assert 0 < again <= erased <= budget


def test_best_belief_swaps_judges_on_noise_and_the_sealed_gate_does_not():
    noise = gates.WORLDS["none is better"]
    swapped = {
        policy: sum(bool(gates.run(policy, noise, 100, seed)) for seed in range(120))
        for policy in ("best-belief", "sealed")
    }
    assert swapped["best-belief"] > 105
    assert swapped["sealed"] <= 6


def test_saving_the_gate_finds_a_late_gain_that_trying_every_time_misses():
    late = gates.WORLDS["20 points better from the fifth"]
    found = {
        policy: sum(bool(gates.run(policy, late, 100, seed)) for seed in range(40))
        for policy in ("sealed", "sealed, every time")
    }
    assert found["sealed"] >= 2 * found["sealed, every time"] > 0
