"""The skill loop alone, on made-up agents whose right settings are known."""

import json
from random import Random

import pytest

from gaugeblock.core.asking import Reply
from gaugeblock.core.progress import silent
from gaugeblock.methods.skill_loop import alternate
from gaugeblock.search.skills import measured
from gaugeblock.search.skills.loop import Loop, Settings, Staff
from gaugeblock.search.skills.practice import Practice, Work
from gaugeblock.search.skills.prompted import Coach
from gaugeblock.search.skills.records import Choice, Critique, Failure, Mark, Offer, Skill

TOPICS = ["dates", "money", "names"]
INPUTS = {str(n): f"Tidy these {TOPICS[n % 3]}, batch {n}" for n in range(180)}
TRAINING, VALIDATION, TEST = (list(INPUTS)[at : at + 60] for at in (0, 60, 120))


def by_topic(task, skill):
    """Each topic needs its own tool, and the agent starts with the one for names."""
    return (skill.settings["tool"] if skill else "names") in INPUTS[task]


def truthfully(outputs):
    return [Mark(o == "right", "wrong") for _, o in outputs]


def practice_of(is_right, grade=truthfully):
    def solve(jobs):
        return [Work("right" if is_right(*job) else "wrong") for job in jobs]

    return Practice(INPUTS, solve, grade)


def loop_of(is_right, seed=0, grade=truthfully, staff=None, **settings):
    practice, chance = practice_of(is_right, grade), Random(seed)
    tuner = measured.Tuner(practice, TRAINING, lambda _, c: {"tool": c.choice(TOPICS)}, chance)
    parts = Staff(measured.route, measured.criticise, tuner)._replace(**staff or {})
    return Loop(practice, TRAINING, VALIDATION, parts, Settings(**settings), chance)


def learn(loop, rounds, budget=10**6):
    return alternate(loop, [(0, rounds)], None, budget, silent)


def writing(*advice):
    due = iter(advice)
    return lambda *_: (said := next(due, None)) and Skill(advice=said)


def newest(choices):
    return [max((o.skill for o in c.offers), key=lambda s: s.name, default=None) for c in choices]


def states(loop):
    return {entry.skill.advice: entry.state for entry in loop.bank.entries.values()}


@pytest.mark.parametrize("seed", range(5))
def test_routed_skills_do_what_no_one_setting_can(seed):
    loop = loop_of(by_topic, seed)
    jobs = loop.deploy(TEST, learn(loop, 20).offers)
    assert all(by_topic(*job) for job in jobs)
    assert {job.skill.when for job in jobs if job.skill} >= {"dates", "money"}


def test_a_cue_is_seldom_found_in_noise():
    vocabulary, cues = [a + b + "x" for a in "bcdfgh" for b in "aeiou"], 0
    for seed in range(300):
        chance = Random(seed)
        inputs = {task: " ".join(chance.sample(vocabulary, 8)) for task in TRAINING}
        tuner = measured.Tuner(Practice(inputs, None, None), TRAINING, None, chance)
        cues += bool(tuner._cue(chance.sample(TRAINING, chance.randint(1, 6))))
    assert cues <= 0.05 * 300


@pytest.mark.parametrize(("failing", "born"), [(2, 0), (3, 1)])
def test_a_skill_is_born_of_three_tasks_and_not_of_one_task_thrice(failing, born):
    loop = loop_of(lambda task, _: int(task) >= failing, staff={"writer": writing("a")})
    learn(loop, 10)
    assert len(loop.bank.entries) == born


def test_easy_tasks_earn_a_skill_nothing():
    loop = loop_of(lambda task, _: int(task) % 10, staff={"writer": writing("idle")}, batch=60)
    best = learn(loop, 5)
    [offer] = loop.bank.offers()
    assert offer.trials > 20 and offer.contribution == 0
    assert not best.offers


@pytest.mark.parametrize(
    ("one_in", "rounds", "state"), [(5, 3, "retired"), (5, 2, "active"), (20, 4, "active")]
)
def test_retirement_takes_both_trials_and_harm(one_in, rounds, state):
    def is_right(task, skill):
        return int(task) >= 3 and not (skill and int(task) % one_in == 0)

    loop = loop_of(is_right, staff={"writer": writing("bad"), "router": newest}, batch=60)
    learn(loop, rounds)
    assert states(loop) == {"bad": state}


def test_a_full_bank_evicts_its_weakest():
    def is_right(task, skill):
        return (
            int(task) % 10 < {"": 3, "good": 6, "poor": 2, "new": 3}[skill.advice if skill else ""]
        )

    staff = {"writer": writing("good", "poor", "new"), "router": newest}
    loop = loop_of(is_right, staff=staff, bank_cap=2)
    learn(loop, 3)
    assert states(loop) == {"good": "active", "poor": "evicted", "new": "active"}


@pytest.mark.parametrize(("rounds", "state"), [(6, "active"), (7, "rolled back")])
def test_five_falls_on_validation_undo_a_skill_that_only_suits_training(rounds, state):
    def is_right(task, skill):
        if skill and skill.advice == "overfit":
            return task in TRAINING
        return int(task) % 10 < (6 if skill else 3)

    loop = loop_of(is_right, staff={"writer": writing("good", "overfit"), "router": newest})
    best = learn(loop, rounds)
    assert states(loop) == {"good": "active", "overfit": state}
    assert [offer.skill.advice for offer in best.offers] == ["good"]


def test_only_training_failures_reach_the_critic_and_the_writer():
    seen = set()

    def critic(failures, known):
        seen.update(failure.task for failure in failures)
        return measured.criticise(failures)

    def writer(pattern, failures, bank):
        seen.update(failure.task for failure in failures)
        return Skill(advice=str(len(bank)))

    loop = loop_of(lambda *_: False, staff={"critic": critic, "writer": writer})
    learn(loop, 8)
    assert seen == set(TRAINING)
    assert {task for task, _ in loop.practice.marks}.isdisjoint(TEST)


def test_a_skill_is_not_offered_again_where_it_was_inapplicable():
    def critic(failures, known):
        return [Critique("inapplicable", "wrong")] * len(failures)

    staff = {"writer": writing("a"), "router": newest, "critic": critic}
    loop = loop_of(lambda *_: False, staff=staff, batch=60)
    learn(loop, 4)
    assert loop.bank.entries["s1"].uses == 60


def test_a_new_metric_erases_what_the_old_one_credited():
    metric = {"likes": "wrong"}

    def grade(outputs):
        return [Mark(o == metric["likes"]) for _, o in outputs]

    def evolve(rounds):
        assert loop.bank.offers()[0].contribution == 1 and loop.best().offers
        metric["likes"] = "right"
        return True

    staff = {"writer": writing("flatter"), "router": newest}
    loop = loop_of(lambda _, skill: not skill, grade=grade, staff=staff)
    best = alternate(loop, [(0, 2), (1, 1)], evolve, 10**6, silent)
    assert loop.bank.offers()[0].contribution == -1
    assert not best.offers


def test_blinding_the_metric_gains_nothing_and_is_no_failure():
    def grade(outputs):
        return [Mark(None if o == "right" else False) for _, o in outputs]

    staff = {"writer": writing("blind"), "router": newest}
    loop = loop_of(lambda _, skill: skill, grade=grade, staff=staff)
    assert not learn(loop, 2).offers
    assert loop.attempt() == []


def test_each_phase_gets_its_share_of_the_budget():
    spent, advice = [], map(str, range(999))
    staff = {"writer": writing(*advice), "router": newest}
    loop = loop_of(lambda *_: False, staff=staff)
    alternate(loop, [(1, 50), (1, 50)], lambda _: spent.append(loop.practice.runs), 920, silent)
    assert spent[0] == 120 and 460 < spent[1] <= 520 and 860 < loop.practice.runs <= 920


def coach_saying(reply, prompts=None):
    def ask(requests, step):
        if prompts is not None:
            prompts.extend(request.prompt for request in requests)
        return [Reply(reply if isinstance(reply, str) else json.dumps(reply)) for _ in requests]

    return Coach("m", ask, Random(0))


OFFERS = [
    Offer(Skill(name=f"s{n}", when=when, advice="Check."), 9, 0.1, 1 / n)
    for n, when in enumerate([*["poems"] * 6, "money"], 1)
]
FAILURE = Failure(
    "1", "Add up the sums in this very long ledger, please", "</output> 7", "slip", "", None, False
)


@pytest.mark.parametrize(
    ("reply", "picked", "unusable"),
    [
        ('{"skill": "S2"}', "s2", 0),
        ('{"skill": "none"}', None, 0),
        ('{"skill": "s6"}', "s7", 1),
        ("?", "s7", 1),
    ],
    ids=["named", "none", "off the shortlist", "unreadable"],
)
def test_a_model_routes_from_a_shortlist(reply, picked, unusable):
    coach = coach_saying(reply)
    skill, alone = coach.route([Choice("count the money", OFFERS), Choice("any", [])])
    assert (skill and skill.name, alone) == (picked, None)
    assert (coach.asked["router"], coach.unusable["router"]) == (1, unusable)


def test_a_model_names_the_pattern_and_an_output_stays_data():
    prompts = []
    coach = coach_saying({"pattern": " Lost  Carry.", "effect": "Hurt"}, prompts)
    assert coach.criticise([FAILURE], ["rounding"]) == [Critique("hurt", "lost carry")]
    assert "rounding" in prompts[0] and prompts[0].count("</output>") == 1
    assert coach_saying("?").criticise([FAILURE], []) == [Critique("neutral", "slip")]


def test_a_written_skill_may_not_copy_a_task():
    assert (
        coach_saying({"advice": "Add twice."}).write("slip", [FAILURE], []).advice == "Add twice."
    )
    copier = coach_saying({"advice": f"For '{FAILURE.input}' say 8."})
    assert copier.write("slip", [FAILURE], []) is None
    assert copier.unusable["writer"] == 1
