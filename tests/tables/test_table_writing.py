import csv

import pytest

from gaugeblock.core.errors import InputError
from gaugeblock.tables import check_writable, read_table, write_records

OUTPUTS = ["=SUM(A1)", "- a\n- b", "@you", "\treturn", "'-'.join(x)", "-5", 'Größe, "猫"', ""]
RECORDS = [{"input": "q", "output": output, "fired": ["é", 1]} for output in OUTPUTS]


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".TSV"])
def test_what_is_written_reads_back_the_same(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_records(path, iter(RECORDS))
    assert read_table(path).rows == read_table(RECORDS).rows
    assert "猫" in path.read_text("utf-8")


def test_no_text_can_run_as_a_formula(tmp_path):
    write_records(tmp_path / "out.csv", [{"=x": "=1+1", "n": -2.5}, {"=x": " @a", "late": None}])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0][0] for row in rows] == ["'"] * 3
    assert [row[1:] for row in rows] == [["n", "late"], ["-2.5", ""], ["", ""]]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def interrupted():
        yield {"id": "1"}
        raise KeyboardInterrupt

    path = tmp_path / "out.jsonl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_records(path, interrupted())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.xlsx", "End it in"), ("gone/out.csv", "folder exists"), (".", "is a folder")],
)
def test_a_bad_destination_is_known_in_advance(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_writable(tmp_path / name)


def test_checking_writes_nothing(tmp_path):
    check_writable(tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
