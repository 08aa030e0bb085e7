"""Nothing is paid for twice, however a command ends."""

import asyncio
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from mock_server import Failure, MockServer

from gaugeblock.core.asking import Reply, Request, Token
from gaugeblock.core.errors import ModelError, ProjectError
from gaugeblock.core.progress import silent
from gaugeblock.models import Models, runner
from gaugeblock.store import locks
from gaugeblock.store.replies import ReplyStore

SCRIPT = """
import asyncio, signal, sys
from pathlib import Path
from gaugeblock.core.asking import Request
from gaugeblock.models import Models, Terms
from gaugeblock.store.replies import ReplyStore

def say(step, done=0, total=0):
    if not total:
        print(step, file=sys.stderr)

def work():
    models = Models(ReplyStore(Path(sys.argv[1])), say, Terms(concurrency=8))
    try:
        models([Request(models.allow("openai/mock"), str(n)) for n in range(200)], "judging")
    finally:
        models.close()

async def cell():
    work()

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    asyncio.new_event_loop().run_until_complete(cell()) if sys.argv[2] == "notebook" else work()
except KeyboardInterrupt:
    sys.exit(130)
"""


def start(store_path, setting="script"):
    arguments = [sys.executable, "-c", SCRIPT, store_path, setting]
    return subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("signals", "setting", "status", "kept"),
    [
        ([signal.SIGKILL], "script", -9, 120),
        ([signal.SIGINT], "script", 130, 128),
        ([signal.SIGINT], "notebook", 130, 128),
        ([signal.SIGINT, signal.SIGINT], "script", 130, 120),
    ],
    ids=["kill -9", "Ctrl-C", "Ctrl-C in a notebook", "Ctrl-C twice"],
)
def test_a_stopped_command_keeps_every_reply_that_arrived(
    command, server, store_path, signals, setting, status, kept
):
    all_stalled, over = threading.Barrier(9, timeout=30), threading.Event()

    def answer(prompt, _):
        if int(prompt) >= 120:
            all_stalled.wait()
            over.wait(30)
        return prompt

    server.answer = answer
    with start(store_path, setting) as process:
        all_stalled.wait()
        process.send_signal(signals[0])
        if signals[0] == signal.SIGINT:
            assert "Stopping after the 8 calls in flight" in process.stderr.readline()
        if signals[1:]:
            process.send_signal(signals[1])
        if kept > 120:
            over.set()
        assert (process.communicate(timeout=20)[1], process.returncode) == ("", status)
    over.set()
    assert len(server.prompts) == 128
    server.answer = lambda prompt, _: prompt
    resumed = command()
    assert resumed.texts(range(200)) == [str(number) for number in range(200)]
    assert (resumed.cost.reused, resumed.cost.calls) == (kept, 200 - kept)


def test_two_processes_share_a_new_store_and_pay_once(command, server, store_path):
    server.answer = lambda prompt, _: time.sleep(0.005) or prompt
    with start(store_path) as first, start(store_path) as second:
        assert [process.wait(30) for process in (first, second)] == [0, 0]
    assert len(command(max_calls=0).ask(range(200))) == len(server.prompts) == 200


def test_a_command_waits_only_for_one_that_wants_the_same_replies(command, server, monkeypatch):
    monkeypatch.setattr(locks, "_WAIT_WORTH_A_WORD_SECONDS", 0)
    asked, over = threading.Event(), threading.Event()

    def answer(prompt, _):
        if prompt == "a":
            asked.set()
            over.wait(30)
        return prompt

    server.answer, slow, same = answer, command(), command()
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(slow.texts, "a")
        asked.wait(30)
        assert command().texts("b") == ["b"]
        second = threads.submit(same.texts, "ac")
        while not (same.shown or second.done()):
            time.sleep(0.005)
        over.set()
        assert first.result() + second.result() == list("aac")
    assert "Waiting for another command" in same.shown[0][0]
    assert (server.prompts, same.cost.calls, same.cost.reused) == (list("abc"), 1, 1)


def test_memory_does_not_grow_with_the_requests_of_a_command(command):
    models = command(dry_run=True)
    models.ask(range(10))
    tracemalloc.start()
    for start in range(0, 5000, 100):
        models.ask(range(start, start + 100))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (models.cost.calls, held < 150_000) == (5000, True)


def test_a_call_works_inside_and_outside_an_event_loop(command, server):
    async def cell(prompt):
        return models.texts([prompt])

    models = command()
    assert asyncio.run(cell("a")) + models.texts("b") + asyncio.run(cell("c")) == list("abc")
    assert len(server.connections) == 1


def test_equal_requests_make_one_call(command, server):
    assert command().texts("aba") == list("aba")
    again = command()
    assert again.texts("ab", temperature=0) + again.texts("a") == list("aba")
    assert (sorted(server.prompts), again.cost.calls, again.cost.reused) == (["a", "b"], 0, 2)


def test_any_difference_makes_another_call(command, server, monkeypatch):
    changes = [
        {},
        {"sample": 1},
        {"temperature": 0.5},
        {"max_tokens": 7},
        {"probabilities": True},
        {"schema": {"type": "object"}},
        {"files": {"a": "b"}},
    ]
    assert len(changes) == len(Request.__struct_fields__) - 1
    for change in changes:
        command().ask(["a"], **change)
    command("openai/other").ask(["a"])
    assert len(server.bodies) == len(changes) + 1


def test_replies_belong_to_a_server_whatever_its_credentials(command, server, monkeypatch):
    command().ask(["a"])
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:new@") + "/v1/?key=new")
    assert command(max_calls=0).texts(["a"]) == ["a"]
    with MockServer(lambda *_: "another") as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        assert command().texts(["a"]) == ["another"]


def test_a_model_that_was_not_named_answers_only_from_the_store(command, server, store_path):
    command().ask(["a"])
    unnamed = Models(ReplyStore(store_path), silent)
    assert unnamed([Request("openai/mock", "a")], "judging") == [Reply("a")]
    with pytest.raises(ModelError, match=r"Judging needs the model .* Pass --model openai/mock\."):
        unnamed([Request("openai/mock", "b")], "judging")
    assert server.prompts == ["a"]


@pytest.mark.parametrize(("model", "text"), [("vllm/mock", "a"), ("openai/mock", "")])
def test_a_self_run_server_may_have_been_given_more_context(command, server, model, text):
    server.answer = lambda *_: Failure(400, "The maximum context length is 8 tokens.")
    first = command(model)
    first.ask(["a"])
    server.answer = lambda prompt, _: prompt
    assert first.ask(["a"]) == [Reply("", "too_long")]
    assert command(model).texts(["a"]) == command(model, max_calls=0).texts(["a"]) == [text]


def test_a_store_that_cannot_be_written_is_found_before_paying(command, server, store_path):
    store_path.parent.write_text("a file where the folder should be")
    with pytest.raises(ProjectError, match="cannot be written"):
        command().ask(["a"])
    assert not server.bodies


def test_a_damaged_store_is_explained(command, store_path):
    store_path.parent.mkdir()
    store_path.write_text("not a database, though long enough to look like one")
    with pytest.raises(ProjectError, match=r"cannot be read.*move it away"):
        command().ask(["a"])


def test_the_first_stored_format_is_still_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "replies.sqlite")) as db:
        db.executescript(
            "CREATE TABLE replies (key TEXT PRIMARY KEY, reply BLOB NOT NULL);"
            "PRAGMA user_version = 1;"
            "INSERT INTO replies VALUES ('957b366c2694e49535f1d1a03bcbb1bd',"
            "x'82a474657874a26e6fa6746f6b656e739193000281a26e6fcb3fe0000000000000');"
        )
    key = runner._key(Request("openai/mock", "答", probabilities=True), "http://box/v1")
    found = ReplyStore(tmp_path / "replies.sqlite").find([key])
    assert found == {key: Reply("no", tokens=(Token(0, 2, {"no": 0.5}),))}
