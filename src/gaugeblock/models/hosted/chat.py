"""OpenAI's chat completions protocol, which most servers speak."""

from typing import Any

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Ending, Reply, Request
from gaugeblock.core.hashing import digest
from gaugeblock.models.hosted import tokens, wire
from gaugeblock.models.hosted.wire import Completion
from gaugeblock.models.usage import Usage

# The most that Azure allows.
_RIVALS = 5
_ENDINGS: dict[str, Ending] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class _Part(Struct):
    type: str = "text"
    text: str | None = None


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: msgspec.Raw = msgspec.Raw()
    """Read apart, so that probabilities in an odd form do not spoil the reply."""
    error: Any = None


class _InputDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _InputDetails | None = None


class _Body(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


_decoder = msgspec.json.Decoder(_Body, strict=False)


def _write(model: str, request: Request, limit: int, features: frozenset[str]) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "messages": wire.user_messages(request)}
    body["max_tokens" if "max_tokens" in features else "max_completion_tokens"] = limit
    if "temperature" in features:
        body["temperature"] = request.temperature
    if "seed" in features:
        # With one seed for all prompts, their sampling errors would move together.
        body["seed"] = int(digest(request.prompt, request.sample)[:7], 16) + 1
    if "logprobs" in features:
        body |= {"logprobs": True, "top_logprobs": _RIVALS}
    if "json_schema" in features:
        held_to = {"name": "reply", "strict": True, "schema": wire.sent_schema(request, features)}
        body["response_format"] = {"type": "json_schema", "json_schema": held_to}
    elif "json_object" in features:
        body["response_format"] = {"type": "json_object"}
    return body


def _read(raw: bytes) -> Completion | None:
    body = wire.decoded(raw, _decoder)
    if not body or not body.choices or not (reply := _reply(body.choices[0])):
        return None
    return Completion(reply, _usage(body.usage), body.system_fingerprint == "fp_ollama")


def _reply(choice: _Choice) -> Reply | None:
    # Gemini follows the reason with a colon and its own name for it.
    reason = (choice.finish_reason or "").partition(":")[0].lower()
    if choice.error or reason in _BROKEN_OFF or not (choice.message or reason in _ENDINGS):
        return None
    message = choice.message or _Message()
    if message.refusal:
        return Reply(message.refusal, "refused")
    text = message.content or ""
    if not isinstance(text, str):
        text = "".join(part.text or "" for part in text if part.type == "text")
    if not (text or reason):
        # No text and no reason for stopping: a failing gateway, not a model's answer.
        return None
    return Reply(text, _ENDINGS.get(reason, "complete"), tokens.uncertain(text, choice.logprobs))


def _usage(given: _Usage | None) -> Usage | None:
    if not given or not given.prompt_tokens:
        return None
    if given.completion_tokens is None and given.total_tokens is None:
        return None
    # Gemini counts thinking in the total alone.
    output = max(given.completion_tokens or 0, (given.total_tokens or 0) - given.prompt_tokens)
    cache = given.prompt_tokens_details or _InputDetails()
    return Usage(
        given.prompt_tokens, output, cache.cached_tokens or 0, cache.cache_write_tokens or 0
    )


WIRE = wire.Wire("/chat/completions", {}, _write, _read)
