"""Words, sentences, numbers and code blocks, in any script."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from gaugeblock.core.lazy import regex

# Scripts written without spaces count one character as one word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = regex(rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[{_MARKS}])++")
_SENTENCE_END = regex(r"(?<=[.!?؟।])\s+|(?<=[。！？])|\n+")
_FENCE = regex(r"^[ \t]*```[ \t]*+([\w+-]*+)[^\n]*+\n(.*?)(?:^[ \t]*```|```\s*\Z|\Z)", re.S | re.M)
NUMBER = regex(r"\d{1,3}(?:,\d{3}){1,9}(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+")

_SAME_IN_WRITING = {"wuu": "zh", "yue": "zh"}

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_ONES.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), start=2)},
}
SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}

_FUNCTION_WORDS = """
a about after all also an and any are as at be been before but by can could did do does each for
from had has have he her him his how i if in into is it its me more most my of on or our out over
s she should so some t than that the their them then there these they this those to up us was we
were what when where which while who whose will with would you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def has_phrase(text: str, phrase: str) -> bool:
    """Whatever its case and punctuation."""
    return f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def cased_words(text: str) -> list[str]:
    return _WORD.findall(text)


def stem(word: str) -> str:
    """Enough of a word to match its inflections, in most languages."""
    return word.removesuffix("s")[:5]


def content_stems(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in FUNCTION_WORDS}


def ngrams(tokens: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(size)), strict=False))


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if _WORD.search(part)]


def numbers(text: str) -> list[float]:
    """The numbers written in digits."""
    return [float(digits.replace(",", "")) for digits in NUMBER.findall(text)]


def spelled_numbers(text: str) -> list[float]:
    """The numbers under a hundred written in English words."""
    found: list[float] = []
    previous = 0
    for word in words(text):
        value = NUMBER_WORDS.get(word)
        if value is not None and previous >= 20 and 0 < value < 10:
            found[-1] += value
        elif value is not None:
            found.append(value)
        previous = value or 0
    return found


def code_blocks(text: str, *languages: str) -> list[str]:
    """The fenced blocks marked as one of these languages, or not marked at all."""
    return [code for tag, code in _FENCE.findall(text) if tag.lower() in ("", *languages)]


def json_part(text: str) -> str:
    """Its first block of JSON, or else all of it."""
    return next(iter(code_blocks(text, "json")), text)


def language_of(text: str) -> str | None:
    """The ISO 639 code of the text's language, if there is enough prose to tell."""
    return _language_of(text[:2000])


@lru_cache(maxsize=4096)
def _language_of(opening: str) -> str | None:
    prose = _FENCE.sub("", opening)
    if len(words(prose)) < 5:
        return None
    language, confidence = _identifier()(prose)
    return _SAME_IN_WRITING.get(language, language) if confidence > 0.7 else None


@lru_cache(maxsize=1)
def _identifier() -> Callable[[str], tuple[str, float]]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    return lambda text: identifier.classify(text)
