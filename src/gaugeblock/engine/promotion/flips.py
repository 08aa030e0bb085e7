"""The flip set in words: the open cases that a new criterion judges otherwise."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from gaugeblock.core.cases import Row, Verdict
from gaugeblock.core.wording import plural
from gaugeblock.gates.objective import Verdicts
from gaugeblock.rules.floors import matches

_MOST_NAMED = 4
_MOST_RANKED_IN_A_TASK = 50


def flip_set(rows: Sequence[Row], old: Verdicts, new: Verdicts, rival: str) -> Iterator[str]:
    flips = [(r, a, b) for r, a, b in zip(rows, old, new, strict=True) if not matches(b, a)]
    is_graded = any(isinstance(verdict, float) for verdict in new)
    what = "moves the grade by over 0.5" if is_graded else "changes the verdict"
    opening = f"Against {rival}, it {what} on {len(flips)} of {plural(len(rows), 'open case')}"
    if flips:
        labelled = [(r.label, a, b) for r, a, b in flips if r.label is not None]
        mended = sum(matches(b, label) and not matches(a, label) for label, a, b in labelled)
        spoilt = sum(matches(a, label) and not matches(b, label) for label, a, b in labelled)
        ways = Counter(_way(a, b) for _, a, b in flips).most_common()
        opening += f": {', '.join(f'{count} {way}' for way, count in ways)}"
        opening += f". By their labels, {mended} become right and {spoilt} wrong" * bool(labelled)
    yield f"{opening}."
    if flips:
        flips.sort(key=lambda flip: not matches(flip[1], flip[0].label) or flip[0].label is None)
        named = (f"{r.id} ({_said(a)} → {_said(b)})" for r, a, b in flips[:_MOST_NAMED])
        yield f"Among them: {', '.join(named)}."
    if orders := list(_reversals(rows, old, new)):
        yield f"It reverses {sum(orders)} of {len(orders):,} rankings of two outputs for one task."


def _said(verdict: Verdict | None) -> str:
    return f"{verdict:.3g}" if isinstance(verdict, float) else verdict or "none"


def _way(old: Verdict | None, new: Verdict | None) -> str:
    if isinstance(old, float) and isinstance(new, float):
        return "up" if new > old else "down"
    before, after = ("a grade" if isinstance(v, float) else _said(v) for v in (old, new))
    return f"from {before} to {after}"


def _reversals(rows: Sequence[Row], old: Verdicts, new: Verdicts) -> Iterator[bool]:
    by_task = defaultdict(list)
    for row, before, after in zip(rows, old, new, strict=True):
        if isinstance(before, float) and isinstance(after, float):
            by_task[row.task].append((before, after))
    for grades in by_task.values():
        for one, other in combinations(grades[:_MOST_RANKED_IN_A_TASK], 2):
            yield (one[0] - other[0]) * (one[1] - other[1]) < 0
