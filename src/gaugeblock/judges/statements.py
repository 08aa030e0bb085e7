"""The places in a reply's prose where a verdict is stated.

A verdict word counts only if something marks it as one (a label, a tag, brackets, or the start of
a sentence) and its clause ends with it. That is what keeps "there is no error" from being a NO.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from gaugeblock.judges.vocabulary import (
    CONTESTANT,
    LONGEST_WORD,
    Meaning,
    Stray,
    Value,
    Vocabulary,
)


class Standing(IntEnum):
    """How plainly a verdict is given. Only the plainest statements of a reply count."""

    PLANTED = 0
    PROSE = 1
    ALONE = 2
    LABELLED = 3
    FINAL = 4


class Statement(NamedTuple):
    meaning: Meaning
    standing: Standing
    start: int
    end: int
    written: tuple[int, int] | None
    """Where the verdict itself is spelt."""
    inline: bool = False
    """Whether it sits in the middle of a sentence."""
    fields: dict[str, object] | None = None
    """The JSON object that it spans."""
    member: str = ""
    """The key and value in that object that give the verdict."""


VERDICT_LABELS = (
    "verdict|grade|score|rating|decision|judge?ment|winner|label|classification|choice|preference"
    "|urteil|bewertung|punktzahl|veredicto|puntuación|calificación|判定|评分|得分|分数|評価|スコア"
)
LOOSE_LABELS = (
    "answer|result|conclusion|assessment|evaluation|outcome|overall|preferred|better|best"
    "|antwort|ergebnis|note|réponse|résultat|respuesta|resultado|答案|回答|结论|结果|結論|結果"
)

_OPENING = r"""[\s*_`"'“‘„«「【\[(<\\]{0,12}"""
_CLOSING = r"""[*_`"'”’»」】\])>\\]{0,6}"""
_CLAUSE_END = re.compile(
    rf"""{_CLOSING} (?:です|的)? [ \t]{{0,8}}
    (?: (?P<line> [.!。]?{_CLOSING}[ \t\r]{{0,8}}(?:\n|\Z) )
      | (?P<stop> [.!](?![^\s*_"'`]) | [。！] | (?:because|since|as|weil|car|porque)\b )
      | (?P<colon> [:：] )
      | [,;，；、(（<}}—–✅❌✓✗] | -[ ] | (?<=[ ])\|[ ]*(?:\n|\Z) | (?<=[A-Z]{{2}}[ ])[A-Z][a-z]
    )""",
    re.VERBOSE,
)
_ALTERNATIVE = re.compile(
    rf"{_CLOSING}(?: \([^()\n]{{1,30}}\))? ?(?:[,/|~–-]|,? ?\b(?:or|to|and)\b){_OPENING}",
    re.IGNORECASE,
)
_CONDITION = re.compile(rf"{_CLOSING} (?:if|when|means|for a tie)\b", re.IGNORECASE)
_CLAUSE = re.compile(rf"[^\n.,;!。，(<\]}}]{{1,{LONGEST_WORD}}}")
_CONNECTIVES = (
    r"(?:(?:so|therefore|thus|hence|overall|however|but|ultimately|in (?:conclusion|summary|short)"
    r"|on balance|I (?:think|believe|conclude|find|would say)(?: that)?"
    r"|因此|所以|综上)[,，:]? ?){0,3}"
)
_SENTENCE = re.compile(
    rf"""(?: (?P<line>^) | (?<=[.!?;:])[*"]{{0,3}}[ ] | (?<=[。！，]) | (?<=,)[ ](?=so\b|but\b) )
    (?:[^\w\n.+−-]|_|-[ ]){{0,40}}+ (?P<connective>(?-x:{_CONNECTIVES})) [*_"'`]{{0,3}} (?=\S)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_START = re.compile(
    rf"(?:\n|[.!?。！,]\W|[。！，])[\W_]*{_CONNECTIVES}(?:(?:my|the|your) )?[\W_]*\Z", re.IGNORECASE
)
_PREDICATE = re.compile(
    rf"""(?P<rates> I(?:[ ]would|'d|[ ]will)?[ ](?:rate|give|score|grade|assign|award)[ ]
           (?:(?:it|this|that|the)[ ](?:(?:{CONTESTANT})[ ])?)? (?:as[ ])? (?:an?[ ])?
           (?:(?:score|rating|grade)[ ]of[ ])?
       | I(?:[ ]would)?[ ](?:prefer|choose|pick)[ ] | my[ ]answer[ ]is[ ] )
     | (?:it|this|(?:the|this)[ ](?:\w{{1,20}}[ ])?(?:{CONTESTANT}|submission|reply))
       (?:[ ]is|'s)[ ](?:therefore[ ])?(?:an?[ ](?=\W{{0,3}}\w\w))?""",
    re.VERBOSE | re.IGNORECASE,
)
_COMPARISON = re.compile(
    rf"""{_CLOSING}[ ]?
    (?: wins | (?:is|was)[ ](?:(?:clearly|slightly|much|far|the|overall)[ ]){{0,2}}\*{{0,2}}
        (?: better | best | superior | stronger | preferred | preferable | winner
          | (?P<worse>worse|weaker|inferior) )
      | 更好 | の方が良い | ist[ ]besser | est[ ]meilleure? | es[ ]mejor )
    (?:[ ](?:one|choice|{CONTESTANT}))?
    (?:[ ](?:than|to)[ ](?:the[ ])?(?:(?:{CONTESTANT})[ ])?\(?\w{{1,6}}\)?)? (?:[ ]overall)?""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"(?:\n|[,;] )[ *#]{0,8}\d{1,3} ?[.):=–-]\D")
_OTHER: dict[Meaning, Meaning] = {"a": "b", "b": "a"}


def statements_in(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    labelled = list(_labelled(text, vocabulary))
    yield from labelled
    taken = {statement.written[0] for statement in labelled if statement.written}
    for sentence in _SENTENCE.finditer(text):
        statement = _opening(text, sentence, vocabulary)
        if statement and not (statement.written and statement.written[0] in taken):
            yield statement


def verdict_at(text: str, start: int, vocabulary: Vocabulary) -> Value | None:
    """The verdict that starts here, if it is all that its clause says."""
    if value := vocabulary.at(text, start):
        if _is_one_of_several(text, value, vocabulary):
            return None
        if _CLAUSE_END.match(text, value.end):
            return value
        if compared := _compared(text, value):
            return compared
    clause = _CLAUSE.match(text, start)
    if clause and (meaning := vocabulary.whole(clause[0])) is not None:
        return Value(meaning, start, start + len(clause[0].rstrip()))
    return None


def _is_one_of_several(text: str, value: Value, vocabulary: Vocabulary) -> bool:
    """Whether the format is being restated, as in `PASS or FAIL`, `1-5` and `[[A]] if`."""
    joint = _ALTERNATIVE.match(text, value.end)
    other = joint and vocabulary.at(text, joint.end())
    if other and other.meaning != value.meaning:
        return bool(_CLAUSE_END.match(text, other.end) or _ALTERNATIVE.match(text, other.end))
    return bool(_CONDITION.match(text, value.end))


def _compared(text: str, value: Value) -> Value | None:
    comparison = _COMPARISON.match(text, value.end) if value.meaning in _OTHER else None
    if not comparison or not _CLAUSE_END.match(text, comparison.end()):
        return None
    meaning = _OTHER[value.meaning] if comparison["worse"] else value.meaning
    return Value(meaning, value.start, comparison.end())


@lru_cache(maxsize=256)
def _marks(field: str) -> re.Pattern[str]:
    named = r"[ _]".join(map(re.escape, re.split(r"[ _]", field))) if field else "(?!)"
    return re.compile(
        rf"""
        (?: (?P<bracket> \[\[ | \\boxed\{{(?:\\text\{{)?
                       | [<\[](?:final_)?(?:{named}|{VERDICT_LABELS}|answer|result)[>\]]:? )
          | (?<![a-z\d_]) (?<!confidence[ ]) (?P<final>(?:final|overall|total)[ _]|最终|最終)?
            (?: (?P<label>{named}|{VERDICT_LABELS}) | {LOOSE_LABELS} )
            (?:[ ]\([^()\n]{{1,30}}\))? (?P<key>\\{{0,3}}["'])? [*_]{{0,3}}
            (?: [ ]?[:：=] | [ ][-–—][ ] | (?P<verb>[ ]is\b:?|[ ]of\b|是|为|は) | [ ]?(?=\r?\n) )
        ) {_OPENING}""",
        re.VERBOSE | re.IGNORECASE,
    )


def _labelled(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    for mark in _marks(vocabulary.answers.field).finditer(text):
        plain = mark["bracket"] or mark["label"]
        if mark["verb"] and not mark["label"] and not (mark["final"] and "[[" in mark[0]):
            # "The answer is 4" is about the judged text.
            plain = "[[" in mark[0]
            if not plain and (vocabulary.numeric or not mark["final"]):
                continue
        before = text[max(0, mark.start() - 60) : mark.start()]
        inline = not _SENTENCE_START.search(before if mark.start() > 60 else "\n" + before)
        value = verdict_at(text, mark.end(), vocabulary)
        if not value and (mark["bracket"] or "[[" in mark[0]):
            value = _bracketed(text, mark.end(), vocabulary)
        if value:
            if mark["bracket"] or mark["key"] or "[[" in mark[0]:
                standing = Standing.LABELLED if plain else Standing.ALONE
            elif inline:
                standing = Standing.PROSE
            else:
                standing = Standing(Standing.ALONE + bool(plain) + bool(mark["final"]))
            if plain or not inline:
                span = value.start, value.end
                yield Statement(value.meaning, standing, mark.start(), value.end, span, inline)
        elif mark["label"] and not inline and (short := _SHORT_LINE.match(text, mark.end())):
            # "Verdict: partly right" must not leave a passing "Yes," to decide.
            yield Statement(Stray.UNKNOWN, Standing.PROSE, mark.start(), short.end(), None)


_SHORT_LINE = re.compile(r"[^\W\d][\w-]{0,20}(?: [\w-]{1,20}){0,2}[*.]{0,3}(?:\n|\Z)")


def _bracketed(text: str, start: int, vocabulary: Vocabulary) -> Value | None:
    """A closing bracket ends a verdict, though the sentence may go on."""
    value = vocabulary.at(text, start)
    if value and "]]" in text[value.start : value.end + 2]:
        return None if _is_one_of_several(text, value, vocabulary) else value
    return None


def _opening(text: str, sentence: re.Match[str], vocabulary: Vocabulary) -> Statement | None:
    """The verdict with which a sentence opens, or that it gives in the first person."""
    start = sentence.end()
    if predicate := _PREDICATE.match(text, start):
        place = predicate.end() + len(re.findall(r"^[*\"'`]*", text[predicate.end() :][:3])[0])
        value = vocabulary.at(text, place)
        if value and (predicate["rates"] or text[value.start].isalpha()):
            ending = _CLAUSE_END.match(text, value.end)
            if ending and (ending["line"] or ending["stop"]):
                span = value.start, value.end
                return Statement(value.meaning, Standing.PROSE, start, value.end, span)
        return None
    if not (value := vocabulary.at(text, start)) and sentence["line"] is None:
        return None
    if value and (compared := _compared(text, value)):
        written = (value.start, value.end) if compared.meaning == value.meaning else None
        return Statement(compared.meaning, Standing.PROSE, start, compared.end, written)
    stated = value is not None
    value = verdict_at(text, start, vocabulary)
    ending = value and _CLAUSE_END.match(text, value.end)
    if not value or not ending:
        return None
    first = sentence.start() == 0 or (sentence.start() < 200 and text[: sentence.start()].isspace())
    last = ending.end() == len(text) or text[ending.end() : ending.end() + 200].isspace()
    number = not text[value.start].isalpha()
    if sentence["line"] is not None and ending["line"]:
        if not (first or last or (stated and not isinstance(value.meaning, Stray))):
            return None
        standing = Standing.ALONE if stated else Standing.PROSE
    elif not stated:
        return None
    elif first:
        if (ending["colon"] and (number or vocabulary.paired)) or (
            number and _LIST_ITEM.search(text, value.end)
        ):
            return None
        standing = Standing.PROSE
    elif last and ending["line"]:
        after = text[sentence.start() - 1]
        if after in ":，" or (number and (sentence["connective"] or after == "?")):
            return None
        standing = Standing.PROSE
    elif ending["stop"] and not number and text[value.start : value.end].isupper():
        if value.end - value.start == 1 or text[sentence.start() - 1] in ":?":
            return None
        standing = Standing.PROSE
    else:
        return None
    return Statement(value.meaning, standing, start, value.end, (value.start, value.end))
