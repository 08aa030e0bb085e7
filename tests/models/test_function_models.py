import asyncio
import json
import os
import subprocess
import sys
import threading
from functools import partial
from unittest.mock import AsyncMock, Mock

import numpy as np
import pytest

from gaugeblock.core.asking import Reply, Request
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models.local.function import FunctionModel


def ask(function, prompt="hello"):
    return asyncio.run(FunctionModel(function).complete(Request("any", prompt)))


def name(function):
    return FunctionModel(function).name


def defined(source):
    """The `judge` of a program that has no file."""
    scope = {}
    exec(source, scope)
    return scope["judge"]


async def shout(prompt):
    return prompt.upper()


class Shouter:
    async def __call__(self, prompt):
        return prompt.upper()

    def shout(self, prompt):
        return prompt.upper()


@pytest.mark.parametrize(
    "function",
    [
        shout,
        str.upper,
        lambda prompt: shout(prompt),
        partial(lambda method, prompt: getattr(prompt, method)(), "upper"),
        Shouter(),
        Shouter().shout,
        Mock(side_effect=str.upper),
        AsyncMock(side_effect=str.upper),
    ],
)
def test_any_callable_answers(function):
    assert ask(function) == Reply("HELLO")


@pytest.mark.parametrize("value", [{"verdict": "pass"}, [1, "é"], True, 0, 0.5])
def test_data_is_written_as_json(value):
    assert json.loads(ask(lambda _: value).text) == value


def test_numpy_results_and_replies_are_accepted():
    assert ask(lambda _: np.float64(1) > 0).text == "true"
    assert ask(lambda _: {"score": np.float32(0.5)}).text == '{"score":0.5}'
    assert ask(lambda _: Reply("no", "refused")) == Reply("no", "refused")


@pytest.mark.parametrize(
    ("value", "message"), [(None, "returned None"), (b"x", "bytes"), ([object()], "not JSON")]
)
def test_other_results_are_errors(value, message):
    with pytest.raises(ModelError, match=message):
        ask(lambda _: value)


def test_a_function_that_needs_more_than_the_prompt_is_refused():
    with pytest.raises(ModelError, match="cannot be called with a prompt"):
        FunctionModel(lambda prompt, model: "")


@pytest.mark.parametrize(
    ("kind", "error"),
    [(Mock, KeyError("x")), (Mock, StopIteration()), (Mock, SystemExit(1)), (AsyncMock, OSError())],
)
def test_an_exception_suspends(kind, error):
    with pytest.raises(SuspendedError, match=type(error).__name__) as caught:
        ask(kind(side_effect=error))
    assert caught.value.__cause__ is error


def test_a_plain_function_runs_off_the_loop_and_alone():
    assert ask(lambda _: threading.get_ident()).text != str(threading.get_ident())
    assert FunctionModel(str.upper).concurrency == 1
    assert FunctionModel(Shouter()).concurrency > 1


# Each program has a setting, "A". Most also have state.
PROGRAMS = {
    "body": "def judge(p): return 'A'",
    "helper": "def helper(): return [x + 'A' for x in 'xy']\ndef judge(p): return helper()",
    "recursion": "def judge(p): return judge(p[1:]) if p else 'A'",
    "default": "def judge(p, log=[], *, model='A'): log.append(p); return model",
    "version": "def judge(p): return p\njudge.version = 'A'",
    "mock": "from unittest.mock import Mock\njudge = Mock(return_value='A')",
    "built-in method": "judge = 'A{}'.format",
    "globals": """
MODEL, calls, log = 'A', 0, []
def judge(p):
    global calls
    calls += 1
    log.append(p)
    return MODEL""",
    "closure": """
def make(model):
    calls, seen, box = 0, {}, [0]
    def judge(p):
        nonlocal calls
        calls += 1
        box[0] += 1 if p else 2
        seen[p] = [seen.get(c) for c in p]
        return model
    return judge
judge = make('A')""",
    "partial": """
from functools import partial
def call(log, p, model):
    log.append(p)
    return model
judge = partial(call, [], model='A')""",
    "settings beside a counter": """
settings = {'model': 'A', 'calls': 0}
def judge(p):
    settings['calls'] += 1
    return settings['model']""",
    "a changed copy": """
def judge(p, messages=['A'], settings={'model': 'x'}):
    messages = list(messages)
    messages.append(p)
    return messages""",
    "object": """
import functools, threading
class Client:
    def __init__(self): self.sent = []
    def send(self, p): self.sent.append(p)
class Judge:
    made = 0
    def __init__(self, model):
        self.model, self.calls, self.log = model, 0, []
        self.client, self.lock = Client(), threading.Lock()
    def use(self, model): self.model = model
    @functools.cached_property
    def heavy(self): return 1
    def __call__(self, p):
        with self.lock:
            self.calls += self.heavy
        Judge.made += 1
        self.last = p
        log = self.log
        log.append(p)
        self.client.send(p)
        return self.model
judge = Judge('A')""",
    "inherited method": """
class Base:
    def word(self): return 'A'
class Judge(Base):
    __slots__ = ('calls',)
    def __init__(self): self.calls = 0
    def ask(self, p):
        self.calls += 1
        return self.word()
judge = Judge().ask""",
    "decorated": """
import functools
def counted(function):
    @functools.wraps(function)
    def wrapper(p):
        wrapper.calls += 1
        return function(p)
    wrapper.calls = 0
    return wrapper
@counted
@functools.cache
def judge(p): return 'A'""",
    "library object": """
import logging
client = logging.Handler()
client.model = 'A'
def judge(p):
    client.addFilter(p)
    return client.model""",
    "record": """
from types import SimpleNamespace
options = SimpleNamespace(flavour={'A'})
judge = lambda p: str(options)""",
}


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_the_name_follows_settings_and_ignores_state(source):
    judge = defined(source)
    before = name(judge)
    judge("one"), judge("two")
    assert name(judge) == before == name(defined(source))
    assert name(defined(source.replace("'A", "'B"))) != before


def test_lambdas_on_one_line_differ():
    first, second = (lambda p: p.upper()), (lambda p: p.lower())
    assert name(first) != name(second)


def test_a_file_is_read_for_its_syntax_unless_it_changed_since(tmp_path):
    def named(file, running, on_disk):
        (tmp_path / file).write_text(on_disk)
        return name(defined(compile(running, str(tmp_path / file), "exec")))

    old, new = "def judge(p): return 'A'", "def judge(p): return 'B'"
    reformatted = '# Why.\ndef judge(p):\n    return "A"\n'
    assert named("a.py", old, old) == named("b.py", reformatted, reformatted)
    assert named("c.py", old, new) != named("d.py", new, new)


def test_a_key_is_in_neither_the_name_nor_a_message(monkeypatch):
    names = set()
    for key in ("first-key-123", "second-key-456"):
        monkeypatch.setenv("SOME_API_KEY", key)
        names.add(name(partial(lambda header, p: p, f"Bearer {key}")))
    assert len(names) == 1
    with pytest.raises(SuspendedError, match=r"bad \[hidden\]"):
        ask(Mock(side_effect=ValueError(f"bad {key}")))


def test_the_name_is_the_same_in_another_process_and_folder(tmp_path):
    source = """
from gaugeblock.models.local.function import FunctionModel
WORDS, MARK = {"a", "b", "c", "d"}, object()
def judge(p): return p in {"w", "x", "y", "z"} or p in WORDS or MARK or __file__
print(FunctionModel(judge).name)
"""
    runs = []
    for seed in "12":
        (script := tmp_path / f"{seed}.py").write_text(source)
        environment = os.environ | {"PYTHONHASHSEED": seed}
        runs.append(subprocess.Popen([sys.executable, script], env=environment, stdout=-1))
    first, second = (run.communicate()[0] for run in runs)
    assert first == second
    assert first.startswith(b"python/judge@")


def test_the_environment_is_read_once_however_much_text_a_function_holds(monkeypatch):
    texts, scans = [f"text {number}" for number in range(500)], []
    monkeypatch.setattr(os.environ, "items", lambda: scans.append(1) or ())
    name(lambda prompt: texts[0])
    assert 0 < len(scans) < 10
