import ast

import pytest

from gaugeblock.sandbox import Job, Outcome, Sandbox

SOURCE = """
import datetime, enum, sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction

class Thing: pass
class Size(enum.IntEnum): BIG = 3
class Unspeakable(Exception):
    def __str__(self): raise self

def fail(error): raise error

cycle = [1]
cycle.append(cycle)
"""


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("{10, 2, -1, 'b', 'a'}", "{-1, 2, 10, 'a', 'b'}"),
        ("frozenset(), {}, ()", "(set(), {}, ())"),
        ("{'b': 1, 'a': (2.0,)}", "{'a': (2,), 'b': 1}"),
        ("Counter('bab'), OrderedDict(b=2, a=1)", "({'a': 1, 'b': 2}, {'a': 1, 'b': 2})"),
        ("defaultdict(list, a=[]), namedtuple('P', 'x y')(1, 2)", "({'a': []}, (1, 2))"),
        ("0.1 + 0.2, 1 / 3, -0.0, 2.9999999999, 1e-12", "(0.3, 0.333333333, 0, 3, 1e-12)"),
        ("12345678901.0, -1e25", f"(12345678901, {-(10**25)})"),
        ("float('nan'), -float('inf'), (-1) ** 0.5 * 0 + 2j", "(nan, -inf, complex(0, 2))"),
        ("Fraction(1, 2), Decimal('2.0'), Size.BIG, True", "(0.5, 2, 3, True)"),
        ("range(2), map(str, [1]), zip('a', 'b')", "([0, 1], ['1'], [('a', 'b')])"),
        ("(n for n in [1]), {1: 2}.items(), deque([3])", "([1], [(1, 2)], [3])"),
        ("datetime.date(2020, 1, 2)", "datetime.date(2020, 1, 2)"),
        ("Thing(), fail, Thing", "(<Thing>, <function>, <type>)"),
        ("str(Thing())", "'<solution.Thing object>'"),
        ("cycle", "[1, ...]"),
        ("[[1.5]] * 2", "[[1.5], [1.5]]"),
    ],
)
def test_canonical_text(run, call, text):
    assert run(SOURCE, call).calls == (Outcome("returned", text),)


def test_numpy_values_match_plain_ones(run):
    call = "np.eye(2) / 2, np.int8(3), np.float64(2), np.bool_(1), np.str_('a'), np.longdouble(1)"
    [outcome] = run("import numpy as np", call).calls
    assert outcome.value == "([[0.5, 0], [0, 0.5]], 3, 2, True, 'a', 1)"


@pytest.mark.parametrize(
    "value", ["日本語\n'\"\\", "\ud800", b"\xff", [None, (1,), {"a": {1.5}}], 10**5000], ids=type
)
def test_plain_data_round_trips(run, value):
    literal = hex(value) if isinstance(value, int) else repr(value)
    [outcome] = run("", f"[{literal}]", output_bytes=10_000).calls
    assert ast.literal_eval(outcome.value) == [value]


def test_deep_data_is_elided(run):
    [outcome] = run("deep = []\nfor _ in range(50_000): deep = [deep]", "deep").calls
    assert outcome.value == "[" * 100 + "..." + "]" * 100


def test_long_text_is_cut_but_stays_distinct(run):
    calls = ("'é' * 999 + 'a'", "'é' * 999 + 'b'", "print('é' * 999)")
    first, second, third = run("", *calls, output_bytes=100).calls
    assert first.value != second.value
    for text in (first.value, second.value, third.printed):
        assert "éééé" in text
        assert len(text.encode()) <= 100


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("{}[Thing()]", "KeyError: <solution.Thing object>"),
        ("fail(Unspeakable())", "Unspeakable"),
        ("fail(KeyboardInterrupt)", "KeyboardInterrupt"),
        ("fail(ValueError('\\ud800'))", "ValueError: \\ud800"),
        ("(fail(KeyError(n)) for n in [1])", "KeyError: 1"),
        ("1 +", "SyntaxError: invalid syntax (<source>, line 1)"),
    ],
)
def test_errors(run, call, text):
    assert run(SOURCE, call).calls == (Outcome("raised", text),)


@pytest.mark.parametrize("source", ["def f(:", "\0", "'\ud800'", "(" * 9999], ids=range(4))
def test_source_that_does_not_compile_raises(run, source):
    assert run(source).load.status == "raised"


def test_printed_text_belongs_to_its_call(run):
    calls = ("print(1)", "print(2, file=sys.stderr)", "sys.stdout.close()", "print(3) or 1 / 0")
    result = run("import sys; print(0)", *calls)
    assert [call.printed for call in (result.load, *result.calls)] == ["0\n", "1\n", "", "", "3\n"]


def test_warnings_stay_silent(confinement, capfd):
    with Sandbox() as sandbox:
        [result] = sandbox.run([Job("import warnings; '\\d' is 1", ("warnings.warn('x')",))])
    assert result.calls == (Outcome("returned", "None"),)
    assert capfd.readouterr() == ("", "")


def test_separate_workers_agree(sandbox):
    job = Job("import os, random", ("list(set('abcdefgh')), random.random(), os.getcwd()",))
    with Sandbox() as other:
        assert list(other.run([job] * 2)) == list(sandbox.run([job] * 2))
