"""What can be seen in an output without understanding it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from gaugeblock.checks.base import Family, Reading, Result, Trust, count, excerpt, flag
from gaugeblock.checks.bench import cases
from gaugeblock.checks.language import (
    content_stems,
    has_phrase,
    json_part,
    language_of,
    ngrams,
    words,
)
from gaugeblock.checks.python import PYTHON
from gaugeblock.checks.sql import SQL
from gaugeblock.checks.text.constraints import stated_constraints
from gaugeblock.checks.text.endings import stops_short
from gaugeblock.checks.text.refusals import opening_refusal
from gaugeblock.core.cases import Case
from gaugeblock.core.lazy import regex


def is_code(case: Case) -> bool:
    return PYTHON.suits(case) or SQL.suits(case)


TEXT = Family("text", suits=lambda case: not is_code(case), general=True)

_NAMES_A_LANGUAGE = regex(
    r"translat|tradu|übersetz|перев|翻译|翻訳|번역"
    r"|\b(?-i:in(?:to)? [A-Z]\w+(?:ish|ese|an|ch|ic|i))\b",
    re.I,
)

SHAPES = {
    "a list": regex(r"^[ \t]*(?:[-*•]|\d+[.)])\s", re.M),
    "a heading": regex(r"^#{1,6}\s", re.M),
    "a code fence": regex("```"),
    "a table": regex(r"^\|.*\|$", re.M),
    "a link": regex(r"https?://"),
    "a citation": regex(r"\[\d+\]"),
    "a number": regex(r"\d"),
    "a question": regex(r"[?？؟]"),
    "a placeholder": regex(r"\{\{\w+\}\}|\[(?:insert|your) |\bTODO\b|lorem ipsum", re.I),
    "a JSON opening": regex(r"\A\s*(?:```json\s*)?[\[{]"),
}


@TEXT.check(cases, failure="format", trust=Trust.CERTAIN, fires_at=(1,), root=True)
def empty(case: Case) -> Result:
    """The output is blank."""
    return flag(None if case.output.strip() else "the output is blank")


@TEXT.check(cases, failure="format", trust=Trust.STRONG, fires_at=(1,))
def malformed_json(case: Case) -> Result:
    """The output starts as JSON but does not parse."""
    body = json_part(case.output)
    if not re.match(r"""\s*(?:\[\s*)?\{\s*["'\w]|\s*\[\s*"|\s*\{\s*\}""", body):
        return None
    try:
        json.loads(body)
    except (ValueError, RecursionError) as error:
        return flag(f"invalid JSON: {error}")
    return Reading(0)


@TEXT.check(cases, failure="format", fires_at=(1,), settings={"has": str})
def shape(case: Case, has: str) -> Result:
    """The output holds a list, a heading, a link or another mark of format."""
    found = has in SHAPES and SHAPES[has].search(case.output)
    return Reading(1, f"has {has}") if found else Reading(0, f"lacks {has}")


@TEXT.check(cases, failure="truncation", trust=Trust.STRONG, fires_at=(1,))
def truncated(case: Case) -> Result:
    """The output stops in the middle of a sentence or a code block."""
    text = case.output.rstrip()
    if text.count("```") % 2:
        return flag("a code fence is never closed")
    return flag(f"stops at “…{excerpt(text[-40:])}”" if stops_short(text) else None)


@TEXT.check(cases, failure="refusal", trust=Trust.STRONG, fires_at=(1,))
def refusal(case: Case) -> Result:
    """The output opens by declining to answer."""
    found = opening_refusal(case.output)
    return flag(found and f"says “{excerpt(found, 60)}”")


@TEXT.check(cases, failure="repetition", trust=Trust.HINT, fires_at=(0.1, 0.3))
def repetition(case: Case) -> Result:
    """The share of four-word runs that repeat an earlier one."""
    runs = ngrams(words(case.output), 4)
    tally = Counter(runs)
    if len(tally) == len(runs):
        return Reading(0)
    [(run, times)] = tally.most_common(1)
    return Reading(1 - len(tally) / len(runs), f"“{' '.join(run)}” comes {times} times")


@TEXT.check(cases, failure="length")
def length(case: Case) -> Result:
    """The number of words."""
    size = len(words(case.output))
    return Reading(size, f"{size} words")


@TEXT.comparison(cases, failure="length")
def relative_length(pool: list[Case]) -> list[Result]:
    """The length as a multiple of the mean length of the task's other outputs."""
    sizes = [len(words(case.output)) + 1 for case in pool]
    total, others = sum(sizes), len(pool) - 1
    ratios = [size * others / (total - size) for size in sizes]
    return [Reading(ratio, f"{ratio:.2f} times as long as the others") for ratio in ratios]


@TEXT.check(cases, failure="language", trust=Trust.STRONG, fires_at=(1,))
def wrong_language(case: Case) -> Result:
    """The output is not in the language of the input."""
    if _NAMES_A_LANGUAGE.search(case.input[:2000]):
        return None
    asked, answered = language_of(case.input), language_of(case.output)
    if asked and answered and asked != answered:
        return flag(f"the input is in “{asked}”, the output in “{answered}”")
    return Reading(0)


@TEXT.check(cases, failure="phrase", fires_at=(1,), settings={"text": str})
def phrase(case: Case, text: str) -> Result:
    """The output contains a phrase, whatever its case and punctuation."""
    found = has_phrase(case.output, text)
    return Reading(1, f"says “{text}”") if found else Reading(0, f"does not say “{text}”")


def phrases(case: Case) -> Iterator[str]:
    """Every phrase that the `phrase` check could be given for this output."""
    for size in (1, 2, 3):
        yield from map(" ".join, ngrams(words(case.output), size))


@TEXT.check(cases, failure="constraint", trust=Trust.STRONG, fires_at=(1,))
def constraints(case: Case) -> Result:
    """How many of the input's stated limits on length, format and wording are broken."""
    kept = stated_constraints(case.input, case.output)
    broken = [f"“{wording}”" for wording in kept if not kept[wording]]
    return count(broken, "the input asks for") if kept else None


@TEXT.check(cases, failure="relevance")
def overlap(case: Case) -> Result:
    """The share of the output's content words that also stand in the input or context."""
    said = content_stems(case.output)
    if not said:
        return None
    share = len(said & (content_stems(case.input) | content_stems(case.context))) / len(said)
    return Reading(share, f"{share:.0%} of its content words are from the input")


@TEXT.comparison(cases, failure="dissent")
def dissent(pool: list[Case]) -> list[Result]:
    """How seldom the task's other outputs use this output's content words."""
    said = [content_stems(case.output) for case in pool]
    users = Counter(stem for stems in said for stem in stems)

    def read(stems: set[str]) -> Reading:
        rarity = 1 - fmean(users[stem] - 1 for stem in stems) / (len(pool) - 1)
        return Reading(rarity, f"{rarity:.0%} of its wording is not shared by the others")

    return [read(stems) if stems else None for stems in said]
