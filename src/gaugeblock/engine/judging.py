"""Judging the rows of a file, for the commands that do not add them to the project."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from gaugeblock.checks import Bench
from gaugeblock.checks.ahead import read_ahead
from gaugeblock.core.asking import Ask
from gaugeblock.core.cases import Row, Tier
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.spool import Lookup, beside
from gaugeblock.core.work import packed
from gaugeblock.engine import naming
from gaugeblock.engine.prompts import Setting, grade_range
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion, Standard
from gaugeblock.rules.criterion import Frame
from gaugeblock.tables import Table

_CASES_AT_ONCE = 5000


def criterion_for(space: Workspace, table: Table, reference: naming.Reference) -> naming.Named:
    """With its columns and placeholders looked up in the table, and its models in place."""
    is_column = bool(naming.column_of(reference))
    # A prompt that grades keeps its grades here, whatever labels the file happens to have.
    keeps_grades = table.kind == "pass_fail" and not is_column
    mapped = space.history.mappings | table.mapped
    grades = None
    if table.kind == "graded" and not is_column:
        # For a prompt that states no scale: the project's, so that files are measured alike.
        known = [case.row for case in space.vault.open_cases(0)]
        tiers = zip(table.rows, tiers_of(space, table.rows), strict=True)
        grades = grade_range(known) or grade_range(r for r, t in tiers if t in (None, "dev"))
    cases = Setting(table.rows, None if keeps_grades else table.kind, mapped, grades)
    name, criterion = naming.with_judges(space, naming.resolve(space, reference, cases))
    if grades and getattr(criterion.rule, "scale", None) == grades and naming.is_prompt(reference):
        name += " (asked for a grade from {:g} to {:g}, as the labels run)".format(*grades)
    return naming.Named(name, criterion)


def with_tasks(rows: Sequence[Row]) -> list[Row]:
    """The file's own tasks decide what is compared, whatever the project holds."""
    return [row if row.task else replace(row, task=row.case.input) for row in rows]


def tiers_of(
    space: Workspace, rows: Sequence[Row], tasks: Sequence[str] = ()
) -> Sequence[Tier | None]:
    """Each row's tier in the project, or else the one that its file gives its task.

    `tasks` saves matching the rows to the project's, where that has been done.
    """
    tasks = tasks or space.vault.tasks_of(rows)
    declared = Lookup((task, row.split) for row, task in zip(rows, tasks, strict=True) if row.split)
    stored = space.vault.tiers()
    return beside(rows, (stored.get(task) or declared.get(task) for task in tasks))


def frame_of(
    space: Workspace,
    standard: Standard,
    rows: Sequence[Row],
    granted: Sequence[str] = (),
    ask: Ask | None = None,
) -> Frame:
    cases, tasks = [row.case for row in rows], [row.task for row in rows]
    return standard.frame(cases, tasks, space.run, ask or space.ask, granted)


def judge(
    space: Workspace, criterion: Criterion, rows: Sequence[Row], ask: Ask | None = None
) -> list[Judgment]:
    places = _whole_tasks(rows)
    chunks = ([rows[at] for at in chunk] for chunk in places)
    judgments: dict[int, Judgment] = {}
    answers = judge_chunks(space, criterion, chunks, len(rows), ask)
    for chunk, judged in zip(places, answers, strict=True):
        judgments.update(zip(chunk, judged, strict=True))
        space.progress("Judging", len(judgments), len(rows))
    return [judgments[at] for at in range(len(rows))]


def judge_chunks(
    space: Workspace,
    criterion: Criterion,
    chunks: Iterable[Sequence[Row]],
    rows: int,
    ask: Ask | None = None,
) -> Iterator[list[Judgment]]:
    """Each chunk holds whole tasks. They are taken as they are needed, and answered in order."""
    frames: deque[Frame] = deque()

    def benches() -> Iterator[Bench]:
        for chunk in chunks:
            frames.append(frame_of(space, criterion, chunk, criterion.granted, ask))
            yield frames[-1].batch.bench

    outputs = rows * (2 if criterion.rule.gives == "pairwise" else 1)
    for _ in read_ahead(benches(), outputs, criterion.rule.detectors(), space.workers.spread):
        yield frames.popleft().judge(criterion.applied)


def _whole_tasks(rows: Sequence[Row]) -> list[list[int]]:
    by_task = defaultdict(list)
    for at, row in enumerate(rows):
        by_task[row.task].append(at)
    return [[*chain(*part)] for part in packed(by_task.values(), _CASES_AT_ONCE)]


def bounds_of(criterion: Criterion, values: list[float]) -> tuple[float, float]:
    rule = criterion.applied
    if rule.gives != "graded":
        return 0, 1
    low, high = rule.bounds or (min(values, default=0), max(values, default=0))
    # Equal grades show no scale, and an interval of no width would claim certainty.
    return (low, high) if low < high else (min(2 * low, 0), max(2 * high, 1))
