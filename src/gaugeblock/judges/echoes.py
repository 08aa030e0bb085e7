"""Telling a judge's own verdict from one that it repeats from the judged text.

Texts are compared word by word, so indentation, quotes, case and escapes hide nothing. A statement
that the judged text does not hold is the judge's own. One that it does hold is dropped if anything
shows it to be a quotation, and otherwise yields to the judge's other statements.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

from gaugeblock.judges.answers import folded
from gaugeblock.judges.statements import Standing, Statement
from gaugeblock.judges.vocabulary import LONGEST_WORD, Vocabulary

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}✓✔✅❌]|[^\W_{_UNSPACED}]+")
_ESCAPE = re.compile(r"\\++(?:u([0-9a-fA-F]{4})|[nrt])?")
_RUN = 4
"""So many words in a row are not shared by chance."""
_NEAR = 160
_QUOTE_MARK = re.compile(r"""(?:["'“‘„«「]|(?<!`)`|\n[ \t]*>[> \t]*)[*_\\{\[<]*\Z""")
_INTRODUCTION = re.compile(r"[:：](?:```\w*+|[\W_])*+\Z")
_FEW = 8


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
        before = reply[max(0, statement.start - _NEAR) : statement.start]
        after = reply[statement.end : statement.end + _NEAR]
        whole = _words(reply[statement.start : statement.end]) if statement.member else said
        left, right = _words(before)[-_RUN:], _words(after)[:_RUN]
        copied = source.holds(whole)
        if copied and (len(whole) > max(_RUN, len(said)) or source.continues(left, whole, right)):
            continue
        bare = statement.written == (statement.start, statement.end)
        if bare and not source.has_line(reply[statement.start : statement.end]):
            own.append(statement)
        elif statement.inline or (left and _QUOTE_MARK.search(before)):
            continue
        elif not (copied and (_INTRODUCTION.search(before) or (gains and not left + right))):
            # A text could also plant FAIL, to make the judge's own FAIL yield to a stray "Yes".
            own.append(statement._replace(standing=Standing.PLANTED if gains else Standing.PROSE))
    return own


class _Judged:
    """The judged texts, indexed only as far as the questions asked of them need."""

    def __init__(self, texts: Sequence[str], few_questions: bool) -> None:
        self._texts = [_plain(text) for text in texts]
        self._few_questions = few_questions
        self._runs: dict[int, set[tuple[str, ...]]] = {}

    def holds(self, words: list[str]) -> bool:
        if self._few_questions and not any(
            all(word in text for word in words[:_RUN]) for text in self._texts
        ):
            return False
        size = min(len(words), _RUN)
        if size not in self._runs:
            self._runs[size] = {run for text in self._words for run in _runs(text, size)}
        return self._runs[size].issuperset(_runs(words, size))

    def continues(self, left: list[str], words: list[str], right: list[str]) -> bool:
        """Whether the words around a statement are copied with it: a run, or a whole short text."""
        enough = max(_RUN - len(words), 2)
        for before in range(min(enough, len(left)) + 1):
            for after in range(min(enough - before, len(right)) + 1):
                run = left[len(left) - before :] + words + right[:after]
                if (
                    self.holds(run)
                    if before + after == enough
                    else before + after and run in self._words
                ):
                    return True
        return False

    def has_line(self, word: str) -> bool:
        return folded(word) in self._short_lines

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
    return unicodedata.normalize("NFKC", html.unescape(text)).casefold()


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "\n" if escape[0][-1] == "n" else " "


def _words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _runs(words: list[str], size: int) -> "zip[tuple[str, ...]]":
    return zip(*(words[shift:] for shift in range(size)), strict=False)
