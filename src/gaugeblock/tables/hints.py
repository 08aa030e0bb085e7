"""The columns that a judge prompt's placeholders point to, in a file that has its own names."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from gaugeblock.core.cases import JUDGE_PREFIX
from gaugeblock.core.lazy import regex
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.tables.names import FIELDS, PAIR, column_name
from gaugeblock.tables.sheet import Sheet


def _ending(words: str) -> re.Pattern[str]:
    """Matches `bot_answer` and `answer_b`, but not `answer_format`."""
    return regex(rf"(^|[_-])({words})([_-]?(text|[ab12]))?$")


def _named(words: str) -> re.Pattern[str]:
    return regex(rf"(^|[_-])({words})([_-]|\?|$)")


_INPUT = _ending(
    "question|prompt|instruction|query|input|problem|request|message|问题|提问|输入|質問"
)
_OUTPUT = _ending("response|completion|output|prediction|generation|answer|reply|回答|回复|输出")
_CONTEXT = _ending("contexts?|passages?|chunks?|documents?|docs")
_REFERENCE = _named("reference|ref|expected|gold|golden|ideal|correct|true|truth|target|system")
_SIDES = (_named("a|first|.*1"), _named("b|second|.*2"))
_LABEL = _named(
    "label|human|verdict|grade|rating|score|judge?ment|annotation|correct|good|pass|passed|ok"
    "|acceptable|quality|winner|preference|preferred|result|标签|标注|人工标注"
)
# A model's verdict, or a column in which yes is the bad answer.
_NO_LABEL = _named("judge|llm|model|gpt|auto|ai|pred|predicted|needs?|not|flag|flagged|low|bad")
_MOST_GRADES = 11


class Hints(NamedTuple):
    placeholders: Sequence[str]
    wants_labels: bool


def suggested(
    sheet: Sheet, found: Mapping[str, object], chosen: Mapping[str, str], hints: Hints
) -> dict[str, str]:
    """Further mappings, each made only where one column alone could be meant.

    Args:
        found: The sheet's heading for each name.
        chosen: The mappings already made.
    """
    present, taken = found.keys() | chosen.keys(), set(map(column_name, chosen.values()))
    free = [name for name in found if name not in taken and name not in FIELDS]
    placed = [name for name in free if name in map(column_name, hints.placeholders)]
    parts = parts_among(placed, present)
    if hints.wants_labels and "label" not in present:
        parts |= label_among(sheet, {name: found[name] for name in free if name not in placed})
    return parts


def label_among(sheet: Sheet, headings: Mapping[str, object]) -> dict[str, str]:
    labels = [name for name in headings if _holds_labels(name, sheet.cells(headings[name]))]
    return {"label": labels[0]} if len(labels) == 1 else {}


def context_among(names: Iterable[str]) -> dict[str, str]:
    sources = [name for name in names if _CONTEXT.search(name) and not _REFERENCE.search(name)]
    return {"context": sources[0]} if len(sources) == 1 else {}


def parts_among(names: Sequence[str], present: Set[str]) -> dict[str, str]:
    """For each part of a case that is not `present`, the one of these names that suggests it."""
    texts = [name for name in dict.fromkeys(names) if not _REFERENCE.search(name)]
    outputs = [name for name in texts if _OUTPUT.search(name)]
    options = {"input": [name for name in texts if _INPUT.search(name) and name not in outputs]}
    if present.isdisjoint(("output", *PAIR)):
        sides = [[name for name in outputs if side.search(name)] for side in _SIDES]
        options |= dict(zip(PAIR, sides, strict=True)) if all(sides) else {"output": outputs}
    return {part: one[0] for part, one in options.items() if len(one) == 1 and part not in present}


def _holds_labels(name: str, cells: Iterable[object]) -> bool:
    if name.startswith(JUDGE_PREFIX) or _NO_LABEL.search(name) or not _LABEL.search(name):
        return False
    try:
        return 1 < len(set(map(parse_verdict, cells)) - {None}) <= _MOST_GRADES
    except ValueError:
        return False
