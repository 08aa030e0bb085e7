"""Anthropic's Messages protocol."""

from typing import Any

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Ending, Reply, Request
from gaugeblock.models.hosted import wire
from gaugeblock.models.hosted.wire import Completion
from gaugeblock.models.usage import Usage

_ENDINGS: dict[str | None, Ending] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "schema_enforcement_failed": "truncated",
    "refusal": "refused",
}


class _Block(Struct):
    type: str = "text"
    text: str | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Body(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


_decoder = msgspec.json.Decoder(_Body, strict=False)


def _write(model: str, request: Request, limit: int, features: frozenset[str]) -> dict[str, Any]:
    body = {"model": model, "messages": wire.user_messages(request), "max_tokens": limit}
    if "temperature" in features:
        body["temperature"] = min(request.temperature, 1.0)
    if "json_schema" in features:
        schema = wire.sent_schema(request, features)
        body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return body


def _read(raw: bytes) -> Completion | None:
    if not (body := wire.decoded(raw, _decoder)):
        return None
    text = "".join(block.text or "" for block in body.content if block.type == "text")
    if not (text or body.stop_reason):
        return None
    return Completion(Reply(text, _ENDINGS.get(body.stop_reason, "complete")), _usage(body.usage))


def _usage(given: _Usage | None) -> Usage | None:
    if not given or given.input_tokens is None or given.output_tokens is None:
        return None
    read, written = given.cache_read_input_tokens or 0, given.cache_creation_input_tokens or 0
    return Usage(given.input_tokens + read + written, given.output_tokens, read, written)


WIRE = wire.Wire(
    "/messages",
    {"anthropic-version": "2023-06-01"},
    _write,
    _read,
    lacks=frozenset({"logprobs", "seed", "schema sizes", "json_object", "max_completion_tokens"}),
)
