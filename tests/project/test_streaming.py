"""`score` on more rows than it keeps in memory. The tests lower that number."""

import gc
import gzip
import pickle
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from gaugeblock.core import spool
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.rules import Criterion
from gaugeblock.tables import delimited, files, json_text, read_table, write_records

DISSENT = """
[rule]
kind = "pass_fail"
expression = { kind = "detector", check = "answer.dissent", at_least = 0.5 }
"""


@pytest.fixture
def shrink(monkeypatch):
    def to(held):
        monkeypatch.setattr(spool, "HELD", held)
        monkeypatch.setattr(spool, "_HELD_BYTES", 200 * held)
        monkeypatch.setattr(files, "_BLOCK_BYTES", 10 * held)
        monkeypatch.setattr(json_text, "_BLOCK_CHARACTERS", 10 * held)
        monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 10 * held)

    return to


def rows(count, tasks=None, graded=False):
    """A task's rows lie far apart. Some verdicts are unusable, and each of those in its own way."""
    for at in range(count):
        task, truth, said = at % (tasks or count), at % 3 > 0, at % 3 > 0 or at % 7 == 0
        verdict = 1 + 3 * said + at / count if graded else "pass" if said else "fail"
        yield {
            "input": f"What is {task} and 0?",
            "output": f"The answer is {task if said else at + 1}.",
            "judge.mine": f"unsure {at // 20}" if at % 10 == 9 else verdict,
            "label": None if at % 4 else 1 + 4 * truth if graded else int(truth),
        }


def saved(folder, form, records):
    path = folder / f"rows.{form}"
    if form == "iterator":
        return records
    if form == "parquet":
        parquet.write_table(pa.Table.from_pylist(list(records)), path)
    elif form.endswith(".gz"):
        path.write_bytes(gzip.compress(saved(folder, form[:-3], records).read_bytes()))
    else:
        write_records(path, records)
    return path


def rounded(value):
    if isinstance(value, dict):
        return [(key, rounded(one)) for key, one in value.items()]
    return round(value, 9) if isinstance(value, float) else value


def assert_alike(project, shrink, source, folder, suffix="jsonl", **options):
    whole = project.score(source, output=folder / f"whole.{suffix}", **options)
    shrink(16)
    streamed = project.score(source, output=folder / f"streamed.{suffix}", **options)
    assert (type(whole.rows), type(streamed.rows)) == (list, spool.Spool)
    found, wanted = (rounded(msgspec.to_builtins(s, enc_hook=list)) for s in (streamed, whole))
    assert found == wanted
    assert (folder / f"streamed.{suffix}").read_bytes() == (folder / f"whole.{suffix}").read_bytes()
    return streamed


@pytest.mark.parametrize(
    ("form", "written"),
    [("jsonl", "csv"), ("csv", "json"), ("tsv.gz", "jsonl"), ("jsonl.gz", "tsv")],
)
@pytest.mark.parametrize("graded", [False, True])
def test_the_result_is_that_of_the_whole_file(project, shrink, tmp_path, form, written, graded):
    source = saved(tmp_path, form, rows(200, 41, graded))
    result = assert_alike(project, shrink, source, tmp_path, written)
    assert (result.labels_used, result.counts.error, len(result.unjudged)) == (50, 20, 5)


def test_parquet_streams_too(project, shrink, tmp_path):
    assert_alike(project, shrink, saved(tmp_path, "parquet", rows(100, 41)), tmp_path)


def test_sealed_labels_stay_out(project, shrink, tmp_path):
    project.add(list(rows(400))[:240])
    result = assert_alike(project, shrink, list(rows(400)), tmp_path)
    assert 40 < result.labels_used < 100
    assert "sealed" in result.corrected_note


def test_the_projects_labels_fill_in(project, shrink, tmp_path):
    project.add(rows(100))
    bare = [row | {"label": None} for row in rows(100)]
    assert assert_alike(project, shrink, bare, tmp_path).labels_used == 25


def test_scattered_rows_are_each_others_peers(project, shrink, tmp_path):
    criterion = Criterion.from_toml(DISSENT)
    result = assert_alike(project, shrink, list(rows(205, 41)), tmp_path, criterion=criterion)
    assert result.counts.ok == 205 > sum(result.fired.values()) > 0
    with pytest.raises(CriterionError, match="every task in the rows has only one"):
        project.score(rows(100), criterion=criterion)


def test_the_last_row_can_change_every_other(shrink):
    first = {"id": "1.0", "input": "q", "output": "o", "label": 1, "cost": "1.500"}
    last = {"id": "x", "input": "q", "output": "o", "label": 3, "cost": "2,5", "late": "yes"}
    shrink(16)
    alone, led = (
        read_table(iter([first] * 50 + end), streams=True).rows[0] for end in ([], [last])
    )
    assert (alone.id, alone.label, alone.case.columns, alone.blank) == (
        "1",
        "pass",
        {"cost": 1.5},
        (),
    )
    assert (led.id, led.label, led.case.columns, led.blank) == ("1.0", 1, {"cost": 1500}, ("late",))


def test_any_object_survives_the_disk(shrink):
    cells = {"input": np.str_("q"), "output": {"a": (1, np.float64(2))}, "image": b"\xff"}
    records = [cells | {date(2020, 1, 2): Decimal("1.5"), 7: np.True_, None: print}] * 20
    shrink(16)
    streamed = read_table(iter(records), columns={"image": ""}, streams=True)
    assert streamed.rows == read_table(records, columns={"image": ""}).rows
    with pytest.raises(InputError, match=r"row 1 .*'image' that holds binary data"):
        read_table(iter(records), streams=True)


@pytest.mark.parametrize(("form", "place"), [("jsonl", 100), ("csv", 101)])
def test_a_late_fault_costs_nothing(project, shrink, tmp_path, prompt_file, form, place):
    source = saved(tmp_path, form, [*rows(99), {"input": "q", "output": "o", "label": "perhaps"}])
    asked, judge, output = [], prompt_file("Is it right?"), tmp_path / "out.jsonl"
    shrink(16)
    with pytest.raises(InputError, match=rf"row 100 \(line {place}\) has the label 'perhaps'"):
        project.score(source, criterion=judge, model=lambda text: asked.append(text), output=output)
    assert not asked
    assert not output.exists()


def test_rows_on_disk_serve_as_a_list(project, shrink):
    wanted = project.score(rows(50)).rows
    shrink(16)
    found = project.score(rows(50)).rows
    assert (len(found), found[-1], found[7:40:3]) == (50, wanted[-1], wanted[7:40:3])
    assert found == wanted == pickle.loads(pickle.dumps(found)) != found[::-1]
    with ThreadPoolExecutor() as pool:
        assert pool.submit(list, found).result() == wanted
    with pytest.raises(IndexError):
        found[50]


def test_a_full_disk_is_named(shrink, monkeypatch):
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 3")
        return db

    shrink(16)
    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(InputError, match=r"disk is full.*TMPDIR"):
        read_table(rows(1000), streams=True)


@pytest.mark.parametrize("form", ["iterator", "jsonl.gz", "csv"])
def test_memory_does_not_grow_with_the_rows(project, shrink, tmp_path, form):
    def peak(count):
        source = saved(tmp_path, form, rows(count))
        gc.collect()
        tracemalloc.start()
        try:
            project.score(source, output=tmp_path / "out.csv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    project.add(rows(200))
    shrink(100)
    peak(150)
    # Less than a number for each further row.
    assert peak(2400) - peak(900) < 32 * 1500
