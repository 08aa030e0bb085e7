"""The JSON objects in a reply, and the verdicts that they state."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from gaugeblock.core.lazy import regex
from gaugeblock.judges.answers import folded
from gaugeblock.judges.statements import (
    LOOSE_LABELS,
    VERDICT_LABELS,
    Standing,
    Statement,
    verdict_at,
)
from gaugeblock.judges.vocabulary import Meaning, Stray, Vocabulary


class _Members(dict[str, Any]):
    """Keeps repeated keys in sight, so that the last cannot silently replace the first."""

    pairs: list[tuple[str, Any]]


class Object(NamedTuple):
    members: _Members
    start: int
    end: int


def _members(pairs: list[tuple[str, Any]]) -> _Members:
    pairs = [(key, _storable(value)) for key, value in pairs]
    members = _Members(pairs)
    members.pairs = pairs
    return members


def _storable(value: Any) -> Any:
    """JSON can spell half an emoji, which nothing can store."""
    if isinstance(value, list):
        return [_storable(one) for one in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_members)
_START = regex(r"""\{\s*+(?:["'“]|\w{1,40}:)""")
_PIECE = regex(
    r"""\s*+(?: "(?P<double>[^"\\]*(?:\\.[^"\\]*)*)" | '(?P<single>[^'\\]*(?:\\.[^'\\]*)*)'
              | “(?P<curly>[^”]*+)” | //[^\n]*+ | (?P<comma>,(?=\s*+[}\]])) | (?P<mark>[{}\[\]:,])
              | (?P<bare>[\w.+/-]++) )""",
    re.VERBOSE | re.DOTALL,
)
_MISESCAPED = regex(r"""(?P<valid>\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\'|["\\]""")
_CONSTANTS = {"true": "true", "false": "false", "none": "null", "null": "null"}
_MOST_FAILURES = 8
"""Each may cost a pass over the reply. What is left undecoded is still read as prose."""

_FLAGS = ("pass", "passed", "passes", "correct", "iscorrect")
_VERDICT_KEY = regex(
    rf"(?P<final>final|overall|total)?(?:(?P<label>{VERDICT_LABELS})|{LOOSE_LABELS})"
)
_REASON_KEY = regex(
    "reason|expla|rationale|justif|critique|feedback|analysis|comment|thought|thinking"
    "|begründung|raison|razón|理由|原因"
)
_END_OF_SCALE = 0.2


def objects_in(text: str) -> Iterator[Object]:
    position = failures = 0
    while failures < _MOST_FAILURES and (opening := _START.search(text, position)):
        if found := _decoded(text, opening.start()):
            yield found
            position = found.end
        else:
            failures += 1
            position = opening.end()


def statements_of(found: Object, text: str, vocabulary: Vocabulary) -> list[Statement]:
    members, wrapped = found.members, False
    if len(members) == 1 and isinstance(inner := members.pairs[0][1], _Members):
        members, wrapped = inner, True
    statements, fields, seen = [], dict(members), set()
    for key, value in members.pairs:
        standing = _standing(key, vocabulary)
        if standing is None or (key, written := str(value)) in seen:
            continue
        seen.add((key, written))
        meaning = _meaning(written, vocabulary) if isinstance(value, str | int | float) else None
        if meaning is None or meaning is Stray.UNKNOWN:
            # Only under the key that was asked for does an unknown value spoil the reply.
            asked = vocabulary.answers.field or ("score" if vocabulary.answers.scale else "verdict")
            if folded(key) != folded(asked):
                continue
            meaning = Stray.UNKNOWN
        statements.append(
            Statement(
                meaning,
                standing,
                found.start,
                found.end,
                _place(key, written, found, text),
                fields,
                f"{key} {written}",
                wrapped,
            )
        )
    return statements


def reason_in(fields: dict[str, object]) -> str:
    for key, value in fields.items():
        if _REASON_KEY.search(key.lower()):
            return " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return ""


def contradicts_itself(fields: dict[str, object], meaning: Meaning, vocabulary: Vocabulary) -> bool:
    """Whether a pass flag comes with a score at the opposite end of its scale."""
    score = fields.get("score", fields.get("rating"))
    if isinstance(meaning, float):
        score, passed = meaning, fields.get("pass", fields.get("passed"))
    else:
        passed = meaning == "pass" if meaning in ("pass", "fail") else None
    if not isinstance(score, int | float) or not isinstance(passed, bool) or vocabulary.inverted:
        return False
    lowest, highest = vocabulary.answers.score_scale or vocabulary.answers.scale or (0, 1)
    margin = (highest - lowest) * _END_OF_SCALE
    return lowest <= score <= lowest + margin if passed else highest - margin <= score <= highest


@lru_cache(maxsize=1024)
def _standing(key: str, vocabulary: Vocabulary) -> Standing | None:
    name, field = folded(key), folded(vocabulary.answers.field)
    if name == "verdict" or (field and name == field):
        return Standing.LABELLED
    if name in _FLAGS:
        return None if vocabulary.inverted or vocabulary.paired else Standing.LABELLED
    if not (known := _VERDICT_KEY.fullmatch(name)):
        return None
    return Standing(Standing.PROSE + bool(known["label"]) + bool(known["final"]))


def _meaning(written: str, vocabulary: Vocabulary) -> Meaning | None:
    if (meaning := vocabulary.whole(written)) is not None:
        return meaning
    value = verdict_at(written, 0, vocabulary)
    return value.meaning if value else None


def _place(key: str, written: str, found: Object, text: str) -> tuple[int, int] | None:
    """Where a member's value is spelt, if only one place fits."""
    name = f'"{key}"' if text[found.start + 1] != "'" else f"'{key}'"
    if text.count(name, found.start, found.end) != 1:
        return None
    after = text.find(name, found.start) + len(name)
    offset = text[after : after + len(written) + 8].lower().find(written.lower())
    return None if offset < 0 else (after + offset, after + offset + len(written))


def _decoded(text: str, start: int) -> Object | None:
    try:
        try:
            members, end = _DECODER.raw_decode(text, start)
        except ValueError:
            mended, end = _mended(text, start)
            members = _DECODER.decode(mended)
    except (ValueError, RecursionError):
        return None
    return Object(members, start, end)


def _mended(text: str, start: int) -> tuple[str, int]:
    """The object that starts here with its quotes, commas and last brace put right, and its end."""
    pieces, depth, position = [], 0, start
    while piece := _PIECE.match(text, position):
        position = piece.end()
        match piece.lastgroup:
            case "mark":
                pieces.append(piece["mark"])
                depth += (piece["mark"] == "{") - (piece["mark"] == "}")
                if not depth:
                    break
            case "bare":
                bare = piece["bare"]
                number = re.fullmatch(r"-?\d+(\.\d+)?", bare)
                pieces.append(bare if number else _CONSTANTS.get(bare.lower(), f'"{bare}"'))
            case "double" | "single" | "curly" as quotes:
                pieces.append(f'"{_MISESCAPED.sub(_escaped, piece[quotes])}"')
    return " ".join(pieces) + "}" * depth, position


def _escaped(found: re.Match[str]) -> str:
    return found["valid"] or ("'" if found[0] == "\\'" else "\\" + found[0])
