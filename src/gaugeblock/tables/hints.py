"""The columns that a judge prompt's placeholders point to, in a file that has its own names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gaugeblock.core.cases import JUDGE_PREFIX
from gaugeblock.core.verdicts import parse_verdict
from gaugeblock.tables.names import FIELDS, PAIR, column_name
from gaugeblock.tables.sheet import Sheet


def _named(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^|[_-])({words})([_-]|\?|$)")


_INPUT = _named("question|prompt|instruction|query|input|problem|request|user|customer|message")
_OUTPUT = _named("response|completion|output|prediction|generation|answer|reply|bot|assistant")
_REFERENCE = _named("reference|ref|expected|gold|golden|ideal|correct|true|truth|target|system")
_SIDES = (_named("a|1|first"), _named("b|2|second"))
_LABEL = _named(
    "label|human|verdict|grade|rating|score|judge?ment|annotation|correct|good|pass|passed|ok"
    "|acceptable|quality|winner|preference|preferred|result|review"
)
_BY_A_MODEL = _named("judge|llm|model|gpt|auto|ai|pred|predicted")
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
    texts = [name for name in placed if not _REFERENCE.search(name)]
    outputs = [name for name in texts if _OUTPUT.search(name)]
    options = {"input": [n for n in texts if _INPUT.search(n) and n not in outputs]}
    if present.isdisjoint(("output", *PAIR)):
        sides = [[name for name in outputs if side.search(name)] for side in _SIDES]
        options |= dict(zip(PAIR, sides, strict=True)) if all(sides) else {"output": outputs}
    if hints.wants_labels:
        options["label"] = [
            name
            for name in free
            if name not in placed and _holds_labels(name, sheet.cells(found[name]))
        ]
    return {
        ours: names[0] for ours, names in options.items() if len(names) == 1 and ours not in present
    }


def _holds_labels(name: str, cells: Iterable[object]) -> bool:
    if name.startswith(JUDGE_PREFIX) or _BY_A_MODEL.search(name) or not _LABEL.search(name):
        return False
    try:
        return 1 < len(set(map(parse_verdict, cells)) - {None}) <= _MOST_GRADES
    except ValueError:
        return False
