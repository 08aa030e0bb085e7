import datetime

import pytest

from gaugeblock.core.cases import Case, Row
from gaugeblock.core.errors import InputError
from gaugeblock.tables import read_table

SINGLE = {"input": "q", "output": "o"}
PAIR = {"input": "q", "Output A": "x", "outputB": "y"}


def column(name, cells, base=SINGLE, **options):
    return read_table([base | {name: cell} for cell in cells], **options)


def test_fields_stay_out_of_the_case():
    hidden = {"id": 3.0, "task": " t ", "system": "s", "split": "Gate", "label": True}
    table = read_table([SINGLE | hidden | {"context": "c", "slice": "easy", "Base Tests": "ok"}])
    case = Case("q", ("o",), "c", columns={"slice": "easy", "base_tests": "ok"})
    assert table.rows == [Row(case, "3", "t", "s", "gate", "pass")]


def test_missing_ids_are_positions():
    assert [row.id for row in column("id", [None, "b", ""]).rows] == ["1", "b", "3"]


def test_mapping_renames_displaces_and_ignores():
    record = {"Question": "q", "input": "old", "output": "o", "v": "yes", "split": "train"}
    columns = {"input": "question", "judge.GPT": "v", "split": ""}
    (row,) = read_table([record], columns=columns).rows
    assert row == Row(Case("q", ("o",), columns={"judge.gpt": "pass"}), "1")


def test_mapping_can_swap_two_columns():
    (row,) = read_table([SINGLE], columns={"input": "output", "output": "input"}).rows
    assert row.case == Case("o", ("q",))


def test_mapping_settles_one_output_or_a_pair():
    with pytest.raises(InputError, match="also output_a"):
        read_table([SINGLE | PAIR])
    assert read_table([SINGLE | PAIR], columns={"output": ""}).kind == "pairwise"
    assert read_table([SINGLE | PAIR], columns={"output": "output"}).rows[0].case.outputs == ("o",)


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([42, 42.0, "42", None], ["42", "42", "42", ""]),
        (["42.0", "0.5"], ["42.0", "0.5"]),
        (["3.0", "Python", "1.10"], ["3.0", "Python", "1.10"]),
        ([{"é": [1, None]}, '{"a":1}'], ['{"é": [1, null]}', '{"a":1}']),
    ],
)
def test_outputs_as_text(cells, texts):
    assert [row.case.output for row in column("output", cells).rows] == texts


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([18, "18", " 18.0 ", "1,234.5"], [18.0, 18.0, 18.0, 1234.5]),
        ([1, True, "TRUE", 0, False], [1.0, "true", "true", 0.0, "false"]),
        (["007", "12e4", 2**60, "1,000"], ["007", "12e4", str(2**60), "1,000"]),
        (["0,5", "1,234", "1.234", "1 234,5"], [0.5, 1.234, 1234.0, 1234.5]),
        (["1,2", "1,2,3"], ["1,2", "1,2,3"]),
        ([None, " ", float("nan"), ["é"]], [None, None, None, '["é"]']),
        ([datetime.datetime(2024, 3, 1), datetime.date(2024, 3, 1)], ["2024-03-01"] * 2),
    ],
)
def test_other_columns(cells, values):
    assert [row.case.columns.get("x") for row in column("x", cells).rows] == values


def test_recorded_verdicts():
    table = column("JUDGE.GPT-4/CoT.Swapped", ["Model_A", 1, True, "0", "Both are fine", "N/A"])
    found = [row.case.columns.get("judge.gpt-4/cot.swapped") for row in table.rows]
    assert found == ["a", 1.0, "pass", 0.0, "Both are fine", None]


@pytest.mark.parametrize(
    ("base", "hint", "cells", "labels", "kind"),
    [
        (SINGLE, None, [1, "0", "n/a"], ["pass", "fail", None], "pass_fail"),
        (SINGLE, None, ["yes", 0], ["pass", "fail"], "pass_fail"),
        (SINGLE, "graded", [1, "0"], [1.0, 0.0], "graded"),
        (SINGLE, "pass_fail", [1, "4,5"], [1.0, 4.5], "graded"),
        (SINGLE, "graded", [None], [None], None),
        (PAIR, None, ["A", "draw", ""], ["a", "tie", None], "pairwise"),
        (PAIR, "graded", [None], [None], "pairwise"),
    ],
)
def test_labels(base, hint, cells, labels, kind):
    table = column("label", cells, base, kind=hint)
    assert ([row.label for row in table.rows], table.kind) == (labels, kind)


@pytest.mark.parametrize(
    ("base", "cells", "message"),
    [
        (SINGLE, ["WAHR", "maybe"], "row 2 has the label 'maybe', which is not a known"),
        (SINGLE, ["WAHR", "WAHR", 3], "row 3 has the label 3, which is a grade"),
        (SINGLE, [3, "yes", 4], "row 2 has the label 'yes', which is a pass/fail"),
        (SINGLE, ["WAHR", "b"], "row 2 .* there is only one"),
        (SINGLE, ["1,234"], "'1,234', .* unambiguous number"),
        (PAIR, [1], "ambiguous for a pair"),
        (PAIR, ["yes"], "which output is better"),
    ],
)
def test_a_bad_label_is_named_and_no_other(base, cells, message):
    with pytest.raises(InputError, match=message) as caught:
        column("label", cells, base)
    assert "WAHR" not in str(caught.value)


def test_database_is_relative_to_the_file_or_else_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    database = tmp_path / "shop.sqlite"
    database.touch()
    (tmp_path / "data/a.csv").write_text("input,output,database\nq,o,..\\shop.sqlite\n")
    monkeypatch.chdir(tmp_path)
    for table in (read_table("data/a.csv"), column("database", ["shop.sqlite"])):
        assert table.rows[0].case.database == str(database.resolve())
