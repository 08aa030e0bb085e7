"""Verdicts and scores that other judges left in `judge.*` columns."""

from collections.abc import Sequence
from functools import lru_cache

from gaugeblock.checks.base import Family, Fault, Reading, Result, excerpt
from gaugeblock.checks.bench import cases
from gaugeblock.core.cases import SWAPPED_SUFFIX, Case
from gaugeblock.core.verdicts import parse_verdict, worth

RECORDED = Family("recorded", suits=lambda case: False)


def judges(among: Sequence[Case]) -> list[str]:
    """The columns that hold verdicts or scores, each name standing for both of its orders."""
    columns = {column.removesuffix(SWAPPED_SUFFIX) for case in among for column in case.columns}
    return sorted(c for c in columns if any(score(case, c) is not None for case in among))


def score(case: Case, name: str) -> float | None:
    """A judge's score for an output, or for the first of a pair, averaged over both orders."""
    first = _score(case.columns.get(name))
    second = _score(case.columns.get(name + SWAPPED_SUFFIX))
    return first if second is None else second if first is None else (first + second) / 2


def lean(case: Case, value: float, centre: float) -> float:
    """How far a score favours this output. In a pair, what favours one counts against the other."""
    return centre - value if case.side == "b" else value - centre


def _said(case: Case, name: str, value: float) -> str:
    if case.side and value in (0, 1):
        return f"{name} prefers {'a' if value else 'b'}"
    return f"{name} gives {value:g}"


@lru_cache(maxsize=1024)
def _score(cell: str | float | None) -> float | None:
    try:
        verdict = parse_verdict(cell)
    except ValueError:
        return None
    return None if verdict is None else float(worth(verdict))


@RECORDED.check(cases, failure="judged poor", settings={"column": str})
def judge(case: Case, column: str) -> Result:
    """One judge's score: 1 for a pass or a win, 0 for a fail or a loss, or its own number."""
    value = score(case, column)
    if value is None and column in case.columns:
        return Fault(f"{column} holds “{excerpt(str(case.columns[column]))}”, which is no verdict")
    if value is None:
        return None
    return Reading(1 - value if case.side == "b" else value, _said(case, column, value))


@RECORDED.check(
    cases,
    failure="judged poor",
    settings={"weights": dict[str, float], "centres": dict[str, float]},
)
def panel(case: Case, weights: dict[str, float], centres: dict[str, float]) -> Result:
    """The weighted sum of how far each judge's score lies above its centre."""
    scores = {name: value for name in weights if (value := score(case, name)) is not None}
    if not scores:
        return None
    pulls = {
        name: weights[name] * lean(case, scores[name], centres.get(name, 0.5)) for name in scores
    }
    harshest = sorted(pulls, key=pulls.__getitem__)[:3]
    evidence = ", ".join(_said(case, name, scores[name]) for name in harshest)
    return Reading(round(sum(pulls.values()), 9), evidence)
