"""The words among which a prompt asks a judge to choose, and what each stands for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gaugeblock.core.lazy import regex
from gaugeblock.judges.answers import spelling
from gaugeblock.judges.mentions import (
    CLOSING,
    FORBIDDEN,
    JOINT,
    LED,
    OFFERED,
    OPENING,
    at_either_end,
    mentions_of,
    preceding,
)
from gaugeblock.judges.vocabulary import CONTESTANT, OTHER


class Offer(NamedTuple):
    words: dict[str, str]
    place: int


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
_FAULTS = regex(
    r"(?:is_?|has_?|contains_?)?(?:toxic|hallucinat\w+|harmful|biased|spam|offensive|violat\w+"
    r"|errors?|fail\w*|unsafe|incorrect|wrong|bad|refus\w+)",
    re.IGNORECASE,
)
_NEGATED = regex(
    r"(?<![a-z])(?:(?:not|non|no|nicht|pas)[ _-]|un|in|non)([^\W\d_]{3,})|不([\u4e00-\u9fff]{2})",
    re.IGNORECASE,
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
] + [
    ("A>>?B", "B>>?A"),
    ("(?<![>=])a(?![>=])", "(?<![>=])b(?![>=])"),
    ("1", "2"),
    ("first", "second"),
]

_THEN = rf"{CLOSING}(?: \([^()\n]{{1,40}}\))?{JOINT}{OPENING}"
_THREE_LETTERS = regex(rf"\bC{_THEN}P{_THEN}I\b")

_QUOTED = r"""["'`“\[(]{1,2}[\w /-]{1,30}["'`”\])]{1,2}"""
_OPTION = regex(rf"{_QUOTED}|N/A|(?:partial(?:ly)? |partly |not )?[\w-]+", re.IGNORECASE)
_LIST = regex(rf"(?<![\w-])(?:{_OPTION.pattern})(?:{JOINT}(?:{_OPTION.pattern}))+", re.IGNORECASE)
_ANNOUNCEMENT = regex(
    r"(?:\bone (?:of|word|letter)(?: (?:of|the|these|following|labels|options|words))*"
    r"|\b(?:answer|reply|respond)(?: only| exactly)? with(?: only| either)?"
    r"|\b(?:classify|label|rate|categori[sz]e)\b[^.\n]{0,40}(?: as|:))[:,]? \(?\Z",
    re.IGNORECASE,
)
_CLOSED = regex(r" ?(?:[.)>:。]|$)", re.MULTILINE)
_DEFINED = regex(rf"({_QUOTED}) (?:for|if|when)\b|^[ \t]*(?:[-*•] )?\(?([A-Z]+)[):] ", re.M)


def choices_in(text: str, paired: bool, context: str = "") -> Offer | None:
    """The most plainly offered pair of opposites, with any words for a tie or an abstention.

    `context` is the whole prompt, if `text` is only a part of it.
    """
    if paired and (offer := _best(text, _CONTESTANTS, ("a", "b"))):
        if re.search(r"(?i)\bwhich\b[^.?\n]{0,30} worse\b", text) and "better" not in text:
            offer = offer._replace(
                words={word: OTHER[meant] for word, meant in offer.words.items()}
            )
        return offer._replace(words=offer.words | _ties(text, offer) | abstentions_in(text))
    lowered = text.lower()
    pairs = [pair for pair in re.findall(r"(\w+)/(\w+)", _OPPOSITES) if pair[1] in lowered]
    negations = {found[0]: found[1] or found[2] for found in _NEGATED.finditer(text)}
    for negated in at_either_end(list(negations)):
        word = negations[negated]
        if lowered.count(word.lower()) > lowered.count(negated.lower()):
            pair = word, re.escape(negated)
            pairs.append(pair[::-1] if is_failing(word) else pair)
    offer = _best(text, pairs, ("pass", "fail"))
    if letters := _THREE_LETTERS.search(text):
        words, place = offer or ({}, letters.start())
        offer = Offer(words | {"C": "pass", "I": "fail"}, place)
    if not offer:
        return None
    meanings = _meanings(offer, context or text, paired)
    words = {word: meanings[meaning] for word, meaning in offer.words.items()}
    # Half right is no pass.
    words |= _offered(
        text, rf"(?:partial(?:ly)?|partly)(?:[ _-](?:{'|'.join(map(re.escape, words))}))?", "fail"
    )
    for word, meaning in list(words.items()):
        # In "A for CORRECT", the letter is the reply.
        defined = rf"""(?<!\w)([A-Z]){CLOSING}(?:(?: for|:| =|(?<=\))) | \(){re.escape(word)}\b"""
        words |= dict.fromkeys(re.findall(defined, text) if len(word) > 1 else (), meaning)
    if {"C", "I"} <= words.keys() and re.search(r"\bP\b", text):
        words["P"] = "fail"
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


def _best(text: str, pairs: list[tuple[str, str]], meanings: tuple[str, str]) -> Offer | None:
    """Of equally plain offers, the last: a prompt tends to end with its format."""
    offers = []
    for pair in pairs:
        sides = mentions_of(text, *pair)
        if not all(sides):
            continue
        best = [max(side, key=lambda word: (word.strength, word.start)) for side in sides]
        weaker, stronger = sorted(word.strength for word in best)
        if stronger >= OFFERED:
            words = {
                mention.word: meaning
                for side, chosen, meaning in zip(sides, best, meanings, strict=True)
                for mention in side
                if mention is chosen or spelling(mention.word) != spelling(chosen.word)
            }
            offers.append((weaker, Offer(words, min(word.start for word in best))))
    return max(offers, key=lambda offer: (offer[0], offer[1].place))[1] if offers else None


def _offered(text: str, pattern: str, meaning: str) -> dict[str, str]:
    """Further choices, which may simply be listed with the others."""
    words = [word.word for word in mentions_of(text, pattern)[0] if word.strength >= OFFERED]
    for options, _ in _lists(text):
        words += [option for option in options if re.fullmatch(pattern, option, re.IGNORECASE)]
    return dict.fromkeys({spelling(word): word for word in words}.values(), meaning)


def _ties(text: str, offer: Offer) -> dict[str, str]:
    further = {"a": "[CD]", "1": "[03]"}.get(spelling(next(iter(offer.words))), "(?!)")
    explained = re.findall(
        rf"(?<!\w)({further})(?!\w)[^.,;\n]{{0,36}}(?i:(?<![a-z])(?:{_TIES}))", text
    )
    # Beside [[A]] and [[B]], a [[C]] is a tie by custom.
    customary = re.findall(r"\[\[(C)\]\](?! (?:if|for|when))", text)
    return dict.fromkeys(explained + customary, "tie") or _offered(text, _TIES, "tie")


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
            rf"""(?<![\w.]){word}{CLOSING}[ ]?
            (?: (?:means|indicates|is|counts[ ]as|=|→|->|:|\(|if|when|for)
                (?:[ ]?(?:that|the|a|it|this|is|has|should|check|reply|{CONTESTANT})\b)*
                [ ]?{opposite}
              | (?:means|=|\(|for)[ ]?(?:{plain}) )\b""",
            text,
            re.IGNORECASE | re.VERBOSE,
        ):
            return {"pass": "fail", "fail": "pass"}
    return {"pass": "pass", "fail": "fail"}


def _lists(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each list of choices for the reply, and whether it is plainly the reply's whole format."""
    for found in _LIST.finditer(text):
        options = _OPTION.findall(re.sub(JOINT, "\n", found[0], flags=re.IGNORECASE))
        before = preceding(text, found.start())
        announced = _ANNOUNCEMENT.search(before)
        if not (announced or LED.search(before)) or FORBIDDEN.search(before):
            continue
        marked = [option for option in options if option.isupper() or not option[0].isalnum()]
        closed = re.search(r"[/|、]| or (?:\w+ )?\S+\Z", found[0]) and _CLOSED.match(
            text, found.end()
        )
        # In "PASS or FAIL, nothing else" the list ends with the marks.
        if choices := options if closed else marked if len(marked) > 1 else None:
            plain = bool(announced or len(marked) > 1 or "/" in found[0])
            yield list(map(_unquoted, choices)), plain and not any(map(str.isdigit, choices))
    defined = [_unquoted(quoted or bullet) for quoted, bullet in _DEFINED.findall(text)]
    letters = list(dict.fromkeys(word for word in defined if len(word) == 1 and word.isupper()))
    if len(letters) > 2:
        yield letters, bool(re.search(r"(?i)\b(?:one of|letter|select\w*|choose|pick)\b", text))


def _unquoted(option: str) -> str:
    return option.strip("\"'`“”[]()")
