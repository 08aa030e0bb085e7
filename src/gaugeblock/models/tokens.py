"""Finding, in a reply's text, the tokens of which the model was unsure."""

import math

import msgspec
from msgspec import Struct

from gaugeblock.core.asking import Token

_ALL_BUT_CERTAIN = math.log(0.9999)
_MOST_RIVALS = 10


class _Rival(Struct, gc=False):
    token: str
    logprob: float | None = None


class _Entry(Struct, gc=False):
    token: str
    logprob: float | None = None
    bytes: list[int] | None = None
    top_logprobs: msgspec.Raw = msgspec.Raw(b"null")
    """Most of the response, and needed for few tokens."""


class _Logprobs(Struct):
    content: list[_Entry]


_decode = msgspec.json.Decoder(_Logprobs).decode
_decode_rivals = msgspec.json.Decoder(list[_Rival] | None).decode


def uncertain(text: str, logprobs: msgspec.Raw) -> tuple[Token, ...]:
    """Nothing, unless the server's tokens spell the text."""
    if not text or len(logprobs) <= len("null"):
        return ()
    try:
        return _placed(text.encode(), _decode(logprobs).content)
    except ValueError:
        return ()


def _placed(text: bytes, entries: list[_Entry]) -> tuple[Token, ...]:
    pieces = [bytes(entry.bytes) if entry.bytes else entry.token.encode() for entry in entries]
    # Hidden thinking may come before the text, and an end marker after it.
    skipped = b"".join(pieces).rfind(text)
    if skipped < 0:
        return ()
    found, end, characters = [], -skipped, 0
    for entry, piece in zip(entries, pieces, strict=True):
        start, end = end, end + len(piece)
        if end <= 0 or start >= len(text):
            continue
        shown = text[max(start, 0) : end]
        first, characters = characters, characters + _characters_begun(shown)
        if entry.logprob is not None and entry.logprob < _ALL_BUT_CERTAIN and _is_whole(shown):
            found.append(Token(first, characters, _rivals(entry, entry.logprob)))
    return tuple(found)


def _characters_begun(piece: bytes) -> int:
    return len(piece) if piece.isascii() else sum(byte & 0xC0 != 0x80 for byte in piece)


def _is_whole(piece: bytes) -> bool:
    return bool(piece) and (piece.isascii() or piece.decode(errors="ignore").encode() == piece)


def _rivals(entry: _Entry, logprob: float) -> dict[str, float]:
    rivals = {entry.token: math.exp(logprob)}
    for rival in (_decode_rivals(entry.top_logprobs) or [])[:_MOST_RIVALS]:
        if rival.logprob is not None:
            rivals.setdefault(rival.token, math.exp(min(rival.logprob, 0.0)))
    return rivals
