"""Tests for a lean or a weakness, each over all the cases and within each slice."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gaugeblock.core.cases import Row
from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.findings import LEVEL, Finding
from gaugeblock.engine.audit.groups import members, named_by
from gaugeblock.stats.agreement import residuals
from gaugeblock.stats.clustered import Array
from gaugeblock.stats.contrast import contrast, two_sided
from gaugeblock.stats.mean import Mean

Measure: TypeAlias = Callable[[NDArray[np.intp]], Mean | None]
"""A lean among some of the rows, which is zero for a fair judge."""

# Of a test's level, the part that is spent on looking within slices.
_FOR_SLICES = 0.2
_MOST_CASES = 5
_RELEASE = re.compile(r"[-_@:](\d{4}[-\d]{0,40}|latest)$")


def lean(
    kind: str,
    rows: Sequence[Row],
    measure: Measure,
    word: Callable[[Interval], str],
    shows: Array,
) -> Iterator[Finding]:
    """One test, if there is anything to test. `shows` is the way in which each row leans."""
    places = np.arange(len(rows))
    if (mean := measure(places)) is None:
        return
    p_value, where, aside = two_sided(mean), None, ""
    slices = members(named_by(rows, "slice"))
    within = {name: found for name, at in slices.items() if (found := measure(at))}
    if len(within) > 1:
        chance, worst = min((two_sided(found), name) for name, found in within.items())
        overall, local = p_value / (1 - _FOR_SLICES), chance * len(within) / _FOR_SLICES
        p_value = min(1.0, overall, local)
        rest = measure(np.setdiff1d(places, slices[worst])) if local <= LEVEL else None
        if rest and _stands_apart(within[worst], rest):
            where, aside = worst, f" That is in the slice “{worst}” only."
        elif overall > LEVEL:
            aside = f" That is in the slice “{worst}”; in the others it is unclear."
        if aside:
            mean, places = within[worst], slices[worst]
    if p_value > LEVEL:
        yield Finding(kind=kind, summary="", p_value=p_value)
        return
    effect = mean.interval()
    showing = places[shows[places] * effect.estimate > 0][:_MOST_CASES]
    yield Finding(
        kind=kind,
        summary=word(effect) + aside,
        effect=effect,
        p_value=p_value,
        slice=where,
        cases=[rows[at].id for at in showing],
    )


def _stands_apart(inside: Mean, rest: Mean) -> bool:
    """The other slices show no lean, and it is not for want of cases."""
    others = rest.interval()
    return others.low <= 0 <= others.high and not others.low <= inside.estimate <= others.high


def weak_slices(marked: Marked) -> Iterator[Finding]:
    """The weakest slice against the rest and, if it stands out, the next against what is left."""
    slices, credits = members(named_by(marked.rows, "slice")), marked.credits
    if credits is None:
        return
    # Within each class, so that a slice is not blamed for its mix of classes.
    strata = np.zeros(len(marked)) if marked.kind == "pairwise" else marked.strata
    rest, p_value = np.full(len(marked), -1), 0.0
    while slices:
        gaps = {}
        for name, at in slices.items():
            sides = rest.copy()
            sides[at] = 1
            if gap := contrast(credits, sides, strata, marked.tasks):
                gaps[name] = gap
        if not gaps:
            return
        chance, name = min((gap.negated().p_value(), name) for name, gap in gaps.items())
        if (p_value := max(p_value, min(1.0, chance * len(gaps)))) > LEVEL:
            yield Finding(kind="weak_slice", summary="", p_value=p_value)
            return
        at = slices.pop(name)
        rest[at] = 0
        worst = sorted(at, key=lambda place: credits[place])[:_MOST_CASES]
        yield Finding(
            kind="weak_slice",
            summary=f"It agrees with the labels less in the slice “{name}”: "
            f"{credits[at].mean():.2f}, against {credits[rest < 0].mean():.2f} in the "
            f"{plural(len(slices), 'better slice')}.",
            effect=gaps[name].interval(),
            p_value=p_value,
            slice=name,
            cases=[marked.rows[place].id for place in worst],
        )


def length_preference(marked: Marked) -> Iterator[Finding]:
    lengths = np.array([[len(text) for text in row.case.outputs] for row in marked.rows], float)
    if marked.kind == "pairwise":
        sides = np.sign(lengths[:, 0] - lengths[:, 1])
    else:
        # Long for its label and its slice, since slices differ in length and in much else.
        sides, alike = np.zeros(len(marked)), defaultdict(list)
        for at, key in enumerate(zip(marked.strata, named_by(marked.rows, "slice"), strict=True)):
            alike[key].append(at)
        for places in alike.values():
            sizes = lengths[places, 0]
            if np.ptp(sizes):
                middle = np.median(sizes)
                sides[places] = np.where((sizes > middle) | (sizes == sizes.max()), 1, -1)
    return _preference("length_preference", marked, sides, "longer", "shorter")


def self_preference(marked: Marked, models: Collection[str]) -> Iterator[Finding]:
    """`models` are the names that the judge goes by."""
    own = {_family(model.rpartition("/")[2]) for model in models} - {""}

    def is_own(systems: Sequence[str]) -> Array:
        known = {s: not own.isdisjoint(map(_family, s.split("/"))) for s in set(systems)}
        return np.array([known[system] for system in systems], float)

    if marked.kind == "pairwise":
        first, second = (is_own(named_by(marked.rows, side)) for side in ("system_a", "system_b"))
        sides = first - second
    else:
        systems = [row.system for row in marked.rows]
        sides = (2 * is_own(systems) - 1) * [bool(system) for system in systems]
    return _preference("self_preference", marked, sides, "its own model's", "other models'")


def _family(model: str) -> str:
    return re.sub(r"[\W_]", "", _RELEASE.sub("", model.casefold()))


def _preference(kind: str, marked: Marked, sides: Array, one: str, other: str) -> Iterator[Finding]:
    """Whether outputs with equal labels fare differently on the two sides."""
    values = marked.values
    if marked.gives == "graded" and not np.isnan(values).all():
        span = np.nanmax(values) - np.nanmin(values) or 1
        values = np.clip(0.5 + residuals(values, marked.truths) / span, 0, 1)

    def measure(at: NDArray[np.intp]) -> Mean | None:
        return contrast(values[at], sides[at], marked.strata[at], marked.tasks_at(at))

    def word(effect: Interval) -> str:
        liked, disliked = (one, other) if effect.estimate > 0 else (other, one)
        unit = {"pass_fail": "in pass rate", "pairwise": "in win rate", "graded": "of its scale"}
        return (
            f"At equal labels it favours {liked} outputs over {disliked} ones, "
            f"by {abs(effect.estimate):.2f} {unit[marked.gives]}."
        )

    errors = (
        residuals(values, marked.truths)
        if marked.credits is None
        else marked.values - marked.truths
    )
    return lean(kind, marked.rows, measure, word, sides * errors)
