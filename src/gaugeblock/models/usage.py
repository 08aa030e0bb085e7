"""Counting tokens without a tokeniser."""

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Request

_BYTES_PER_TOKEN = 3.5
_TYPICAL_REPLY_TOKENS = 150
# Servers wrap a prompt in a chat template, and some explain a schema to the model.
_TEMPLATE_TOKENS_AT_MOST = 100
_SCHEMA_PREAMBLE_TOKENS_AT_MOST = 500


class Usage(Struct, frozen=True):
    input: int = 0
    """All input tokens, those read from or written to a cache included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


UNBILLED = Usage()


def at_most(request: Request, token_limit: int) -> Usage:
    """No token is shorter than a byte."""
    wrapping = _TEMPLATE_TOKENS_AT_MOST + (_SCHEMA_PREAMBLE_TOKENS_AT_MOST if request.schema else 0)
    return Usage(_input_bytes(request) + wrapping, token_limit)


def estimated(request: Request, reply_text: str | None = None) -> Usage:
    output = _TYPICAL_REPLY_TOKENS if reply_text is None else _tokens(len(reply_text.encode()))
    return Usage(_tokens(_input_bytes(request)), min(output, request.max_tokens))


def _input_bytes(request: Request) -> int:
    size = sum(len(text.encode()) for text in (request.prompt, *request.files.values()))
    return size + (len(msgspec.json.encode(request.schema)) if request.schema else 0)


def _tokens(size: int) -> int:
    return int(size / _BYTES_PER_TOKEN) + 1
