"""`gaugeblock compare`, printed. A promotion record's table is printed by the same code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gaugeblock.core.wording import plural
from gaugeblock.display.layout import section, some, spent

if TYPE_CHECKING:
    from gaugeblock.engine.compare.history import Stretch
    from gaugeblock.engine.compare.report import Comparison
    from gaugeblock.engine.compare.results import Crossing, Layer, Pair

_CHANGES = {
    "system": "system, under the old ruler",
    "ruler": "ruler, on the new system",
    "observed": "observed",
    "system_new": "system, under the new ruler",
}
_MOST_SYSTEMS_A_STRETCH = 3


def body(result: Comparison) -> Iterator[str]:
    checks = [
        f"{'passed' if check.holds is False else 'FAILED'}  {check.condition}: {check.why}"
        for check in result.checks
    ]
    yield from section("Conditions", checks)
    yield from table(result, [ruler.name for ruler in result.rulers])
    if result.unjoined and result.observed:
        yield f"  With the dropped tasks, the score would go {_both(result.unjoined)}."
    differences = [f"  {line}" for line in result.differences]
    yield from section("The rulers", result.on_the_rulers(differences))
    yield from section("Declared cases", (_layer(*named) for named in result.layers.items()))
    yield from section(
        "History, in which only one version's scores compare", _history(result.history)
    )
    yield from section("Still unproven", result.unproven)
    yield from spent(result.cost)


def table(found: Crossing, rulers: Sequence[str]) -> Iterator[str]:
    """`rulers` names the old and the new, or the only one."""
    yield from section("Scores", _cells(found, rulers))
    yield from section("Changes, with 95% intervals", _changes(found, len(rulers)))
    if len({one.system for one in (*found.leaderboards.old, *found.leaderboards.new)}) > 2:
        shared = found.leaderboards.shared_tasks
        on = f"the {plural(shared, 'task')} that all share" if shared else "each one's own tasks"
        yield from section(f"Leaderboards, on {on}", _leaderboards(found, rulers))
    yield from section("Flips, each on the tasks that the pair shares", some(list(_flips(found))))
    yield from section("Left out", _left_out(found, rulers))


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _score(value: float | None) -> str:
    return "empty" if value is None else f"{value:.3f}"


def _both(pair: Pair) -> str:
    return f"{_score(pair.old)} → {_score(pair.new)}"


def _cells(found: Crossing, rulers: Sequence[str]) -> Iterator[str]:
    if found.systems and found.tasks.used:
        cells, count = found.cells, len(rulers)
        scores = (cells.old_old, cells.old_new), (cells.new_old, cells.new_new)
        ages = ("old: ", "new: ") if len(found.systems) == 2 else ("",)
        rows = [
            [age + name, *map(_score, row[:count])]
            for age, name, row in zip(ages, found.systems, scores, strict=False)
        ]
        heads = [f"old: {rulers[0]}", f"new: {rulers[1]}"] if count == 2 else rulers
        if found.ruler and (found.task_set or found.tasks.old_ruler != found.tasks.new_ruler):
            rows.append(["tasks", f"{found.tasks.old_ruler:,}", f"{found.tasks.new_ruler:,}"])
        yield from _aligned([["", *heads], *rows])


def _changes(found: Crossing, rulers: int) -> Iterator[str]:
    names = _CHANGES if rulers == 2 else {"system": "system"}
    if len(found.systems) < 2:
        names = {"ruler": "ruler, on all outputs"} if rulers == 2 else {}
    rows = []
    for field, name in names.items():
        if change := getattr(found, field):
            ends = found.extremes.get(field)
            note = f"worst case {ends.worst:+.3f}, best {ends.best:+.3f}" if ends else ""
            span = f"{change.low:+.3f} to {change.high:+.3f}"
            rows.append([name, f"{change.estimate:+.3f}", span, note])
        if field == "ruler" and found.task_set is not None:
            rows.append(["  from the change of tasks", f"{found.task_set:+.3f}", "", ""])
    yield from _aligned(rows)


def _leaderboards(found: Crossing, rulers: Sequence[str]) -> Iterator[str]:
    boards = [found.leaderboards.old, found.leaderboards.new][-len(rulers) :]
    places = [
        {
            one.system: f"{one.rank:>2}. {one.score.estimate:.3f} "
            f"({one.score.low:.3f} to {one.score.high:.3f})"
            for one in board
        }
        for board in boards
    ]
    names = places[-1] | places[0]
    rows = [[name, *(place.get(name, "empty") for place in places)] for name in names]
    yield from _aligned([["", *rulers], *rows])


def _flips(found: Crossing) -> Iterator[str]:
    for flip in found.flips:
        cells = flip.cells
        kind = f"significant, p = {flip.p_value:.2g}" if flip.significant else "may be a tie"
        yield (
            f"{flip.rose} overtakes {flip.fell}: "
            f"{_score(cells.new_old)} to {_score(cells.old_old)} "
            f"became {_score(cells.new_new)} to {_score(cells.old_new)} ({kind})"
        )


def _left_out(found: Crossing, rulers: Sequence[str]) -> Iterator[str]:
    tasks = found.tasks
    if tasks.dropped:
        listed = ", ".join(f"{count:,} {cause}" for cause, count in tasks.causes.items())
        yield f"{tasks.dropped:,} of {tasks.dropped + tasks.used:,} tasks dropped: {listed}."
    for one in found.unjudged:
        ruler = rulers[0 if one.ruler == "old" else -1]
        example = f" ({' '.join(one.example.split())[:100]})" if one.example else ""
        yield f"{one.system} under {ruler}: {one.cases:,} {one.in_words}{example}"


def _layer(name: str, layer: Layer) -> str:
    line = f"{plural(layer.cases, f'{name} case')}: score {_both(layer.score)}"
    if layer.accuracy.old is not None or layer.accuracy.new is not None:
        line += f", accuracy {_both(layer.accuracy)}"
    if layer.ruler:
        line += f"; on the {layer.judged:,} that both judged, the ruler moved {layer.ruler:+.3f}"
    return line


def _history(stretches: Sequence[Stretch]) -> Iterator[str]:
    for stretch in stretches:
        if gap := stretch.opened_by:
            moved = f"the ruler moved {gap.ruler:+.3f}, and " if gap.ruler else ""
            link = f"{moved}{gap.disagreements:,} of {plural(gap.cases, 'verdict')} changed"
            yield f"-- break, a {gap.change}: {link if gap.cases else 'no case links the two'}"
        scores = []
        for name in sorted(stretch.start | stretch.end):
            known = (_score(s[name]) for s in (stretch.start, stretch.end) if name in s)
            scores.append(f"{name} {' → '.join(dict.fromkeys(known))}")
        if (more := len(scores) - _MOST_SYSTEMS_A_STRETCH) > 0:
            scores[-more:] = [f"{more:,} more"]
        yield f"{stretch.version}, from {stretch.at[:10]}: {', '.join(scores) or 'no scores'}"
