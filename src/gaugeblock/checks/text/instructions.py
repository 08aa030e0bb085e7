"""Whether some words of a prompt instruct the reply, or only describe the user's matter."""

import re

from gaugeblock.checks.language import words
from gaugeblock.core.lazy import regex

_SENTENCE_BREAK = regex(r"[.!?][\"”')]?\s|[\n:;]")
_VERBS = (
    "answer|reply|respond|write|rewrite|rephrase|explain|describe|summari[sz]e|translate|compose"
    "|draft|create|generate|produce|give|provide|return|output|list|name|state|tell|say|present"
    "|format|wrap|put|keep|limit|make|use|include|mention|start|begin|end|finish|define|compare"
    "|extract|classify|convert|suggest|outline|stay|avoid|never|do not|don['’]t"
)
_DIRECTIVE = regex(
    r"(?:^\W*|[,(] ?|\b(?:please|(?:can|could|would) you|you (?:must|should)|you to) )"
    rf"(?:(?:and|but|also|then|now|just|only|always|briefly) )*(?:{_VERBS})\b"
    r"(?! (?:is|was|are|were|has|shows|says|fails)\b)"
    r"|\b(?:answer|reply|response|summary|output|essay)s? (?:must|should|has to|needs to)\b",
    re.I,
)
# What follows these belongs to the topic: "explain how to export in JSON".
_TOPIC = regex(
    r"\b(?:why|how|when|where|whether|if|what|which|who|about|because|I|function|script)\b", re.I
)
# Such a length is the reply's even after a topic: "explain why it rains in two sentences".
_LENGTH_OF_PROSE = regex(
    r"\b(?:in|using) (?:[\w-]+ ){0,5}(?:word|sentence|paragraph|bullet)[\w ]{0,15}$", re.I
)
_FIRST_PERSON = regex(r"\b(?:I|my|we|our)\b", re.I)
_FILLERS = {"please", "only", "just", "in", "and", "all", "format", "long", "letters", "valid"}


def is_instruction(prompt: str, start: int, end: int) -> bool:
    before = _SENTENCE_BREAK.split(prompt[:start])[-1]
    after = _SENTENCE_BREAK.split(prompt[end:])[0]
    so_far = before + prompt[start:end]
    is_length = bool(_LENGTH_OF_PROSE.search(so_far))
    if directives := list(_DIRECTIVE.finditer(so_far)):
        return is_length or not _TOPIC.search(before, directives[-1].end())
    # Without a verb, a limit stands alone: "No commas.", "(15 words max)", "In one word, why?"
    if is_length or _DIRECTIVE.match(after):
        before, after = before.rpartition(",")[2], after.partition(",")[0]
    if {*words(before.rpartition("(")[2]), *words(after.partition(")")[0])} <= _FILLERS:
        return True
    return is_length and prompt[end:].startswith("?") and not _FIRST_PERSON.search(before)
