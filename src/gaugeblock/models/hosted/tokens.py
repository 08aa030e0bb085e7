"""Finding, in a reply's text, the tokens of which the model was unsure."""

import math
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from sys import intern

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Token

_ALL_BUT_CERTAIN = math.log(0.9999)
_MOST_RIVALS = 10
_NULL = msgspec.Raw(b"null")


class _Rival(Struct, gc=False):
    token: str
    logprob: float | None = None


class _Entry(Struct, gc=False):
    token: str
    logprob: float | None = None
    # These two are most of a response, and are seldom needed.
    bytes: msgspec.Raw = _NULL
    top_logprobs: msgspec.Raw = _NULL


class _Logprobs(Struct):
    content: list[_Entry]


_decode = msgspec.json.Decoder(_Logprobs).decode
_decode_bytes = msgspec.json.Decoder(list[int] | None).decode
_decode_rivals = msgspec.json.Decoder(list[_Rival] | None).decode


def uncertain(text: str, logprobs: msgspec.Raw) -> tuple[Token, ...]:
    """Nothing, unless the server's tokens spell the text."""
    if not text or len(logprobs) <= len(_NULL):
        return ()
    try:
        entries = _decode(logprobs).content
        return tuple(
            Token(start, end, _rivals(entry, entry.logprob))
            for entry, (start, end) in zip(entries, _spans(text, entries), strict=True)
            if entry.logprob is not None and entry.logprob < _ALL_BUT_CERTAIN and start < end
        )
    except ValueError:
        return ()


def _spans(text: str, entries: list[_Entry]) -> Iterable[tuple[int, int]]:
    pieces = [entry.token for entry in entries]
    if "".join(pieces) == text:
        return pairwise(accumulate(map(len, pieces), initial=0))
    return _spans_by_bytes(text.encode(), entries)


def _spans_by_bytes(text: bytes, entries: list[_Entry]) -> Iterator[tuple[int, int]]:
    """The span is empty for a token that lies outside the text or splits a character."""
    pieces = [bytes(_decode_bytes(entry.bytes) or entry.token.encode()) for entry in entries]
    # Hidden thinking may come before the text, and an end marker after it.
    skipped, characters = b"".join(pieces).rindex(text), 0
    for start, end in pairwise(accumulate(map(len, pieces), initial=-skipped)):
        shown = text[max(start, 0) : max(end, 0)]
        first, characters = characters, characters + sum(byte & 0xC0 != 0x80 for byte in shown)
        is_whole = shown.decode(errors="ignore").encode() == shown
        yield first, characters if is_whole else first


def _rivals(entry: _Entry, logprob: float) -> dict[str, float]:
    # The same few tokens recur in every reply of a batch.
    rivals = {intern(entry.token): math.exp(logprob)}
    for rival in (_decode_rivals(entry.top_logprobs) or [])[:_MOST_RIVALS]:
        if rival.logprob is not None and rival.logprob <= 0 and rival.token not in rivals:
            rivals[intern(rival.token)] = math.exp(rival.logprob)
    return rivals
