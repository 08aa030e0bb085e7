"""Rate limits, outages and slow servers."""

import random
import threading
import time
from email.utils import formatdate

import pytest
from mock_server import Failure, Hangup, MockServer, Raw

from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models import lane, pace
from gaugeblock.models.base import Setback
from gaugeblock.models.hosted import complaints

MISHAPS = [
    Failure(429),
    Failure(429, headers={"retry-after-ms": 1}),
    Failure(402, "Wait", code="in_flight_budget_exhausted"),
    Failure(408),
    Failure(500),
    Failure(503),
    Failure(529),
    Hangup(),
    Raw(b'{"choices": [{"mess'),
    Raw(b'{"choi', headers={"Content-Length": 99, "Connection": "close"}),
    Raw({"error": {"message": "upstream failed", "code": 502}}),
    Raw({"choices": []}),
    Raw({"choices": [{"message": {"content": "half"}, "finish_reason": "error"}]}),
]
PROMPTS = [str(number) for number in range(150)]


@pytest.mark.parametrize("model", ["openai/mock", "anthropic/mock"])
def test_a_storm_of_failures_changes_no_reply(command, server, model):
    chance = random.Random(0)
    server.answer = lambda prompt, _: chance.choice(MISHAPS) if chance.random() < 0.5 else prompt
    models = command(model)
    assert models.texts(PROMPTS) == PROMPTS
    assert models.cost.calls == len(server.bodies) > 200


@pytest.mark.parametrize("failure", [Failure(500), Failure(429), Hangup(), Raw(b"<html>")], ids=str)
def test_an_outage_suspends_and_stores_no_failure(command, server, impatient, failure):
    server.answer = lambda *_: failure
    models = command(concurrency=8)
    with pytest.raises(SuspendedError, match=r"not answering .* stored 0 of the 1,000"):
        models.ask(range(1000))
    assert len(server.bodies) < 100
    server.answer = lambda prompt, _: prompt
    assert models.texts(range(3)) == ["0", "1", "2"]


def test_a_dead_server_is_named(command, monkeypatch, impatient):
    with MockServer() as gone:
        monkeypatch.setenv("OPENAI_BASE_URL", gone.url)
    with pytest.raises(SuspendedError, match=gone.url.removeprefix("http://")):
        command().ask(PROMPTS)


@pytest.mark.parametrize(
    ("failure", "error", "words"),
    [
        (Failure(401, "Incorrect API key"), ModelError, "Check OPENAI_API_KEY"),
        (Raw([{"error": {"message": "API key not valid."}}], 400), ModelError, "Check OPENAI_API"),
        (Failure(403, "Country not supported"), ModelError, "Country not supported"),
        (Failure(404, "No such thing"), ModelError, "does not serve openai/mock"),
        (Failure(400, "mock is not a valid model ID"), ModelError, "does not serve openai/mock"),
        (Failure(429, "Pay", code="insufficient_quota"), SuspendedError, "out of quota"),
        (Failure(400, "Your credit balance is too low"), SuspendedError, "out of quota"),
        (Failure(402), SuspendedError, "out of quota"),
        (Raw({"error": {"code": 402, "message": "Pay"}}), SuspendedError, "out of quota"),
        (Failure(429, headers={"Retry-After": 3600}), SuspendedError, "in 3,600 s"),
    ],
)
def test_what_cannot_pass_takes_one_request(
    command, server, first_goes_alone, failure, error, words
):
    server.answer = lambda *_: failure
    with pytest.raises(error, match=words):
        command().ask(PROMPTS, probabilities=True)
    assert len(server.bodies) == 1


def test_a_server_that_rejects_everything_is_not_sent_everything(command, server, first_goes_alone):
    server.answer = lambda *_: Failure(400, "No.")
    with pytest.raises(ModelError, match=r"rejected 5 requests \(HTTP 400: No."):
        command().ask(PROMPTS)
    assert len(set(server.prompts)) == 5


@pytest.mark.parametrize(("status", "error"), [(500, SuspendedError), (400, ModelError)])
def test_a_poisoned_request_lets_the_others_finish(command, server, impatient, status, error):
    server.answer = lambda prompt, _: Failure(status) if prompt == "0" else prompt
    with pytest.raises(error):
        command(concurrency=4).ask(PROMPTS[:30], probabilities=True)
    assert command(max_calls=0).texts(PROMPTS[1:30], probabilities=True) == PROMPTS[1:30]
    assert all("logprobs" in body for body in server.bodies if body["messages"][0]["content"] > "0")


def test_replies_in_flight_are_stored_before_an_error_is_raised(command, server):
    def answer(prompt, _):
        if prompt == "last":
            return Failure(402)
        time.sleep(0.2)
        return prompt

    server.answer = answer
    with pytest.raises(SuspendedError, match="stored 2 of the 3"):
        command().ask(["a", "b", "last"])
    assert command(max_calls=0).texts("ab") == ["a", "b"]


def test_every_call_waits_out_a_retry_after(command, server, first_goes_alone):
    arrivals = []

    def answer(prompt, _):
        arrivals.append(time.monotonic())
        return Failure(429, headers={"Retry-After": "0.3"}) if len(arrivals) == 1 else prompt

    server.answer = answer
    assert command().texts("abcd") == list("abcd")
    assert min(arrivals[1:]) - arrivals[0] >= 0.3


def test_forms_of_retry_after():
    def wait(headers, body=b""):
        return complaints.understand(429, headers, body).retry_after

    assert wait({"retry-after": "7"}) == 7
    assert wait({"retry-after": "7", "retry-after-ms": "1500"}) == 1.5
    assert 30 < wait({"retry-after": formatdate(time.time() + 60, usegmt=True)}) <= 60
    assert wait({}, b'[{"error": {"details": [{"retryDelay": "34s"}]}}]') == 34
    for nonsense in ("soon", "-1", "nan", "Mon, 04 Jan 99999 10:00:00 GMT"):
        assert wait({"retry-after": nonsense}) is None


def test_a_full_server_is_pressed_less(command, server):
    places = threading.Semaphore(4)

    def answer(prompt, _):
        if not places.acquire(blocking=False):
            return Failure(429)
        time.sleep(0.01)
        places.release()
        return prompt

    server.answer = answer
    assert command(concurrency=32).texts(PROMPTS) == PROMPTS
    assert len(server.bodies) < 3 * len(PROMPTS)


def test_the_pace_falls_to_what_a_server_takes_and_recovers():
    def room():
        return sum(pacing.next_start(in_flight, 0) == 0 for in_flight in range(100))

    pacing = pace.Pace(64, "function")
    for serial in [pacing.start(in_flight, 0) for in_flight in range(64)][8:]:
        pacing.note_setback(Setback("full", "overload"), serial, 0)
    assert room() == 10
    for _ in range(200):
        pacing.note_reply()
    assert room() == 64


def test_patience_with_an_outage_is_about_twelve_seconds_and_twenty_tries():
    pacing, now = pace.Pace(64, "remote"), 0.0
    while not pacing.is_exhausted(now):
        now = max(now, pacing.next_start(0, now))
        pacing.note_setback(Setback("down"), pacing.start(0, now), now)
    assert 11 <= now <= 13
    assert 20 <= pacing.started <= 35


def test_concurrency_reaches_its_ceiling_and_no_more(command, server):
    together = threading.Barrier(6, timeout=10)
    server.answer = lambda prompt, _: (together.wait(), prompt)[1]
    assert command(concurrency=6).texts(PROMPTS[:24]) == PROMPTS[:24]
    assert server.most_in_flight == 6


def test_requests_start_in_order_on_a_kept_connection(command, server):
    models = command(concurrency=1)
    models.ask("zay")
    models.ask("mb")
    assert (server.prompts, len(server.connections)) == (list("zaymb"), 1)
    assert models.shown[:3] == [("judging", done, 3) for done in (1, 2, 3)]


def test_a_server_that_queues_is_not_timed_out(command, server, monkeypatch):
    monkeypatch.setattr(lane, "SILENCE_SECONDS", 0.7)
    monkeypatch.setattr(lane, "SHORTEST_SILENCE_SECONDS", 0.7)
    one_at_a_time = threading.Lock()

    def answer(prompt, _):
        with one_at_a_time:
            time.sleep(0.03)
        return prompt

    server.answer = answer
    assert command().texts(PROMPTS[:40]) == PROMPTS[:40]
    assert len(server.bodies) == 40


def test_a_request_that_is_never_answered_is_sent_again(command, server, monkeypatch):
    monkeypatch.setattr(lane, "SILENCE_SECONDS", 0.3)
    over = threading.Event()
    server.answer = lambda prompt, _: prompt if server.bodies[1:] else over.wait(30) and Hangup()
    assert command().texts(["a"]) == ["a"]
    over.set()
