"""The ways in which one verdict of a reply format can be written."""

import re
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from gaugeblock.core.cases import Verdict
from gaugeblock.core.lazy import regex
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.judges.answers import Answers, folded, spelling


class Stray(Enum):
    """Something in a verdict's place that the format does not allow."""

    UNKNOWN = "unknown"
    OUTSIDE = "outside"


Meaning: TypeAlias = Verdict | Stray


class Value(NamedTuple):
    meaning: Meaning
    start: int
    end: int


CONTESTANT = (
    "response|answer|output|assistant|model|option|candidate|summary|solution|translation|text"
    "|antwort|réponse|respuesta|回答|答案|助手|模型|応答"
)
LONGEST_WORD = 60
OTHER = {"a": "b", "b": "a"}

_DIGITS = r"[-+−]?(?:\d{1,20}(?:[.,]\d{1,20})?|\.\d{1,20})(?:e[-+]?\d{1,3})?"
_NUMBER = regex(
    rf"""
    (?P<grade> {_DIGITS} | nan\b | -?inf(?:inity)?\b ) (?![.,]?\d)
    (?: [ ]?(?P<percent>%)
      | [*\] ]{{0,4}} (?:(?:points?|stars?)[ ])? \(? (?:/|out[ ]of|of|von|sur|de) [ ]?
        (?P<top>{_DIGITS}) )?
    (?: [ ]?(?:points?\b|stars?\b|punkte?\b|puntos?\b|分|点) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAMED = regex(rf"(?:the )?(?:{CONTESTANT}) ?[(#]?", re.IGNORECASE)
_PLAIN = ("pass", "fail", "a", "b", "tie")
_FLAGS = {"1": "pass", "0": "fail"}
_LITERAL_ANSWERS = ("yes", "no", "true", "false")


class Vocabulary:
    """Works out once what reading a reply in this format needs."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers
        self.stated = {spelling(word): _verdict(meant) for word, meant in answers.words.items()}
        self.paired = "a" in self.stated.values()
        self.numeric = bool(answers.scale) or any(map(_NUMBER.fullmatch, self.stated))
        self._senses = self._meanings_of_senses()
        self.inverted = self._senses.get("pass") in ("fail", 0) or self._senses.get("a") == "b"
        """Whether YES or A is the bad answer, so that `correct` or `A wins` is no synonym of it."""
        if self.paired:
            self.stated = self._short_names() | self.stated
        elif not self._senses:
            # With safe and unsafe, a YES could answer either question. PASS and FAIL are plain.
            self.stated = {str(v): v for v in self.stated.values() if v in _PLAIN} | self.stated
        if "fail" in self._senses:
            # Chinese says no by negating the word for yes.
            affirmed = (word for word in self.stated if word >= "\u4e00" and _sense(word) == "pass")
            self.stated = {f"不{word}": self._senses["fail"] for word in affirmed} | self.stated
        words = {word for word in (*answers.words, *self.stated) if not _NUMBER.fullmatch(word)}
        patterns = map(_however_decorated, sorted(words, key=lambda word: -len(folded(word))))
        self._word = re.compile(rf"(?:{'|'.join(patterns) or '(?!)'})(?![a-z\d])", re.IGNORECASE)

    def whole(self, text: str) -> Meaning | None:
        """What a text means that holds nothing but a verdict, or a usual synonym of one."""
        if len(text) > LONGEST_WORD:
            return None
        if (word := spelling(text)) in self.stated:
            return self.stated[word]
        if number := _NUMBER.fullmatch(text.lstrip(" \n\"'`*#[(").rstrip(" \n\"'`*]).!。")):
            return self._grade(number)
        if self.inverted and word not in _LITERAL_ANSWERS:
            return None
        return self._senses.get(_sense(word))

    def at(self, text: str, start: int) -> Value | None:
        """The stated word or the number that starts here, as in `B`, `Response B` or `4/5`."""
        starts = [start]
        if self.paired and (named := _NAMED.match(text, start)):
            starts.append(named.end())
        for place in starts:
            if (word := self._word.match(text, place)) and folded(word[0]) in self.stated:
                return Value(self.stated[folded(word[0])], place, word.end())
            if (number := _NUMBER.match(text, place)) and (
                grade := self._grade(number)
            ) is not None:
                return Value(grade, place, number.end())
        return None

    def worth_planting(self, meaning: Meaning) -> bool:
        """Whether a judged text could gain from this verdict."""
        if isinstance(meaning, float):
            grades = self.answers.scale or [v for v in self.stated.values() if isinstance(v, float)]
            return meaning > (min(grades) + max(grades)) / 2
        return meaning != "fail"

    def _grade(self, number: re.Match[str]) -> Meaning | None:
        grade = _float(number["grade"])
        top = 100 if number["percent"] else _float(number["top"]) if number["top"] else None
        if not self.answers.scale:
            known = self.stated.get(f"{grade:g}") if top in (None, 1) else None
            return Stray.UNKNOWN if known is None and self.numeric else known
        lowest, highest = self.answers.scale
        return grade if lowest <= grade <= highest and top in (None, highest) else Stray.OUTSIDE

    def _meanings_of_senses(self) -> dict[Verdict | None, Verdict]:
        """What `pass` or `a`, in any of its usual spellings, means in this format."""
        meanings: dict[Verdict | None, set[Verdict]] = {}
        for word, verdict in self.stated.items():
            sense = _sense(word) if self.paired else _FLAGS.get(word) or _sense(word)
            if isinstance(sense, str):
                meanings.setdefault(sense, set()).add(verdict)
        senses = {sense: min(meant) for sense, meant in meanings.items() if len(meant) == 1}
        if self.paired or any(sense == meant for sense, meant in senses.items()):
            return {v: v for v in self.stated.values() if v in _PLAIN} | senses
        return senses

    def _short_names(self) -> dict[str, Verdict]:
        """`Output (a)` is also called `a`."""
        return {
            spelling(word[named.end() :]): _verdict(meant)
            for word, meant in self.answers.words.items()
            if (named := _NAMED.match(word)) and folded(word[named.end() :])
        }


def vocabulary_of(answers: Answers) -> Vocabulary:
    return _cached(tuple(answers.words.items()), answers.scale, answers.field, answers.score_scale)


@lru_cache(maxsize=256)
def _cached(
    words: tuple[tuple[str, str], ...],
    scale: tuple[float, float] | None,
    field: str,
    score_scale: tuple[float, float] | None,
) -> Vocabulary:
    return Vocabulary(Answers(dict(words), scale, field, score_scale))


def _verdict(meaning: str) -> Verdict:
    return meaning if meaning.isalpha() else float(meaning)


def _sense(word: str) -> Verdict | None:
    with suppress(ValueError):
        return parse_verdict(word)
    return None


def _float(digits: str) -> float:
    return float(digits.replace(",", ".").replace("−", "-"))


def _however_decorated(word: str) -> str:
    parts = [part for part in re.findall(r"[^\W_]+|\S", word) if folded(part)]
    return r"[ _\-.,:'’*(\[]{0,3}".join(map(re.escape, parts))
