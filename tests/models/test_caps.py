"""Prices, caps and dry runs."""

import math
import time

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price
from mock_server import Failure, Hangup, Says

from gaugeblock.core.asking import Cost, Request
from gaugeblock.core.errors import InputError, SuspendedError
from gaugeblock.models import Terms, budget, prices, providers
from gaugeblock.models.usage import Usage

# A dollar for each thousand output tokens.
PRICE = (0, 1000)


@pytest.mark.parametrize(
    "terms",
    [
        {"max_calls": -1},
        {"max_calls": 1.5},
        {"concurrency": 0},
        {"max_cost": math.nan},
        {"max_cost": "5"},
        {"price": (1,)},
        {"price": (1, -1)},
    ],
    ids=str,
)
def test_bad_terms_name_their_option(terms):
    with pytest.raises(InputError, match="--" + next(iter(terms)).replace("_", "-")):
        Terms(**terms)


def test_every_attempt_at_any_model_counts_against_one_cap(command, server):
    server.answer = lambda prompt, _: Failure(500) if prompt.endswith("3") else prompt
    models = command(max_calls=50)
    names = [models.model, models.allow("anthropic/mock")]
    models.ask("abcde")
    with pytest.raises(SuspendedError, match=r"cap of 50 calls.*made 50 calls.*--max-calls"):
        models([Request(name, str(n)) for name in names for n in range(100)], "judging")
    assert len(server.bodies) == models.cost.calls == 50


def test_a_capped_command_goes_on_where_it_stopped(command, server):
    with pytest.raises(SuspendedError, match="stored 20 of the 30"):
        command(max_calls=20).ask(range(30))
    resumed = command(max_calls=10)
    resumed.ask(range(30))
    assert (resumed.cost.calls, resumed.cost.reused, len(set(server.prompts))) == (10, 20, 30)


def test_the_cost_cap_holds_when_every_reply_is_at_its_longest(command, server):
    def answer(prompt, body):
        time.sleep(0.01)
        return Says(prompt, usage=(len(prompt.encode()) + 20, body["max_tokens"]))

    server.answer = answer
    models = command("openai/gpt-4o", max_cost=0.5)
    with pytest.raises(SuspendedError, match=r"cap of \$0.50 .* for \$0.4.*--max-cost"):
        models.ask(f"{number}{'答' * 1000}" for number in range(200))
    assert 0.48 < models.cost.dollars <= 0.5


def test_a_reservation_that_does_not_fit_waits_for_others_to_settle(command, server):
    server.answer = lambda prompt, _: Says(prompt, usage=(5, 10))
    models = command(max_cost=2.5, price=PRICE)
    models.ask(range(100), max_tokens=1000)
    assert models.cost == Cost(100, 0, 500, 1000, pytest.approx(1.0))
    assert server.most_in_flight <= 2


@pytest.mark.parametrize("answer", [Hangup(), Says("a", extra={"usage": None})], ids=str)
def test_a_call_that_gave_no_count_is_taken_at_its_dearest(command, server, answer):
    server.answer = lambda *_: answer
    with pytest.raises(SuspendedError, match=r"next call could cost \$1.00"):
        command(max_cost=3, price=PRICE).ask(range(10), max_tokens=1000)
    assert len(server.bodies) == 3


def test_more_room_for_thinking_is_reserved_too(command, server):
    server.answer = lambda _, body: Says("", "length", usage=(5, body["max_tokens"]))
    with pytest.raises(SuspendedError, match=r"next call could cost \$4.10"):
        command(max_cost=5, price=PRICE).ask(["a"], max_tokens=1000)


def test_a_cost_cap_needs_a_price(command, server):
    with pytest.raises(InputError, match="--price IN,OUT"):
        command(max_cost=1).ask(["a"])
    assert not server.bodies


@pytest.mark.parametrize(
    ("model", "is_loopback", "cap"),
    [
        ("openai/gpt-4o-mini", True, "$10.00 (the default)"),
        ("openai/mock", True, "50,000 calls (the default)"),
        ("openai/mock", False, "2,000 calls (the default)"),
        ("vllm/gpt-4o-mini", False, "2,000 calls (the default)"),
        ("ollama/big:cloud", True, "2,000 calls (the default)"),
        ("unconfined/cat", True, "2,000 calls (the default)"),
        ("ollama/mock", True, "none"),
        (str.upper, True, "none"),
    ],
)
def test_default_caps(command, monkeypatch, model, is_loopback, cap):
    monkeypatch.setattr(providers, "_is_loopback", lambda host: is_loopback)
    assert command(model).cap == cap
    assert command(model, max_calls=1, max_cost=2.5).cap == "1 call and $2.50"


def test_a_default_cap_stops_work_and_a_given_one_replaces_it(command, monkeypatch):
    monkeypatch.setattr(budget, "DEFAULT_LOOPBACK_CALLS", 3)
    with pytest.raises(SuspendedError, match=r"3 calls \(the default\)"):
        command().ask(range(10))
    assert len(command(max_calls=7).ask(range(10))) == 10


def test_a_callable_is_free_and_counts_against_the_call_cap(command):
    models = command(str.upper, max_calls=2, max_cost=0)
    assert (models.texts("ab"), models.cost.dollars) == (["A", "B"], 0)
    with pytest.raises(SuspendedError, match="cap of 2 calls"):
        models.ask("abc")


@pytest.mark.parametrize(
    ("seller", "model"),
    [("openai", "gpt-4o-mini"), ("anthropic", "claude-sonnet-4-5"), ("google", "gemini-2.5-pro")],
)
@pytest.mark.parametrize("tokens", [5_000, 300_000])
def test_prices_match_the_lists_own_sums(seller, model, tokens):
    listed = ListedUsage(input_tokens=tokens, output_tokens=70, cache_read_tokens=900)
    expected = calc_price(listed, model, provider_id=seller).total_price
    price = prices.listed_price(model, "http://127.0.0.1", seller)
    assert price.of(Usage(tokens, 70, 900)) == pytest.approx(float(expected))


def test_thinking_that_shows_only_in_the_total_is_paid_for(command, server):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}
    server.answer = lambda *_: Says("a", extra={"usage": usage})
    models = command(price=PRICE)
    models.ask(["a"])
    assert models.cost.dollars == pytest.approx(0.505)


def test_a_dry_run_tallies_each_missing_request_once(command, server, store_path):
    dry = command(dry_run=True, price=PRICE, max_calls=1)
    for _ in range(2):
        replies = dry.ask(["a" * 700, "b" * 700, "a" * 700], max_tokens=1000)
    assert {reply.ending for reply in replies} == {"unasked"}
    assert dry.cost == Cost(2, 0, 402, 300, pytest.approx(0.3))
    assert dry.ceiling == Cost(2, 0, 1600, 2000, pytest.approx(2.0))
    assert not server.connections and not store_path.parent.exists()
    command().ask(["a"])
    dry = command(dry_run=True)
    assert dry.texts("ab") == ["a", ""]
    assert (dry.cost.calls, dry.cost.reused, dry.ceiling.dollars) == (1, 1, None)
