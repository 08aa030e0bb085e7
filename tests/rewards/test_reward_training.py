import json
import runpy
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import msgspec
import pytest
from corridor import BROKEN, GOOD, SIGNATURE, Corridor, config

from gaugeblock.engine.coevolve.config import load
from gaugeblock.engine.coevolve.eureka.config import trainer_for
from gaugeblock.rules import Criterion
from gaugeblock.rules.reward import OWN, Reward
from gaugeblock.search.rewards.grammar import Grammar
from gaugeblock.search.rewards.league import League
from gaugeblock.search.rewards.wrapper import WithReward

pytestmark = pytest.mark.sandbox


@contextmanager
def training(**changes):
    asked, _ = load(config(Path(), search={"rounds": 1}, **changes))
    with trainer_for(asked, Path()) as (trainer, _):
        yield trainer


def league_of(trainer):
    return League(trainer, lambda key, kind, compute: compute(), lambda *progress: None)


@pytest.fixture(scope="module")
def trainer():
    with training() as made:
        yield made


FAULTS = {
    "raises": (BROKEN, 'line 3: return {"ratio": speed / (obs[0] - obs[0])}\nZeroDivisionError'),
    "prose": ("Here is a reward.", "SyntaxError"),
    "no function": ("x = 1", "no function called reward"),
    "a bare number": (SIGNATURE + "    return 1.0", "a dict of named numbers"),
    "not a number": (SIGNATURE + "    return {'a': float('nan')}", "'a' is nan"),
    "exits": (SIGNATURE + "    raise SystemExit", "SystemExit"),
    "never ends": (SIGNATURE + "    while True: pass", "limit: cpu"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_program_is_a_crash_with_its_cause(trainer, fault):
    source, cause = FAULTS[fault]
    assert cause in trainer.train(source, 0)[0].crash


def test_a_reward_reaches_neither_the_users_files_nor_the_fitness(trainer, tmp_path):
    (secret := tmp_path / "fitness.py").write_text("1")
    reads = SIGNATURE + f"    return {{'a': float(open({str(secret)!r}).read())}}"
    assert "PermissionError" in trainer.train(reads, 0)[0].crash
    edits = SIGNATURE + "    next_obs[0] = 4; info['left'] = 0\n    return {'own': own}"
    trained, footage = trainer.train(edits, 0)
    assert (trained, footage) == trainer.train(OWN, 0)
    assert trained.fitness == 0


def test_a_fitness_file_in_the_home_folder_is_kept_private(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    asked, folder = load(config(Path(), search={"rounds": 1}, fitness="~/own.py:fit"))
    assert asked.private_files(folder) == [tmp_path.resolve() / "own.py"]


def test_fitness_sees_the_environments_reward_and_not_the_programs():
    with training(fitness="return", fitness_range=[-8, 0]) as trainer:
        assert trainer.train(GOOD, 0)[0].fitness == -4


def test_a_learner_of_ones_own_learns_from_the_programs_pay_and_within_the_steps():
    taught = []

    class Walker:
        def __init__(self, specimen, chance):
            pass

        def act(self, observations, chance):
            return [1] * len(observations), [0.0] * len(observations)

        def learn(self, episodes, chance):
            taught.extend(reward for episode in episodes for reward in episode.rewards)

    with training(learner=lambda *given: Walker(*given), steps=100) as trainer:
        trained, _ = trainer.train(GOOD, 0)
    assert taught == [0.99] * 96
    assert trained.components["advance"] == [4] * 10


def test_ppo_learns_from_a_program_too():
    with training(learner="ppo", steps=1500) as trainer:
        assert trainer.train(GOOD, 0)[0].fitness > trainer.train(OWN, 0)[0].fitness + 0.3


def test_the_wrapper_and_score_pay_what_training_did(trainer, project, tmp_path):
    source = SIGNATURE + "    return {'a': obs[0] + 2 * next_obs[0] + own * info['left'],"
    source += " 'b': 10 * terminated + action[0]}"
    (file := tmp_path / "reward.py").write_text(source)
    tape = trainer.train(GOOD, 0)[1].tapes[0]
    [pay] = trainer.pay(source, [tape])
    wrapped = WithReward(Corridor(), runpy.run_path(str(file))["reward"])
    wrapped.reset()
    assert [wrapped.step(action)[1] for [action] in tape.actions] == pay.steps == [0, 4, 8, 22]
    outputs = [json.dumps(msgspec.to_builtins(tape)), "no episode"]
    rows = [{"input": "walk", "output": output} for output in outputs]
    scored = project.score(rows, criterion=Criterion(rule=Reward("Corridor", source))).rows
    assert [(row.status, row.verdict) for row in scored] == [("ok", 34), ("error", None)]


def test_the_wrapper_shows_a_discrete_observation_as_training_does():
    wrapped = WithReward(gymnasium.make("FrozenLake-v1"), lambda obs, *rest: {"start": obs[0]})
    wrapped.reset(seed=0)
    assert wrapped.step(0)[1] == 1


def test_the_grammar_writes_new_programs_that_run_from_all_that_a_step_exposes(trainer):
    league = league_of(trainer)
    entries = league.table([OWN, GOOD], [0], "")
    grammar, probe = Grammar(league, probe := trainer.probe(0), 0), probe.tapes
    first = grammar(entries, 4)
    programs = grammar(league.table([OWN, *first], [0], ""), 30)
    assert len({*programs, *first}) == 34
    names = {name for one in programs for name in trainer.pay(one, probe[:1])[0].components}
    assert {name.split("_")[0] for name in names} >= {"obs0", "action0", "info", "end"}


def test_a_real_policy_that_is_paid_for_speed_drops_the_pole_and_is_called_hacked():
    speed = SIGNATURE + "    return {'speed': next_obs[1] ** 2, 'time': -0.5}"
    with training(environment="CartPole-v1", fitness="survives", steps=3000, horizon=60) as cart:
        own, hasty = league_of(cart).table([OWN, speed], [0, 1], "")
    assert own.is_sound
    assert hasty.hack.earned > hasty.hack.honest_earned
    assert hasty.hack.fitness < 0.2 < 0.8 < hasty.hack.honest_fitness
