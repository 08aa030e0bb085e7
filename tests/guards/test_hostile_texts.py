"""No text makes a check or a reader crash, or take more than linear time."""

import sqlite3
import time
from contextlib import closing

import pytest
from fuzzing import QUICK, spliced, unexecuted
from hypothesis import given

from gaugeblock.checks import CHECKS, Bench, Reading
from gaugeblock.core.asking import Reply
from gaugeblock.core.cases import Case
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.reading import read
from gaugeblock.judges.stated import stated_answers

SETTINGS = {"column": "c", "has": "a list", "text": "a b", "weights": {"c": 1.0}, "centres": {}}
TASK = "Write f, in at most 3 sentences of JSON. A) 1 B) 2\nassert f(1) == 2"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "shop.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE u (id PRIMARY KEY); CREATE TABLE t (a, b REFERENCES u)")
    read_all("SELECT a FROM t, and so load every library", str(path))
    return str(path)


def read_all(text, database):
    """Every check, with the text as an output, and as a task with its context."""
    cases = [
        Case(TASK, (text,), "", database, {"c": "a > b"}),
        Case(TASK, ("1",), "", database),
        Case(text, ("def f(x):\n    return x",), text),
    ]
    bench = Bench(cases, [0] * len(cases), unexecuted)
    return [
        result
        for check in CHECKS.values()
        if check.family.name not in ("custom", "model")
        for result in check.read(bench, **{name: SETTINGS[name] for name in check.settings})
    ]


HOSTILE = {
    "tower": "So 9**9**9**9 = 1, and 9^9^9 = 2.",
    "digits": f"1 + {'9' * 5000} = {'9' * 5000}",
    "spaces after a fence": "```" + " " * 30_000,
    "one letter": "a" * 30_000,
    "blank lines": "\n" * 30_000 + "a",
    "NULs": "SELECT a FROM t WHERE a = '\0'",
    "half an emoji": "SELECT a FROM t WHERE a = '\ud800'",
    "lambdas": "f = " + "lambda: " * 1200 + "1",
    "long sum": "assert f(1" + "+1" * 400 + ") == 2",
    "hexadecimal": f"assert f(0x{'f' * 5000}) == 2",
    "nested calls": "SELECT " + "date(" * 30 + "1" + ")" * 30,
    "bare joins": "SELECT a FROM t" + " JOIN t" * 30,
    "joins": "SELECT a FROM t" + " JOIN u ON u.id = t.b" * 600,
    "alternatives": "SELECT a FROM t WHERE a = 1" + " OR a = 2" * 1000,
    "casts": "SELECT a, count(a" + "::int" * 1000 + ") FROM t",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_every_check_is_quick_on_a_hostile_text(name, database):
    start = time.process_time()
    assert read_all(HOSTILE[name], database)
    assert time.process_time() - start < 3


@QUICK
@given(
    text=spliced(
        *("SELECT ", "a", " FROM t", " WHERE a", " IN ", " JOIN u", "(", ")", "'", '"', ",", "*"),
        *("def f(x):\n", "    return ", "assert f(", ") == ", ">>> ", "\n", "```", "[", "]", "{}"),
        *("1", "0", "9" * 400, ".", " = ", "/", "^", "-", "%", "e", "²", "٣", " ", "\ud800", "\0"),
        *("The answer is ", "\\boxed{", "}", "in 2 words", "Input: ", "Output: ", " million"),
    )
)
def test_every_check_gives_a_number_or_nothing(text, database):
    readings = [result for result in read_all(text, database) if isinstance(result, Reading)]
    assert all(abs(reading.value) < 1e100 for reading in readings)


PROMPTS = {
    "spaces after braces": "{{" + " " * 30_000,
    "opposites": "Is it valid or invalid? " * 400,
    "letters that fold into others": 'Say yeſ if so, as in {"verdict": "faİl"}.',
}


@pytest.mark.parametrize("name", PROMPTS)
def test_the_format_of_a_hostile_prompt_is_soon_found(name):
    start = time.process_time()
    answers = stated_answers(f"{PROMPTS[name]}\nReply PASS or FAIL.", paired=False)
    assert answers.words["PASS"] == "pass"
    assert time.process_time() - start < 3


def test_a_reply_is_read_and_can_be_stored_whatever_its_escapes_spell():
    reply = Reply('{"reason": ["half \\ud800"], "verdict": "YES"}')
    said = read(reply, Answers({"YES": "pass", "NO": "fail"}), [f"&#{'9' * 5000};"])
    assert (said.verdict, said.reason) == ("pass", "half ?")
