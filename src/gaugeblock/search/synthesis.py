"""From failures to new detectors: cluster, fit a family's parameters, pass the birth gate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from itertools import chain, pairwise
from math import exp, lgamma

import numpy as np

from gaugeblock.checks import CHECKS, Trust
from gaugeblock.checks.text.form import phrases
from gaugeblock.rules import Detector
from gaugeblock.rules.expressions import Mask, Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.search.catalogue import Catalogue, Gauge, between, cuts, gauge

_SMALLEST_CLUSTER = 2
_MOST_CUTS = 24
_UNUSUAL = 0.7
_TRUSTED_RIVALS = 4


@dataclass(frozen=True)
class Cluster:
    """Outputs that seem to fail in the same way."""

    failure: str
    misses: Mask
    """Labelled bad, yet passed."""
    gaps: Mask
    """Unlabelled, and the pool is silent or split."""
    all_misses: Mask
    """Of every class."""

    def __str__(self) -> str:
        return f"{self.members.sum()} “{self.failure}” {'misses' if self.is_anchored else 'gaps'}"

    @property
    def members(self) -> Mask:
        """What a detector for this cluster has to catch. Labels outrank guesses."""
        return self.misses if self.is_anchored else self.gaps

    @property
    def is_anchored(self) -> bool:
        return int(self.misses.sum()) >= _SMALLEST_CLUSTER


@dataclass(frozen=True)
class BirthGate:
    least_coverage: float = 0.5
    most_false_alarms: float = 0.15
    """On outputs labelled good. Not zero, because labels are noisy too."""
    most_chance: float = 0.05
    """That the best of all that were tried fits the labels by luck."""


class Synthesiser:
    def __init__(self, anchor: Anchor, catalogue: Catalogue, gate: BirthGate) -> None:
        self._anchor, self._gate = anchor, gate
        self._gauges = catalogue.gauges
        self._may_quote = catalogue.allows(CHECKS["text.phrase"])

    def clusters(self, misses: Mask, gaps: Mask) -> Iterator[Cluster]:
        """Put each output in every failure class whose checks read it as unusual."""
        for failure, unusual in self._unusual.items():
            cluster = Cluster(failure, misses & unusual, gaps & unusual, misses)
            if cluster.members.sum() >= _SMALLEST_CLUSTER:
                yield cluster
        # A phrase has no reading until it is chosen, so it is sought among all the misses.
        if self._may_quote and misses.sum() >= _SMALLEST_CLUSTER:
            yield Cluster("phrase", misses, np.zeros_like(gaps), misses)

    def sole_explanation(self, most_errors: int) -> tuple[Detector, Cluster] | None:
        """An untrusted detector that alone fits the labels, with at most so many errors.

        An incumbent that has pieced the labels together leaves no misses to find one by.
        """
        bad = self._anchor.bad

        def errors(found: tuple[Detector, Cluster]) -> int:
            return self._anchor.errors(found[0].findings(self._anchor.bench).drawback)

        wholes = [
            Cluster(c.failure, bad, c.gaps, bad) for c in self.clusters(bad, np.zeros_like(bad))
        ]
        fitted = [(d, c) for c in wholes if (d := self.fit(c)) and not self.is_trusted(d)]
        best = min(fitted, key=errors, default=None)
        return best if best and errors(best) <= most_errors else None

    @cached_property
    def _unusual(self) -> dict[str, Mask]:
        anchor = self._anchor
        baseline = anchor.good if anchor.good.any() else ~anchor.bad
        classes: dict[str, Mask] = defaultdict(lambda: np.zeros(len(anchor.bench), bool))
        for found in self._gauges:
            values = self._values(found)
            usual = np.sort(values[baseline & ~np.isnan(values)])
            above = np.searchsorted(usual, values, "left") > _UNUSUAL * len(usual)
            below = np.searchsorted(usual, values, "right") < (1 - _UNUSUAL) * len(usual)
            classes[found.check.failure] |= (above | below) & ~np.isnan(values)
        return classes

    def _values(self, found: Gauge) -> Numbers:
        return found.detector.values(self._anchor.bench)

    def fit(self, cluster: Cluster) -> Detector | None:
        """The detector of the cluster's class that best tells it from good outputs."""
        anchor = self._anchor
        gauges = [found for found in self._gauges if found.check.failure == cluster.failure]
        if cluster.failure == "phrase":
            gauges = self._phrase_gauges(cluster)

        def separation(detector: Detector) -> float:
            fires = detector.findings(anchor.bench).drawback
            # Unlabelled outputs break ties in favour of the narrower detector.
            return (
                _share(fires, cluster.members)
                - 2 * _share(fires, anchor.good)
                - float(fires.mean()) / 100
            )

        fitted = [detector for found in gauges for detector in self._candidates(found, cluster)]
        return max(fitted, key=separation, default=None)

    def _candidates(self, found: Gauge, cluster: Cluster) -> Iterator[Detector]:
        values = self._values(found)[self._anchor.good | cluster.members]
        levels = np.unique(values[~np.isnan(values)])
        thresholds = [between(low, high) for low, high in pairwise(levels[: _MOST_CUTS + 2])]
        if len(thresholds) > _MOST_CUTS:
            thresholds = list(cuts(values, tuple(np.linspace(0, 1, _MOST_CUTS))))
        for threshold in thresholds:
            if cluster.is_anchored or found.trust:
                yield found.at(threshold)
            # Only labels can say that the other end is the bad one, as with a toxicity score.
            if cluster.is_anchored and (found.low_is_bad or not found.trust):
                yield found.at(threshold, reverse=True)

    @cached_property
    def _phrases(self) -> dict[int, set[str]]:
        cases = self._anchor.bench.cases
        return {
            at: set(phrases(cases[at])) for at in np.flatnonzero(self._anchor.labelled).tolist()
        }

    def _tally(self, among: Mask) -> Counter[str]:
        return Counter(chain.from_iterable(said for at, said in self._phrases.items() if among[at]))

    def _phrase_gauges(self, cluster: Cluster) -> list[Gauge]:
        """The phrases most typical of the cluster, and most typical of good outputs."""
        good = self._anchor.good
        inside, outside = self._tally(cluster.misses), self._tally(good)
        sizes = int(cluster.misses.sum()), max(1, int(good.sum()))
        contrast = {
            p: inside.get(p, 0) / sizes[0] - outside.get(p, 0) / sizes[1]
            for p in {*inside, *outside}
        }
        # Among equals, two words say more than one and generalise better than three.
        ranked = nsmallest(5, contrast, lambda p: (-abs(contrast[p]), abs(p.count(" ") - 1), p))
        return [gauge("text.phrase", Trust.NONE, text=text) for text in ranked]

    def refusal(self, detector: Detector, cluster: Cluster) -> str | None:
        """Why the birth gate turns a detector away, if it does."""
        fires = detector.findings(self._anchor.bench).drawback
        if _share(fires, cluster.members) < self._gate.least_coverage:
            return "it misses most of its cluster"
        if _share(fires, self._anchor.good) > self._gate.most_false_alarms:
            return "it fires on good outputs"
        if not self.is_trusted(detector) and not self.is_proven(detector, cluster):
            return "chance would explain it"
        return None

    def is_trusted(self, detector: Detector) -> bool:
        """Whether it only moves the threshold of a check that was trusted beforehand."""
        reading = (detector.gauge, detector.below is not None)
        return any(g.trust and (g.detector.gauge, g.low_is_bad) == reading for g in self._gauges)

    def is_proven(self, detector: Detector, cluster: Cluster) -> bool:
        """Fisher's exact test on misses and good outputs, allowing for all that were tried."""
        fires, among = (
            detector.findings(self._anchor.bench).drawback,
            cluster.all_misses | self._anchor.good,
        )
        bad, good = int(cluster.all_misses.sum()), int(self._anchor.good.sum())
        hits, fired = int(fires[cluster.all_misses].sum()), int(fires[among].sum())
        p_value = sum(
            exp(_log_ways(bad, k) + _log_ways(good, fired - k) - _log_ways(bad + good, fired))
            for k in range(hits, min(bad, fired) + 1)
        )
        rivals = _TRUSTED_RIVALS if self.is_trusted(detector) else 2 * len(self._gauges)
        if detector.check == "text.phrase":
            said = self._tally(among).values()
            rivals += sum(hits <= n <= bad or hits <= bad + good - n <= bad for n in said)
        return rivals * p_value <= self._gate.most_chance


def _log_ways(things: int, chosen: int) -> float:
    return lgamma(things + 1) - lgamma(chosen + 1) - lgamma(things - chosen + 1)


def _share(fires: Mask, among: Mask) -> float:
    return float(fires[among].mean()) if among.any() else 0.0
