"""Limits that an input states, and whether an output keeps them."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

from gaugeblock.checks.language import NUMBER_WORDS, json_part, sentences
from gaugeblock.checks.text.instructions import is_instruction
from gaugeblock.core.lazy import regex

Kept: TypeAlias = Callable[[re.Match[str], str], bool]

_LONGEST_INSTRUCTION = 1500
_AMOUNT = rf"\d{{1,6}}|{'|'.join(NUMBER_WORDS)}|a single"
_UNIT = r"(?P<unit>(?a:word|sentence|character|paragraph|line|bullet))(?: point)?s?\b"
_QUOTED = r"""["“'‘](?P<text>[^"”'’\n]{1,80})["”'’]"""
_NEVER = r"(?:do not|don['’]t|never|without|avoid)"

_COUNTERS: dict[str, Callable[[str], int]] = {
    "word": lambda text: len(text.split()),
    "character": lambda text: len(text.strip()),
    "sentence": lambda text: len(sentences(text)),
    "line": lambda text: sum(bool(line.strip()) for line in text.splitlines()),
    "paragraph": lambda text: len(re.split(r"\n\s*\n", text.strip())),
    "bullet": lambda text: len(re.findall(r"^[ \t]*(?:[-*•]|\d+[.)])\s", text, re.M)),
}


def _amount(text: str) -> int:
    return int(text) if text.isdigit() else NUMBER_WORDS.get(text.lower(), 1)


def _excess(asked: re.Match[str], output: str) -> int:
    return _COUNTERS[asked["unit"].lower()](output) - _amount(asked["amount"])


def _about(asked: re.Match[str], output: str) -> bool:
    # "In 100 words" is a target; "in two sentences" is a count.
    return abs(_excess(asked, output)) <= _amount(asked["amount"]) // 4


def _between(asked: re.Match[str], output: str) -> bool:
    return _amount(asked["low"]) - _amount(asked["amount"]) <= _excess(asked, output) <= 0


def _is_json(asked: re.Match[str], output: str) -> bool:
    try:
        json.loads(json_part(output))
    except (ValueError, RecursionError):
        return False
    return True


def _says(asked: re.Match[str], output: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(asked['text'])}(?!\w)", output, re.I))


def _bare(text: str) -> str:
    return text.strip(" \n\"'*.!").casefold()


_SIZE = rf"(?P<amount>{_AMOUNT})[ -]{_UNIT}"
_MENTION = rf"(?:use|using|include|including|mention|mentioning|say|contain) [\w ]{{0,20}}{_QUOTED}"

# Earlier patterns claim their words first, so "no more than" is never read as "more than".
_CONSTRAINTS: dict[str, Kept] = {
    rf"(?:between )?(?P<low>{_AMOUNT})(?: and | to | or |[-–]){_SIZE}": _between,
    rf"(?:at most|not? more than|up to|within|not exceed|max(?:imum)?(?: of)?) {_SIZE}": (
        lambda asked, output: _excess(asked, output) <= 0
    ),
    rf"{_SIZE} (?:or (?:less|fewer)|max|at most)": lambda asked, out: _excess(asked, out) <= 0,
    rf"(?:at least|no (?:fewer|less) than|minimum(?: of)?) {_SIZE}": (
        lambda asked, output: _excess(asked, output) >= 0
    ),
    rf"(?:under|(?:less|fewer) than) {_SIZE}": lambda asked, output: _excess(asked, output) < 0,
    rf"(?:more than|over) {_SIZE}": lambda asked, output: _excess(asked, output) > 0,
    rf"exactly {_SIZE}": lambda asked, output: _excess(asked, output) == 0,
    rf"(?:in|with|using|write|give|list) (?:just |only |about |a )?{_SIZE}": _about,
    r"(?:in|as|return|output|with|only) (?:valid |an? )?JSON\b": _is_json,
    r"(?:in|all|only|use) (?:all )?lower ?case": lambda _, output: output == output.lower(),
    r"(?:in|all|only|use) (?:all )?(?:upper ?case|caps|capital letters)": (
        lambda _, output: output == output.upper()
    ),
    rf"(?:{_NEVER}(?: use| using)?|no)(?: any)? commas": lambda _, output: "," not in output,
    rf"{_NEVER} {_MENTION}": lambda asked, output: not _says(asked, output),
    _MENTION: _says,
    rf"(?:start|begin)s? [\w ]{{0,30}}with [\w ]{{0,20}}{_QUOTED}": (
        lambda asked, output: _bare(output).startswith(_bare(asked["text"]))
    ),
    rf"(?:end|finish)s? [\w ]{{0,30}}with [\w ]{{0,20}}{_QUOTED}": (
        lambda asked, output: _bare(output).endswith(_bare(asked["text"]))
    ),
    r"(?:answer|reply|respond) (?:only )?(?:with )?(?:only )?\W?yes\W? or \W?no\b": (
        lambda _, output: bool(re.match(r"\W*(?:yes|no)\b", output, re.I))
    ),
}
_COMPILED = [(regex(rf"\b{pattern}", re.I), kept) for pattern, kept in _CONSTRAINTS.items()]


def stated_constraints(prompt: str, output: str) -> dict[str, bool]:
    """Whether the output keeps each limit, by the prompt's own words for it."""
    return {asked[0]: kept(asked, output) for asked, kept in _limits(prompt)}


@lru_cache(maxsize=1024)
def _limits(prompt: str) -> list[tuple[re.Match[str], Kept]]:
    # In a long prompt the instructions stand at either end, around material that merely
    # mentions counts.
    if len(prompt) > _LONGEST_INSTRUCTION:
        prompt = f"{prompt[:300]}\n{prompt[-300:]}"
    found, unclaimed = [], prompt
    for pattern, kept in _COMPILED:
        if matches := list(pattern.finditer(unclaimed)):
            found += [(asked, kept) for asked in matches if is_instruction(prompt, *asked.span())]
            unclaimed = pattern.sub(lambda claimed: "\n" * len(claimed[0]), unclaimed)
    return found
