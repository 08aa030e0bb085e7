import csv
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from made_up import judged_rows, support_rows, write

import gaugeblock as gb


def tiers_by_id(project):
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        return dict(db.execute("SELECT row ->> 'id', tier FROM cases JOIN tiers USING (task)"))


@pytest.mark.parametrize(
    ("tasks", "tiers"), [(39, (39, 0, 0)), (40, (16, 24, 0)), (200, (60, 100, 40))]
)
def test_tier_shares(project, tasks, tiers):
    assert tuple(project.add(support_rows(tasks)).tiers.values()) == tiers


def test_each_tier_gets_each_class_in_proportion(project):
    rows = [
        {**row, "label": "fail" if n < 10 else "pass"} for n, row in enumerate(support_rows(100))
    ]
    project.add(rows)
    tiers = tiers_by_id(project)
    assert [tiers[row["id"]] for row in rows[:10]].count("gate") == 6


def test_a_task_keeps_its_tier_and_later_labels_go_where_they_are_lacking(project):
    project.add(support_rows(30))
    before = tiers_by_id(project)
    assert project.add(support_rows(30, start=30)).tiers == {"dev": 30, "gate": 30, "final": 0}
    moved = project.add(support_rows(30, split="gate"))
    assert {conflict.column for conflict in moved.conflicts} == {"split"}
    assert before.items() <= tiers_by_id(project).items()


def test_the_same_rows_in_any_form_add_nothing(project, tmp_path):
    rows = support_rows(50, system="bot")
    project.add(write(tmp_path / "rows.jsonl", rows))
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(reversed(rows))
    renamed = [{**row, "id": f"new-{row['id']}", "task": f"t{n}"} for n, row in enumerate(rows)]
    for again in (tmp_path / "rows.jsonl", tmp_path / "rows.csv", pd.DataFrame(rows), renamed):
        added = project.add(again)
        assert (added.cases, added.labels, added.known, added.conflicts) == (0, 0, 50, [])
    assert len(project.log().events) == 1


def test_ids_may_repeat_and_two_systems_stay_two_cases(project):
    row = {"id": "1", "input": "Hi", "output": "Hello.", "system": "old"}
    project.add([row])
    assert project.add([{**row, "system": "new"}, {**row, "input": "Bye"}]).cases == 2


def test_a_known_row_gains_its_label_and_new_columns(project):
    rows = judged_rows(10, later=1.0)
    project.add([{"input": row["input"], "output": row["output"]} for row in rows])
    added = project.add(rows)
    assert (added.cases, added.labels) == (0, 10)
    assert "accuracy is 1.00" in project.challenge("column:later").reasons[-1]


def test_a_conflicting_label_is_reported_and_replaced_only_on_request(project):
    [row] = support_rows(1)
    project.add([row])
    [conflict] = project.add([{**row, "label": "pass"}]).conflicts
    assert (conflict.id, conflict.column) == ("r0", "label")
    assert project.reveal("r0", why="check").cases[0].label == "fail"
    project.add([{**row, "label": "pass"}], replace=True)
    assert project.reveal("r0", why="check").cases[0].label == "pass"
    assert project.verify().ok


def test_identical_rows_with_two_labels_conflict(project):
    row = {"input": "Hi", "output": "Hello."}
    added = project.add([{**row, "label": "pass"}, {**row, "label": "fail"}])
    assert (added.labels, [conflict.id for conflict in added.conflicts]) == (1, ["2"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([{"question": "Hi", "output": "Hello"}], "--column input=question"),
        ([{"input": "Hi", "output": "Hello", "label": "perhaps"}], "perhaps"),
        ([{"input": "Hi", "output_a": "x", "output_b": "y"}], "holds pairs"),
        ([{"input": "Hi", "output": "x", "label": 4}], "holds grades"),
        ([{"input": "Hi", "output": text, "split": text} for text in ("dev", "gate")], "one split"),
    ],
)
def test_an_unusable_file_changes_nothing_even_beside_a_good_one(project, bad, cause):
    project.add(support_rows(4))
    before = project.status()
    with pytest.raises(gb.InputError, match=cause):
        project.add(support_rows(4, start=10), bad)
    assert project.status() == before
    assert project.verify().ok


def test_a_refused_first_file_leaves_no_project(project):
    with pytest.raises(gb.InputError):
        project.evolve([{"question": "Hi"}])
    assert not project.path.exists()


def test_tasks_under_one_standing_instruction_stay_apart(project):
    for n in range(3):
        added = project.add(
            [{"input": "Accept?", "output": f"Paper {n}", "task": f"p{n}", "label": 1}]
        )
    assert added.tiers["dev"] == 3


def test_a_task_name_that_two_files_use_for_different_inputs_is_noted(project):
    project.add([{"input": "One?", "output": "1", "task": "1"}])
    assert "another input" in project.add([{"input": "Two?", "output": "2", "task": "1"}]).notes[0]


def test_a_mapping_is_remembered(project):
    project.add([{"Question": "One?", "output": "1"}], columns={"input": "question"})
    assert (
        project.add(
            [{"Question": "Two?", "output": "2"}], [{"input": "Three?", "output": "3"}]
        ).cases
        == 2
    )
