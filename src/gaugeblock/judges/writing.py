"""Replies in which a model writes something, rather than judges it."""

import json
import re
from typing import TypeVar

import msgspec

from gaugeblock.core.asking import Reply
from gaugeblock.core.lazy import regex
from gaugeblock.judges.reading import Unreadable

T = TypeVar("T", bound=msgspec.Struct)

_THINKING = regex(r"\A.*</think>", re.S)
_OPENING = regex(r'\{\s*"')
_BARE_LIST = regex(r"\s*+(?:```\w*+\s*+)?(\[.*\])[\s`]*+", re.S)
_MOST_ATTEMPTS = 50
_decode = json.JSONDecoder(strict=False).raw_decode


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text)


def written(reply: Reply, shape: type[T]) -> T | Unreadable:
    """The last JSON object of a shape. An agent may talk, or repeat the example, before it."""
    if reply.ending != "complete":
        return Unreadable(f"the reply was {reply.ending.replace('_', ' ')}", reply.text[:80])
    text = without_thinking(reply.text)
    if listed := _BARE_LIST.fullmatch(text):
        text = f'{{"{shape.__struct_fields__[0]}": {listed[1]}}}'
    for opening in reversed(list(_OPENING.finditer(text))[-_MOST_ATTEMPTS:]):
        try:
            found = json.dumps(_decode(text, opening.start())[0], ensure_ascii=False)
            # JSON can spell half an emoji, which nothing can store.
            return msgspec.json.decode(found.encode(errors="replace"), type=shape, strict=False)
        except (ValueError, RecursionError):
            continue
    return Unreadable("the reply was not the JSON that was asked for", text[:80])
