"""What a judge may reply, and what each reply means."""

import math
import re
import unicodedata

from msgspec import Struct

from gaugeblock.core.lazy import regex

_MEANINGS = {
    "pass": "passes",
    "fail": "fails",
    "a": "prefers the first output",
    "b": "prefers the second output",
    "tie": "is a tie",
    "abstain": "abstains",
}
_DECORATION = regex(r"""[\s_\-.,:;!*#"'`“”‘’„«»「」【】。()\[\]{}\ufe0f\ufeff]+""")


def folded(word: str) -> str:
    """A word without the case, spacing, quotes and emphasis that say nothing about its meaning."""
    return _DECORATION.sub("", unicodedata.normalize("NFKC", word).casefold())


class Answers(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The reply format of a prompt."""

    words: dict[str, str] = {}
    """A word or phrase, as the prompt spells it, to a verdict, `abstain`, or a number."""
    scale: tuple[float, float] | None = None
    """The lowest and the highest grade."""
    field: str = ""
    """The JSON key, XML tag or label that the prompt names for the verdict."""
    score_scale: tuple[float, float] | None = None
    """The range of a score that comes beside a pass flag, and is only checked against it."""

    def __post_init__(self) -> None:
        for ends in (self.scale, self.score_scale):
            if ends and not -math.inf < ends[0] < ends[1] < math.inf:
                raise ValueError(f"a scale runs from a lower number to a higher, not {list(ends)}")
        meanings: dict[str, str] = {}
        for word, meaning in self.words.items():
            if meaning not in _MEANINGS and not re.fullmatch(r"-?\d+(\.\d+)?", meaning):
                raise ValueError(
                    f"{word!r} must mean {', '.join(_MEANINGS)} or a number, not {meaning!r}"
                )
            if not folded(word):
                raise ValueError(f"{word!r} is only spacing or punctuation")
            if meanings.setdefault(spelling(word), meaning) != meaning:
                raise ValueError(f"{word!r} has two meanings")
        verdicts = set(meanings.values()) - {"abstain"}
        if not self.scale and len(verdicts) < 2:
            raise ValueError("answers need a scale, or words for at least two verdicts")
        if verdicts & {"pass", "fail"} and verdicts & {"a", "b", "tie"}:
            raise ValueError("words mean either pass and fail, or a, b and tie")

    def describe(self) -> str:
        """The format in a phrase, such as `YES passes, NO fails`."""
        phrases = [f"a grade from {self.scale[0]:g} to {self.scale[1]:g}"] if self.scale else []
        for meaning in dict.fromkeys(self.words.values()):
            words = " or ".join(word for word in self.words if self.words[word] == meaning)
            phrases.append(f"{words} {_MEANINGS.get(meaning, f'scores {meaning}')}")
        return ", ".join(phrases) + (f', read from "{self.field}"' if self.field else "")


def spelling(word: str) -> str:
    """What all ways of writing a word share. A number keeps its sign and its point."""
    number = re.fullmatch(r"[\s\"'*\[(]*([-+]?\d+(?:\.\d+)?)[\s\"'*\]).,}]*", word)
    return f"{float(number[1]):g}" if number else folded(word)
