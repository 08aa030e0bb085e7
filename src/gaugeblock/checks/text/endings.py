"""Whether a text stops in the middle of a sentence."""

import re
import unicodedata

from gaugeblock.checks.language import words
from gaugeblock.core.lazy import regex

_SHORTEST_SENTENCE = 4
# No sentence ends so, whatever kind of line it stands on.
_DANGLING = regex(r"\w[,，、]$|\w \($|\w (?:the|an|and|or|but|because|your|their|its)$")
# Lines that need no full stop: items, headings, tables, equations, labelled values and answers.
_NOT_PROSE = regex(
    r"^\s*(?:[-*•#>—–]|\d+[.)]\s)|[|=\t]|^\W*(?:\w+ ){0,2}\w+\**[:：]|\banswer is\b|答案", re.I
)
_PLAIN_WORD = regex(r"[(“\"]?[^\W\d_]+(?:['’-][^\W\d_]+)*[:-]?")
# Thai and Lao end a sentence without a mark.
_UNPUNCTUATED = regex("[\u0e00-\u0eff]")


def stops_short(text: str) -> bool:
    *earlier, line = text[-2000:].split("\n")
    if len(words(line)) < _SHORTEST_SENTENCE:
        return False
    if _DANGLING.search(line):
        return True
    # Under a line with no full stop of its own stands a signature, an address or verse.
    above = earlier[-1].rstrip()[-1:] if earlier else ""
    if above.isalnum() or above in (",", "，") or _NOT_PROSE.search(line):
        return False
    if unicodedata.category(line[-1]) == "Lo":
        return not _UNPUNCTUATED.match(line[-1])
    # A link, an address, a number, a name or an emoji may well be the last thing said.
    last = line.split()[-1]
    return bool(_PLAIN_WORD.fullmatch(last)) and unicodedata.normalize("NFKC", last) == last.lower()
