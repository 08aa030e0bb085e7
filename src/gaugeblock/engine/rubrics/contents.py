"""A rubric as a list of items: read from a cell or a rule, written by a model, and matched."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from gaugeblock.core.asking import Ask, Request
from gaugeblock.core.cases import Case
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import listing, record, text
from gaugeblock.judges.template import FENCE_NOTICE, fence
from gaugeblock.judges.writing import written
from gaugeblock.rules import Panel, Prompt, Rubric, Rule

Items: TypeAlias = tuple[str, ...]

_MOST_ITEMS, _LONGEST_ITEM = 8, 200
_BULLET = re.compile(r"^(?:[-*+]\s|[•·‣]|\(?\d{1,2}[.)]\s|\d{1,2}、)\s*(?:\[[ x]\]\s)?")
_ITEM_FIELDS = ("criterion", "text", "item", "description")
_WRITING = f"""\
Write a rubric for judging responses to this input: up to {_MOST_ITEMS} items, in the language of \
the input. Each is one thing that a good response does, and can be answered yes or no. \
Reply with JSON: {{"items": ["..."]}}"""
_MATCHING = """\
Two rubrics were written for this input. Find each pair of a candidate item and a reference item \
that ask the same thing of a response, however they are worded. An item may be in several pairs, \
or in none. Reply with JSON: {"matches": [{"candidate": NUMBER, "reference": NUMBER}]}"""
_MATCH = record(candidate={"type": "integer"}, reference={"type": "integer"})


class _Written(Struct):
    items: list[str]


class _Match(Struct):
    candidate: int
    reference: int


class _Matched(Struct):
    matches: list[_Match]


class Overlap(NamedTuple):
    recall: float
    hallucination: float

    @property
    def f1(self) -> float:
        precision = 1 - self.hallucination
        return self.recall and 2 * self.recall * precision / (self.recall + precision)


def of_cell(cell: str) -> Items:
    """From a JSON list, which is also how a list cell arrives, or from lines or bullets."""
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(cell), list):
            return _tidied([_wording(item) for item in listed if item is not None])
    lines = [line.strip() for line in cell.splitlines()]
    if not any(map(_BULLET.match, lines)):
        return _tidied(lines)
    # Among bullets, any other line is a heading or carries on the item above.
    items: list[str] = []
    for line in lines:
        if _BULLET.match(line):
            items.append(_BULLET.sub("", line))
        elif items and not (line.endswith(":") or line.startswith("#")):
            items[-1] += f" {line}"
    return _tidied(items)


def _wording(item: object) -> str:
    if isinstance(item, dict):
        item = next((item[field] for field in _ITEM_FIELDS if field in item), item)
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)


def _tidied(items: Sequence[str]) -> Items:
    return tuple(dict.fromkeys(filter(None, (" ".join(item.split()) for item in items))))


def of_rule(rule: Rule) -> Items:
    """The cards, criteria and questions that it puts into words."""
    return _tidied(list(_requirements(rule)))


def _requirements(rule: Rule) -> Iterator[str]:
    if isinstance(rule, Panel):
        yield from (item for member in rule.of for item in _requirements(member))
    elif isinstance(rule, Rubric):
        yield from (f"{c.text} (Only when: {c.when})" if c.when else c.text for c in rule.cards)
    elif isinstance(rule, Prompt):
        yield from rule.criteria
    else:
        for settings in (detector.settings for detector in rule.detectors()):
            yield settings.get("requirement", "")
            yield from settings.get("judge", {}).get("criteria", ())


def numbered(items: Items) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def question(case: Case) -> dict[str, str]:
    """What the output's author was given."""
    return {"input": case.input} | ({"context": case.context} if case.context else {})


def write(cases: Sequence[Case], model: str, ask: Ask) -> list[Items | None]:
    """The model's own rubric for each case, or None where it wrote none that can be read."""
    schema = record(items=listing(text(_LONGEST_ITEM), 1, _MOST_ITEMS))
    requests = [
        Request(model, f"{FENCE_NOTICE}\n\n{fence(question(case))}\n\n{_WRITING}", schema=schema)
        for case in cases
    ]
    found = (written(reply, _Written) for reply in ask(requests, "Writing rubrics"))
    return [
        None if isinstance(one, Unreadable) else _tidied(one.items)[:_MOST_ITEMS] or None
        for one in found
    ]


def overlaps(
    rubrics: Sequence[tuple[Case, Items, Items]], model: str, ask: Ask
) -> list[Overlap | None]:
    """Of each candidate rubric with its reference, or None where the reply cannot be read."""
    requests = []
    for case, candidate, reference in rubrics:
        lists = {"candidate_items": numbered(candidate), "reference_items": numbered(reference)}
        prompt = f"{FENCE_NOTICE}\n\n{fence(question(case) | lists)}\n\n{_MATCHING}"
        schema = record(matches=listing(_MATCH, 0, len(candidate) + len(reference)))
        requests.append(Request(model, prompt, schema=schema))
    replies = zip(rubrics, ask(requests, "Matching items"), strict=True)
    return [_overlap(written(reply, _Matched), len(c), len(r)) for (_, c, r), reply in replies]


def _overlap(found: _Matched | Unreadable, candidates: int, references: int) -> Overlap | None:
    if isinstance(found, Unreadable) or not all(
        0 < match.candidate <= candidates and 0 < match.reference <= references
        for match in found.matches
    ):
        return None
    recalled = {match.reference for match in found.matches}
    founded = {match.candidate for match in found.matches}
    return Overlap(len(recalled) / references, 1 - len(founded) / candidates)
