"""What an author can be asked to write: criteria, cards and code."""

import ast
import re
from functools import partial
from typing import TypeAlias

from msgspec import Struct

from gaugeblock.checks.language import code_blocks
from gaugeblock.checks.python.source import parse
from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import CriterionError
from gaugeblock.core.hashing import digest
from gaugeblock.judges.answers import Answers
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import listing, record, text
from gaugeblock.judges.stated import stated_answers
from gaugeblock.judges.template import placeholders
from gaugeblock.judges.writing import written
from gaugeblock.rules import Card, Detector, Prompt
from gaugeblock.search.author import Form

_BULLET = re.compile(r"^ {0,3}(?:[-*•]|\d+[.)]) +(\S.*)", re.M)
_MOST_EXAMPLES = 3


_Loose: TypeAlias = str | list[str] | None


class _Criteria(Struct):
    criteria: _Loose


class _Rewrite(Struct):
    prompt: str


class Draft(Struct):
    requirement: str
    when: _Loose = None
    meets: _Loose = None
    breaks: _Loose = None

    def card(self, source: str) -> Card:
        """Named after its wording, so that writing it twice makes one card."""
        words = re.findall(r"\w{4,}", self.requirement.casefold())
        telling = [word for word in words if word not in ("output", "response", "should", "must")]
        when = "; ".join(_lines(self.when))
        return Card(
            name="-".join([*(word[:12] for word in telling[:3]), digest(self.requirement)[:4]]),
            text=_line(self.requirement),
            source=source,
            when="" if when.strip(" .*").lower().startswith("always") else when,
            meets=_lines(self.meets)[:_MOST_EXAMPLES],
            breaks=_lines(self.breaks)[:_MOST_EXAMPLES],
        )


class _Drafts(Struct):
    items: list[Draft]


def _line(words: str) -> str:
    return " ".join(words.split())[:600]


def _lines(given: _Loose) -> tuple[str, ...]:
    return tuple(filter(None, map(_line, [given] if isinstance(given, str) else given or ())))


def criteria(most: int) -> Form[str]:
    instruction = f'Reply with JSON, with at most {most} criteria: {{"criteria": ["..."]}}'
    return Form(instruction, record(criteria=listing(text(300), 1, most)), partial(_criteria, most))


def _criteria(most: int, reply: Reply) -> list[str] | Unreadable:
    found = written(reply, _Criteria)
    if isinstance(found, Unreadable):
        listed = _BULLET.findall(reply.text) if reply.ending == "complete" else []
        return list(map(_line, listed[:most])) or found
    return [line for line in dict.fromkeys(_lines(found.criteria)) if line.strip(".")][:most]


def rewrite(original: Prompt) -> Form[str]:
    """A judge's prompt, written again so that it is filled and read as before."""
    names = ", ".join(f"{{{name}}}" for name in original.columns)
    asks = [
        f"Keep the placeholders {names}, and add none." if names else "Use no placeholder.",
        "Keep its reply format word for word."
        if original.answers
        else "Say nothing of how the grader should reply, which is added later.",
        'Reply with JSON: {"prompt": "..."}',
    ]
    return Form(" ".join(asks), record(prompt={"type": "string"}), partial(_rewrite, original))


def _rewrite(original: Prompt, reply: Reply) -> list[str] | Unreadable:
    found = written(reply, _Rewrite)
    if isinstance(found, Unreadable):
        return found
    if set(placeholders(found.prompt)) != original.columns.keys():
        return Unreadable("it changed the placeholders", found.prompt[:80])
    is_paired = original.holds == "pairwise"
    if _format(found.prompt, is_paired) != _format(original.text, is_paired):
        return Unreadable("it changed the reply format", found.prompt[:80])
    return [found.prompt] if found.prompt.strip() else []


def _format(prompt: str, is_paired: bool) -> Answers | str | None:
    try:
        return stated_answers(prompt, is_paired)
    except CriterionError:
        return "unclear"


def cards(most: int, source: str) -> Form[Card]:
    instruction = (
        f'Reply with JSON, with at most {most} items: {{"items": [{{"requirement": one checkable '
        'thing that a good output does, "when": "always" or the inputs that it applies to, '
        '"meets": a short invented example that meets it, "breaks": one that breaks it}]}'
    )
    item = record(requirement=text(200), when=text(100), meets=text(100), breaks=text(100))
    return Form(instruction, record(items=listing(item, 1, most)), partial(_cards, most, source))


def _cards(most: int, source: str, reply: Reply) -> list[Card] | Unreadable:
    found = written(reply, _Drafts)
    if isinstance(found, Unreadable):
        plain = _criteria(most, reply)
        return found if isinstance(plain, Unreadable) else [Draft(t).card(source) for t in plain]
    return [draft.card(source) for draft in found.items[:most] if draft.requirement.strip()]


def _functions(reply: Reply) -> list[Detector] | Unreadable:
    programs = map(parse, code_blocks(reply.text, "python", "python3", "py") or [reply.text])
    return [
        Detector("custom.written", 1.0, settings={"name": node.name, "source": program.source})
        for program in programs
        for node in program.tree.body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    ][:3] or Unreadable("the reply defined no Python function", reply.text[:80])


FUNCTIONS = Form(
    "Reply with up to three Python functions, each in its own code block. Each has the form "
    "`def name_of_the_fault(input, output):`, takes two strings, uses only the standard library, "
    "and returns True if the output has that fault, or else False.",
    None,
    _functions,
)
