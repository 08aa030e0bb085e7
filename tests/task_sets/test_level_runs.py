import json
import re
import sys
from itertools import count
from types import SimpleNamespace

import manual
import numpy as np
import pytest

import gaugeblock as gb
from gaugeblock.core.errors import InputError
from gaugeblock.demo import mazes
from gaugeblock.display import render
from gaugeblock.methods import accel
from gaugeblock.rules import Criterion
from gaugeblock.search.replay import Buffer
from gaugeblock.search.rl import ppo
from gaugeblock.search.rl.levels import Levels, as_text, each
from gaugeblock.search.rl.pupil import Pupil


class Lock:
    """It shows its number, and opens to a learner that has met the one before."""

    observation_space, action_space = SimpleNamespace(shape=(1,)), SimpleNamespace(n=2)

    def __init__(self, number):
        self.number = int(number)

    def reset(self, *, seed=None):
        return self.number, {}

    def step(self, action):
        return self.number, float(action), True, False, {}

    def close(self):
        pass


class Climber:
    """It also notes each level that it acts on, as a running normaliser would."""

    def __init__(self, specimen, chance):
        self.reach, self.met = 1, set()

    def act(self, observations, chance):
        self.met.update(observations)
        return [n <= self.reach for n in observations], [n < self.reach for n in observations]

    def learn(self, episodes, chance):
        self.reach += any(episode.observations[0] == self.reach for episode in episodes)

    def save(self):
        return {"reach": np.array(self.reach), "met": np.array(sorted(self.met))}

    def load(self, saved):
        self.reach, self.met = int(saved["reach"]), set(saved["met"].tolist())


def generate(chance):
    return {"number": 2 * int(chance.integers(4)) + 1}


def edit(level, chance):
    return {"number": level["number"] + int(chance.integers(1, 3))}


CONFIG = {
    "method": "accel",
    "environment": Lock,
    "generate": generate,
    "edit": edit,
    "learner": Climber,
    "held_out": [{"number": n + 0.5} for n in range(5, 15)],
    "steps": 800,
    "search": {"buffer": 8, "batch": 4, "children": 4},
}


def test_nothing_is_learned_from_a_level_that_was_not_replayed():
    drawn = set()

    class Watched(Buffer):
        def draw(self, count, chance):
            found = Buffer.draw(self, count, chance)
            drawn.update(json.loads(one)["number"] for one in found)
            return found

    def wide(chance):
        return {"number": int(chance.integers(1000))}

    levels, chance = Levels(Lock, wide, each(edit)), np.random.default_rng(0)
    settings, buffer = accel.Settings(batch=2, children=4), Watched(8, 0.3, 0.3)
    pupil = Pupil(levels, Climber, chance, settings.regret_of, 5)
    for _ in range(30):
        accel.turn(pupil, levels, buffer, settings, chance)
    assert pupil.learner.met == drawn != set()
    assert len(pupil.best) > 2 * len(drawn)


def test_edits_reach_what_the_generator_cannot_and_wait_for_approval(tmp_path):
    project = gb.open(tmp_path)
    result = project.coevolve(CONFIG)
    assert (result.before.estimate, result.after.estimate) == (0, 1)
    assert (result.decision.decision, result.decision.evidence) == ("needs_approval", "outcome")
    assert result.edits_admitted and 800 <= result.training_steps + result.scoring_steps < 810
    assert "luck in training" in "\n".join(render.lines(result))
    assert project.approve("c2", by="a tester", why="harder locks").version == "v2"
    kept = Criterion.from_toml(project.show().toml).tasks.inputs
    played = [{"input": one, "output": "-", "solved": "pass"} for one in (kept[0], "{}")]
    assert [row.status for row in project.score(played).rows] == ["ok", "abstain"]
    assert project.coevolve(CONFIG) == result
    assert project.coevolve(CONFIG | {"seed": 1}).decision.version == "v2"
    assert project.rollback("v1").version == "v1"


def test_robust_plr_makes_no_edits(tmp_path):
    result = gb.open(tmp_path).coevolve(CONFIG | {"method": "robust-plr"})
    assert (result.edits_admitted, result.decision.decision) == (0, "kept")


def test_a_stopped_run_resumes_to_the_same_learner(tmp_path):
    calls, done = count(), []

    def stop(step, done=0, total=0):
        if next(calls) == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gb.Project(tmp_path / "a", progress=stop).coevolve(CONFIG)
    again = gb.Project(tmp_path / "a", progress=lambda *said: done.append(said)).coevolve(CONFIG)
    whole = gb.open(tmp_path / "b").coevolve(CONFIG)
    assert done[0][1] > 200
    with np.load(again.learner) as one, np.load(whole.learner) as other:
        assert all(np.array_equal(one[name], other[name]) for name in other)


def test_a_model_edits_but_cannot_add_arguments_or_reach_held_out_levels(tmp_path):
    def model(prompt):
        number = int(re.search(r'"number":(\d+)', prompt)[1])
        return {3: '{"number": 5.5}', 5: '{"number": 6, "file": "x"}'}.get(
            number, f'Here: {{"number": {number + 1}}}'
        )

    config = CONFIG | {"edit": None, "task": "A lock.", "steps": 100}
    result = gb.open(tmp_path).coevolve(config, model=model)
    assert result.edits_admitted and result.cost.calls
    assert set(result.refused) == {
        "it is a held-out level",
        "the reply held no level like its parent",
    }


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"edit": None}, "needs a level editor"),
        ({"held_out": []}, "has no levels"),
        ({"held_out": [{"size": 1}]}, "size"),
        ({"valid": lambda level: False}, "it is not valid"),
        ({"generate": lambda chance: 3}, "dict of keyword arguments"),
        ({"learner": {"depth": 3}}, "unknown field `depth`"),
    ],
    ids=["editor", "no-tests", "bad-test", "invalid", "no-dict", "learner"],
)
def test_a_bad_config_is_refused_and_records_nothing(tmp_path, change, said):
    with pytest.raises(InputError, match=said):
        gb.open(tmp_path).coevolve(CONFIG | change)
    assert not gb.open(tmp_path).log().events


def test_the_documented_gymnasium_config_runs(tmp_path, monkeypatch):
    config, code = (manual.first("docs/methods/accel.md", kind) for kind in ("toml", "python"))
    small = re.sub(r"steps = \S+", "steps = 3000", config) + "[search]\nbuffer = 8\nbatch = 8\n"
    (tmp_path / "lakes.toml").write_text(small)
    (tmp_path / "lakes.py").write_text(code)
    (tmp_path / "held_out.jsonl").write_text('{"desc": ["SFFF", "FHFH", "FFFH", "HFFG"]}\n')
    assert gb.open(tmp_path / "a").coevolve(tmp_path / "lakes.toml").training_steps
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match=r"gaugeblock\[rl\]"):
        gb.open(tmp_path / "b").coevolve(tmp_path / "lakes.toml")


def test_the_numpy_learner_learns_to_walk_rooms():
    levels, chance = (
        Levels(mazes.Maze, lambda c: mazes.scattered(c, most=5)),
        np.random.default_rng(0),
    )
    levels.held_out, settings = levels.fresh(30, chance), accel.Settings()
    pupil = Pupil(levels, ppo.Settings(), chance, settings.regret_of, 30)
    before = pupil.solve_rates(1, chance).mean()
    for _ in range(30):
        accel.control(pupil, levels, settings.empty(), settings, chance)
    assert before < 0.4 < 0.8 < pupil.solve_rates(1, chance).mean()


def test_a_walker_sees_its_trail_as_it_faces_until_the_maze_is_reset():
    maze = mazes.Maze(["S..", "...", "..G"])
    maze.reset()
    here, ahead, right, behind, left = maze.step(1)[0][-5:]
    assert behind > 0 == here == ahead == right == left
    assert not maze.reset()[0][-5:].any()


@pytest.mark.parametrize("side", [13, 31])
def test_held_out_mazes_can_be_solved_and_are_not_those_for_tuning(side):
    held_out, tuning = (mazes.designed(s[:4], side) for s in (mazes.HELD_OUT, mazes.VALIDATION))
    assert min(map(mazes.distance, held_out)) >= side
    assert not set(map(as_text, held_out)) & set(map(as_text, tuning))


def test_a_generator_too_poor_to_half_fill_the_buffer_still_trains(tmp_path):
    result = gb.open(tmp_path).coevolve(CONFIG | {"search": {}, "steps": 1000})
    assert result.training_steps > 0 and result.edits_admitted > 0
