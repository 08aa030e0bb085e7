"""Reading a judge's reply: its own verdict, or the reason why there is none. Never a guess."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from gaugeblock.core.asking import Reply
from gaugeblock.core.cases import Verdict
from gaugeblock.core.lazy import regex
from gaugeblock.core.wording import NOT_ASKED
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.echoes import own_statements, unprompted
from gaugeblock.judges.objects import contradicts_itself, objects_in, reason_in, statements_of
from gaugeblock.judges.probabilities import shares_of
from gaugeblock.judges.statements import (
    Standing,
    Statement,
    last_word,
    opens_sentence,
    statements_in,
)
from gaugeblock.judges.vocabulary import Stray, Vocabulary, vocabulary_of


class Said(NamedTuple):
    verdict: Verdict
    """A value of the format's `words`, or a grade. A word that means a number gives a float."""
    shares: dict[Verdict, float]
    """The probability of each verdict."""
    reason: str
    fields: dict[str, object]
    """The JSON object that held the verdict, if one did."""


class Unreadable(NamedTuple):
    why: str
    """One of a few fixed phrases, so that they can be counted."""
    excerpt: str


_UNFINISHED = {
    "truncated": "the reply was cut off at max_tokens",
    "refused": "the model refused",
    "too_long": "the case is too long for the model",
    "unasked": NOT_ASKED,
}
_NO_VERDICT = "the reply holds no verdict"
_CONFLICT = "the reply gives conflicting verdicts"
_ECHO = "the verdict only repeats the judged text"
_PROMPT_ECHO = "the verdict only repeats the prompt"
_MOST_STATEMENTS = 500
_TOO_MANY = f"the reply gives more than {_MOST_STATEMENTS} verdicts"
_THOUGHT = regex(r"<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_LONGEST_REASON = 300


def read(
    reply: Reply, answers: Answers, judged: Sequence[str], prompt: str = ""
) -> Said | Unreadable:
    """The verdict that a reply gives. `judged` holds the texts that were put into the prompt."""
    if reply.ending != "complete":
        return Unreadable(_UNFINISHED[reply.ending], _shortened(reply.text))
    vocabulary = vocabulary_of(answers)
    text = reply.text
    if (prompt := prompt.strip()) and prompt in text:
        text = text.replace(prompt, _blank(len(prompt)))
    text = _without_thoughts(text, judged)
    found = _plainest(text, judged, prompt, vocabulary)
    if isinstance(found, str):
        return Unreadable(found, _shortened(text) or _shortened(reply.text))
    if isinstance(found.meaning, Stray):
        outside = found.meaning is Stray.OUTSIDE and answers.scale
        why = f"the grade lies outside {outside[0]:g} to {outside[1]:g}" if outside else _NO_VERDICT
        return Unreadable(why, _shortened(text))
    shares = shares_of(found.meaning, found.written, reply, vocabulary)
    return Said(found.meaning, shares, _shortened(_reason(text, found)), found.fields or {})


def _plainest(
    text: str, judged: Sequence[str], prompt: str, vocabulary: Vocabulary
) -> Statement | str:
    """The statement that decides, or why none does."""
    word = text.strip()
    if "{" not in word and (meaning := vocabulary.whole(word)) is not None:
        # One word is too short to be a quotation.
        start = text.find(word)
        return Statement(meaning, Standing.ALONE, 0, len(text), (start, start + len(word)))
    statements = list(islice(_statements(text, vocabulary), _MOST_STATEMENTS + 1))
    if not 0 < len(statements) <= _MOST_STATEMENTS:
        return _TOO_MANY if statements else _NO_VERDICT
    own = own_statements(statements, text, judged, vocabulary)
    if not own:
        return _ECHO
    if not (own := unprompted(own, text, prompt)):
        return _PROMPT_ECHO
    top = max(statement.standing for statement in own)
    plainest = [statement for statement in own if statement.standing == top]
    unlabelled = top <= Standing.ALONE and all(statement.written for statement in plainest)
    if unlabelled and (ending := last_word(text, vocabulary)):
        rivals = [statement for statement in plainest if statement.meaning != ending.meaning]
        kept = rivals and own_statements(
            unprompted([ending], text, prompt), text, judged, vocabulary
        )
        if ending in kept and (outcome := _overruled(rivals, ending, text, judged)):
            return outcome
    *others, last = plainest
    if any(other.meaning != last.meaning for other in others):
        return _CONFLICT
    if last.fields and contradicts_itself(last.fields, last.meaning, vocabulary):
        return _CONFLICT
    # Once a verdict is written, the tokens of its repetitions are foregone.
    return others[0] if others and not last.fields else last


def _overruled(
    rivals: list[Statement], ending: Statement, text: str, judged: Sequence[str]
) -> Statement | str | None:
    """What comes of unlabelled verdicts when the reply ends on another. Capitals weigh most."""
    word = text[ending.start : ending.end]
    if any(rival.written and text[slice(*rival.written)].isupper() for rival in rivals):
        return _CONFLICT if word.isupper() else None
    answers_a_question = text[: ending.start].rstrip(" *\n").endswith("?")
    concludes = word.isupper() and opens_sentence(text, ending.start) and not answers_a_question
    return ending if concludes and not any(word in source for source in judged) else _CONFLICT


def _statements(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    prose: list[str] = []
    position = 0
    for found in objects_in(text):
        yield from statements_of(found, text, vocabulary)
        prose += text[position : found.start], " " * (found.end - found.start)
        position = found.end
    rest = "".join((*prose, text[position:]))
    if rest.strip("` \n") not in ("", "json"):
        yield from statements_in(rest, vocabulary)


def _without_thoughts(text: str, judged: Sequence[str]) -> str:
    """The reply with its thinking blanked, so that tokens keep their places."""
    if "think" not in text:
        return text
    if any("think>" in source or "thinking>" in source for source in judged):
        # Any tag but the one that opens the reply may be a quotation.
        thought = _THOUGHT.match(text, len(text) - len(text.lstrip()))
        return _blank(thought.end()) + text[thought.end() :] if thought else text
    text = _THOUGHT.sub(lambda thought: _blank(len(thought[0])), text)
    # Some chat templates open the block themselves.
    rest = text.rpartition("</think>")[2]
    return _blank(len(text) - len(rest)) + rest


def _blank(length: int) -> str:
    """What follows it starts a line."""
    return "\n"[:length].rjust(length)


def _reason(text: str, statement: Statement) -> str:
    if statement.fields and (reason := reason_in(statement.fields)):
        return reason
    if statement.standing <= Standing.PROSE:
        return text
    before, after = text[: statement.start], text[statement.end :]
    return f"{before.rstrip(' *#`[')} {after.lstrip(' *`].,:')}".strip()


def _shortened(text: str) -> str:
    text = " ".join(text.strip()[: 2 * _LONGEST_REASON].split())
    return text if len(text) <= _LONGEST_REASON else text[: _LONGEST_REASON - 1] + "…"
