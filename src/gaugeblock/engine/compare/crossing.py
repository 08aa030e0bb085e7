"""From verdicts to the table that `compare` prints and every promotion record holds."""

import re
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np
from msgspec.structs import asdict

from gaugeblock.core.cases import Row
from gaugeblock.engine.compare.cells import decompose
from gaugeblock.engine.compare.marks import Crossed, Positions, State, System, coded
from gaugeblock.engine.compare.ranking import flip_set, leaderboards
from gaugeblock.engine.compare.results import (
    AGES,
    Crossing,
    Decomposition,
    Layer,
    Pair,
    Unjudged,
)
from gaugeblock.rules.floors import matches
from gaugeblock.stats.changes import change_interval

MOST_SYSTEMS = 100
LAYERS = ("floor", "bridge", "challenge", "regression")

_AGE_WORDS = {
    -1: {"old", "before", "baseline", "previous", "incumbent"},
    1: {"new", "after", "candidate", "evolved", "challenger"},
}


def by_system(rows: Sequence[Row], at: Positions) -> dict[str, Positions]:
    """The rows' positions `at`, by system. Of two systems, the old one comes first."""
    names = [row.system for row in rows]
    if len(set(names)) < 2:
        return dict.fromkeys(names[:1], at)
    codes, firsts = coded(names)
    parts = np.split(at[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    return dict(sorted(zip(firsts, parts, strict=True), key=lambda named: _age(named[0])))


def _age(name: str) -> tuple[int, list[str]]:
    """By what the name says, or else in natural order."""
    words = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    said = sum(age for age, usual in _AGE_WORDS.items() if not usual.isdisjoint(words))
    return said, [word.zfill(20) if word.isdigit() else word for word in words]


def names_tell_age(one: str, other: str) -> bool:
    """As `old` and `new` do, or `v9` and `v10`."""
    return _age(one)[0] != _age(other)[0] or re.split(r"\d+", one) == re.split(r"\d+", other)


def cross(sides: Sequence[System], ranked: Sequence[System], outputs: System) -> Crossing:
    """
    Args:
        sides: The old system and the new, the only one, or none if there are many.
        ranked: The systems for the leaderboards.
        outputs: Every output once, with any verdict that an identical output lends it.
    """
    crossed = outputs.crossed
    if sides:
        table = decompose(sides[0], sides[-1])
    else:
        pooled = decompose(outputs, outputs)
        table = Decomposition(tasks=pooled.tasks, ruler=pooled.ruler, task_set=pooled.task_set)
    ranked = largest(ranked)
    flips, pairs = flip_set(ranked)
    bridge = None if crossed.old is crossed.new else layer(crossed, outputs.rows)
    return Crossing(
        **asdict(table),
        systems=[side.name for side in sides],
        incomparable=crossed.incomparable,
        bridge=bridge if bridge and bridge.judged else None,
        leaderboards=leaderboards(ranked),
        pairs=pairs,
        flips=flips,
        unjudged=[entry for system in sides or [outputs] for entry in _unjudged(system)],
    )


def largest(systems: Sequence[System]) -> list[System]:
    return sorted(systems, key=lambda system: -len(system.rows))[:MOST_SYSTEMS]


def _unjudged(system: System) -> Iterator[Unjudged]:
    crossed = system.crossed
    for age, marks in list(zip(AGES, crossed.rulers, strict=True))[crossed.old is crossed.new :]:
        states = marks.states[system.rows]
        for state, cases in zip(State, np.bincount(states).tolist(), strict=False):
            if cases and state != State.OK:
                example = marks.reasons[system.rows[np.argmax(states == state)]]
                yield Unjudged(system.name, age, state.name.lower(), cases, example)


def layer(crossed: Crossed, at: Positions, rows: Sequence[Row] = ()) -> Layer:
    """The cases that both rulers judged or, if there are none, those that each did.

    Args:
        rows: With their labels, if those are open.
    """
    both = at[(crossed.old.ok & crossed.new.ok)[at]]
    cases = crossed.system("", both if len(both) else at)
    means = cases.means((0, 1))
    can_move = len(both) and not crossed.incomparable and crossed.old is not crossed.new
    labelled = at[[rows[one].label is not None for one in at]] if rows else at[:0]
    asked = [labelled[marks.states[labelled] != State.MISSING] for marks in crossed.rulers]
    accuracies = [
        fmean(map(matches, marks.verdicts(its), [rows[one].label for one in its]))
        if len(its)
        else None
        for marks, its in zip(crossed.rulers, asked, strict=True)
    ]
    return Layer(
        len(at),
        Pair(cases.score(0), cases.score(1)),
        Pair(*accuracies),
        len(both),
        int(crossed.differing[both].sum()),
        change_interval(means[0], means[1], crossed.bounds[1]) if can_move else None,
    )


def layers(
    crossed: Crossed, rows: Sequence[Row], declared: Sequence[str | None]
) -> dict[str, Layer]:
    """Each anchor layer on its own. Their labels are never sealed."""
    return {
        name: layer(crossed, np.flatnonzero([one == name for one in declared]), rows)
        for name in LAYERS
    }
