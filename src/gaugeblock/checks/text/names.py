"""The names that an output gives and its source does not, as far as capitals can tell."""

import re
from collections.abc import Iterator

from gaugeblock.checks.language import cased_words, content_stems, language_of, sentences
from gaugeblock.core.lazy import regex

_CAPITALISES_NOUNS = ("de", "lb")
_HEADING_OR_LABEL = regex(
    r"^[ \t]*#.*|^[ \t*•-]*(?:[\w&/'’-]{1,30} ){0,3}[\w'’-]{1,30}\**:"
    r"|^[ \t]*\*\*[^*\n]*\*\*[ \t]*$|^\|.*\n\|[ :|-]*$",
    re.M,
)
# After any of these a capital is only good spelling.
_FRESH_START = regex(r"[:|“\"]")
_NUMERIC_DATE = regex(r"\d[-/.]\d\d?[-/.]\d")
_MONTHS = "January February March April May June July August September October November December"
_OBJECTS = ("it", "them", "the", "a", "an", "this", "that", "his", "her")
_NOT_A_NAME = regex(r"\w{4,}ly|(?:Some|Every|Any|No)(?:one|body)|Both|Later|Today|First")


def new_names(output: str, source: str) -> list[str]:
    known = content_stems(f"{source} {_MONTHS}" if _NUMERIC_DATE.search(source) else source)
    deeds = set(_deeds(source))
    names = [
        word
        for sentence in sentences(_HEADING_OR_LABEL.sub("", output))
        for clause in _FRESH_START.split(sentence)
        for word in _names(cased_words(clause), deeds)
        if not content_stems(word) <= known
    ]
    if names and not _capitals_mark_names(output, source):
        return []
    return list(dict.fromkeys(names))


def _capitals_mark_names(output: str, source: str) -> bool:
    # A source in a script without case spells its names in other letters.
    letters = [letter for letter in source if letter.isalpha()]
    is_cased = 2 * sum(letter.lower() != letter.upper() for letter in letters) > len(letters)
    return is_cased and (language_of(output) or language_of(source)) not in _CAPITALISES_NOUNS


def _names(clause: list[str], deeds: set[str]) -> Iterator[str]:
    # Any first word has a capital. It is a name if it does what the source credits to a name.
    match clause:
        case [first, verb, then, *_] if verb in deeds and (then in _OBJECTS or then[0].isupper()):
            if first.istitle() and not _NOT_A_NAME.fullmatch(first):
                yield first
    yield from (word for word in clause[1:] if word[0].isupper())


def _deeds(source: str) -> Iterator[str]:
    """The verbs that have a name as their agent: "Ada founded it", "founded in 1990 by Ada"."""
    for said in map(cased_words, sentences(source)):
        for at, word in enumerate(said):
            if not (word.istitle() and content_stems(word)):
                continue
            if at and said[at - 1] == "by":
                yield from (verb for verb in said[max(at - 6, 0) : at] if verb.endswith("ed"))
            else:
                yield from filter(content_stems, said[at + 1 : at + 2])
