"""Accounts of the labels: each is a set of values, and pays in evidence for what it adds."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import log
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from gaugeblock.rules.expressions import Numbers
from gaugeblock.rules.values import Priority, Values, margin
from gaugeblock.search.values.testimony import Testimony
from gaugeblock.stats.logistic import fit_logistic

ODDS_TO_ADD = 3.0
"""A less simple account has to be this much likelier, after paying for the choices it had."""
# A veto is a strong thing to put in a person's mouth, and the search tries many.
_ODDS_FOR_AN_UNSUGGESTED_CLAUSE = 10.0
_CUTS = 8
_SCREENING_STEEPNESS = (15.0,)


class Clause(NamedTuple):
    """A veto or a priority, whose threshold is still to be found."""

    kind: Literal["veto", "priority"]
    dimension: str

    def __str__(self) -> str:
        return f"a {self.kind} on {self.dimension}"

    def added(self, values: Values, cut: float) -> Values:
        if self.kind == "veto":
            return replace(values, vetoes=values.vetoes | {self.dimension: cut})
        return replace(values, priorities=(*values.priorities, Priority(self.dimension, cut)))


class Account(NamedTuple):
    name: str
    values: Values
    merit: float
    """Its log evidence over that of chance, less its price."""


def open_clauses(said: Testimony, values: Values) -> list[Clause]:
    taken = {*values.vetoes, *(one.dimension for one in values.priorities)}
    names = [name for name in said.readings.names if name not in taken]
    priorities = [Clause("priority", name) for name in names if said.kind == "pairwise"]
    return [*(Clause("veto", name) for name in names), *priorities]


def tried(said: Testimony, values: Values, clause: Clause, credit: float) -> tuple[float, Values]:
    """The log odds for a clause, having paid for its threshold, and the values with it."""
    design = said.design(values)[:, said.exercised()]

    def screen(cut: float) -> float:
        rulings = clause.added(values, cut).rulings(said.readings)
        return said.fit(design, rulings, credit, _SCREENING_STEEPNESS).log_evidence

    def evidence(one: Values) -> float:
        """Under free weights or equal ones, so that a clause cannot win by a poor rival."""
        rulings, mean = one.rulings(said.readings), design.sum(axis=1) / (design.shape[1] or 1)
        return max(said.fit(d, rulings, credit).log_evidence for d in (design, mean[:, None]))

    if not (cuts := _cuts(said, clause)):
        return -np.inf, values
    found: dict[int, float] = {}
    low, high, step = 0, len(cuts), 0
    while step != 1:
        step = max(1, (high - low) // _CUTS)
        found |= {at: screen(cuts[at]) for at in range(low, high, step)}
        best = max(found, key=found.__getitem__)
        low, high = max(best - step + 1, 0), min(best + step, len(cuts))
    added = clause.added(values, cuts[best])
    return evidence(added) - evidence(values) - log(min(len(cuts), 2 * _CUTS)), added


def _cuts(said: Testimony, clause: Clause) -> list[float]:
    """Round numbers between the figures that were seen."""
    levels = said.readings.of(clause.dimension)
    figures = levels.ravel() if clause.kind == "veto" else np.append(abs(margin(levels)), 0)
    seen = np.unique(figures[~np.isnan(figures)].round(9))
    return [_round_between(*both) for both in pairwise(seen)]


def _round_between(low: float, high: float) -> float:
    roundings = (round(float(low + high) / 2, places) for places in range(11))
    return next((number for number in roundings if low < number < high), float(high))


def with_clauses(said: Testimony, values: Values, tell: Callable[[str], None]) -> Values:
    """Add vetoes and priorities, one by one, for as long as one earns its price."""
    while clauses := open_clauses(said, values):
        credit = said.credit(values)
        trials = {clause: tried(said, values, clause, credit) for clause in clauses}
        best = max(clauses, key=lambda clause: round(trials[clause][0], 6))
        odds = trials[best][0] - log(len(clauses))
        if odds < log(_ODDS_FOR_AN_UNSUGGESTED_CLAUSE):
            break
        values = trials[best][1]
        tell(f"The labels call for {best}, at odds of {in_words(odds)}.")
    return values


def in_words(log_odds: float) -> str:
    odds = np.exp(min(abs(log_odds), 10))
    figure = "over 1,000" if odds > 1000 else f"{odds:.0f}"
    return f"{figure} to 1" + (" against" if log_odds < 0 else "")


def weighings(said: Testimony, start: Values, credit: float) -> list[Account]:
    """Ways to weigh the dimensions under the start's vetoes and priorities, the best first.

    A dimension that the labels do not exercise keeps its share.
    """
    names, rulings = said.readings.names, start.rulings(said.readings)
    design, told = said.design(start), said.exercised(np.isnan(rulings))
    stated = np.array([start.share(name) for name in names])
    held = stated * ~said.exercised()
    chance = said.fit(design[:, :0], np.full(len(rulings), np.nan), credit).log_evidence

    def account(name: str, shares: Numbers, evidence: float, price: float) -> Account:
        weights = held + (1 - held.sum()) * shares / shares.sum() if shares.any() else stated
        rounded = {name: round(float(w), 3) for name, w in zip(names, weights, strict=True)}
        return Account(name, replace(start, weights=rounded), evidence - chance - log(price))

    def fixed(name: str, shares: Numbers, price: float) -> Account:
        mean = design @ shares[:, None] / (shares.sum() or 1)
        return account(name, shares, said.fit(mean, rulings, credit).log_evidence, price)

    free, slopes = said.fit(design[:, told], rulings, credit), np.zeros(len(names))
    slopes[told] = free.slopes
    accounts = [
        fixed("equal weights", told.astype(float), 1),
        fixed("the weights as they are", stated * told, 1),
        *(
            fixed(f"{names[at]} alone", np.eye(len(names))[at], ODDS_TO_ADD * told.sum())
            for at in np.flatnonzero(told)
        ),
        account("a weight for each dimension", slopes, free.log_evidence, ODDS_TO_ADD),
    ]
    return sorted(accounts, key=lambda one: -round(one.merit, 6))


def calibrated(said: Testimony, values: Values, miss_cost: float | None) -> Values:
    """With the bar, the scale or the width of a tie that suits its weights."""
    means = margin(values.means(said.readings))
    free = np.isnan(values.rulings(said.readings)) & ~np.isnan(means)
    means, labels = means[free], said.labels[free]
    if said.kind == "pairwise":
        return replace(values, tie_within=_tie(means, labels))
    if not len(means):
        return values
    centre = means.mean()
    if said.kind == "graded":
        slope = max((means - centre) @ labels / (len(means) * means.var() + 1e-12), 0)
        low = round(float(labels.mean() - slope * centre), 3)
        ends = float(said.labels.min()), float(said.labels.max())
        return replace(values, scale=(low, round(low + max(float(slope), 1e-3), 3)), within=ends)
    design = np.column_stack([means - centre, np.ones(len(means))])
    (slope, level), _ = fit_logistic(design, labels, np.zeros(2), np.diag([50.0, 10.0]) ** 2)
    # The odds of a pass from which passing serves the objective.
    odds = miss_cost or said.labels.sum() / (1 - said.labels).sum()
    bar = centre + (log(odds) - level) / max(slope, 1e-6)
    return replace(values, pass_at=round(float(np.clip(bar, 0, 1)), 3))


def _tie(leads: Numbers, labels: Numbers) -> float:
    order = np.argsort(abs(leads))
    gaps, leads, labels = abs(leads)[order], leads[order], labels[order]
    gains = np.cumsum((labels == 0.5).astype(int) - (labels == (1 + np.sign(leads)) / 2))
    ends = np.flatnonzero(np.diff(gaps) > 0)
    if not len(ends) or gains[ends].max() <= 0:
        return 0.0
    best = ends[gains[ends].argmax()]
    return _round_between(gaps[best], gaps[best + 1])


def other_bars(values: Values) -> Sequence[Values]:
    """The values under other pass marks, the nearest first."""
    if (bar := values.pass_at) is None:
        return []
    bars = sorted((at / 100 for at in range(101)), key=lambda other: abs(other - bar))
    return [replace(values, pass_at=other) for other in bars]
