"""What is sent, what a model's refusals teach, and how replies are read."""

import json

import pytest
from mock_server import Failure, Raw, Says

from gaugeblock.core.asking import Reply, Token
from gaugeblock.core.errors import ModelError

BOTH = pytest.mark.parametrize("model", ["openai/mock", "anthropic/mock"])
SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string", "maxLength": 200},
        "maxItems": {"type": "array", "items": {"type": "string"}, "minItems": 2},
    },
    "required": ["reason", "maxItems"],
    "additionalProperties": False,
}
WITHOUT_SIZES = SCHEMA | {
    "properties": {
        "reason": {"type": "string"},
        "maxItems": {"type": "array", "items": {"type": "string"}},
    }
}


def refusing(messages, status=400):
    """Refuses any request whose JSON holds one of the given words."""

    def answer(prompt, body):
        found = [message for word, message in messages.items() if word in json.dumps(body)]
        return Failure(status, found[0]) if found else prompt

    return answer


@BOTH
def test_text_goes_unescaped(command, server, model):
    assert command(model).texts(["答案 café 🙂"]) == ["答案 café 🙂"]
    assert "答案 café 🙂".encode() in server.raw_bodies[0]


def test_files_follow_the_prompt(command):
    [text] = command().texts(["Read it."], files={"cases.jsonl": "{}"})
    assert text == 'Read it.\n\n<file name="cases.jsonl">\n{}\n</file>'


def test_each_protocol_is_held_to_the_schema(command, server):
    for model in ("openai/mock", "anthropic/mock"):
        command(model).ask(["a"], schema=SCHEMA, probabilities=True)
    chat, messages = server.bodies
    sent = chat["response_format"]["json_schema"]
    assert (json.dumps(sent["schema"]), sent["strict"]) == (json.dumps(SCHEMA), True)
    assert messages["output_config"] == {"format": {"type": "json_schema", "schema": WITHOUT_SIZES}}
    assert "logprobs" not in messages
    assert server.headers[1]["anthropic-version"] == "2023-06-01"


def test_only_a_self_run_server_gets_a_seed_and_only_when_sampling(command, server):
    for sample in (0, 1):
        command("vllm/mock").ask(["a", "b"], temperature=0.7, sample=sample)
    command("vllm/mock").ask(["a"])
    command("gemini/mock").ask(["a"], temperature=0.7)
    assert len({body["seed"] for body in server.bodies[:4]}) == 4
    assert not [body for body in server.bodies[4:] if "seed" in body]


@pytest.mark.parametrize("status", [400, 403, 422])
def test_a_reasoning_models_refusals_are_learned_once(command, server, first_goes_alone, status):
    refusals = {
        '"max_tokens"': "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "logprobs": "You are not allowed to request logprobs from this model",
    }
    server.answer = refusing(refusals, status)
    models = command()
    for prompts in (list("abcdefgh"), list("ijkl")):
        assert models.texts(prompts, probabilities=True, schema=SCHEMA) == prompts
    assert len(server.bodies) == models.cost.calls == 12 + 3
    assert set(server.bodies[-1]) == {
        "model", "messages", "max_completion_tokens", "response_format"
    }  # fmt: skip
    assert sum("takes no temperature" in shown[0] for shown in models.shown) == 1


@pytest.mark.parametrize(
    ("model", "word", "message"),
    [
        ("azure/mock", "temperature", "Only the default (1) value of temperature is supported."),
        ("azure/mock", "max_completion", "Unrecognized request argument: max_completion_tokens"),
        ("anthropic/mock", "temperature", "`temperature` is deprecated for this model."),
        ("anthropic/mock", "output_config", "output_config: Extra inputs are not permitted"),
        ("openai/mock", "logprobs", "Request contains an invalid argument."),
    ],
)
def test_one_refused_parameter_costs_one_call(
    command, server, monkeypatch, first_goes_alone, model, word, message
):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    server.answer = refusing({word: message})
    assert command(model).texts("abc", probabilities=True, schema=SCHEMA) == list("abc")
    assert len(server.bodies) == 4


def test_the_reply_format_is_loosened_step_by_step(command, server):
    server.answer = refusing(
        {
            "maxLength": "Invalid schema for response_format: 'maxLength' is not permitted.",
            "json_schema": "'response_format' of type 'json_schema' is not supported.",
            "json_object": "'response_format' of type 'json_object' is not supported.",
        }
    )
    assert command().texts(["a"], schema=SCHEMA) == ["a"]
    full, plain, loose, free = (body.get("response_format") for body in server.bodies)
    assert [sent["json_schema"]["schema"] for sent in (full, plain)] == [SCHEMA, WITHOUT_SIZES]
    assert (loose, free) == ({"type": "json_object"}, None)


def test_no_call_goes_without_a_token_limit(command, server):
    server.answer = lambda *_: Failure(400, "Neither max_tokens nor max_completion_tokens is known")
    with pytest.raises(ModelError, match="rejected a request"):
        command().ask(["a"])
    assert all({"max_tokens", "max_completion_tokens"} & set(body) for body in server.bodies)


@pytest.mark.parametrize(
    "mishap",
    [
        Raw(b'{"choices": [{"content_filter_results": {}, "logprobs": {"context length'),
        Raw(b"<html>schema.org logprobs temperature</html>", 500),
        Failure(400, "This prompt, on temperature, is not allowed."),
        Raw({"detail": [{"msg": "bad", "input": "context length logprobs"}]}, 422),
    ],
)
def test_stray_words_in_an_error_teach_nothing(command, server, mishap):
    models, mishaps = command(), [mishap]
    models.ask(["a"], probabilities=True, schema=SCHEMA)
    server.answer = lambda prompt, _: mishaps.pop() if mishaps else prompt
    try:
        assert models.texts(["b"], probabilities=True, schema=SCHEMA) == ["b"]
    except ModelError:
        assert mishap.status == 422
    models.ask(["c"], probabilities=True, schema=SCHEMA)
    assert set(server.bodies[-1]) == set(server.bodies[0])


@pytest.mark.parametrize(
    "spent",
    [
        Says("", "length"),
        Says("<think>Let me see", "length"),
        Failure(400, "Could not finish because max_tokens or model output limit was reached."),
    ],
)
def test_a_model_that_only_thinks_gets_more_room(command, server, spent):
    server.answer = lambda prompt, body: prompt if body["max_tokens"] > 5000 else spent
    assert command(concurrency=1).texts("ab") == ["a", "b"]
    assert [body["max_tokens"] for body in server.bodies] == [1024, 4096, 16384, 16384]


@BOTH
def test_room_for_thinking_is_bounded(command, server, model):
    server.answer = lambda *_: Says("", "length")
    assert command(model).ask(["a"]) == [Reply("", "truncated")]
    assert len(server.bodies) == 3


def test_room_that_does_not_fit_leaves_the_reply_truncated(command, server):
    overflow = Failure(400, "This model's maximum context length is 2048 tokens.")
    server.answer = lambda _, body: overflow if body["max_tokens"] > 1024 else Says("", "length")
    assert command().ask(["a"]) == [Reply("", "truncated")]


def test_a_limit_above_the_models_own_is_lowered(command, server):
    too_large = Failure(400, "max_tokens is too large. This model supports at most 4096.")
    server.answer = lambda prompt, body: too_large if body["max_tokens"] > 4096 else prompt
    assert command(concurrency=1).texts("ab", max_tokens=6000) == ["a", "b"]
    assert [body["max_tokens"] for body in server.bodies] == [6000, 4096, 4096]


@BOTH
@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (Says("half", "length"), Reply("half", "truncated")),
        (Says("", "content_filter"), Reply("", "refused")),
        (Failure(400, "The response was filtered", code="content_filter"), Reply("", "refused")),
        (Failure(403, "This model needs moderation. Your input was flagged"), Reply("", "refused")),
        (Failure(400, "Too many", code="context_length_exceeded"), Reply("", "too_long")),
        (Failure(400, "prompt is too long: 300000 tokens > 200000"), Reply("", "too_long")),
        (Failure(400, "request exceeds the available context size"), Reply("", "too_long")),
        (Raw(b"<html>Too large</html>", 413), Reply("", "too_long")),
    ],
)
def test_endings(command, server, model, answer, reply):
    server.answer = lambda *_: answer
    assert command(model).ask(["a"]) == [reply]
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("choice", "reply"),
    [
        (b'{"message": {"content": "a"}}', Reply("a")),
        (b'{"message": {"content": "a"}, "logprobs": {"tokens": [1]}}', Reply("a")),
        (b'{"message": {"content": null, "refusal": "No."}}', Reply("No.", "refused")),
        (b'{"finish_reason": "content_filter: SAFETY"}', Reply("", "refused")),
        (b'{"message": {"content": [{"type": "thinking"}, {"text": "a"}]}}', Reply("a")),
        (b'{"message": {"content": "a\\ud83d"}}', Reply("a?")),
        (b'{"message": {"content": "a\xe7"}, "score": -Infinity}', Reply("a\ufffd")),
    ],
)
def test_sparse_and_odd_responses(command, server, choice, reply):
    server.answer = lambda *_: Raw(b'{"choices": [%b]}' % choice)
    models = command()
    assert models.ask(["a" * 35], probabilities=True) == [reply]
    assert models.cost.input_tokens == 11


@pytest.mark.parametrize(
    ("context", "prompt_tokens", "ending"),
    [
        (None, 4096, "too_long"),
        (None, 4000, "complete"),
        (3000, 3000, "too_long"),
        (4096, 2050, "too_long"),
        (8192, 2048, "complete"),
    ],
)
def test_a_prompt_that_ollama_cut_is_too_long(command, server, context, prompt_tokens, ending):
    if context:
        server.pages["/api/ps"] = {"models": [{"name": "mock:latest", "context_length": context}]}
    marked = {"system_fingerprint": "fp_ollama"}
    server.answer = lambda prompt, _: Says(
        "pass", usage=(prompt_tokens, 1), extra=marked if prompt == "ollama" else {}
    )
    assert [reply.ending for reply in command().ask(["ollama", "other"])] == [ending, "complete"]


def test_uncertain_tokens_are_placed_in_the_text(command, server):
    server.answer = lambda *_: Says(["评价🙂: ", {"pass": 0.75, "fail": 0.25}, {".": 0.99999}])
    expected = (Token(5, 9, pytest.approx({"pass": 0.75, "fail": 0.25})),)
    assert command().ask(["a"], probabilities=True)[0].tokens == expected
    assert command(max_calls=0).ask(["a"], probabilities=True)[0].tokens == expected


@pytest.mark.parametrize(
    ("pieces", "places"),
    [
        ([b"\xe7\xad", b"\x94", b" no"], [(1, 4)]),
        ([b"<think> no</think>", "答".encode(), b" no", b"<end>"], [(0, 1), (1, 4)]),
        ([b"?", b" no"], []),
    ],
    ids=["a split character", "thinking and an end marker", "tokens that spell something else"],
)
def test_tokens_are_placed_rightly_or_not_at_all(command, server, pieces, places):
    content = [{"token": "?", "logprob": -0.5, "bytes": list(piece)} for piece in pieces]
    choice = {"message": {"content": "答 no"}, "logprobs": {"content": content}}
    server.answer = lambda *_: Raw({"choices": [choice]})
    [reply] = command().ask(["a"], probabilities=True)
    assert [(token.start, token.end) for token in reply.tokens] == places
