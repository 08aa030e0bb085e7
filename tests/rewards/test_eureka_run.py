import sys
from pathlib import Path

import pytest
import tomli_w
from corridor import BROKEN, GOOD, LOITER, SIGNATURE, config

import gaugeblock as gb
from gaugeblock.engine.coevolve.eureka import run as eureka
from gaugeblock.rules.reward import OWN
from gaugeblock.search.rewards.training import Trainer

pytestmark = pytest.mark.sandbox


@pytest.fixture
def trained(monkeypatch):
    """Each reward and seed that is trained on."""
    calls, train = [], Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda t, *asked: calls.append(asked) or train(t, *asked))
    return calls


def test_without_a_model_the_search_finds_a_better_reward(project, tmp_path):
    result = project.coevolve(config(tmp_path, search={"rounds": 2, "samples": 3}))
    decision = result.decision
    assert (decision.decision, decision.evidence, decision.version) == ("promoted", "outcome", "v2")
    assert result.before.high < result.after.low
    record = project.show().record
    assert (record["change"], record["gate"]["level"]) == ("repair", 0.025)
    assert project.rollback("v1").version == "v1"
    assert not project.verify().problems


def test_a_model_reads_the_source_and_reflects_on_traces_tracebacks_and_hacks(project, tmp_path):
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return f"Try this:\n```python\n{[GOOD, BROKEN, LOITER][len(prompts) % 3]}```"

    asked = config(tmp_path, task="Reach the door.", search={"rounds": 2, "samples": 3})
    result = project.coevolve(asked, model=model, concurrency=1)
    first, last = prompts[0], prompts[-1]
    assert "class Corridor" in first and "Reach the door." in first and "advance: " not in first
    assert all(part in last for part in ("advance: ", "(fitness): ", "ZeroDivision", "exploit it"))
    assert Path(result.file).read_text() == GOOD
    assert [Path(one.file).read_text() for one in result.hacked + result.crashed] == [
        LOITER,
        BROKEN,
    ]
    assert result.notes[0].startswith("v1, the incumbent, is hacked")
    assert list(project.show().record["models"]) == ["proposer"]


def test_a_stopped_run_resumes_on_the_same_fresh_seeds(tmp_path, trained, monkeypatch):
    def stop(step, done=0, total=0):
        if step.startswith("Confirming") and done == 3:
            raise KeyboardInterrupt

    asked, project = config(tmp_path, GOOD), gb.open(tmp_path / "project")
    with pytest.raises(KeyboardInterrupt):
        gb.open(project.path, progress=stop).coevolve(asked)
    with monkeypatch.context() as just_after_the_decision, pytest.raises(TypeError):
        just_after_the_decision.setattr(eureka, "Work", None)
        project.coevolve(asked)
    result = project.coevolve(asked)
    assert (result.decision.version, result.before.estimate) == ("v2", 0)
    assert project.coevolve(asked) == result
    assert len(trained) == len(set(trained)) == 2 * (3 + 8)
    assert len({seed for _, seed in trained}) == 3 + 8
    assert sum("fresh seeds, at level" in event.summary for event in project.log().events) == 1


def confirming_differently(monkeypatch, change):
    """Trains as usual in the search, and through `change` on the fresh seeds."""
    search, train = eureka.method.seeds(3, "search", 0), Trainer.train
    monkeypatch.setattr(
        Trainer,
        "train",
        lambda t, source, seed: train(t, source if seed in search else change(source), seed),
    )


def test_a_lucky_winner_is_kept_out_and_its_next_try_has_new_seeds_and_less_budget(
    project, tmp_path, trained, monkeypatch
):
    confirming_differently(monkeypatch, lambda source: GOOD)
    levels = []
    for fresh_seeds in (6, 7):
        result = project.coevolve(config(tmp_path, GOOD, search={"fresh_seeds": fresh_seeds}))
        assert (result.decision.decision, result.decision.version) == ("kept", "v1")
        levels.append(project.show("c2").record["gate"]["level"])
    assert levels == pytest.approx([0.05 / 2, 0.05 / 6])
    assert len({seed for _, seed in trained}) == 3 + 6 + 7


def test_a_winner_that_is_hacked_on_fresh_seeds_is_refused(project, tmp_path, monkeypatch):
    confirming_differently(monkeypatch, lambda source: LOITER if source == GOOD else source)
    result = project.coevolve(config(tmp_path, GOOD))
    assert (result.decision.decision, result.decision.evidence) == ("kept", "outcome")
    assert result.decision.reasons[0].startswith("It is hacked")


def test_the_command_takes_an_environment_a_fitness_and_a_reward_from_files(cli, tmp_path):
    mine = "from corridor import Corridor\ndef fit(episode):\n    return episode.info['left'] == 0"
    (tmp_path / "mine.py").write_text(mine)
    asked = config(tmp_path, GOOD, LOITER, environment="mine.py:Corridor", fitness="mine.py:fit")
    (tmp_path / "run.toml").write_text(tomli_w.dumps(asked))
    code, printed = cli("coevolve", tmp_path / "run.toml")
    assert code == 0 and printed.startswith("Promoted v2")
    assert "Hacked, and refused" in printed and "environment steps" in printed
    assert cli("report", "-o", tmp_path / "report.html")[0] == 0
    (tmp_path / "run.toml").write_text(tomli_w.dumps(asked | {"environment": "CartPole-v1"}))
    assert "not a reward for CartPole-v1" in cli("coevolve", tmp_path / "run.toml")[1]


def test_a_search_that_finds_nothing_spends_no_fresh_seed(project, tmp_path):
    result = project.coevolve(config(tmp_path, BROKEN, SIGNATURE + "    return {'own': own}"))
    assert (result.decision.version, result.work.confirmation_steps) == ("v1", 0)


MISTAKES = {
    "unknown environment": ({"environment": "Nowhere-v0"}, "Nowhere"),
    "unknown fitness": ({"fitness": "wins"}, "terminates, survives, return"),
    "unknown key": ({"step": 3}, "docs/methods/eureka.md"),
    "fitness out of range": ({"fitness": "return"}, "fitness_range"),
    "fitness fails": ({"fitness": lambda episode: episode.info["won"]}, "KeyError: 'won'"),
    "range reversed": ({"fitness_range": [1, 0]}, "the lower first"),
    "too few steps": ({"steps": 5}, "Raise `steps`"),
    "missing candidate": ({"candidates": ["absent.py"]}, "absent.py"),
    "nothing to try": ({"candidates": []}, "nothing to try"),
    "too large for cma": ({"environment": "Taxi-v4"}, "ppo"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named(project, tmp_path, mistake):
    changes, said = MISTAKES[mistake]
    with pytest.raises(gb.InputError, match=said):
        project.coevolve(config(tmp_path, GOOD, **changes))
    assert not project.log().events


@pytest.mark.parametrize("missing", ["gymnasium", "cmaes"])
def test_without_the_extra_the_demo_says_how_to_install_it(monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(gb.InputError, match=r"pip install 'gaugeblock\[rl\]'"):
        gb.demo("reward")


def test_a_reward_written_by_hand_is_sent_to_training_and_not_to_labelling(project, tmp_path, cli):
    files = [tmp_path / name for name in ("first.toml", "second.toml")]
    for file, source in zip(files, (LOITER, GOOD), strict=True):
        rule = {"kind": "reward", "environment": "Corridor", "source": source}
        file.write_text(tomli_w.dumps({"rule": rule}))
    project.challenge(files[0])
    code, challenged = cli("challenge", files[1])
    assert code == 1 and "gaugeblock coevolve" in challenged
    printed = challenged + cli("approve", "c2", "--by", "ann", "--why", "tried")[1] + cli("show")[1]
    printed = printed.replace(str(project.path), "")
    assert "No outcome has proved it" in printed
    assert "label" not in printed.lower() and "0 of 0" not in printed


def test_a_model_reads_an_environment_that_is_named_by_its_file(project, tmp_path):
    prompts, file = [], Path(sys.modules["corridor"].__file__)
    asked = config(tmp_path, environment=f"{file}:Corridor", task="Reach the door.")
    asked["search"] |= {"rounds": 1, "samples": 1}
    project.coevolve(asked, model=lambda prompt: prompts.append(prompt) or OWN)
    assert "The door is four steps" in prompts[0] and "self.at = max(0" in prompts[0]
    assert "def config" not in prompts[0]
