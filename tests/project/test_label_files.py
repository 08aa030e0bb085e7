"""Exporting cases to label, and taking the sheet back in whatever state it comes."""

import csv
import json
import shlex
import sqlite3
from contextlib import closing

import openpyxl
import pandas as pd
import pytest
import scripted
from made_up import judged_rows, write

import gaugeblock as gb
from gaugeblock.tables import write_records
from gaugeblock.tables.marks import KEY

AWKWARD = ["=SUM(A1:A2)", "two\r\nlines\ttabbed", "007", "TRUE", "-x; y", "é 中文 " * 9000, ""]


def pool(count=40, system="alpha", **more):
    return [
        {"id": f"{n:03}", "input": f"Question {n} for {system}?", "task": f"{system}{n}"}
        | {"output": AWKWARD[n % len(AWKWARD)], "system": system, "judge.old": "pass", **more}
        for n in range(count)
    ]


def export(project, path, count=8, **options):
    project.label(for_="rates", export=path, count=count, **options)
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def truth(id_):
    return "pass" if int(id_) % 3 else "fail"


def filled(rows, label=truth):
    return [row | {"label": label(row["id"])} for row in rows]


def only(rows, *names):
    return [{name: row[name] for name in names} for row in rows]


def without(rows, *names):
    return [{name: cell for name, cell in row.items() if name not in names} for row in rows]


def query(project, text):
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        return db.execute(text).fetchall()


def stored(project):
    """The latest label of each case, by its id."""
    text = "SELECT row ->> 'id', verdict FROM labels JOIN cases USING (key) ORDER BY labels.rowid"
    return {id_: json.loads(verdict) for id_, verdict in query(project, text)}


def answers(project):
    return query(project, "SELECT labeller, state, note FROM answers ORDER BY rowid")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "next.jsonl"


@pytest.fixture
def sheet(project, path):
    project.add(pool())
    return export(project, path)


def test_a_sheet_is_blind_and_has_the_cases_own_ids(sheet):
    assert list(sheet[0]) == ["id", "input", "output", "label", "note", KEY]
    inputs = {row["id"]: row["input"] for row in pool()}
    assert [inputs[row["id"]] for row in sheet] == [row["input"] for row in sheet]
    assert {row["label"] + row["note"] for row in sheet} == {""}


def worn(row):
    """As after a spreadsheet: a numeric id, other line ends, escaped formulas, cut cells."""
    text = row["output"].replace("\n", "\r\n")[:32_767]
    text = {"007": 7, "TRUE": True}.get(text, f"'{text}" if text.startswith(("=", "-")) else text)
    return row | {"id": float(row["id"]), "output": text}


def originals(rows):
    return filled(row for row in pool() if row["id"] in {one["id"] for one in rows})


RETURNS = {
    "whole": lambda rows: rows,
    "sorted": lambda rows: sorted(rows, key=lambda row: row["label"]),
    "id and label": lambda rows: only(rows, "id", "label"),
    "key and label": lambda rows: only(rows, KEY, "label"),
    "no key": lambda rows: without(rows, KEY),
    "no key or note": lambda rows: without(rows, KEY, "note"),
    "no key or id": lambda rows: without(rows, KEY, "id"),
    "a column more": lambda rows: [row | {"seen": "x"} for row in without(rows, KEY)],
    "worn": lambda rows: list(map(worn, rows)),
    "worn, no key": lambda rows: without(map(worn, rows), KEY),
    "worn id and label": lambda rows: only(map(worn, rows), "id", "label"),
    "frame": pd.DataFrame,
    "original rows": originals,
    "worn original rows": lambda rows: list(map(worn, originals(rows))),
}


@pytest.mark.parametrize("form", RETURNS)
def test_labels_come_back_and_make_no_case(project, path, form):
    project.add(pool())
    rows = filled(export(project, path, 20))
    assert len({row["output"] for row in rows}) == len(AWKWARD)
    result = project.add(RETURNS[form](rows), by="ann")
    assert (result.cases, result.labels, result.conflicts) == (0, 20, [])
    assert stored(project) == {row["id"]: truth(row["id"]) for row in rows}
    assert set(answers(project)) == {("ann", "given", "")}
    project.add(RETURNS[form](rows), by="ann")
    assert len(answers(project)) == 20


def test_the_whole_original_file_gives_answers_and_ordinary_labels(project, sheet):
    rows = filled(pool())
    rows[int(sheet[0]["id"])] |= {"label": "Can't tell", "note": "vague"}
    result = project.add(rows, by="ann")
    assert (result.cases, result.labels, result.unsure) == (0, 39, 1)
    assert len(answers(project)) == len(sheet)
    assert ("ann", "unsure", "vague") in answers(project)


def test_a_csv_with_semicolons_comes_back(project, tmp_path):
    project.add(pool())
    project.label(for_="rates", export=(path := tmp_path / "next.csv"), count=20)
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = filled(csv.DictReader(file))
    assert not any(row["output"].startswith(("=", "-")) for row in rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    assert project.add(path).notes == []
    assert stored(project) == {row["id"]: row["label"] for row in rows}


def test_a_workbook_keeps_text_as_text_and_comes_back(project, tmp_path):
    project.add(pool())
    result = project.label(for_="rates", export=(path := tmp_path / "next.xlsx"), count=20)
    assert "Excel cannot hold" in result.notes[0]
    book = openpyxl.load_workbook(path)
    tab = book.active
    assert {cell.data_type for row in tab.rows for cell in row if cell.value} == {"s"}
    assert (tab.freeze_panes, tab["C2"].alignment.wrap_text) == ("A2", True)
    [menu] = tab.data_validations.dataValidation
    assert (menu.formula1, str(menu.sqref)) == ('"pass,fail,cannot tell"', "D2:D21")
    for id_, _, _, label, *_ in tab.iter_rows(min_row=2):
        label.value = truth(id_.value)
    tab.delete_cols(6)
    book.save(path)
    result = project.add(path)
    assert (result.cases, result.labels, result.notes) == (0, 20, [])
    book.create_sheet("Mine")["A1"] = "my notes"
    book.save(path)
    with pytest.raises(gb.InputError, match="holds more than"):
        project.label(for_="rates", export=path)


def test_blank_stays_unanswered_and_comes_first_again(project, sheet, path):
    rows = filled(sheet)
    rows[1] |= {"label": "", "note": "ask Bo"}
    rows[2] |= {"label": "cannot tell", "labeller": "cy"}
    rows[3] |= {"note": "=odd"}
    del rows[4]
    result = project.add(write(path, rows), by="ann")
    assert (result.labels, result.unsure) == (5, 1)
    assert {("ann", "given", "=odd"), ("cy", "unsure", "")} < set(answers(project))
    assert "ask Bo" in {note for *_, note in answers(project)}
    again = export(project, path)
    assert again[:2] == [sheet[1], sheet[4]]
    assert not any(row in sheet for row in again[2:])


@pytest.mark.parametrize("names", [("ann", "bo"), ("", "")], ids=["named", "unnamed"])
def test_two_sheets_of_the_same_cases_become_a_dispute(project, sheet, path, names):
    second = filled(sheet[:2], lambda _: "fail") + filled(sheet[2:], lambda _: "pass")
    project.add(write(path, filled(sheet, lambda _: "pass")), by=names[0])
    result = project.add(write(path, second), by=names[1])
    assert (result.labels, result.opinions) == (0, 8 if names[1] else 2)
    assert "disagree on 2 cases" in result.notes[0]
    assert set(stored(project).values()) == {"pass"}
    assert project.add(path, by=names[1]).opinions == 0
    assert project.add(path, by=names[1], replace=True).notes == []
    assert stored(project) == {row["id"]: row["label"] for row in second}
    assert project.verify().ok


def test_replace_settles_a_dispute_for_the_first_answer_too(project, sheet):
    project.add(first := filled(sheet, lambda _: "pass"), by="ann")
    assert project.add(filled(sheet, lambda _: "fail"), by="bo").notes
    assert project.add(first, by="ann", replace=True).notes == []


def test_a_named_labeller_corrects_their_own_answer(project, sheet):
    project.add(filled(sheet, lambda _: "pass"), by="ann")
    assert project.add(filled(sheet), by="ann").notes == []
    assert stored(project) == {row["id"]: truth(row["id"]) for row in sheet}


def test_ids_that_repeat_between_files_need_the_key_or_the_text(project, path):
    for system in ("alpha", "beta"):
        project.add(without(pool(3, system), "id"))
    rows = filled(export(project, path, 5))
    result = project.add(only(rows, "id", "label"))
    assert result.labels == 1
    assert "same id: 4 rows" in result.notes[0]
    assert project.add(without(rows, KEY)).labels == 4


def test_a_repeated_id_means_the_case_that_is_still_unanswered(project, path):
    for system in ("alpha", "beta"):
        project.add(without(pool(3, system), "id"))
        assert project.add(only(filled(export(project, path)), "id", "label")).labels == 3


def test_changed_text_is_taken_by_its_key_and_left_out_without(project, sheet):
    rows = filled(sheet)
    rows[0]["output"] = "#NAME?"
    result = project.add(without(rows, KEY))
    assert (result.cases, result.labels) == (0, 7)
    assert "same id but other text" in result.notes[0]
    result = project.add(rows)
    assert (result.cases, result.labels) == (0, 1)
    assert "not as it was exported" in result.notes[0]


@pytest.mark.parametrize("system", [{"system": "beta"}, {}], ids=["named", "unnamed"])
def test_another_systems_outputs_are_still_new_cases(project, sheet, system):
    rows = filled(row | system for row in without(pool(), "system"))
    assert project.add(rows).cases == 40
    assert answers(project) == []


REFUSALS = {
    "none of the cases": lambda rows: [*only(rows, "id", "label"), {"id": 999, "label": "pass"}],
    "never exported": lambda rows: [*rows[1:], rows[0] | {KEY: "case-000000000000"}],
    "key of another": lambda rows: [*rows[2:], rows[0] | {KEY: rows[1][KEY]}],
    "label 'pas'": lambda rows: [*rows[1:], rows[0] | {"label": "pas"}],
    "label '4'": lambda rows: [*rows[1:], rows[0] | {"label": 4}],
    "no label column": lambda rows: without(rows, "label"),
    "--column input=question": lambda rows: [{"id": "x", "question": "?", "output": "!"}],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_sheet_that_cannot_be_trusted_is_refused_whole(project, sheet, message):
    with pytest.raises(gb.InputError, match=message):
        project.add(REFUSALS[message](filled(sheet)))
    assert answers(project) == []


def test_a_sheet_given_to_another_project_makes_no_cases(sheet, tmp_path):
    with pytest.raises(gb.InputError, match="--project"):
        gb.open(tmp_path / "other").add(filled(sheet))
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize("keeps", [("id", "label"), ("id", "input", "output", "label", "note")])
@pytest.mark.parametrize("repeats", [False, True])
def test_a_project_with_mapped_columns_takes_its_sheets_back(project, path, keeps, repeats):
    columns = {"id": "uid", "input": "question", "output": "reply", "label": "human"}
    rows = [{columns.get(name, name): cell for name, cell in r.items()} for r in pool(label="")]
    project.add(rows, columns=columns)
    sheet = only(filled(export(project, path)), *keeps)
    result = project.add(sheet, columns=columns if repeats else None)
    assert (result.cases, result.labels) == (0, 8)
    ids = {row["id"] for row in export(project, path.with_name("more.jsonl"))}
    project.add([row | {"human": "yes"} for row in rows if row["uid"] in ids])
    assert len(answers(project)) == 16


def test_pairs_keep_their_order(project, path):
    project.add(without([row | {"output_a": "x", "output_b": "y"} for row in pool()], "output"))
    rows = export(project, path)
    assert {(row["output_a"], row["output_b"]) for row in rows} == {("x", "y")}
    project.add(only(filled(rows, lambda _: "Response B"), "id", "label"))
    assert set(stored(project).values()) == {"b"}


def test_a_first_sheet_of_zeros_and_ones_holds_grades_if_it_had_a_scale(project, path):
    project.add(pool())
    rows = export(project, path, scale=(0, 5))
    project.add(only(filled(rows, lambda id_: int(id_) % 2), "id", "label"))
    assert set(stored(project).values()) == {0, 1}


@pytest.fixture
def undecided(project):
    rows = judged_rows(500, 1, 30, old=0.65, new=0.95)
    project.add(judged_rows(30, old=0.65, new=0.95), without(rows, "label"))
    project.challenge("column:old")
    return {row["id"]: row["label"] for row in rows}


@pytest.mark.parametrize("name", ["c2", "column:new"])
def test_challenge_continues_the_test_with_the_sheet(project, undecided, path, cli, name):
    assert project.challenge("column:new", margin=0.01).decision == "undecided"
    assert "to test c2" in cli("label", "--export", path, "--count", 60)[1]
    rows = filled(map(json.loads, path.read_text().splitlines()), undecided.get)
    _, added = cli("add", write(path, rows), "--by", "ann", "--json")
    assert [step["command"] for step in added["next"]] == ["gaugeblock challenge c2 --margin 0.01"]
    assert project.challenge(name, margin=0.01).decision == "promoted"


@pytest.mark.parametrize("options", [[], ["--name", "tone"], ["--name", "other"]])
def test_a_sheet_leads_back_to_the_criterion_that_asked(project, undecided, path, cli, options):
    tone = gb.open(project.path, name="tone")
    tone.challenge("column:old")
    tone.challenge("column:new")
    tone.label(export=path, count=5)
    rows = filled(map(json.loads, path.read_text().splitlines()), undecided.get)
    printed = cli("add", write(path, rows), *options)[1]
    assert "gaugeblock challenge c2 " in printed and "--name tone" in printed
    assert printed.count("--name") == 1


def test_the_next_command_names_the_judges_model(project, path, cli, server, prompt_file):
    rows = [row | {"judge.old": n % 2 > 0} for n, row in enumerate(scripted.helpdesk(60))]
    project.add(rows[:30], without(rows[30:], "label"))
    judge = prompt_file("{input}\n{output}\nIs the answer polite? Reply YES or NO.")
    project.challenge("column:old")
    project.label(str(judge), export=path, count=3, model="openai/judge")
    rows = filled(map(json.loads, path.read_text().splitlines()), lambda _: "pass")
    [step] = project.add(rows).next
    assert "On 3 sealed cases" in cli(*shlex.split(step.command)[1:])[1]


def test_evolve_takes_a_sheet_too(project, path):
    project.add(without(judged_rows(40, old=0.9), "label"))
    rows = filled(export(project, path, 20), lambda id_: truth(id_[1:]))
    project.evolve(write(path, only(rows, "id", "label")))
    assert len(stored(project)) == len(answers(project)) == 20


def test_no_export_destroys_work_and_a_refusal_draws_nothing(project, undecided, path, tmp_path):
    project.challenge("column:new")
    events = len(project.log().events)
    write_records(own := tmp_path / "own.csv", judged_rows(3))
    (prose := tmp_path / "prose.csv").write_text("my shopping list")
    for target in (own, prose, tmp_path / "next.txt", tmp_path / "gone" / "next.csv"):
        with pytest.raises(gb.InputError):
            project.label(export=target)
    assert len(project.log().events) == events
    assert project.label(export=path).exported >= 10
    rows = list(map(json.loads, path.read_text().splitlines()))
    for change in ({"label": "pass"}, {"note": "hm"}):
        before = write(path, [rows[0] | change, *rows[1:]]).read_text()
        with pytest.raises(gb.InputError, match="1 answer that the project does not have"):
            project.label(export=path)
        assert path.read_text() == before


def test_with_nothing_to_export_it_says_why(project, path):
    project.add(judged_rows(10))
    result = project.label(for_="rates", export=path)
    assert (result.exported, path.exists()) == (0, False)
    assert "no task is left" in result.summary
    assert "gaugeblock add FILE" in [step.command for step in result.next]
