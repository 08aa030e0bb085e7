"""The development labels, as the search meets them. There is one anchor for each kind of label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gaugeblock.checks.bench import Excerpt
from gaugeblock.core.cases import Kind
from gaugeblock.rules import Detector, Expression, Grade, PassFail, Prefer
from gaugeblock.rules.expressions import Mask, Numbers
from gaugeblock.rules.metrics import under_root
from gaugeblock.search.development import Development
from gaugeblock.stats.agreement import correlation
from gaugeblock.stats.logistic import sigmoid


class Agreement(NamedTuple):
    """Agreement with a target, of at most `spoken`: the share that was not abstained on."""

    earned: float
    spoken: float


class Assessment(NamedTuple):
    labels: Agreement
    consensus: Agreement
    tells_apart: bool
    """False if it passes, fails or abstains on everything."""


Scorer: TypeAlias = Callable[[Expression], Assessment]


class Anchor:
    """Reads any label as how bad an output is: 1 for a drawback, 0 for clean, NaN for unknown."""

    def __init__(self, data: Development, root: tuple[Detector, ...] = ()) -> None:
        self.data = data
        self.bench = data.batch.bench
        self.root = root
        self.badness = self._badness()
        self.labelled: Mask = ~np.isnan(self.badness)
        self.bad: Mask = self.badness > 0.5
        self.good: Mask = self.badness < 0.5

    def _badness(self) -> Numbers:
        raise NotImplementedError

    def metric(self, expression: Expression) -> PassFail | Prefer | Grade:
        raise NotImplementedError

    def scorer(self, consensus: Numbers, detectors: Sequence[Detector]) -> Scorer:
        """For expressions of `detectors`. `consensus` is each output's log odds of a drawback."""
        raise NotImplementedError

    def label_weight(self, predicted: Numbers) -> float:
        """How much one labelled output tells, beside a pass/fail label, given a first fit."""
        return 1.0

    def flagged(self, expression: Expression) -> Mask:
        """The outputs that it takes for bad."""
        return self.metric(expression).findings(self.bench).drawback

    def errors(self, fires: Mask) -> int:
        return int((self.bad & ~fires).sum() + (self.good & fires).sum())

    def _coded(self, codes: dict[str | float | None, float]) -> Numbers:
        return np.array([codes.get(label, np.nan) for label in self.data.labels])


def _scorer(credits: list[Numbers], verdicts: Callable[[Expression], Mask]) -> Scorer:
    """`credits[target][verdict, case]` is what that verdict on that case earns."""
    at_stake = [np.broadcast_to(credit.sum(axis=0), credit.shape) for credit in credits]
    first, last = np.zeros((2, *credits[0].shape))
    first[0] = last[-1] = 1
    rows = [credits[0], at_stake[0], credits[1], at_stake[1], first, last]
    table = np.array([row.ravel() for row in rows])

    def score(expression: Expression) -> Assessment:
        sums = table.dot(verdicts(expression).ravel().astype(float)).tolist()
        return Assessment(Agreement(*sums[:2]), Agreement(*sums[2:4]), min(sums[4:]) > 0)

    return score


class PassFailAnchor(Anchor):
    def _badness(self) -> Numbers:
        return self._coded({"fail": 1, "pass": 0})

    def metric(self, expression: Expression) -> PassFail:
        return PassFail(root=self.root, expression=expression)

    def scorer(self, consensus: Numbers, detectors: Sequence[Detector]) -> Scorer:
        doubt = sigmoid(consensus)
        credits = [self._recalls(self.bad, self.good), self._recalls(doubt, 1 - doubt)]
        # Outputs on which every detector agrees get one verdict from any expression, so one of
        # them can stand for all. The cost of a candidate then barely grows with the data.
        opinions = np.vstack([self.bad, *(d.ballot(self.bench) for d in (*self.root, *detectors))])
        _, firsts, alike = np.unique(np.packbits(opinions.T, axis=1), True, True, axis=0)
        merged = [np.array([np.bincount(alike.ravel(), row) for row in c], float) for c in credits]
        excerpt = Excerpt(self.bench, firsts.tolist())
        rooted = under_root(self.root, excerpt)
        return _scorer(merged, lambda expression: rooted(expression.ballot(excerpt)))

    def _recalls(self, bad: Mask | Numbers, good: Mask | Numbers) -> Numbers:
        """Credit that sums to the weighted mean of the two classes' recalls."""
        credit = np.array([bad, good], float)
        if (cost := self.data.standard.aggregation.miss_cost) is None:
            credit /= np.maximum(credit.sum(axis=1, keepdims=True), 1e-9)
        else:
            credit[0] *= cost
        credit /= credit.sum()
        return credit


class PairAnchor(Anchor):
    def label_weight(self, predicted: Numbers) -> float:
        # A pair's two outputs share one label.
        return 0.5

    def _badness(self) -> Numbers:
        first = self._coded({"a": 0, "tie": 0.5, "b": 1})
        return np.concatenate([first, 1 - first])

    def metric(self, expression: Expression) -> Prefer:
        return Prefer(root=self.root, expression=expression)

    def scorer(self, consensus: Numbers, detectors: Sequence[Detector]) -> Scorer:
        labels = np.array([self.badness[: len(self.data.labels)] == code for code in (0, 0.5, 1)])
        first, second = consensus.reshape(2, -1)
        wins = sigmoid((second - first) / 2)
        # Ties are expected as often as in the labels, and where the consensus is least sure.
        unsure = wins * (1 - wins) + 1e-9
        ties = np.minimum(1, labels[1].sum() / labels.sum() * unsure / unsure.mean())
        expected = np.array([(1 - ties) * wins, ties, (1 - ties) * (1 - wins)])

        def verdicts(expression: Expression) -> Mask:
            lead, known = self.metric(expression).lead(self.bench)
            return np.array([lead > 0, lead == 0, lead < 0]) & known

        return _scorer([labels / labels.sum(), expected / expected.sum()], verdicts)


class GradeAnchor(Anchor):
    def __init__(self, data: Development, root: tuple[Detector, ...] = ()) -> None:
        super().__init__(data, root)
        # The median of a few levels often falls among good outputs, as between 4 and 5.
        mean = self._grades[self.labelled].mean() if self.labelled.any() else np.nan
        self.bad, self.good = self._grades < mean, self._grades > mean

    def label_weight(self, predicted: Numbers) -> float:
        """Grades scatter less than coin flips do, and the less, the more each one tells."""
        if not len(predicted):
            return 1.0
        scatter = np.mean((self.badness[self.labelled] - predicted) ** 2)
        return float(np.clip(np.mean(predicted * (1 - predicted)) / (2 * scatter + 1e-9), 1, 20))

    def _badness(self) -> Numbers:
        """Each grade's rank, from the top, as a share."""
        self._grades = np.array([np.nan if g is None else g for g in self.data.labels], float)
        given = np.sort(self._grades[~np.isnan(self._grades)])
        ranks = np.searchsorted(given, self._grades) + np.searchsorted(given, self._grades, "right")
        return np.where(np.isnan(self._grades), np.nan, 1 - ranks / max(2 * len(given), 1))

    def metric(self, expression: Expression) -> Grade:
        """The line through the labels, kept within the grades that they use."""
        unscaled = Grade(root=self.root, expression=expression, best=1, worst=0)
        severity, grades = unscaled.severity(self.bench)[self.labelled], self._grades[self.labelled]
        slope = np.cov(severity, grades, bias=True)[0, 1] / max(severity.var(), 1e-9)
        ends = grades.mean() + slope * (np.array([0, 1]) - severity.mean())
        best, worst = ends.round(2).tolist()
        within = float(grades.min()), float(grades.max())
        return Grade(root=self.root, expression=expression, best=best, worst=worst, within=within)

    def flagged(self, expression: Expression) -> Mask:
        """Those graded nearer the bad outputs than the good, whatever fired."""
        if not (self.bad.any() and self.good.any()):
            return super().flagged(expression)
        line = (self._grades[self.bad].mean() + self._grades[self.good].mean()) / 2
        return np.array(self.metric(expression).verdicts(self.bench), float) < float(line)

    def scorer(self, consensus: Numbers, detectors: Sequence[Detector]) -> Scorer:
        everything = np.ones(len(self.bench), bool)

        def score(expression: Expression) -> Assessment:
            unscaled = Grade(root=self.root, expression=expression, best=1, worst=0)
            severity, spoke = unscaled.severity(self.bench), unscaled.findings(self.bench).spoke

            def against(target: Numbers, among: Mask) -> Agreement:
                used = among & spoke
                share = used.sum() / among.sum()
                return Agreement(share * (1 + correlation(severity[used], target[used])) / 2, share)

            tells_apart = bool(spoke.any() and np.ptp(severity[spoke]))
            return Assessment(
                against(self.badness, self.labelled), against(consensus, everything), tells_apart
            )

        return score


ANCHORS: dict[Kind, type[Anchor]] = {
    "pass_fail": PassFailAnchor,
    "pairwise": PairAnchor,
    "graded": GradeAnchor,
}
