"""Telling a judge's own verdict from one that it repeats from the judged text or the prompt.

Texts are compared word by word, so indentation, quotes, case and escapes hide nothing. A statement
that the judged text does not hold is the judge's own. One that it does hold is dropped if anything
shows it to be a quotation, and otherwise yields to the judge's other statements. Where nothing
tells the two apart, it is believed only if the judged text could not gain from it.
"""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from gaugeblock.core.lazy import regex
from gaugeblock.judges.answers import folded
from gaugeblock.judges.statements import Standing, Statement, opens_sentence
from gaugeblock.judges.vocabulary import LONGEST_WORD, Vocabulary

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = regex(rf"[{_UNSPACED}✓✔✅❌]|[^\W_{_UNSPACED}]+")
_ESCAPE = regex(r"\\++(?:u([0-9a-fA-F]{4})|[nrt])?")
_NO_CHARACTER = regex(r"&#(?=\d{100})")
"""`html.unescape` raises on a very long number."""
_RUN = 4
"""So many words in a row are not shared by chance."""
_NEAR = 160
_QUOTE_MARK = regex(r"""(?:["'“‘„«「]|(?<!`)`|\n[ \t]*>[> \t]*)[*_\\{\[<]*\Z""")
_INTRODUCTION = regex(r"[:：][\W_]*(?:(?<=```)\w+[\W_]*)?\Z")
_FEW = 8
_INSTRUCTION = 7
_EXAMPLE = 12
"""So many words of a prompt around a verdict, in a sentence or apart, are more than its format."""


def own_statements(
    statements: list[Statement], reply: str, judged: Sequence[str], vocabulary: Vocabulary
) -> list[Statement]:
    """The statements that are not quotations, each with the standing that is left to it."""
    source = _Judged(judged, few_questions=len(statements) <= _FEW)
    own = []
    for statement in statements:
        said = _words(statement.member or reply[statement.start : statement.end])
        if not source.holds(said):
            own.append(statement)
            continue
        gains = vocabulary.worth_planting(statement.meaning)
        match _provenance(statement, said, reply, source):
            case "own":
                own.append(statement)
            case "unclear":
                # A text could plant FAIL too, to make the judge's FAIL yield to a stray "Yes".
                standing = Standing.PLANTED if gains else Standing.PROSE
                own.append(statement._replace(standing=standing))
            case "all there is" if not gains:
                own.append(statement._replace(standing=Standing.PROSE))
    return own


def unprompted(statements: list[Statement], reply: str, prompt: str) -> list[Statement]:
    """The statements that do not lie in a passage copied from the prompt.

    A judge is meant to use the prompt's wording, so only a long passage shows an echo.
    """
    source = _Judged([prompt], few_questions=len(statements) <= _FEW)

    def is_copied(start: int, end: int) -> bool:
        before, after = reply[max(0, start - _NEAR) : start], reply[end : end + _NEAR]
        if len(before) + len(after) < _INSTRUCTION:
            return False
        left, said, right = _words(before), _words(reply[start:end]), _words(after)
        if source.holds(everything := left + said + right) and source.is_whole(everything):
            return True
        apart = opens_sentence(reply, start) and not _INTRODUCTION.search(before)
        enough = _EXAMPLE if apart else _INSTRUCTION
        return any(map(source.holds, _passages(left, said, right, enough)))

    return [found for found in statements if not (prompt and is_copied(found.start, found.end))]


def _provenance(
    statement: Statement, said: list[str], reply: str, source: "_Judged"
) -> Literal["own", "unclear", "all there is", "quoted"]:
    """Where a statement comes from, given that the judged text holds its words."""
    start, end = statement.start, statement.end
    before, after = reply[max(0, start - _NEAR) : start], reply[end : end + _NEAR]
    left, right = _words(before)[-_RUN:], _words(after)[:_RUN]
    if statement.fields:
        members = (_words(f"{key} {value}") for key, value in statement.fields.items())
        if not all(map(source.holds, members)):
            in_a_sentence = left and _WORD.search(after.partition("\n")[0])
            return "quoted" if in_a_sentence and not opens_sentence(reply, start) else "unclear"
        whole = _words(reply[start:end])
        if statement.wrapped or len(whole) > _RUN or source.continues(left, whole, right):
            return "quoted"
    if source.continues(left, said, right):
        return "quoted"
    is_bare = statement.written == (start, end) and not before.rstrip(" *").endswith(":")
    if is_bare and not source.has_line(reply[start:end]):
        return "own"  # Any text may hold a "yes" or a 4.
    if not opens_sentence(reply, start) or _INTRODUCTION.search(before):
        return "quoted"
    if _QUOTE_MARK.search("\n" + before) and left + right:
        return "quoted"
    if not statement.fields and source.has_only_in_passing(said):
        return "own"
    only_words = not left + right or (len(said) > 1 and source.is_whole(said))
    return "all there is" if only_words else "unclear"


class _Judged:
    """The judged texts, indexed only as far as the questions asked of them need."""

    def __init__(self, texts: Sequence[str], few_questions: bool) -> None:
        self._written = texts
        self._few_questions = few_questions
        self._runs: dict[int, set[tuple[str, ...]]] = {}

    def holds(self, words: list[str]) -> bool:
        if self._few_questions and not any(
            all(word in text for word in words[:_EXAMPLE]) for text in self._texts
        ):
            return False
        size = min(len(words), _RUN)
        if size not in self._runs:
            self._runs[size] = {run for text in self._words for run in _runs(text, size)}
        return self._runs[size].issuperset(_runs(words, size))

    def continues(self, left: list[str], words: list[str], right: list[str]) -> bool:
        """Whether the words around a statement are copied with it: a run, or a whole short text."""
        enough = max(_RUN - len(words), 2)
        for extra in range(1, enough + 1):
            is_copied = self.holds if extra == enough else self.is_whole
            if any(map(is_copied, _passages(left, words, right, extra))):
                return True
        return False

    def has_only_in_passing(self, words: list[str]) -> bool:
        """Whether the words are always in lower case and mid-clause, as in "our score: 4 stars"."""
        if not self._few_questions:
            return False
        phrase = r"[\W_]*+".join(words)
        in_passing = sum(len(re.findall(rf"\w {phrase}(?= \w)", text)) for text in self._written)
        return 0 < in_passing == sum(len(re.findall(phrase, text)) for text in self._texts)

    def is_whole(self, words: list[str]) -> bool:
        return words in self._words

    def has_line(self, word: str) -> bool:
        return folded(word) in self._short_lines

    @cached_property
    def _texts(self) -> list[str]:
        return [_plain(text) for text in self._written]

    @cached_property
    def _words(self) -> list[list[str]]:
        return [_WORD.findall(text) for text in self._texts]

    @cached_property
    def _short_lines(self) -> set[str]:
        lines = (line.strip() for text in self._texts for line in text.splitlines())
        return {folded(line) for line in lines if len(line) <= LONGEST_WORD}


def _plain(text: str) -> str:
    if "\\" in text:
        text = _ESCAPE.sub(_unescaped, text)
    return unicodedata.normalize("NFKC", html.unescape(_NO_CHARACTER.sub(" ", text))).casefold()


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "\n" if escape[0][-1] == "n" else " "


def _words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _passages(
    left: list[str], words: list[str], right: list[str], extra: int
) -> Iterator[list[str]]:
    """The words with so many of their neighbours, in each way that there is."""
    for before in range(max(0, extra - len(right)), min(extra, len(left)) + 1):
        yield left[len(left) - before :] + words + right[: extra - before]


def _runs(words: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[shift:] for shift in range(size)), strict=False)
