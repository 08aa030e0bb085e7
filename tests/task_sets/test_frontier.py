import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import gaugeblock as gb
from gaugeblock.core.errors import InputError
from gaugeblock.methods import frontier
from gaugeblock.rules import Criterion

FIRST = {"method": "frontier", "from_": "column:passed"}


def question(number):
    return f"Work out sum number {number}."


def runs(skills, tasks=range(60)):
    """A system solves the tasks below its skill."""
    return [
        {
            "task": f"t{number}",
            "system": f"skill {skill}",
            "input": question(number),
            "output": f"answer of {skill}",
            "reference": f"key {number}",
            "passed": "pass" if number < skill else "fail",
        }
        for skill in skills
        for number in tasks
    ]


def tasks_of(project, name):
    return Criterion.from_toml(project.show(name).toml).tasks


def waiting(outcome):
    file = Path(outcome.next[-1].purpose.split(" on ")[1])
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_the_set_rolls_with_the_systems_and_keeps_a_bridge(tmp_path):
    project = gb.open(tmp_path)
    first = project.evolve(runs([10, 16, 22]), **FIRST)
    assert (first.decision, first.evidence) == ("needs_approval", "internal")
    old = tasks_of(project, first.candidate)
    assert set(old.inputs) == set(map(question, range(10, 22)))
    assert "10 that every system solves; 38 that none solves" in " ".join(first.reasons)
    project.approve(first.candidate, by="a tester", why="cheaper runs")
    assert project.score(runs([16])).counts.ok == 12
    assert project.evolve(runs([10, 16, 22]), method="frontier").decision == "kept"

    second = project.evolve(runs([40, 45, 50]), method="frontier")
    new = tasks_of(project, second.candidate)
    assert len(new.inputs) == 12 and len(new.bridge) == 3
    assert set(new.inputs) & set(old.inputs) == set(new.bridge)
    assert set(new.inputs) - set(new.bridge) < set(map(question, range(40, 50)))
    moved = project.compare(runs([45]), criteria=["v2", second.candidate])
    assert moved.ruler.estimate == pytest.approx(8 / 12 - 1)
    assert any("The ruler moves scores by -" in reason for reason in second.reasons)


def test_an_edit_keeps_its_answer_and_gets_in_only_on_results(tmp_path):
    project = gb.open(tmp_path)
    outcome = project.evolve(runs([60, 61]), **FIRST)
    assert outcome.decision == "kept"
    good, unsolved, *_ = edits = waiting(outcome)
    for task in edits:
        number = task["parent"][1:]
        assert task["input"].endswith(question(number)) and task["reference"] == f"key {number}"
        assert "passed" not in task
    results = [
        task | {"system": f"skill {skill}", "output": str(skill), "passed": verdict}
        for task, verdicts in ((good, ("fail", "pass")), (unsolved, ("fail", "fail")))
        for skill, verdict in zip((60, 61), verdicts, strict=True)
    ]
    chosen = tasks_of(project, project.evolve(results, method="frontier").candidate)
    assert chosen.inputs == (good["input"],)


def test_a_written_task_must_be_new_and_pass_the_verifier(tmp_path):
    def model(prompt):
        if "Is it complete" in prompt:
            return {"valid": "no" if "wrong" in prompt else "yes"}
        number = int(re.search(r"number (\d)", prompt)[1])
        task = question(0).upper() if number == 1 else f"A harder sum, {number}."
        return {"input": task, "reference": "wrong" if number == 2 else 7} if number else "No."

    outcome = gb.open(tmp_path).evolve(runs([1, 3], range(4)), **FIRST, model=model)
    assert [(t["input"], t["reference"]) for t in waiting(outcome)] == [("A harder sum, 3.", "7")]
    assert outcome.reasons[-1].count("1 more") == 3


def test_sealed_tasks_are_neither_chosen_nor_edited(tmp_path):
    rows = runs([10, 30])
    for row in rows:
        row |= {"label": row["passed"], "split": "gate" if int(row["task"][1:]) % 2 else "dev"}
    outcome = (project := gb.open(tmp_path)).evolve(rows, **FIRST)
    shown = [*tasks_of(project, outcome.candidate).inputs, *(t["input"] for t in waiting(outcome))]
    assert {int(n) % 2 for text in shown for n in re.findall(r"\d+", text)} == {0}


@pytest.mark.parametrize(
    ("rows", "start", "said"),
    [(runs([1, 2]), None, "--from"), (runs([1]), "column:passed", "`system` column")],
    ids=["no-ruler", "one-system"],
)
def test_a_file_that_cannot_rank_is_refused_before_it_is_added(tmp_path, rows, start, said):
    with pytest.raises(InputError, match=said):
        gb.open(tmp_path / "new").evolve(rows, method="frontier", from_=start)
    assert not (tmp_path / "new").exists()


def test_the_trial_shows_a_gain_only_where_tasks_differ():
    chance, gains = np.random.default_rng(0), defaultdict(list)
    for _ in range(150):
        skills = chance.uniform(0.3, 0.9, 8)
        alike = (chance.random((200, 8)) < skills).astype(float)
        mostly_flat = np.where(np.arange(200)[:, None] < 160, np.arange(200)[:, None] % 2, alike)
        for name, results in (("alike", alike), ("flat", mostly_flat)):
            ours, random = frontier.trial(results, 30, chance)
            gains[name].append(ours - random)
    assert abs(np.mean(gains["alike"])) < 0.04 and np.mean(gains["flat"]) > 0.1


def test_approval_records_the_movement_that_the_challenge_found(tmp_path, monkeypatch):
    monkeypatch.setattr("gaugeblock.engine.sample._MOST_UNLABELLED", 30)
    project = gb.open(tmp_path)
    candidate = project.evolve(runs([10, 16, 22]), **FIRST).candidate
    found = project.show(candidate).record["table"]
    assert not project.approve(candidate, by="ann", why="cheaper runs").unproven
    assert found["ruler"] and project.show().record["table"] == found


def test_rows_outside_the_set_enter_no_figure_of_a_score(tmp_path):
    project = gb.open(tmp_path)
    project.approve(project.evolve(runs([10, 16, 22]), **FIRST).candidate, by="ann", why="cheaper")
    rows = runs([16])
    scored = project.score(rows)
    assert (scored.worst_case, scored.best_case, scored.other_tasks) == (0.5, 0.5, 48)
    assert "all 12 usable rows" in scored.labels_needed_note
    labelled = project.score([row | {"label": row["passed"]} for row in rows])
    assert (labelled.labels_used, labelled.labels_only.estimate) == (12, 0.5)
    rows[10]["system_error"] = rows[0]["system_error"] = "timed out"
    assert project.score(rows).worst_case == pytest.approx(5 / 12)
    assert project.score(rows[:5]).worst_case is None


def test_choosing_tasks_cannot_replace_the_rule(tmp_path):
    project, rows = gb.open(tmp_path), [row | {"other": row["passed"]} for row in runs([10, 22])]
    project.approve(project.evolve(rows, **FIRST).candidate, by="ann", why="cheaper")
    with pytest.raises(InputError, match="another rule than v2"):
        project.evolve(rows, method="frontier", from_="column:other")
    assert project.evolve(rows, **FIRST).version == "v2"


def test_no_set_is_installed_in_place_of_a_criterion_that_was_refused(tmp_path):
    rows = [row | {"label": "pass", "split": "dev"} for row in runs([10, 22])]
    (file := tmp_path / "floored.toml").write_text(
        'rule = { kind = "column", name = "passed", holds = "pass_fail" }\n'
        'policy = { use = ["passed"], floors = { pass_recall = 0.4 } }'
    )
    outcome = gb.open(tmp_path / "project").evolve(rows, method="frontier", from_=file)
    assert outcome.version is None and "breaks a floor" in outcome.reasons[0]


def test_a_rerun_records_its_finalist_once(project):
    first, again = (project.evolve(runs([10, 16, 22]), **FIRST) for _ in range(2))
    assert first.candidate == again.candidate
    assert str(project.log()).count("from frontier") == 1
