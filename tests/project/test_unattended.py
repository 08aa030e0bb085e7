"""Functions, tests and commands as labellers."""

import json
import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest

import gaugeblock as gb
from gaugeblock.engine.labelling import labellers

ROWS = [{"id": n, "input": f"Say {n}", "output": str(n), "system": "s"} for n in range(12)]
PAIRS = [{"input": f"Say {n}", "output_a": "x", "output_b": "y"} for n in range(3)]
EVEN = {str(n): "fail" if n % 2 else "pass" for n in range(12)}


def run(project, labeller, rows=ROWS, **options):
    project.add(rows)
    project.label(for_="rates", labeller=labeller, **options)
    return said(project)


def said(project, column="verdict"):
    query = f"SELECT row ->> 'id', {column} FROM answers JOIN cases USING (key)"
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        return {id_: json.loads(c) if column == "verdict" else c for id_, c in db.execute(query)}


def test_the_case_is_blind_and_cannot_be_changed(project):
    seen = []
    assert set(run(project, lambda case: seen.append(case), count=2).values()) == {None}
    assert list(seen[0]) == ["id", "input", "context", "output", "database"]
    assert seen[0].output == seen[0]["id"]
    with pytest.raises(TypeError):
        seen[0]["output"] = ""
    with pytest.raises(AttributeError):
        seen[0].output = ""


def test_a_label_may_be_spelt_in_any_usual_way(project):
    returned = [True, "no", 1, np.False_, ("👍", "tidy"), {"label": 0, "note": "odd"}]
    returned += [None, "cannot tell", (None, "vague")]
    labels = run(project, lambda case: returned[int(case.id)], ROWS[:9])
    assert [labels[str(n)] for n in range(9)] == ["pass", "fail"] * 3 + [None] * 3
    assert set(said(project, "note").values()) == {"", "tidy", "odd", "vague"}


def asserting(case):
    assert int(case.output) % 2 == 0, "odd"


def asserting_then_true(case):
    assert int(case.output) % 2 == 0
    return True


def asserting_through_a_library(case, divisor):
    np.testing.assert_equal(int(case.output) % divisor, 0)


TESTS = [asserting, asserting_then_true, partial(asserting_through_a_library, divisor=2)]


@pytest.mark.parametrize("test", TESTS, ids=["assert", "true", "library"])
def test_a_function_that_only_asserts_is_a_test(project, test):
    assert run(project, test) == EVEN


def test_an_assertion_in_a_function_that_returns_labels_is_no_label(project):
    def guarded(case):
        assert case.context, "no connection"
        return EVEN[case.id]

    with pytest.raises(gb.InputError, match="AssertionError: no connection"):
        run(project, guarded)
    assert said(project) == {}


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_crash_keeps_the_answers_and_the_same_call_resumes(project, failure):
    asked = []

    def flaky(case):
        asked.append(case.id)
        if len(asked) == 4:
            raise failure
        return EVEN[case.id]

    with pytest.raises((gb.InputError, KeyboardInterrupt)) as raised:
        run(project, flaky)
    assert failure is KeyboardInterrupt or "keeps 3 answers" in str(raised.value)
    assert len(said(project)) == 3
    assert run(project, flaky) == EVEN
    assert (len(asked), asked[3]) == (13, asked[4])


@pytest.mark.parametrize("returned", ["maybe", "", 3, "a", float("nan").hex])
def test_anything_else_that_is_returned_is_an_error(project, returned):
    with pytest.raises(gb.InputError, match="Return pass, fail or None"):
        run(project, lambda case: returned)


def test_a_command_labels_by_its_status_and_is_named_without_its_key(project):
    command = """TOKEN=hunter2secret grep -q '"output": "[0-9]*[02468]"'"""
    assert run(project, command) == EVEN
    assert {name.split("@")[0] for name in said(project, "labeller").values()} == {"grep"}
    assert b"hunter2" not in (project.path / "project.sqlite").read_bytes()


def test_a_command_prints_a_preference(project):
    assert set(run(project, "echo thinking; echo 'Response B'", PAIRS).values()) == {"b"}


def test_a_command_prints_a_grade(project):
    assert set(run(project, "echo 1", count=2, scale=(0, 5)).values()) == {1}


@pytest.mark.parametrize(
    ("command", "rows", "message"),
    [
        ("echo broken >&2; exit 2", ROWS, "status 2: broken"),
        ("no-such-labeller", ROWS, "status 127"),
        ("echo fail", ROWS, "but exited 0"),
        ("sleep 5", ROWS, "did not finish"),
        ("echo a; exit 1", PAIRS, "status 1"),
        ("true", PAIRS, "printed ''"),
        ("missing.py:check", ROWS, "cannot be loaded"),
    ],
    ids=["status", "missing", "contradiction", "timeout", "pair", "silence", "file"],
)
def test_a_command_that_breaks_gives_no_label(project, monkeypatch, command, rows, message):
    monkeypatch.setattr(labellers, "_COMMAND_SECONDS", 0.3 if "sleep" in command else 60)
    with pytest.raises(gb.InputError, match=message):
        run(project, command, rows)
    assert said(project) == {}


def test_a_function_in_a_file_is_named_as_a_detector_is(project, cli, tmp_path):
    (tmp_path / "parity.py").write_text("def is_even(text): return int(text) % 2 == 0")
    (tmp_path / "mine.py").write_text(
        "from parity import is_even\ndef check(case):\n print('hi')\n assert is_even(case.output)"
    )
    project.add(ROWS)
    code, result = cli("label", "--for=rates", f"--labeller={tmp_path}/mine.py:check", "--json")
    assert (code, result["labels"], said(project)) == (0, 12, EVEN)
    assert set(said(project, "labeller").values()) == {"mine.py:check"}


def test_a_sample_stops_at_100_and_one_answer_throughout_is_remarked_on(project, cli):
    project.add([{"input": f"Say {n}", "output": "x"} for n in range(130)])
    lines = []
    noting = gb.open(project.path, progress=lambda step, done=0, total=0: lines.append(step))
    assert noting.label(for_="rates", labeller=lambda case: "fail").labels == 100
    assert "“fail” on all 100 cases" in lines[-1]
