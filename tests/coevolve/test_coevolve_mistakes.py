"""What a researcher can get wrong without noticing, and what a result may then claim."""

import re

import coevolving as world
import pytest
from coevolving import config

import gaugeblock as gb
from gaugeblock.models.local import confine
from gaugeblock.tables import write_records

RATCHET = {"method": "double-ratchet", "skills": {"schedule": [[1, 2]]}}
confined = pytest.mark.skipif(bool(confine.offline_obstacle()), reason="needs Landlock")


def small(role=None, slot=None, **changes):
    return config(role, slot, **{"budget": 40} | changes)


def holding(tmp_path, name, rows):
    write_records(tmp_path / name, rows)
    return {"reviewer.toml": world.REVIEWER, name: (tmp_path / name).read_text()}


@pytest.mark.parametrize("name", ["old.csv", "old.jsonl"])
def test_a_copy_of_sealed_anchors_in_the_workspace_is_refused(project, tmp_path, name):
    with pytest.raises(gb.InputError, match=f"{name} .* sealed"):
        project.coevolve(small(workspace=holding(tmp_path, name, world.anchors())))


def test_the_workspace_may_hold_training_tasks_but_not_test_tasks(project, tmp_path):
    splits = ["train", "validation", "test"]
    tasks = [task | {"split": splits[n % 3]} for n, task in enumerate(world.tasks(30))]
    shots = holding(tmp_path, "shots.jsonl", tasks[::3])
    assert project.coevolve(small({"tasks": tasks}, workspace=shots)).evaluations == 40
    with pytest.raises(gb.InputError, match=r"shots\.jsonl .* 10 test tasks"):
        project.coevolve(small({"tasks": tasks}, workspace=holding(tmp_path, "shots.jsonl", tasks)))


def test_anchors_are_not_mixed_with_the_labels_of_another_criterion(project):
    poems = world.anchors(80, name="poem")
    project.add(poems)
    project.evolve()
    before = project.log().events
    with pytest.raises(gb.InputError, match=r"reviewer .* default"):
        project.coevolve(small())
    assert project.log().events == before
    assert project.coevolve(small(slot={"anchors": poems})).evaluations == 40


@confined
def test_an_edited_script_starts_a_new_run(project, tmp_path):
    script, runs = tmp_path / "edit.sh", set()
    for note in "ab":
        script.write_text(f"echo {note} >> notes.md")
        runs.add(project.coevolve(small(meta={"command": f"sh {script}"}, budget=9)).run)
    assert len(runs) == 2


@confined
def test_a_command_that_would_run_the_original_instead_of_its_edits_is_refused(project, tmp_path):
    (agent := tmp_path / "agent").mkdir()
    (agent / "reviewer.toml").write_text(world.REVIEWER)
    (agent / "coder.sh").write_text("echo Answer")
    with pytest.raises(gb.InputError, match="no edit would reach"):
        project.coevolve(small({"run": f"sh {agent}/coder.sh"}, workspace=agent))


TWO = {name: config()["evaluators"]["reviewer"] for name in ("reviewer", "second")}
IDLE = {
    "[search]": config(search={"replacement": False}, **RATCHET),
    "[meta]": config(meta={"guidance": "Be brief."}, **RATCHET),
    "`methods`": config(slot={"methods": ["auto"]}, **RATCHET),
    "second": config(evaluators=TWO, **RATCHET),
    "[skills]": config(skills={"batch": 3}),
    "`pass_at`": small(slot={"pass_at": 3}),
    "rqgm, double-ratchet": config(method="double_ratchet"),
}


@pytest.mark.parametrize("named", IDLE)
def test_a_setting_that_would_be_ignored_is_refused(project, named):
    with pytest.raises(gb.InputError, match=re.escape(named)):
        project.coevolve(IDLE[named])
    assert project.log().events == []


@pytest.mark.parametrize("method", [{}, RATCHET], ids=["rqgm", "ratchet"])
def test_an_outcome_that_answers_wrongly_is_found_before_the_budget_is_spent(project, method):
    with pytest.raises(gb.InputError, match="returned right"):
        project.coevolve(config({"outcome": lambda task, output: "right"}, **method))
    assert gb.open(project.path, name="reviewer").status().version == "v1"


@pytest.mark.sandbox
def test_an_outcome_that_always_raises_is_quoted(project, tmp_path):
    (tmp_path / "check.py").write_text("def passes(task, output):\n    return task['tsets']")
    asked = small({"outcome": f"{tmp_path}/check.py:passes", "tasks": world.tasks(12)}, budget=9)
    assert "KeyError: 'tsets'" in " ".join(project.coevolve(asked).unproven)


def down(*_):
    raise ConnectionError("down")


@pytest.mark.parametrize(
    "asked", [small(meta={"function": down}), small({"outcome": down})], ids=["meta", "outcome"]
)
def test_an_outage_in_the_users_function_suspends_the_run(project, asked):
    with pytest.raises(gb.GaugeblockError, match="ConnectionError: down") as raised:
        project.coevolve(asked)
    assert type(raised.value).__name__ == "SuspendedError"


def test_a_meta_function_must_return_a_snapshot(project):
    with pytest.raises(gb.InputError, match=r"edits all failed.*snapshot\.edited"):
        project.coevolve(small(meta={"function": lambda parent: {"reviewer.toml": ""}}))


def test_a_task_that_is_repeated_under_another_id_counts_once(project):
    once = world.tasks(20)
    thrice = [task | {"id": f"{task['id']} {n}"} for task in once for n in range(3)]
    result = project.coevolve(small({"tasks": thrice}))
    assert result.course.nodes[0].test["coder"].tasks == 7
    assert "40 tasks" in " ".join(result.unproven)


def test_a_run_too_short_to_edit_does_not_blame_the_edits(project):
    assert "valid" not in project.coevolve(small(budget=8)).summary


def test_a_repeated_run_says_that_its_evaluator_has_since_changed(project):
    last = project.coevolve(config(budget=200)).evaluators["reviewer"][-1].version
    assert last != "v1"
    assert "since" not in " ".join(project.coevolve(config(budget=200)).unproven)
    gb.open(project.path, name="reviewer").rollback("v1")
    assert "has since become" in " ".join(project.coevolve(config(budget=200)).unproven)


def test_the_summary_leaves_out_no_task_that_got_no_verdict(project):
    def seldom(task, output):
        return world.is_right(task, output) if task["input"].endswith("0") else None

    result = project.coevolve(config({"outcome": seldom}))
    test = result.generalist.test["coder"]
    assert f"the {test.tasks - test.unjudged} of {test.tasks} test tasks" in result.summary


def test_an_unconfined_agent_is_reported_and_leaves_no_evidence_sealed(project):
    role = {"run": "unconfined/echo Answer flaw-a", "tasks": world.tasks(8)}
    result = project.coevolve(config(role, **RATCHET))
    assert result.checkpoints[0].rulings[0].decision == "needs_approval"
    assert "test tasks" in next(line for line in result.unproven if "unconfined/" in line)
