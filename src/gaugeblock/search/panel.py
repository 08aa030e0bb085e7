"""Signed weights for a panel of recorded judges."""

from typing import NamedTuple

import numpy as np

from gaugeblock.checks.recorded import lean, score
from gaugeblock.rules.expressions import Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.search.consensus import Voters, weigh

_LONE_JUDGE_WEIGHT = 2.5
_MOST_MEMBERS = 20
_ENOUGH_EXPLAINED = 0.997


class PanelFit(NamedTuple):
    weights: dict[str, float]
    """Heaviest first."""
    centres: dict[str, float]
    odds: float
    strength: float
    """The log odds between an output that it rates low and one that it rates high."""


def panel_voters(anchor: Anchor, names: list[str]) -> tuple[Voters, Numbers, Numbers]:
    """The judges on one scale, with the centre and the range that put each there."""
    scores = np.array([[score(case, name) for name in names] for case in anchor.bench.cases], float)
    centres = np.nanmean(scores, axis=0)
    if anchor.data.kind == "pairwise":
        is_a_share = (np.nanmin(scores, axis=0) >= 0) & (np.nanmax(scores, axis=0) <= 1)
        centres[is_a_share] = 0.5
    signs = np.array([lean(case, 1, 0) for case in anchor.bench.cases])
    centred = np.nan_to_num(scores - centres) * signs[:, None]
    # By range, not spread: a judge that mostly hedges should not have its few verdicts magnified.
    low, high = np.nanquantile(scores, [0.01, 0.99], axis=0)
    scales = np.maximum(np.maximum(high - low, centred.std(axis=0)), 1e-9)
    standard = centred / scales
    # A few judges were each chosen for being useful; among many, any may be useless or worse.
    priors = np.full(len(names), _LONE_JUDGE_WEIGHT / (1 + (len(names) ** 2 - 1) / 9))
    # Negated, so that as everywhere in the search a high value speaks for a drawback.
    return Voters(-standard, priors, _kinship(standard)), centres, scales


def fit_panel(anchor: Anchor, names: list[str]) -> PanelFit:
    voters, centres, scales = panel_voters(anchor, names)
    found, standard = weigh(anchor, *voters), -voters.votes
    verdict = standard @ found.weights
    members = _fewest(standard, verdict)
    return PanelFit(
        {names[at]: float(f"{weight / scales[at]:.3g}") for at, weight in members.items()},
        {names[at]: float(f"{centres[at]:.4g}") for at in members},
        found.odds,
        float(np.ptp(np.quantile(verdict, [0.02, 0.98]))),
    )


def _kinship(scores: Numbers) -> Numbers:
    """A prior covariance of the weights: judges that vote alike are likely alike in worth."""
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    spreads = np.sqrt(np.maximum(variances, 1e-6))
    covariance: Numbers = (axes * spreads / spreads.mean()) @ axes.T
    return covariance


def _fewest(scores: Numbers, verdict: Numbers) -> dict[int, float]:
    """A few judges, with weights, that give almost the same verdicts as the whole panel."""
    chosen: list[int] = []
    unused, unexplained = scores, verdict
    while (
        len(chosen) < _MOST_MEMBERS and unexplained.var() > (1 - _ENOUGH_EXPLAINED) * verdict.var()
    ):
        norms = np.maximum((unused**2).sum(axis=0), 1e-6)
        best = int(np.argmax((unexplained @ unused) ** 2 / norms))
        direction = unused[:, best] / np.sqrt(norms[best])
        unexplained = unexplained - direction * (direction @ unexplained)
        unused = unused - np.outer(direction, direction @ unused)
        chosen.append(best)
    weights = np.linalg.lstsq(scores[:, chosen], verdict, rcond=None)[0]
    return dict(sorted(zip(chosen, weights.tolist(), strict=True), key=lambda kept: -abs(kept[1])))
