"""What every tool's log comes down to, and the columns that it becomes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from gaugeblock.core.cases import JUDGE_PREFIX
from gaugeblock.core.hashing import digest
from gaugeblock.tables import limits
from gaugeblock.tables.cells import as_text
from gaugeblock.tables.names import FIELDS, column_name
from gaugeblock.tables.sheet import Recorded, Sheet, from_records

T = TypeVar("T")

_SUCCESS, _SYSTEM_ERROR = "success", "system_error"
_RESERVED = {*FIELDS, _SUCCESS, _SYSTEM_ERROR} - {"context"}
_LONGEST_ERROR = 200


class Judge(NamedTuple):
    model: str
    prompt: str
    settings: str
    """All else that can move its verdicts, as canonical JSON."""


def judge(model: object, prompt: object, *settings: object) -> Judge:
    floats = json.loads(json.dumps(settings), parse_int=float)  # A threshold of 1 is one of 1.0.
    return Judge(as_text(model), as_text(prompt), json.dumps(floats, sort_keys=True))


class Mark(Struct):
    """What one judge made of one output."""

    verdict: object = None
    """None is an abstention."""
    score: object = None
    reason: object = None
    error: object = None
    by: Judge | None = None
    """None where the log leaves part of it out, as it may after an error."""


class Entry(Struct):
    cells: dict[str, object]
    """Under our names."""
    marks: dict[str, Mark]
    metadata: Mapping[str, Any] = {}
    """Under the user's."""
    success: bool | None = None
    """The tool's verdict over all the marks."""
    threshold: object = None
    """For that verdict."""
    crash: object = None
    """Why the system under test did not finish."""
    failure: object = None
    """Why judges that have no mark here could not give one."""


def numbered(named: Iterable[tuple[object, T]]) -> dict[str, T]:
    """Names that would share a column become `name`, `name.2` and so on."""
    seen: Counter[str] = Counter()
    result = {}
    for given, item in named:
        name = column_name(JUDGE_PREFIX + as_text(given)).removeprefix(JUDGE_PREFIX)
        seen[name] += 1
        result[name if seen[name] == 1 else f"{name}.{seen[name]}"] = item
    return result


def as_sheet(name: str, log: Iterable[Entry]) -> Sheet:
    entries = list(log)
    judges: dict[str, set[Judge]] = defaultdict(set)
    scored = set()
    for entry in entries:
        for scorer, mark in entry.marks.items():
            judges[scorer].update([mark.by] if mark.by else [])
            scored.update([] if mark.score is None else [scorer])
    limits.check_shape(name, len(entries), len(judges))

    sheet = from_records(name, (_record(entry, judges, scored) for entry in entries))
    sheet.place = lambda index: f"the entry {as_text(entries[index].cells['id'])}"
    recorded = {scorer: _recorded(found) for scorer, found in judges.items()}
    sheet.judges = {JUDGE_PREFIX + scorer: by for scorer, by in recorded.items()}
    sheet.judges |= {_beside("score", scorer): recorded[scorer] for scorer in scored}
    bars = {as_text(entry.threshold) for entry in entries}
    if _SUCCESS in sheet.headings:
        sheet.judges[_SUCCESS] = _recorded(set().union(*judges.values()), sorted(bars))
    if crashes := sum(bool(entry.crash) for entry in entries):
        sheet.notes.append(
            f"In {name}, the system under test failed on {crashes:,} of {len(entries):,} rows. "
            f"Their recorded verdicts are errors, and the column {_SYSTEM_ERROR} says why."
        )
    sheet.notes += [
        f"In {name}, {JUDGE_PREFIX}{scorer} mixes {len(found):,} prompts, models or settings."
        for scorer, found in judges.items()
        if len(found) > 1 and any(by.model for by in found)
    ]
    return sheet


def _record(entry: Entry, scorers: Iterable[str], scored: set[str]) -> dict[str, object]:
    record = {name: cell for name, cell in entry.cells.items() if cell is not None}
    record.setdefault("output", "")
    absent, marks = Mark(error=entry.failure), entry.marks
    if entry.crash:
        record[_SYSTEM_ERROR] = entry.crash
        # Some tools grade what a crash left behind.
        absent, marks = Mark(error=f"the system failed: {as_text(entry.crash)}"), {}
    for scorer in scorers:
        mark = marks.get(scorer, absent)
        error = _error_cell(mark.error)
        record[JUDGE_PREFIX + scorer] = error or mark.verdict
        if scorer in scored:
            record[_beside("score", scorer)] = error or mark.score
        if mark.reason and not error:
            record[_beside("reason", scorer)] = mark.reason
    if entry.success is not None:
        errors = (_error_cell(mark.error) for mark in (absent, *marks.values()))
        record[_SUCCESS] = next(filter(None, errors), "pass" if entry.success else "fail")
    for heading, cell in entry.metadata.items():
        # A data set's own `label` or `split` seldom means what ours does.
        name = column_name(heading)
        is_ours = name in _RESERVED or name in record or "." in name
        record[f"metadata.{name}" if is_ours else name] = cell
    return record


@lru_cache(1024)
def _beside(prefix: str, scorer: str) -> str:
    return column_name(f"{prefix}.{scorer}")


def _error_cell(error: object) -> str:
    """Text that spells no verdict, which is what a column's rule takes for an error."""
    if not error:
        return ""
    text, half = " ".join(as_text(error).split()), _LONGEST_ERROR // 2
    if len(text) > _LONGEST_ERROR:
        text = f"{text[:half]} … {text[-half:]}"
    return f"error: {text}"


def _recorded(judges: set[Judge], *settings: object) -> Recorded:
    ordered = sorted(judges)
    return Recorded(
        ", ".join(dict.fromkeys(by.model for by in ordered if by.model)),
        "\n\n".join(dict.fromkeys(by.prompt for by in ordered if by.prompt)),
        digest(ordered, *settings),
    )
