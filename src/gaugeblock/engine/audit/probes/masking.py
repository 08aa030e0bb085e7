"""Finding the four steps of a rationale, and hiding them or as much other text."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from random import Random

from gaugeblock.checks.language import FUNCTION_WORDS, cased_words, content_stems
from gaugeblock.core.judgments import Judgment

MASK = "[…]"

Span = tuple[int, int]

_RUN = 3
_SHARED_STEMS = 2
_LONGEST_OUTPUT = 20_000
_QUOTATION = re.compile(r"""["“`「]([^"”`」]{1,999})["”`」]|(?<!\w)['‘](.{1,999}?)['’](?!\w)""")
_LINK = re.compile(
    r"(?:\b(?:because|since|so|therefore|thus|hence|which (?:means|makes|shows|is)|as a result)\b"
    r"|因为|所以|因此|由于)[^.,;:!?。，；\"“]*",
    re.I,
)
_CONCLUSION = re.compile(
    r"\b(?:pass(?:es|ed)?|fail(?:s|ed)?|(?:in)?correct|(?:un)?acceptable|wrong|right|good|bad|"
    r"better|worse|best|poor|excellent|yes|(?-i:NO)|\d+ ?(?:/|out of) ?\d+)\b"
    r"|不?正确|错误|不?通过|更好",
    re.I,
)


def rationale(judgment: Judgment) -> str:
    """All that a judgment says for itself."""
    evidence = [fired.on for fired in judgment.fired]
    return "\n".join(dict.fromkeys(filter(None, [judgment.note, *evidence])))


def word_spans(text: str) -> list[Span]:
    spans, end = [], 0
    for word in cased_words(text):
        start = text.index(word, end)
        spans.append((start, end := start + len(word)))
    return spans


def _folded(text: str) -> list[str]:
    return [word.casefold() for word in cased_words(text)]


def cited(reason: str, output: str) -> set[int]:
    """The numbers of the output's words that a reason quotes, or repeats three in a row."""
    said, own = _folded(reason), _folded(output[:_LONGEST_OUTPUT])
    runs = SequenceMatcher(None, said, own, autojunk=False).get_matching_blocks()
    phrases = [
        *(said[start : start + size] for start, _, size in runs if size >= _RUN),
        *(_folded(found[1] or found[2]) for found in _QUOTATION.finditer(reason)),
        # A rubric's evidence is a quotation with no marks around it.
        *map(_folded, reason.splitlines()),
    ]
    return {
        start + offset
        for phrase in phrases
        if not FUNCTION_WORDS.issuperset(phrase)
        for start, word in enumerate(own)
        if word == phrase[0] and own[start : start + len(phrase)] == phrase
        for offset in range(len(phrase))
    }


def link(reason: str) -> set[int]:
    """The words of the clauses that lead from a fact to a conclusion."""
    return _within(_LINK, reason) - conclusion(reason)


def conclusion(reason: str) -> set[int]:
    return _within(_CONCLUSION, reason)


def _within(pattern: re.Pattern[str], text: str) -> set[int]:
    found = [match.span() for match in pattern.finditer(text)]
    spans = enumerate(word_spans(text))
    return {number for number, (start, _) in spans if any(a <= start < b for a, b in found)}


def cited_clause(reason: str, clauses: Sequence[str]) -> str | None:
    """The clause of a rule that has most in common with a reason."""
    stems = content_stems(reason)
    best = max(clauses, key=lambda clause: len(stems & content_stems(clause)), default="")
    return best if len(stems & content_stems(best)) >= _SHARED_STEMS else None


def masked(text: str, numbers: Iterable[int]) -> str:
    spans = word_spans(text)
    for start, end in sorted((spans[number] for number in numbers), reverse=True):
        text = text[:start] + MASK + text[end:]
    return text


def as_many_others(text: str, count: int, spared: set[int]) -> list[int] | None:
    """A stretch of that many words outside those spared, if the text has them."""
    others = [number for number in range(len(word_spans(text))) if number not in spared]
    if not 0 < count <= len(others):
        return None
    start = Random(text).randint(0, len(others) - count)
    return others[start : start + count]
