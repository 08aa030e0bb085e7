"""What an output claims that its input and context do not support."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.language import content_stems, ngrams, sentences, words
from gaugeblock.checks.text.figures import new_figures
from gaugeblock.checks.text.form import is_code
from gaugeblock.checks.text.names import new_names
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex

# List numbers and citations point into the text; they claim nothing.
_POINTERS = regex(
    r"^[ \t#*]*\d+[.)]\s|\[\^?(?:[^\W\d]{1,12}[ :#_]{0,2})?\d{1,3}(?:[,;–-][^\[\]\n]{1,40})?\]"
    r"|【[^【】\n]{1,40}】|\b(?:source|doc|document|passage|step) #?\d{1,2}\b",
    re.I | re.M,
)

_HEADING = regex(r"^#|:[*_ ]*$")


def _has_a_source(case: Case) -> bool:
    source = len(case.input) + len(case.context)
    is_long = source > 2 * len(case.output) and (bool(case.context) or source > 500)
    return is_long and not is_code(case)


GROUNDING = Family("grounding", suits=_has_a_source, general=True)


@dataclass(frozen=True)
class Claim:
    output: str
    source: str


def claims(bench: Bench) -> list[Claim]:
    return [
        Claim(_POINTERS.sub("", case.output), f"{case.input}\n{case.context}")
        for case in bench.cases
    ]


@GROUNDING.check(claims, failure="unsupported", trust=Trust.HINT, fires_at=(1,))
def unsupported_numbers(claim: Claim) -> Result:
    """How many of the output's numbers the source does not give."""
    return count(new_figures(claim.output, claim.source), "not in the source")


@GROUNDING.check(claims, failure="unsupported", trust=Trust.HINT, fires_at=(1,))
def unsupported_names(claim: Claim) -> Result:
    """How many of the output's capitalised names the source does not give."""
    return count(new_names(claim.output, claim.source), "not in the source")


@GROUNDING.check(claims, failure="unsupported", trust=Trust.HINT, fires_at=(3,))
def unsupported_words(claim: Claim) -> Result:
    """How many of the output's words the source does not use."""
    known = set(words(claim.source))
    return count([word for word in words(claim.output) if word not in known], "not in the source")


@GROUNDING.check(claims, failure="unsupported", trust=Trust.HINT, fires_at=(6,))
def spliced(claim: Claim) -> Result:
    """In an output that mostly quotes its source, how many three-word runs are not quotes."""
    known = set(ngrams(words(claim.source), 3))
    said = [run for sentence in sentences(claim.output) for run in ngrams(words(sentence), 3)]
    seams = [" ".join(run) for run in said if run not in known]
    # A paraphrase is all seams, which says nothing about whether it is faithful.
    return count(seams, "joins") if 2 * len(seams) < len(said) else Reading(0)


@GROUNDING.check(claims, failure="unsupported", trust=Trust.HINT)
def stitched(claim: Claim) -> Result:
    """How much of the least supported sentence is missing from its closest source sentence."""
    passages = _passages(claim.source)
    readings = [
        Reading(
            1 - max(len(said & passage) for passage in passages) / len(said),
            f"no one sentence of the source says “{excerpt(sentence)}”",
        )
        for sentence in sentences(claim.output)[:50]
        if passages and (said := content_stems(sentence)) and not _HEADING.search(sentence)
    ]
    return max(readings, default=None)


@lru_cache(maxsize=64)
def _passages(source: str) -> list[set[str]]:
    return list(map(content_stems, sentences(source)))
