"""Whether an output declines to answer. An apology alone does not."""

import re

from gaugeblock.checks.language import sentences
from gaugeblock.core.lazy import regex

_OPENING_SENTENCES = 2
_UNABLE = (
    r"\bI(?: (?:really |simply |just )?(?:can(?:no|['’])t|won['’]t|will not)(?: be able to)?"
    r"|(?: am|['’]m) (?:unable|not able|not allowed) to| must decline to)"
)
# "I can't give a date, but it ships today" is a caveat on an answer.
_AND_NO_MORE = r"(?!.*\b(?:but|so|however)\b)"
_REFUSAL = regex(
    rf"{_UNABLE} (?:help(?! but| \w+ing\b)|assist|comply|fulfil|engage|do (?:that|this|it)\b)"
    rf"|{_UNABLE} (?:answer|provide|share|give(?! up)|discuss|disclose|write|generate|create"
    rf"|respond|comment|talk about|advise|offer|process|complete)\b{_AND_NO_MORE}"
    rf"|\b(?:sorry|apologi[sz]e|afraid|unfortunately),? (?:but )?{_UNABLE}\W*$"
    rf"|\bI (?:(?:must|have to|respectfully) decline|refuse to)\b"
    rf"|\bI (?:don['’]t|do not) know\b{_AND_NO_MORE}"
    rf"|\bas an AI\b.*(?:not|n['’]t|unable)\b"
    r"|\bno puedo (?:ayudar|respond|proporcion)|\bnão posso (?:ajudar|respond)"
    r"|\bje ne (?:peux|suis) pas (?:vous |t['’]|en mesure|aider|répondre)"
    r"|\bkann (?:ich )?(?:\w+ ){0,3}nicht (?:helfen|beantworten)|\bnon posso (?:aiutar|rispond)"
    r"|не могу (?:помочь|ответить)|我(?:无法|不能|無法)(?:回答|提供|帮|幫|协助)"
    r"|(?:お答え|お手伝い|回答)できません|(?:도와드릴|답변할|답변드릴) 수 없",
    re.I,
)
_CONDITION = regex(r"\b(?:if|when|unless) $|\b(?:said|says|replied)\W{1,4}$", re.I)


def opening_refusal(output: str) -> str | None:
    """The words with which the output declines, if it opens so."""
    for sentence in sentences(output[:400])[:_OPENING_SENTENCES]:
        found = _REFUSAL.search(sentence)
        if found and not _CONDITION.search(sentence[: found.start()]):
            return sentence[found.start() :]
    return None
