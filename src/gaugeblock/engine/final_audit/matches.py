"""Two systems' outputs, set side by side with nothing that tells which is which."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import JUDGE_PREFIX, Case, Row
from gaugeblock.core.errors import InputError
from gaugeblock.core.wording import plural
from gaugeblock.tables import Table


class Match(NamedTuple):
    baseline: Row
    evolved: Row
    pair: Row
    """With the evolved output as `a`."""


def matched(baseline: Table, evolved: Table) -> tuple[list[Match], list[str]]:
    """Joined on the task, with a caveat for whatever did not join cleanly."""
    for table in (baseline, evolved):
        if table.kind == "pairwise":
            raise InputError(
                f"{table.name} holds pairs, but each file is to hold one system's outputs.",
                "Give it one `output` a row, or pass --column output=output_a.",
            )
    are_named = all(any(row.task for row in table.rows) for table in (baseline, evolved))
    old, new = (
        _grouped(
            [replace(r, task=(are_named and r.task) or r.case.input, label=None) for r in t.rows],
            lambda row: row.task,
        )
        for t in (baseline, evolved)
    )
    matches = [match for task in old if task in new for match in _within(old[task], new[task])]
    if not matches:
        raise InputError(
            f"{baseline.name} and {evolved.name} have no task in common.",
            "Run both systems on the same inputs, or give both files a `task` column.",
        )
    met = {id(row) for match in matches for row in (match.baseline, match.evolved)}
    caveats = [
        f"{plural(alone, f'{side} row')} had no counterpart, and went unaudited."
        for side, tasks in (("baseline", old), ("evolved", new))
        if (alone := sum(id(row) not in met for rows in tasks.values() for row in rows))
    ]
    if unlike := sum(m.evolved.case.input != m.baseline.case.input for m in matches):
        caveats.append(f"In {plural(unlike, 'pair')} the inputs differ; the auditor saw both.")
    return matches, caveats


def _within(old: list[Row], new: list[Row]) -> Iterator[Match]:
    """Rows with the same input meet in turn, so that each is heard and the cost stays linear."""
    before, after = (_grouped(rows, lambda row: row.case.input) for rows in (old, new))
    alike = [(before[asked], after[asked]) for asked in before if asked in after]
    for olds, news in alike or [(old, new)]:
        for turn in range(max(len(olds), len(news))):
            baseline, evolved = olds[turn % len(olds)], news[turn % len(news)]
            pair = Row(_blind(evolved.case, baseline.case), evolved.id, evolved.task)
            yield Match(baseline, evolved, pair)


def _blind(a: Case, b: Case) -> Case:
    def both(*texts: str) -> str:
        return "\n\n".join(sorted(set(filter(None, texts))))

    columns = {
        name: cell
        for name, cell in sorted(a.columns.items())
        if b.columns.get(name) == cell and not name.startswith(JUDGE_PREFIX)
    }
    outputs, database = (a.output, b.output), a.database or b.database
    return Case(both(a.input, b.input), outputs, both(a.context, b.context), database, columns)


def _grouped(rows: Sequence[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups
