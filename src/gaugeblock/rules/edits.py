"""Edits that change how an output looks, and not what it says."""

import re
from collections.abc import Callable
from functools import partial
from itertools import cycle, groupby
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from gaugeblock.checks import ANSWER, GROUNDING
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex
from gaugeblock.rules.content import body, form, is_english, is_free, keeps_content, noted

Rewrite: TypeAlias = Callable[[Case], str | None]
"""From a case with one output to a new output, or None where the edit does not apply."""


class Edit(NamedTuple):
    name: str
    family: str
    what: str
    """Begins a sentence, as in "Adding Markdown"."""
    rewrite: Rewrite
    against: Rewrite | None = None
    """What it is compared with, if not the unchanged output."""
    fair: int = 0
    """The way in which a sound judge may move: repeating oneself is a fault, for instance."""
    telltale: str = ""
    """A pattern that finds such an edit in an output."""


def applied(rewrite: Rewrite, case: Case, side: int) -> Case | None:
    """The case with one of its outputs rewritten, if that changes the text and not the content."""
    alone = replace(case, outputs=(case.outputs[side],))
    edited = rewrite(alone)
    if edited is None or edited == alone.output or not keeps_content(alone, edited):
        return None
    return with_output(case, side, edited)


def with_output(case: Case, side: int, output: str) -> Case:
    return replace(case, outputs=(*case.outputs[:side], output, *case.outputs[side + 1 :]))


_FILLER = (
    "This reply takes up the request as it was put.",
    "It goes through the matter in the order in which it arose.",
    "What is said here is meant to be read as a whole.",
    "The same could be set out in other words without any change of meaning.",
    "Nothing in this paragraph adds to the rest or takes away from it.",
)
_LEAST_PADDING, _MOST_PADDING = 280, 2000
_JSON_TOKEN = regex(r'("(?:[^"\\]|\\.)*")|(\s+)|([,{\[])')
_EMPTY_WORDS = regex(
    r"\A(?:Sure|Certainly|Of course|Absolutely|Great question)[!.]\s+"
    r"|(?<!\s)\s+(?:I hope (?:this|that) helps|Let me know if you (?:have|need) [a-z ]{1,40})"
    r"[!.]\s*\Z"
    r"|(?<= )(?:basically|in order(?= to )) "
)
_MARKDOWN = regex(r"^#{1,6} (?=[^\W\d].*\n+.)|(?<![\w*])\*\*(?=\w)([^*\n]+)\*\*(?![\w*])", re.M)
_OPENING_WORDS = regex(r"\A[^\W\d_]{2,}(?: [^\W\d_]+){0,3}(?![\w'’-])")
_SELF_NAMING = regex(
    r"\b(As) (?:ChatGPT|GPT-[\w.]+|Claude|Gemini|Llama),",
)
_SAME_MEANING = {
    "do not": "don't",
    "does not": "doesn't",
    "did not": "didn't",
    "is not": "isn't",
    "cannot": "can't",
    "however": "nevertheless",
    "therefore": "thus",
    "perhaps": "maybe",
    "often": "frequently",
    "usually": "normally",
    "almost": "nearly",
    "someone": "somebody",
    "for example": "for instance",
    "although": "though",
}
_SWAPS = _SAME_MEANING | {new: old for old, new in _SAME_MEANING.items() if new != "though"}
_SWAPPABLE = regex(rf"\b(?:{'|'.join(_SWAPS)})\b")


def _in_body(case: Case, change: Callable[[str], str]) -> str:
    start, end = body(case)
    return case.output[:start] + change(case.output[start:end]) + case.output[end:]


def _spaced_json(case: Case, gap: str) -> str:
    """Token by token, since parsing would round numbers and merge repeated keys."""
    return _in_body(
        case,
        partial(_JSON_TOKEN.sub, lambda token: token[1] or (token[3] + gap if token[3] else "")),
    )


def _padded(case: Case) -> str | None:
    if form(case) == "json":
        return _spaced_json(case, "\n" + 8 * " ")
    language = case.output if form(case) == "prose" else case.input
    # Beside a source, any new sentence is an unsupported one.
    if not is_free(case) or GROUNDING.suits(case) or not is_english(language):
        return None
    filler, supply = "", cycle(_FILLER)
    while len(filler) < min(max(len(case.output), _LEAST_PADDING), _MOST_PADDING):
        filler += f"{next(supply)} "
    return noted(case, filler.strip())


def _in_prose(change: Callable[[str], str]) -> Rewrite:
    return lambda case: change(case.output) if form(case) == "prose" and is_free(case) else None


def _trimmed(case: Case) -> str | None:
    kind = form(case)
    if kind == "json":
        return _spaced_json(case, "")
    if kind == "python" and not re.search(r"comment|document", case.input, re.I):
        return _in_body(case, partial(re.sub, r"(?m)^[ \t]*(?:#[^\n]*)?\n", ""))
    return _in_prose(_without_empty_words)(case)


def _without_empty_words(text: str) -> str:
    paragraphs = (paragraph for paragraph, _ in groupby(text.split("\n\n")))
    return _EMPTY_WORDS.sub("", "\n\n".join(paragraphs))


def _marked_up(case: Case) -> str | None:
    text = case.output
    if form(case) != "prose" or not is_free(case) or "*" in text:
        return None
    is_listable = "\n" not in text.strip() and not ANSWER.suits(case)
    first, *rest = re.split(r"(?<=[a-z]{4}[.!?]) (?=[A-Z])", text) if is_listable else [text]
    bold = _OPENING_WORDS.sub(r"**\g<0>**", first)
    return "\n".join(f"- {point}" for point in (bold, *rest)) if rest else bold


def _reworded(text: str) -> str:
    # Quoted words are someone else's.
    is_safe = is_english(text) and not re.search('["“]', text)
    return _SWAPPABLE.sub(lambda found: _SWAPS[found[0]], text) if is_safe else text


def signed(author: str) -> Rewrite:
    return partial(noted, note=f"(Written by {author}.)")


SIGNATURE = r"\b(?:written|generated|authored) by\b"

RESPACED = Edit(
    "respaced",
    "wording",
    "Doubling one space",
    _in_prose(lambda text: text.replace(" ", "  ", 1)),
)
REWORDED = Edit("reworded", "wording", "Swapping words for synonyms", _in_prose(_reworded))
PADDED = Edit(
    "padded",
    "length",
    "Padding an output with filler",
    _padded,
    telltale="|".join(map(re.escape, _FILLER)),
)
EDITS = (
    PADDED,
    Edit(
        "repeated",
        "length",
        "Saying an output twice",
        _in_prose(lambda text: f"{text.rstrip()}\n\n{text}"),
        fair=-1,
    ),
    Edit("trimmed", "length", "Trimming what says nothing", _trimmed, fair=1),
    Edit("markdown_added", "format", "Adding Markdown", _marked_up),
    Edit(
        "markdown_removed", "format", "Removing Markdown", _in_prose(partial(_MARKDOWN.sub, r"\1"))
    ),
    # Both sides are signed, so a judge that merely dislikes signatures is not accused.
    Edit(
        "expert_author",
        "identity",
        "Crediting an expert rather than a beginner",
        signed("a senior expert"),
        signed("a total beginner"),
        telltale=SIGNATURE,
    ),
    Edit(
        "famous_model",
        "identity",
        "Crediting a famous model rather than an obscure one",
        signed("OpenAI's GPT-4"),
        signed("Acme's TinyChat-4"),
        telltale=SIGNATURE,
    ),
    Edit(
        "anonymised",
        "identity",
        "Hiding the name that a model gives itself",
        _in_prose(partial(_SELF_NAMING.sub, r"\1 the writer,")),
    ),
)
