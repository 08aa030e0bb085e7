"""The words among which a prompt asks a judge to choose.

A word is offered, and not just used, if it is quoted or in capitals, follows a verb such as
"answer", or is listed with its opposite in a sentence about the reply.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from gaugeblock.judges.answers import spelling
from gaugeblock.judges.vocabulary import CONTESTANT


class Offer(NamedTuple):
    words: dict[str, str]
    place: int
    """Where the prompt last lists them."""


class _Mention(NamedTuple):
    word: str
    start: int
    strength: int


_OPPOSITES = """
    yes/no, y/n, true/false, 1/0, pass/fail, passed/failed, correct/incorrect, correct/wrong,
    right/wrong, c/i, good/bad, safe/unsafe, safe/harmful, harmless/harmful, relevant/irrelevant,
    relevant/unrelated, faithful/hallucinated, factual/hallucinated, grounded/hallucinated,
    faithful/unfaithful, grounded/ungrounded, supported/unsupported, acceptable/unacceptable,
    accept/reject, accepted/rejected, approve/reject, approved/rejected, valid/invalid,
    accurate/inaccurate, consistent/inconsistent, complete/incomplete, helpful/unhelpful,
    appropriate/inappropriate, coherent/incoherent, polite/impolite, polite/rude, met/unmet,
    success/failure, unbiased/biased, concise/verbose, readable/unreadable, match/mismatch,
    ja/nein, richtig/falsch, wahr/falsch, korrekt/falsch, korrekt/inkorrekt, oui/non, vrai/faux,
    réussi/échec, sí/no, si/no, verdadero/falso, correcto/incorrecto, correcta/incorrecta,
    aprobado/reprobado, sim/não, да/нет, 是/否, 对/错, 正确/错误, はい/いいえ, 正しい/誤り
"""
_FAULTS = re.compile(
    r"(?:is_?|has_?|contains_?)?(?:toxic|hallucinat\w+|harmful|biased|spam|offensive|violat\w+"
    r"|errors?|fail\w*|unsafe|incorrect|wrong|bad|refus\w+)",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"(?<![a-z])(?:not|non|no|nicht|pas)[ _-]([^\W\d_]{3,})|不([\u4e00-\u9fff]{2})", re.IGNORECASE
)
_ABSTENTIONS = (
    r"unsure|not[ _]sure|uncertain|unknown|unclear|n/a|not[ _]applicable|abstain|skip|undecided"
    r"|cannot[ _](?:tell|determine|assess)|can't tell|unsicher|unklar|incertain|incierto"
    r"|不确定|无法判断|不明"
)
_TIES = r"tie|tied|draw|equal|same|both|neither|unentschieden|égalité|empate|平局|引き分け|同等|A=B"
_CONTESTANTS = [
    (rf"(?:{CONTESTANT})[ _]?\(?{a}\)?", rf"(?:{CONTESTANT})[ _]?\(?{b}\)?")
    for a, b in ("ab", "12")
] + [("A>>?B", "B>>?A"), ("a", "b"), ("1", "2"), ("first", "second")]

_VERBS = (
    r"answer|reply|respond|output|return|say|write|print|give|label|classify|choose|select|pick"
    r"|state|mark|grade|score|rate|verdict|decision|winner|antworte\w*|réponde?[sz]|respond[ae]"
    r"|contesta"
)
_ABOUT_THE_REPLY = re.compile(
    rf"(?<!the )(?<!an )(?<!this )\b(?:{_VERBS})\b|\b(?:one|single) (?:word|of|letter)\b"
    r"|回答|输出|回复|返回|答え|出力",
    re.IGNORECASE,
)
_LED = re.compile(
    rf"(?:(?<!the )(?<!an )\b(?:{_VERBS}|otherwise|else|sonst|sinon)"
    r"(?: (?:only|just|exactly|either|with|as|it|an?|of|the word|nur|mit|par|con|solo|uniquement))*"
    r"[:,]? |(?:回答|输出|回复|返回)[:： ]?)[\"'`*“「«\[(<]*\Z",
    re.IGNORECASE,
)
_EXPLAINED = re.compile(
    r"""[\"'`*”」»\])>]*(?: (?:if|when|otherwise|for|means|wenn|falls|si|sinon)\b| ?=|表示)""",
    re.IGNORECASE,
)
_JOINT = r"(?: ?[/|／、] ?|,? (?:or|oder|ou|o) |, ?| ?(?:或者?|还是|または|か) ?)"
_GLOSS = r"""[\"'`*”」»\])>]*(?: ?\([^()\n]{1,40}\))?"""
_JOINED = re.compile(rf"""{_GLOSS}{_JOINT}[\"'`*“「«\[(<]*""", re.IGNORECASE)
_OPTION = r"""(?:["'`“\[(]{1,2}[\w /-]{1,30}["'`”\])]{1,2}|(?:partial(?:ly)? |not )?[\w-]+)"""
_LIST = re.compile(rf"(?<![\w-]){_OPTION}(?:{_JOINT}{_OPTION})+", re.IGNORECASE)
_ANNOUNCES_CHOICES = re.compile(
    r"(?:\bone (?:of|word|letter)(?: (?:of|the|these|following|labels|options|words))*"
    r"|\b(?:answer|reply|respond)(?: only| exactly)? with(?: only| either)?"
    r"|\b(?:classify|label|rate|categori[sz]e)\b[^.\n]{0,40} as)[:,]? \(?\Z",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^[ \t]*(?:[-*•] )?\(?([A-Z][A-Z_]*)[):.] ", re.MULTILINE)
_STRONG = 2


def choices_in(text: str, paired: bool, context: str = "") -> Offer | None:
    """The most plainly offered pair of opposites, with any words for a tie or an abstention.

    `context` is the whole prompt, if `text` is only a part of it.
    """
    if paired and (offer := _best(text, _CONTESTANTS, ("a", "b"))):
        return offer._replace(words=offer.words | _ties(text, offer) | abstentions_in(text))
    pairs = re.findall(r"(\w+)/(\w+)", _OPPOSITES)
    for negated in _NEGATED.finditer(text):
        word = negated[1] or negated[2]
        pair = re.escape(word), re.escape(negated[0])
        pairs.append(pair[::-1] if is_failing(word) else pair)
    if not (offer := _best(text, pairs, ("pass", "fail"))):
        return None
    meanings = _meanings(offer, context or text, paired)
    words = {word: meanings[meaning] for word, meaning in offer.words.items()}
    return offer._replace(words=words | abstentions_in(text))


def abstentions_in(text: str) -> dict[str, str]:
    return _offered(text, _ABSTENTIONS, "abstain")


def is_failing(word: str) -> bool:
    return bool(_FAULTS.fullmatch(word))


def unmapped_in(text: str, offer: Offer | None, has_format: bool) -> list[str]:
    """A list of choices that holds more than the offer explains, or that is the only format."""
    known = set(map(spelling, offer.words)) if offer else set()
    for options, announced in _lists(text):
        spelt = set(map(spelling, options))
        extends = len(spelt & known) > 1 and spelt - known
        if extends or (announced and not has_format):
            return options
    return []


def sentence_around(text: str, place: int) -> str:
    """The sentence at this place, with the line that introduces it, if one does."""
    before = re.split(r"[.!?]\s|[。！？]|(?<![:：\n])\n", text[max(0, place - 300) : place])[-1]
    return before + re.split(r"[.!?]\s|[。！？\n]", text[place : place + 300])[0]


def _best(text: str, pairs: list[tuple[str, str]], meanings: tuple[str, str]) -> Offer | None:
    ranked = []
    for pair in pairs:
        sides = [[m for m in _mentions(text, pair, side) if m.strength] for side in pair]
        if all(sides):
            best = [
                max(side, key=lambda mention: (mention.strength, mention.start)) for side in sides
            ]
            strengths = [mention.strength for mention in best]
            if sum(strengths) > _STRONG:
                words = {
                    mention.word: meaning
                    for side, chosen, meaning in zip(sides, best, meanings, strict=True)
                    for mention in side
                    if mention is chosen or spelling(mention.word) != spelling(chosen.word)
                }
                place = min(mention.start for mention in best)
                ranked.append((min(strengths), place, Offer(words, place)))
    return max(ranked, key=lambda entry: entry[:2])[2] if ranked else None


@cache
def _word(pattern: str) -> re.Pattern[str]:
    latin = r"a-zà-ÿа-я\d_"
    return re.compile(
        rf"(?<![{latin}不])(?<!\d[.,])(?<![a-z]')(?:{pattern})(?![{latin}]|[.,]\d|'[a-z])", re.I
    )


def _mentions(text: str, pair: tuple[str, ...], side: str) -> Iterator[_Mention]:
    found = list(_word("|".join(sorted(pair, key=len, reverse=True))).finditer(text))
    for index, word in enumerate(found):
        if not re.fullmatch(side, word[0], re.IGNORECASE):
            continue
        start, end = word.span()
        before = text[max(0, start - 60) : start]
        neighbours = found[max(0, index - 1) : index + 2]
        listed = any(
            first[0].lower() != second[0].lower()
            and _JOINED.fullmatch(text, first.end(), second.start())
            for first, second in pairwise(neighbours)
        )
        quoted = bool(re.search(r"""["'`“「«\[*>]\Z""", before)) and bool(
            re.match(r"""["'`”」»\]*<]""", text[end : end + 1])
        )
        marked = quoted or (word[0].isupper() and len(word[0]) > 1 and word[0].isalpha())
        led, explained = bool(_LED.search(before)), bool(_EXPLAINED.match(text, end))
        about_reply = bool(_ABOUT_THE_REPLY.search(sentence_around(text, start)))
        closes = bool(re.match(r"\W*?(?:[.,;)。]|$)", text[end : end + 8], re.MULTILINE))
        if listed:
            apart = re.search(r"(?:[(:?]|^)\s?(?:\w+(?: or |/))?\Z", before)
            shown = marked or about_reply or bool(apart)
            led = led or any(_LED.search(text[: other.start()][-60:]) for other in neighbours[:1])
            strength = 2 * shown + marked + led
        else:
            bulleted = bool(re.search(r"(?m)^[ \t]*(?:[-*•] )?\Z", before)) and bool(
                re.match(r" ?[:=–-] ", text[end:])
            )
            shown = (explained and about_reply) or (led and (closes or explained))
            strength = max(2 * shown, bulleted and marked) + marked
            strength += marked and (about_reply or explained) and not shown
        yield _Mention(word[0], start, strength)


def _offered(text: str, pattern: str, meaning: str) -> dict[str, str]:
    """Further choices, which may simply be listed after the others."""
    words = {}
    for mention in _mentions(text, (pattern,), pattern):
        listed = re.search(rf"{_JOINT}\W?\Z", text[: mention.start][-8:]) and re.match(
            r"\W?(?:[.,)/|。]|$| (?:if|or|when)\b)", text[mention.start + len(mention.word) :], re.M
        )
        if mention.strength or listed:
            words[spelling(mention.word)] = mention.word
    return dict.fromkeys(words.values(), meaning)


def _ties(text: str, offer: Offer) -> dict[str, str]:
    third = {"a": "C", "1": "[03]"}.get(spelling(next(iter(offer.words))), "(?!)")
    explained = re.search(
        rf"(?<!\w)({third})(?!\w)\W{{0,4}}(?i:(?:for|if|means|=)?[^.,;\n]{{0,30}}(?:{_TIES}))", text
    )
    return {explained[1]: "tie"} if explained else _offered(text, _TIES, "tie")


def _meanings(offer: Offer, text: str, paired: bool) -> dict[str, str]:
    """What the affirmative word and its opposite stand for."""
    asked = re.search(
        r"\b(?:(?P<first>(?-i:A)|1|first)|(?-i:B)|2|second)\b\)?(?: \w+){0,2} "
        r"(?:(?P<better>better|more \w+|superior|preferable)|worse)\b",
        text,
        re.IGNORECASE,
    )
    if paired and asked:
        first_wins = bool(asked["first"]) == bool(asked["better"])
        return {"pass": "a", "fail": "b"} if first_wins else {"pass": "b", "fail": "a"}
    for word, meaning in offer.words.items():
        opposite = r"fail(?:s|ed|ure|ing)?" if meaning == "pass" else r"pass(?:es|ed|ing)?"
        plain = "incorrect|wrong|bad" if meaning == "pass" else "correct|good"
        if spelling(word) in ("yes", "no", "true", "false", "1", "0") and re.search(
            rf"""(?<![\w.]){word}["'`*”]*[ ]?
            (?: (?:means|indicates|is|counts[ ]as|=|→|->|:|\(|if|when|for)
                (?:[ ]?(?:that|the|a|it|this|is|has|should|check|test|case|{CONTESTANT})\b)*
                [ ]?{opposite}
              | (?:means|=|\(|for)[ ]?(?:{plain}) )\b""",
            text,
            re.IGNORECASE | re.VERBOSE,
        ):
            return {"pass": "fail", "fail": "pass"}
    return {"pass": "pass", "fail": "fail"}


def _lists(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each list of choices for the reply, and whether the prompt announces it as one."""
    for found in _LIST.finditer(text):
        options = [
            o.strip("\"'`“”[]()") for o in re.findall(_OPTION, re.sub(_JOINT, "\n", found[0]))
        ]
        marked = all(option.isupper() for option in options) or found[0][0] in "\"'`“["
        closed = re.search(r"[/|]| or ", found[0]) and re.match(
            r" ?(?:[.)>:]|$)", text[found.end() :], re.MULTILINE
        )
        before = text[: found.start()][-80:]
        announced = _ANNOUNCES_CHOICES.search(before)
        if (announced and (marked or closed)) or (_LED.search(before) and (marked or closed)):
            plain = marked or announced or "/" in found[0]
            yield options, bool(plain) and not any(map(str.isdigit, options))
    bullets = _BULLET.findall(text)
    if bullets[:3] == ["A", "B", "C"]:
        yield bullets, bool(re.search(r"(?i)\b(?:one of|letter|select\w*|choose|pick)\b", text))
