"""What the two protocols share."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Reply, Request
from gaugeblock.models.usage import Usage

T = TypeVar("T")

_SIZE_KEYWORDS = frozenset(
    {"minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum", "multipleOf"}
)


class Completion(Struct, frozen=True):
    reply: Reply
    usage: Usage | None
    is_from_ollama: bool = False


class Wire(Struct, frozen=True):
    path: str
    headers: dict[str, str]
    write: Callable[[str, Request, int, frozenset[str]], dict[str, Any]]
    """The body for a model, a request, a token limit and the features in use."""
    read: Callable[[bytes], Completion | None]
    """None unless the body holds a completion."""
    lacks: frozenset[str] = frozenset()


def decoded(body: bytes, decoder: msgspec.json.Decoder[T]) -> T | None:
    try:
        return decoder.decode(body)
    except (ValueError, RecursionError):
        pass
    # Half a character comes as a stray byte or surrogate, and a probability of 0 as -Infinity.
    try:
        loose = json.loads(body.decode(errors="replace"), parse_constant=lambda _: None)
        return decoder.decode(json.dumps(loose, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def user_messages(request: Request) -> list[dict[str, str]]:
    """A server has no folder to work in, so files follow the prompt."""
    files = (f'<file name="{name}">\n{text}\n</file>' for name, text in request.files.items())
    return [{"role": "user", "content": "\n\n".join((request.prompt, *files))}]


def sent_schema(request: Request, features: frozenset[str]) -> Any:
    return request.schema if "schema sizes" in features else without_sizes(request.schema)


def without_sizes(schema: Any) -> Any:
    if isinstance(schema, list):
        return [without_sizes(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    # A property that is merely named like a keyword has a schema, not a number.
    return {
        key: without_sizes(value)
        for key, value in schema.items()
        if key not in _SIZE_KEYWORDS or not isinstance(value, int | float)
    }
