"""The final answer of an output, in a form that is equal for equal answers."""

import re
from functools import lru_cache
from typing import TypeAlias

from gaugeblock.checks.language import (
    NUMBER,
    NUMBER_WORDS,
    SCALES,
    has_phrase,
    numbers,
    spelled_numbers,
    words,
)
from gaugeblock.checks.reasoning.arithmetic import lines, steps
from gaugeblock.checks.reasoning.notation import evaluate, plain
from gaugeblock.core.lazy import regex

Answer: TypeAlias = str | float


class Percentage(float):
    """A number that was written with a percent sign."""


_ENDING = 2000
_LONGEST_BARE_ANSWER = 6
_CLOSING_LINES = 3

_BOXED = regex(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_ANNOUNCED = regex(
    # Four hashes mark an answer on the last line, and a heading on any other.
    r"(?:^#### (?=.*\Z)|^A:|^[#* ]*(?:final )?answer\**$"
    r"|\b(?:answer|(?:correct|right|best) (?:option|choice))\**(?: is\b:?|:)"
    r"|\b(?:antwort|respuesta|réponse|ответ) ?:|答案[是为:：])"
    r"(?:\s|\*\*(?=\s)|\\\[|\$\$)*(\S.*)",
    re.I | re.M,
)
_REASON = regex(r"(?<=\w\w)\. |,? (?:because|since)\b|, (?:which|as)\b")
_LISTED_OPTION = regex(r"(?:^ ?|(?<= )(?=\(|\w\)))\(?([A-J])[).:] (.+?)(?= \(?[A-J]\) |$)", re.M)
_OPTION = regex(
    r"\W{0,9}(?:[Oo]ption |[Cc]hoice )?\(?([A-J])"
    r"(?:\W*$|(?:\)|[.:,] | [-—(]| is (?:the )?(?:correct|right))(?! ?(?:and )?\(?[A-J]\b\W*$))"
)
_BOLD = regex(r"\*\*([^*\n]+)\*\*")
_QUANTITY = regex(
    rf"(?P<value>(?:(?<![\w)])-)?(?:\(\d+/\d+\)|(?:\d+ (?=\d+/\d))?(?:{NUMBER.pattern})(?:/\d+)?))"
    rf"(?: ?(?P<scale>%|percent|{'|'.join(SCALES)}))?"
)
_POWER_OF_A_UNIT = regex(r"(?<=[a-z]{2}| m)\^[23]")
_SYMBOLIC = regex(r"[\\π√^<>]|\d[a-z]\b(?<![mgsh])|\b[a-z] ?[-+*/] ?\d|\d ?[+*:] ?\w")


@lru_cache(maxsize=4096)
def final_answer(output: str, question: str = "") -> Answer | None:
    """The stated answer; else the only option named; else the number in the closing lines."""
    if (stated := stated_answer(output, question)) is not None:
        return stated
    ending = output.strip()[-_ENDING:]
    if options := _options(question):
        named = [key for key, text in options.items() if has_phrase(ending, text)]
        if len(named) == 1:
            return named[0]
    # A finished reply may sign off after its answer; one that breaks off has none.
    reach = 1 if re.search(r"[\w,:;)`]\Z", ending) else _CLOSING_LINES
    for line in reversed([*filter(words, ending.splitlines())][-reach:]):
        if (number := _pick(line, ending, question)) is not None:
            return _as_option(number, options)
    return None


@lru_cache(maxsize=4096)
def stated_answer(output: str, question: str = "") -> Answer | None:
    """What the output boxes or announces, the option that it opens with, or all of a short one."""
    ending = output.strip()[-_ENDING:]
    if announced := _BOXED.findall(ending) or _ANNOUNCED.findall(ending):
        text = _REASON.split(announced[-1])[0]
    elif option := _opening_option(output):
        return option
    elif len(words(ending)) <= _LONGEST_BARE_ANSWER:
        text = ending
    else:
        return None
    return _as_option(_read(text, ending, question), _options(question))


def _opening_option(output: str) -> str | None:
    """The letter that an output opens with, unless it goes on to list the others."""
    first, *others = [_OPTION.match(line) for line in lines(output[:_ENDING])] or [None]
    return first[1] if first and not any(others) else None


def _options(question: str) -> dict[str, str]:
    options = dict(_LISTED_OPTION.findall(question[-_ENDING:]))
    return options if {"A", "B"} <= options.keys() else {}


def _as_option(answer: Answer | None, options: dict[str, str]) -> Answer | None:
    """The letter of the option that the answer spells out, or else the answer."""
    named = (key for key, text in options.items() if answer in (key.lower(), _read(text)))
    return next(named, answer)


def _read(text: str, working: str = "", question: str = "") -> Answer | None:
    bare = _POWER_OF_A_UNIT.sub("", plain(text))
    if option := _OPTION.match(bare):
        return option[1]
    bare = bare.rpartition("=")[2].strip().rstrip(".")
    if "%" not in bare and (value := evaluate(bare)) is not None:
        return round(value, 4)
    is_prose = len(re.findall(r"[^\W\d]{2,}", bare.replace("\\", "_"))) > 2
    if _SYMBOLIC.search(bare) and not is_prose:
        return re.sub(r"[\s*]|\((\w+)\)", r"\1", bare)
    found = _quantities(bare)
    if len(found) == 1:
        return found[0]
    if found and is_prose:
        return _pick(text, working, question)
    if found:
        return ", ".join(f"{number:.10g}" for number in found)
    said = [word for word in words(bare) if word not in ("a", "an", "the")] or words(bare)
    if len(spelled := spelled_numbers(bare)) == 1 and set(said) <= NUMBER_WORDS.keys():
        return float(spelled[0])
    return " ".join(said) or None


def _pick(line: str, working: str, question: str) -> float | None:
    """Of a line's numbers, the one that it stresses or has newly worked out."""
    bold = _quantities(plain(" ; ".join(_BOLD.findall(line))).rpartition("=")[2])
    found = _quantities(plain(line).rpartition("=")[2])
    found = [number for number in found if number in bold] or found
    if len(found) < 2:
        return next(iter(found), None)
    worked = steps(working)
    spent = {*numbers(question), *(operand for step in worked for operand in step.operands)}
    fresh = [number for number in found if number not in spent]
    last = [number for number in found if worked and number == worked[-1].stated]
    return (fresh or last or found)[-1]


def _quantities(text: str) -> list[float]:
    return [
        (Percentage if found["scale"] in ("%", "percent") else float)(
            round(value * SCALES.get(found["scale"], 1), 4)
        )
        for found in _QUANTITY.finditer(text)
        if (value := evaluate(found["value"])) is not None
    ]
