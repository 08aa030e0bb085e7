"""Judging any number of rows in the memory of a few thousand, however their tasks are scattered.

Rows on disk are dealt into chunks by a hash of their task, and the results are dealt back by
position. Rows in a list are judged as they are.
"""

import marshal
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import chain, islice
from typing import Literal, NamedTuple, TypeVar
from zlib import crc32

import msgspec
from msgspec import Struct

from gaugeblock.checks.bench import pools
from gaugeblock.core import states
from gaugeblock.core.cases import Row, Verdict
from gaugeblock.core.judgments import Fired, Judgment, Status, Trace
from gaugeblock.core.spool import BUILTINS, Codec, Spool, beside, bucketed, pages, typed
from gaugeblock.engine.fair_labels import Bar, bars
from gaugeblock.engine.judging import judge, judge_chunks, with_tasks
from gaugeblock.engine.scoring.correction import Judged
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.rules.criterion import Tasks

T = TypeVar("T")


class ScoredRow(Struct, frozen=True):
    id: str
    status: Status
    verdict: Verdict | None
    fired: tuple[Fired, ...]
    note: str
    trace: Trace | None


class _Entry(NamedTuple):
    position: int
    row: Row
    bar: Bar | Literal["uncounted"] | None


# A judge's words may end in half an emoji, which MessagePack cannot hold.
_SCORED = Codec(
    lambda row: marshal.dumps(msgspec.to_builtins(row)),
    lambda encoded: msgspec.convert(marshal.loads(encoded), ScoredRow),
)


def judge_all(
    space: Workspace, criterion: Criterion, rows: Sequence[Row]
) -> tuple[Sequence[ScoredRow], Sequence[Judged]]:
    """Every row's result in order, and those that the criterion counts by whole tasks."""
    entries = _entries(space, criterion, rows)
    if not isinstance(rows, Spool):
        chunk, judgments = list(entries), judge(space, criterion, with_tasks(rows))
        return list(map(_scored, rows, judgments)), [_judged(chunk, judgments)]
    judged = Spool[Judged](codec=typed(Judged))
    waiting = deque[list[_Entry]]()

    def chunks() -> Iterator[list[Row]]:
        for chunk in _by_key(rows, ((_task(e.row), e) for e in entries), typed(_Entry)):
            waiting.append(chunk)
            yield with_tasks([entry.row for entry in chunk])

    def results() -> Iterator[tuple[int, tuple[int, bytes]]]:
        done, loads, total = 0, rows.loads, len(rows)
        for judgments in judge_chunks(space, criterion, chunks(), total):
            chunk = waiting.popleft()
            judged.extend([_judged(chunk, judgments)])
            for (at, row, _), judgment in zip(chunk, judgments, strict=True):
                yield at * loads // total, (at, _SCORED.encode(_scored(row, judgment)))
            space.progress("Judging", done := done + len(chunk), total)

    scored = Spool[ScoredRow](codec=_SCORED)
    scored.extend_encoded(one for stretch in bucketed(results()) for _, one in sorted(stretch))
    return scored, judged


def specimens(rows: Sequence[Row], criterion: Criterion) -> list[Row]:
    """A few rows that have between them whatever the criterion needs and the file has."""
    if not isinstance(rows, Spool):
        return with_tasks(rows)
    rule, first = criterion.rule, rows[0]
    wanted: list[Iterable[Row]] = []
    if first.has(states.STATE):
        wanted.append(row for row in rows if states.STATE in row.case.columns)
    if rule.needs.database:
        wanted.append(row for row in rows if row.case.database)
    wanted.append(row for row in rows if rule.covers(row.case.input))
    found = [first]
    for fitting in wanted:
        found += [row for row in islice(fitting, 1) if row not in found]
    return with_tasks([*found, *(_two_peers(rows) if rule.needs.peers else ())])


def commonest_notes(rows: Sequence[ScoredRow], most: int) -> dict[str, int]:
    """Of the rows with no verdict. Each may have its own, so they too are counted in parts."""
    by_page = (Counter(row.note for row in page if row.status != "ok") for page in pages(rows))
    counted = (entry for counts in by_page for entry in counts.items())

    def ranked(part: list[tuple[int, tuple[str, int]]]) -> Iterator[tuple[int, int, str]]:
        counts, first = Counter[str](), dict[str, int]()
        for at, (note, count) in part:
            counts[note] += count
            first.setdefault(note, at)
        return ((-count, first[note], note) for note, count in counts.items())

    keyed = ((entry[0], (at, entry)) for at, entry in enumerate(counted))
    ranks = chain.from_iterable(map(ranked, _by_key(rows, keyed, BUILTINS)))
    return {note: -count for count, _, note in nsmallest(most, ranks)}


def _entries(space: Workspace, criterion: Criterion, rows: Sequence[Row]) -> Iterator[_Entry]:
    if criterion.tasks == Tasks():
        return map(_Entry, range(len(rows)), rows, bars(space, criterion, rows))
    counted = beside(rows, (r for r in rows if not criterion.outside_tasks(r.case)), typed(Row))
    barred = iter(bars(space, criterion, counted))
    return (
        _Entry(at, row, "uncounted" if criterion.outside_tasks(row.case) else next(barred))
        for at, row in enumerate(rows)
    )


def _by_key(
    source: Sequence[object], keyed: Iterable[tuple[str, T]], codec: Codec
) -> Iterator[list[T]]:
    """In parts that fit in memory, each with all the items of its keys."""
    loads = source.loads if isinstance(source, Spool) else 1
    numbered = ((crc32(key.encode(errors="replace")) % loads, item) for key, item in keyed)
    yield from bucketed(numbered, codec) if loads > 1 else [[item for _, item in keyed]]


def _two_peers(rows: Spool[Row]) -> list[Row]:
    by_task = _by_key(rows, ((_task(row), row) for row in rows), typed(Row))
    for part in chain(islice(rows.pages(), 1), by_task):
        for pool in pools([row.case for row in part], list(map(_task, part))):
            if len(pool) > 1:
                return [part[at] for at in pool[:2]]
    return []


def _task(row: Row) -> str:
    return row.task or row.case.input


def _scored(row: Row, said: Judgment) -> ScoredRow:
    return ScoredRow(row.id, said.status, said.verdict, said.fired, said.note, said.trace)


def _judged(chunk: list[_Entry], judgments: list[Judgment]) -> Judged:
    part, numbers = Judged([], [], [], []), dict[str, int]()
    for (_, row, bar), judgment in zip(chunk, judgments, strict=True):
        if bar != "uncounted":
            part.tasks.append(numbers.setdefault(_task(row), len(numbers)))
            part.verdicts.append(judgment.verdict)
            part.labels.append(row.label)
            part.bars.append(bar)
    return part
