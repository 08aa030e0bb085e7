"""The places in a reply's prose where a verdict is stated.

A verdict word counts only if something marks it as one (a label, a tag, brackets, or the start of
a sentence) and its clause ends with it. That is what keeps "there is no error" from being a NO.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from gaugeblock.core.lazy import regex
from gaugeblock.judges.vocabulary import (
    CONTESTANT,
    LONGEST_WORD,
    OTHER,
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
    fields: dict[str, object] | None = None
    """The JSON object that it spans."""
    member: str = ""
    """The key and value in that object that give the verdict."""
    wrapped: bool = False
    """Whether that object is itself a member of another."""


VERDICT_LABELS = (
    "verdict|grade|score|rating|decision|judge?ment|winner|label|classification|choice|preference"
    "|urteil|bewertung|punktzahl|veredicto|puntuación|calificación|判定|评分|得分|分数|評価|スコア"
)
LOOSE_LABELS = (
    "answer|result|conclusion|assessment|evaluation|outcome|overall|preferred|better|best"
    "|antwort|ergebnis|note|réponse|résultat|respuesta|resultado|答案|回答|结论|结果|結論|結果"
)

_OPENING = r"""[\s*_`"'“‘„«「【\[(<\\✅❌✓✗]{0,12}"""
_CLOSING = r"""[*_`"'”’»」】\])>\\]{0,6}"""
_CLAUSE_END = regex(
    rf"""{_CLOSING} (?:です|的)? [ \t]{{0,8}}
    (?: (?P<line> [.!。]?{_CLOSING}[ \t\r]{{0,8}}(?:\n|\Z) )
      | (?P<stop> [.!](?![^\s*_"'`]) | [。！] | (?:because|since|as|weil|car|porque)\b )
      | (?P<colon> [:：] )
      | [,;，；、(（<}}—–✅❌✓✗] | -[ ] | (?<=[ ])\|[ ]*(?:\n|\Z)
      | (?<=[A-Z]{{2}}[ ])[A-Z][a-z] | (?<=\d[ ])(?:The|It|This)\b
      | (?i: (?:(?<=yes[ ])|(?<=\bno[ ])) (?:the|it|this)\b )
    )""",
    re.VERBOSE,
)
_ALTERNATIVE = regex(
    rf"{_CLOSING}(?: \([^()\n]{{1,30}}\))? ?(?:[,/|~–-]|,? ?\b(?:or|to|and)\b){_OPENING}",
    re.IGNORECASE,
)
_CONDITION = regex(rf"{_CLOSING} (?:if|when|means|for a tie)\b", re.IGNORECASE)
_CLAUSE = regex(rf"[^\n.,;!。，(<\]}}]{{1,{LONGEST_WORD}}}")
_CONNECTIVES = (
    r"(?:(?:so|therefore|thus|hence|overall|however|but|actually|ultimately"
    r"|in (?:conclusion|summary|short)"
    r"|on balance|on a scale[^,\n]{1,40}"
    r"|I(?: think| believe| conclude| find| would say|'d say)(?: that)?"
    r"|因此|所以|综上)[,，:]? ?){0,3}"
)
_SENTENCE = regex(
    rf"""(?: (?P<line>^) | (?<=[.!?;:])[*"]{{0,3}}[ ] | (?<=[。！，])
      | (?<=,)[ ](?=(?:so|but|therefore|thus|hence)\b) )
    (?:-[ ])? (?:[^\w\n.+−-]|_){{0,40}} (?P<connective>(?-x:{_CONNECTIVES})) [*_"'`]{{0,3}}
    (?=[^\W_]|[.+−-]\d)""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_START = regex(
    rf"(?:\n|[.!?。！,]\W|[。！，])[\W_]*{_CONNECTIVES}(?:(?:my|the|your) )?[\W_]*\Z", re.IGNORECASE
)
_PREDICATE = regex(
    rf"""(?:(?P<rates> I(?:[ ]would|'d|[ ]will)?[ ](?:rate|give|score|grade|assign|award)[ ]
           (?:(?:it|this|that|the)[ ](?:(?:{CONTESTANT})[ ])?)? (?:as[ ])? (?:an?[ ])?
           (?:(?:score|rating|grade)[ ]of[ ])?
       | I(?:[ ]would)?[ ](?:prefer|choose|pick)[ ] | my[ ]answer[ ]is[ ] )
     | (?:it|this|(?:the|this)[ ](?:\w{{1,20}}[ ])?(?:{CONTESTANT}|submission|reply))
       (?:[ ]is|'s)[ ](?:therefore[ ])?(?:an?[ ](?=\W{{0,3}}\w\w))? ) [*"'`]{{0,3}}""",
    re.VERBOSE | re.IGNORECASE,
)
_COMPARISON = regex(
    rf"""{_CLOSING}[ ]?
    (?: wins | (?:is|was)[ ](?:(?:clearly|slightly|much|far|the|overall)[ ]){{0,2}}\*{{0,2}}
        (?: better | best | superior | stronger | preferred | preferable | winner
          | (?P<worse>worse|weaker|inferior) )
      | 更好 | の方が良い | ist[ ]besser | est[ ]meilleure? | es[ ]mejor )
    (?:[ ](?:one|choice|{CONTESTANT}))?
    (?:[ ](?:than|to)[ ](?:the[ ])?(?:(?:{CONTESTANT})[ ])?\(?\w{{1,6}}\)?)? (?:[ ]overall)?""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_ITEM = regex(r"(?:\n|[,;] )[ *#]{0,8}\d{1,3} ?[.):=–-]\D")
_SHORT_LINE = regex(r"[^\W\d][\w-]{0,20}(?: [\w-]{1,20}){0,2}[*.]{0,3}(?:\n|\Z)")
_LAST_WORD = regex(r"\b(?<!(?i:not)[ -])([A-Z_]{2,}|(?i:yes|no))[^\w?]*\Z")
_ROW_ABOVE = regex(r": \W{0,3}([A-Z]{2,})\W{0,4}\n[^\n]*\Z")
_LONGEST_ITEM = 1000
_NEAR = 60


def statements_in(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    taken = set()
    for mark in _marks(vocabulary.answers.field).finditer(text):
        if found := _marked(text, mark, vocabulary):
            taken.add(found.written and found.written[0])
            yield found
    for sentence in _SENTENCE.finditer(text):
        found = _in_words(text, sentence.end(), vocabulary) or _bare(text, sentence, vocabulary)
        if found and not (found.written and found.written[0] in taken):
            yield found


def last_word(text: str, vocabulary: Vocabulary) -> Statement | None:
    """The verdict word with which a reply ends, even if nothing marks it as the verdict."""
    word = _LAST_WORD.search(text, max(0, len(text.rstrip()) - _NEAR))
    if word and not vocabulary.paired and (value := vocabulary.at(text, word.start())):
        return Statement(value.meaning, Standing.PROSE, value.start, value.end, value[1:])
    return None


def opens_sentence(text: str, start: int) -> bool:
    before = text[start - _NEAR : start] if start > _NEAR else "\n" + text[:start]
    return bool(_SENTENCE_START.search(before))


def verdict_at(text: str, start: int, vocabulary: Vocabulary) -> Value | None:
    """The verdict that starts here, if it is all that its clause says."""
    if value := vocabulary.at(text, start):
        if _is_one_of_several(text, value, vocabulary):
            return None
        if _CLAUSE_END.match(text, value.end):
            return value
        if compared := _compared(text, value, vocabulary):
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


def _compared(text: str, value: Value, vocabulary: Vocabulary) -> Value | None:
    if value.meaning not in OTHER or vocabulary.inverted:
        return None
    comparison = _COMPARISON.match(text, value.end)
    if not comparison or not _CLAUSE_END.match(text, comparison.end()):
        return None
    meaning = OTHER[str(value.meaning)] if comparison["worse"] else value.meaning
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
            (?: [ ]?[:：=] | [ ][-–—][ ] | (?P<verb>[ ]is\b:?|[ ]of\b|是|为|は)
              | [ ]?(?=\r?\n) | [ ](?=[\d./]+\s*\Z) )
        ) {_OPENING}""",
        re.VERBOSE | re.IGNORECASE,
    )


def _marked(text: str, mark: re.Match[str], vocabulary: Vocabulary) -> Statement | None:
    """The verdict after a label, in a tag or in double brackets."""
    delimited = bool(mark["bracket"] or "[[" in mark[0])
    plain = delimited or bool(mark["label"])
    if mark["verb"] and not plain and (vocabulary.numeric or not mark["final"]):
        return None  # "The answer is 4" is about the judged text.
    value = verdict_at(text, mark.end(), vocabulary)
    if not value and delimited:
        value = _bracketed(text, mark.end(), vocabulary)
    if not value:
        # "Verdict: partly right" must not leave a stray "Yes," to decide.
        short = _SHORT_LINE.match(text, mark.end()) if mark["label"] else None
        if short and opens_sentence(text, mark.start()):
            return Statement(Stray.UNKNOWN, Standing.PROSE, mark.start(), short.end(), None)
        return None
    if "\n" in mark[0] and not delimited and _opens_list(text, value):
        return None
    if opens_sentence(text, mark.start()):
        standing = Standing(Standing.ALONE + plain + bool(mark["final"]))
        if standing == Standing.ALONE and not vocabulary.at(text, mark.end()):
            standing = Standing.PROSE  # "Evaluation: good" is a remark, if anything else is said.
    elif plain:
        standing = Standing.LABELLED if delimited or mark["key"] else Standing.PROSE
    else:
        return None
    return Statement(value.meaning, standing, mark.start(), value.end, value[1:])


def _bracketed(text: str, start: int, vocabulary: Vocabulary) -> Value | None:
    """A closing bracket ends a verdict, though the sentence may go on."""
    value = vocabulary.at(text, start)
    if value and "]]" in text[value.start : value.end + 2]:
        return None if _is_one_of_several(text, value, vocabulary) else value
    return None


def _in_words(text: str, start: int, vocabulary: Vocabulary) -> Statement | None:
    """A sentence such as "B is better", "This is a FAIL" or "I would give it a 3"."""
    predicate = _PREDICATE.match(text, start)
    if not (value := vocabulary.at(text, predicate.end() if predicate else start)):
        return None
    if predicate:
        is_verdict = predicate["rates"] or text[value.start].isalpha()
        if is_verdict and _ending(text, value.end) in ("line", "stop"):
            return Statement(value.meaning, Standing.PROSE, start, value.end, value[1:])
    elif compared := _compared(text, value, vocabulary):
        written = value[1:] if compared.meaning == value.meaning else None
        return Statement(compared.meaning, Standing.PROSE, start, compared.end, written)
    return None


def _bare(text: str, sentence: re.Match[str], vocabulary: Vocabulary) -> Statement | None:
    """A verdict with nothing to mark it but its place: on a line of its own, first or last."""
    start, opens_line = sentence.end(), sentence["line"] is not None
    stated = vocabulary.at(text, start)
    value = verdict_at(text, start, vocabulary) if stated or opens_line else None
    if not value or not (ending := _ending(text, value.end)):
        return None
    first = not any(map(str.isalnum, text[max(0, start - _NEAR) : sentence.start()]))
    last = not any(map(str.isalnum, text[value.end : value.end + _NEAR]))
    number, standing = not text[value.start].isalpha(), Standing.PROSE
    shouted = value.end - value.start > 1 and text[value.start : value.end].isupper()
    if opens_line and ending == "line":
        in_format = stated is not None and not isinstance(value.meaning, Stray)
        # An opening "OK." or "Correct." may only be a way to start talking.
        counts = last or in_format or (first and (number or (shouted and text[value.end] != ".")))
        standing = Standing.ALONE if stated else Standing.PROSE
    elif not stated:
        counts = False
    elif first:
        heading = ending == "colon" and (number or vocabulary.paired)
        counts = not (heading or _opens_list(text, value))
    elif (previous := text[sentence.start() - 1]) in ":，" or (number and sentence["connective"]):
        # The last row of a checklist does not speak for the rows above it.
        row = _ROW_ABOVE.search(text, max(0, start - 2 * _NEAR), start)
        differs = row and vocabulary.whole(row[1]) not in (None, value.meaning)
        counts = shouted and last and ending == "line" and not differs
    elif last:
        counts = ending == "line" and not (number and previous == "?")
    else:
        counts = shouted and ending == "stop" and previous != "?"
    return Statement(value.meaning, standing, start, value.end, value[1:]) if counts else None


def _opens_list(text: str, value: Value) -> bool:
    number = not text[value.start].isalpha()
    return number and bool(_LIST_ITEM.search(text, value.end, value.end + _LONGEST_ITEM))


def _ending(text: str, place: int) -> str | None:
    """How the clause ends here, if it does: `line`, `stop`, `colon` or `pause`."""
    ending = _CLAUSE_END.match(text, place)
    return ending.lastgroup or "pause" if ending else None
