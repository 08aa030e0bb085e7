"""Which checks suit the development data, and the detectors that a search starts from."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from msgspec.structs import replace

from gaugeblock.checks import CHECKS, REFERENCE, Check, Fault, Trust
from gaugeblock.checks.recorded import judges
from gaugeblock.checks.text.form import SHAPES
from gaugeblock.core.errors import InputError
from gaugeblock.rules import Detector
from gaugeblock.rules.expressions import Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.search.consensus import judge_weight
from gaugeblock.search.development import Brief
from gaugeblock.search.panel import fit_panel

# Log odds that a firing detector adds before any label is seen, and how unsure that is.
_PRIORS = {
    Trust.NONE: (0, 0.5),
    Trust.HINT: (0.8, 0.4),
    Trust.STRONG: (2.5, 0.7),
    Trust.CERTAIN: (5, 1),
}
_QUANTILES = (0.3, 0.5, 0.7, 0.85)
_FINE_QUANTILES = tuple(np.linspace(0.1, 0.9, 9))
_MOST_SINGLE_JUDGES = 3


@dataclass(frozen=True)
class Gauge:
    """A check with its settings, before it has a threshold."""

    detector: Detector
    trust: Trust
    low_is_bad: bool = False

    @property
    def check(self) -> Check:
        return CHECKS[self.detector.check]

    def at(self, threshold: float, *, reverse: bool = False) -> Detector:
        if self.low_is_bad != reverse:
            return replace(self.detector, at_least=None, below=float(threshold))
        return replace(self.detector, at_least=float(threshold), below=None)


@dataclass(frozen=True)
class Seed:
    detector: Detector
    weight: float
    spread: float


def gauge(check: str, trust: Trust, low_is_bad: bool = False, **settings: Any) -> Gauge:
    return Gauge(Detector(check, at_least=1.0, settings=settings), trust, low_is_bad)


class Catalogue:
    """The gauges that can be read on this data, with the trust that each deserves here."""

    def __init__(self, anchor: Anchor, brief: Brief) -> None:
        self._anchor, self._brief = anchor, brief
        bench = anchor.bench
        sample = bench.cases[:: max(1, len(bench) // 200)]
        families = {check.family for check in CHECKS.values()}
        self._suited = {f for f in families if fmean(map(f.suits, sample)) >= 0.5}
        self._has = {
            "peers": bench.has_peers,
            "database": any(case.database for case in sample),
            "execution": anchor.data.can_execute,
            "model": brief.has_judge,
        }
        self.panel_odds = self._judges_strength = 0.0
        found = (*self._built_in(), *self._recorded(), *self._references(), *self._own())
        self.gauges = [found_one for found_one in found if self.allows(found_one.check)]

    def allows(self, check: Check) -> bool:
        is_excluded = check.aliases.intersection(self._brief.without)
        return not is_excluded and all(self._has[need] for need in check.needs)

    def offers(self, detector: Detector) -> bool:
        return self.allows(CHECKS[detector.check])

    def root(self) -> tuple[Detector, ...]:
        """The root checks, less any that condemns an output labelled good."""
        fixed = [found.at(1) for found in self.gauges if found.check.root]
        bench, good = self._anchor.bench, self._anchor.good
        is_absolute = self._anchor.data.kind == "pass_fail"
        return tuple(
            d for d in fixed if not (is_absolute and d.findings(bench).drawback[good].any())
        )

    def seeds(self) -> Iterator[Seed]:
        strengths = {
            d.key: judge_weight(self._anchor, d.values(self._anchor.bench))[0]
            for d in self._brief.detectors
            if d.check == "model.prompt"
        }
        is_judged = max([self._judges_strength, *strengths.values()]) >= _PRIORS[Trust.STRONG][0]
        for done, found in enumerate(self.gauges):
            self._brief.progress("Trying checks", done, len(self.gauges))
            weight, spread = _PRIORS[found.trust]
            if found.check.failure == "judged poor" and found.trust:
                # A judge may be anything from an oracle to a coin, so labels set its weight.
                weight = strengths.get(found.detector.key, self._judges_strength)
            elif is_judged and found.check.family.general and not found.check.root:
                # A good judge has read the text too, so less is left for these to find.
                weight, spread = weight / 2, spread / 2
            detectors = self._starting_points(found)
            if (
                found.trust is Trust.CERTAIN
                and np.isnan(found.detector.values(self._anchor.bench)).mean() > 0.5
            ):
                self._brief.note(
                    f"{found.check.name} had nothing to go on for most outputs. "
                    f"It reads: {found.check.summary}"
                )
            # One check's thresholds share its weight; fixed ones each say something of their own.
            share = len(detectors) ** (0.5 if found.check.fires_at else 1)
            for detector in detectors:
                yield Seed(detector, weight / share, spread / len(detectors) ** 0.5)

    def _starting_points(self, found: Gauge) -> list[Detector]:
        check = found.check
        if not found.trust and (check.family not in self._suited or check.settings):
            # It has to earn its place at the birth gate.
            return []
        if check.fires_at:
            return [found.at(threshold) for threshold in check.fires_at]
        values = found.detector.values(self._anchor.bench)
        directions = [False] if found.trust else [False, True]
        halves = [found.at(cut, reverse=way) for cut in cuts(values, (0.5,)) for way in directions]
        if self._anchor.data.kind != "pass_fail":
            # A grade or a preference can use the whole reading, not only its side of a threshold.
            return [replace(half, ramp=_ramp(values, half.threshold)) for half in halves]
        quantiles = _FINE_QUANTILES if check.settings else _QUANTILES
        return [found.at(cut) for cut in cuts(values, quantiles)] if found.trust else halves

    def _built_in(self) -> Iterator[Gauge]:
        for check in CHECKS.values():
            if check.settings:
                continue
            if check.family in self._suited or (check.root and check.family.general):
                yield gauge(check.name, check.trust)
            elif check.family.general:
                yield gauge(check.name, Trust.NONE)
        yield from (gauge("text.shape", Trust.NONE, has=shape) for shape in SHAPES)

    def _recorded(self) -> Iterator[Gauge]:
        names = judges(self._anchor.bench.cases)
        if not names or "recorded" in self._brief.without:
            return
        weights, centres, self.panel_odds, self._judges_strength = fit_panel(self._anchor, names)
        if self._anchor.data.kind == "graded":
            # Ranks understate a judge's log odds, and grades tell enough to overrule a poor one.
            self._judges_strength = _PRIORS[Trust.CERTAIN][0]
        # Only a panel has a centre, which a pair's scores need to be read from both sides.
        fewest = 1 if self._anchor.data.kind == "pairwise" else 2
        is_panel = len(weights) >= fewest and self.allows(CHECKS["recorded.panel"])
        if is_panel:
            yield gauge("recorded.panel", Trust.CERTAIN, True, weights=weights, centres=centres)
        for name in list(weights)[:_MOST_SINGLE_JUDGES]:
            # Beside a panel, a judge has had its say; only labels can single it out.
            trust = Trust.NONE if is_panel else Trust.CERTAIN
            yield gauge("recorded.judge", trust, low_is_bad=weights[name] > 0, column=name)

    def _references(self) -> Iterator[Gauge]:
        suited = {family.name for family in self._suited}
        for check in CHECKS.values():
            if check.family is REFERENCE and check.name.partition(".")[2] in suited:
                for column in self._anchor.data.standard.policy.use:
                    yield gauge(check.name, check.trust, column=column)

    def _own(self) -> Iterator[Gauge]:
        for detector in self._brief.detectors:
            faults = [
                r.message for r in detector.results(self._anchor.bench) if isinstance(r, Fault)
            ]
            is_judge = detector.check == "model.prompt"
            if 2 * len(faults) > len(self._anchor.bench) and is_judge:
                self._brief.note(f"The judge is left out, since mostly {faults[0]}.")
                continue
            if 2 * len(faults) > len(self._anchor.bench):
                raise InputError(
                    f"Your detector breaks on most outputs: {faults[0]}.",
                    "Mend it, and run this again.",
                )
            if faults and not is_judge:
                self._brief.note(f"Your detector broke on {len(faults)} outputs: {faults[0]}.")
            yield Gauge(detector, CHECKS[detector.check].trust)


def _ramp(values: Numbers, threshold: float) -> float:
    """A span that takes in nearly all the readings."""
    return float(f"{2 * np.nanquantile(np.abs(values - threshold), 0.95):.2g}") or 1.0


def cuts(values: Numbers, quantiles: tuple[float, ...]) -> tuple[float, ...]:
    """Short numbers that split the readings near these quantiles."""
    known = values[~np.isnan(values)]
    levels = np.unique(known)
    if len(levels) < 2:
        return ()
    above = np.searchsorted(levels, np.quantile(known, quantiles, method="lower"), side="right")
    gaps = np.unique(np.clip(above, 1, len(levels) - 1))
    return tuple(between(levels[gap - 1], levels[gap]) for gap in gaps)


def between(low: float, high: float) -> float:
    """The shortest number above `low` and at most `high`, nearest the middle."""
    middle = (low + high) / 2
    for places in range(12):
        if low < (rounded := round(middle + 1e-12, places)) <= high:
            return float(rounded) + 0.0
    return float(high)
