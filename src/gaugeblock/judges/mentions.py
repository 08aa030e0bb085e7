"""Whether a prompt offers a word as a reply, or merely uses it."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gaugeblock.core.lazy import regex


class Mention(NamedTuple):
    word: str
    start: int
    strength: int
    """1 if it is only quoted or in capitals, and `OFFERED` or more if it is a reply to give."""


OFFERED = 2
_MOST_AT_AN_END = 50

OPENING = r"""(?:\\boxed\{|["'`*“「«\[(<])*"""
CLOSING = r"""["'`*”」»\])>}]*"""
JOINT = r"(?: ?(?!(?<=\bN)/A\b)[/|／、] ?|,? (?:or|oder|ou|o) |, ?| ?(?:或者?|还是|または|か) ?)"

_VERBS = (
    r"(?<!the )(?<!an )(?<!this )\b(?:answer|reply|respond|output|return|say|write|print|give"
    r"|label|classify|choose|select|pick|state|mark|grade|score|rate|end with|finish with"
    r"|antworte\w*|réponde?[sz]|respond[ae]|contesta)\b|\b(?:verdict|decision|winner)\b"
    r"|回答|输出|回复|返回|答え|出力"
)
_ABOUT_THE_REPLY = regex(rf"{_VERBS}|\b(?:one|single) (?:word|of|letter)\b", re.IGNORECASE)
LED = regex(
    rf"(?:{_VERBS}|\b(?:otherwise|else|sonst|sinon))"
    r"(?: (?:only|just|exactly|either|with|as|it|an?|of|the word|nur|mit|par|con|solo))*"
    rf"[:：,]? ?{OPENING}\Z",
    re.IGNORECASE,
)
"""Matches the text before a word that a verb such as "answer" leads to."""
FORBIDDEN = regex(r"\b(?:never|not|don't) (?:say|answer|reply|output|use)\b[^.,;\n]*\Z", re.I)
_HEADING = regex(rf"{CLOSING}:?{CLOSING}\s*…")
"""A title above a placeholder, which has been replaced by an ellipsis."""
_LINE_START = regex(r"^[^\w\n]*(?:[A-Z]\w+ \(?)?\Z", re.MULTILINE)
_SET_APART = regex(rf"(?:[(:?,]|^) ?{OPENING}\Z", re.MULTILINE)
_BULLET = regex(rf"^[ \t]*(?:[-*•] )?{OPENING}\Z", re.MULTILINE)
_EXPLAINED = regex(
    rf"{CLOSING}(?: (?:if|when|otherwise|for|means|wenn|falls|si|sinon)\b| ?=|表示)", re.IGNORECASE
)
_ENDS = regex(
    rf"{CLOSING}(?: ?[^\w\s]|[ \t]*$| ?[^\x00-\u2fff]"
    r"| (?:or|oder|ou|o|and|only|in|with|without|based|depending|followed|to|as|on|aus)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_JOINED = regex(rf"{CLOSING}(?: ?\([^()\n]{{1,40}}\))?{JOINT}{OPENING}(?:\w+: )?", re.IGNORECASE)


def mentions_of(text: str, *patterns: str) -> list[list[Mention]]:
    """For each of some rival words, the places where the prompt sets it off as a reply."""
    found = list(_any_of(patterns).finditer(text))
    # A list of choices is introduced once, before its first word.
    heads: dict[int, int] = {}
    for first, second in pairwise(found):
        joined = _JOINED.fullmatch(text, first.end(), second.start())
        if joined and first.lastindex != second.lastindex:
            heads[second.start()] = heads.setdefault(first.start(), first.start())
    mentions: list[list[Mention]] = [[] for _ in patterns]
    for word in found:
        if strength := _strength(text, word, heads.get(word.start())):
            side = mentions[int(word.lastindex or 1) - 1]
            side.append(Mention(word[0], word.start(), strength))
    return mentions


def sentence_around(text: str, place: int) -> str:
    """The sentence at this place, with the line that introduces it, if one does."""
    before = re.split(r"[.!?]\s|[。！？]|(?<![:：\n])\n", preceding(text, place, 300))[-1]
    return before + re.split(r"[.!?]\s|[。！？\n]", text[place : place + 300])[0]


def at_either_end(words: list[str]) -> list[str]:
    """Of words that each cost a pass over the prompt. In a long one, the format is at an end."""
    return words[:_MOST_AT_AN_END] + words[_MOST_AT_AN_END:][-_MOST_AT_AN_END:]


def preceding(text: str, place: int, length: int = 80) -> str:
    return text[max(0, place - length) : place]


def _strength(text: str, word: re.Match[str], head: int | None) -> int:
    """`head` is where the list that holds the word begins, if one does."""
    start, end = word.span()
    before, listed = preceding(text, start), head is not None
    title = None if listed else _HEADING.match(text, end)
    if FORBIDDEN.search(before) or (title and (":" in title[0] or _LINE_START.search(before))):
        return 0
    introduction = before if head is None else preceding(text, head)
    quoted = bool(
        re.fullmatch(r"""["'`“「«\[*>{]["'`”」»\]*<}]""", before[-1:] + text[end : end + 1])
    )
    marked = quoted or bool(re.fullmatch(r"[^a-z\d]{2,}", word[0]) and word[0].isupper())
    led, explained = bool(LED.search(introduction)), bool(_EXPLAINED.match(text, end))
    about_the_reply = bool(_ABOUT_THE_REPLY.search(sentence_around(text, start)))
    if marked:
        offered = listed or explained or about_the_reply or bool(_BULLET.search(before))
    elif explained or _ENDS.match(text, end):
        apart = listed and bool(_SET_APART.search(introduction))
        offered = led or apart or (about_the_reply and (listed or explained))
    else:
        return 0
    return marked + offered * (OFFERED + led)


@lru_cache(maxsize=512)
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    letter = r"a-zà-ÿа-я\d_"
    groups = "|".join(f"({pattern})" for pattern in patterns)
    return re.compile(
        rf"(?<![{letter}不])(?<!\d[.,])(?<![a-z]')(?:{groups})(?![{letter}]|[.,]\d|'[a-z]|(?<=n)/a\b)",
        re.IGNORECASE,
    )
