"""When a row is one that the project already knows, wherever its file lies and whatever its id."""

import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from gaugeblock.core import states
from gaugeblock.core.cases import Row
from gaugeblock.core.hashing import digest
from gaugeblock.core.lazy import regex
from gaugeblock.core.spool import beside

# Outputs that many cases share, such as a stock refusal, identify none of them.
_MOST_ALIKE = 5
_WORD = regex(r"[a-z0-9]")


class Likeness(NamedTuple):
    """Hashes that ignore spacing and letter case, so that a retouched copy finds its task."""

    question: str
    content: str


def likeness(row: Row) -> Likeness:
    case = row.case
    question = digest(_folded(case.input))
    return Likeness(question, digest(question, *map(_folded, (case.context, *case.outputs))))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def case_keys(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """Each row's key, and a key that it shares with the identical rows of its task.

    Ids may repeat between files, so they identify nothing. Within one file they tell a row that
    is repeated from a second, identical sample.
    """
    samples: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        case = row.case
        texts = [text.rstrip() for text in (case.input, case.context, *case.outputs)]
        # Two runs may tell the same story and leave different things behind.
        texts += [str(case.columns[states.NAME])] if states.NAME in case.columns else []
        same = digest(texts, case.database and PurePath(case.database).name, row.system)
        sample = samples[same].setdefault(row.id, len(samples[same]))
        yield digest(same, sample), same + row.task


class Rewordings:
    """Finds stored cases whose input has since been put in another template."""

    def __init__(self, stored: Iterable[Row]) -> None:
        self._stored = stored

    @cached_property
    def _by_outputs(self) -> dict[str, list[Row]]:
        index = defaultdict(list)
        for row in self._stored:
            index[_folded(" ".join(row.case.outputs))].append(row)
        return index

    def task_of(self, row: Row) -> str | None:
        """The same outputs, with one input inside the other."""
        if not self._by_outputs:
            return None
        alike = self._by_outputs.get(_folded(" ".join(row.case.outputs)), [])
        for other in alike if len(alike) <= _MOST_ALIKE else ():
            shorter, longer = sorted((_folded(r.case.input) for r in (row, other)), key=len)
            before, found, after = longer.partition(shorter)
            # “Order 1” is not inside “Order 12”.
            if found and (before or after) and not _WORD.search(before[-1:] + after[:1]):
                return other.task
        return None


def match_tasks(
    rows: Sequence[Row],
    known: Iterable[tuple[str, str, str]],
    tiered: Container[str],
    rewordings: Rewordings,
) -> Sequence[str]:
    """Each row's task. `known` gives the task, question and content of every stored case.

    A task of the file is a stored one if they share a case, or an input that is theirs alone.
    """
    by_content: dict[str, str] = {}
    by_question: dict[str, str | None] = {}
    for task, question, content in known:
        if content not in by_content or task in tiered:
            by_content[content] = task
        by_question[question] = task if by_question.get(question, task) == task else None
    asked_by: dict[str, str | None] = {}
    reworded: dict[str, str] = {}
    questions: set[str] = set()

    def seen(row: Row) -> tuple[str, bool, str | None, str | None]:
        """Only what a row shares with the project is remembered, since a file may be long."""
        question, content = likeness(row)
        task = row.task or question[:12]
        if len(questions) < 2:
            questions.add(question)
        if question in by_question:
            asked_by[question] = task if asked_by.get(question, task) == task else None
        is_new = task not in reworded and task not in tiered and content not in by_content
        if is_new and (earlier := rewordings.task_of(row)):
            reworded[task] = earlier
        shared = question if question in by_question else None
        return task, bool(row.task), shared, by_content.get(content)

    found = beside(rows, map(seen, rows))
    matched: dict[str, str] = {}
    for task, is_named, shared, stored in found:
        # An input that named tasks may share, such as a standing instruction, identifies none.
        if not stored and shared and asked_by[shared] and (len(questions) > 1 or not is_named):
            stored = by_question[shared]
        if stored:
            matched.setdefault(task, stored)
    matched = reworded | matched
    return beside(rows, (stored or matched.get(task, task) for task, _, _, stored in found))
