"""The state of one metric search, and the moves that a round is made of."""

import heapq
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf

import numpy as np

from gaugeblock.checks import CHECKS, Fault
from gaugeblock.checks.ahead import prepare
from gaugeblock.rules import AnyOf, Detector, Expression, Metric, Rule
from gaugeblock.rules.expressions import Mask
from gaugeblock.search.anchors import ANCHORS
from gaugeblock.search.catalogue import Catalogue, Gauge, Seed
from gaugeblock.search.composition import Breeder, additions, drafts, removals, without
from gaugeblock.search.development import Brief, Development, Proposal
from gaugeblock.search.objective import Objective, Weighting
from gaugeblock.search.pool import Member, Pool, State
from gaugeblock.search.synthesis import BirthGate, Cluster, Synthesiser

_FEW_NODES = 3


@dataclass(frozen=True)
class Settings:
    rounds: int = 8
    patience: int = 2
    least_gain: float = 0.001
    grace: int = 2
    elites: int = 8
    generations: int = 8
    offspring: int = 120
    weighting: Weighting = field(default_factory=Weighting)
    birth_gate: BirthGate = field(default_factory=BirthGate)


class Ratchet:
    def __init__(self, data: Development, brief: Brief, settings: Settings) -> None:
        self.settings = settings
        self.history: list[str] = []
        self.round = 0
        self._chance = random.Random(brief.seed)
        self.anchor = ANCHORS[data.kind](data)
        self._catalogue = Catalogue(self.anchor, brief)
        offered = [found.detector for found in self._catalogue.gauges]
        prepare(self.anchor.bench, offered, data.spread, brief.progress)
        self.allows = self._catalogue.allows
        self.anchor.root = self._catalogue.root()
        self._synthesiser = Synthesiser(self.anchor, self._catalogue, settings.birth_gate)
        self._elites = [brief.start.expression] if isinstance(brief.start, Metric) else []
        self._elites = [e for e in self._elites if all(map(self._catalogue.offers, e.detectors()))]
        self.pool = Pool(self.anchor, filter(self._is_informative, self._catalogue.seeds()))
        self._weigh()

    @property
    def incumbent(self) -> Expression | None:
        return self._elites[0] if self._elites else None

    @property
    def metric(self) -> Rule | None:
        return self.anchor.metric(self.incumbent) if self.incumbent else None

    def _is_informative(self, seed: Seed) -> bool:
        """Whether it tells outputs apart, and is more than a habit that good ones share."""
        drawback, clean = seed.detector.findings(self.anchor.bench)
        on_good = drawback[self.anchor.good]
        is_habit = len(on_good) >= 4 and on_good.mean() > 0.8 and not seed.detector.ramp
        is_useful = drawback.any() and clean.any() and not is_habit
        return bool(is_useful) or not self.settings.weighting.guards

    def _weigh(self) -> None:
        self._consensus = self.pool.consensus()
        detectors = [member.detector for member in self.pool.members.values()]
        detectors += [detector for elite in self._elites for detector in elite.detectors()]
        self.objective = Objective(
            self.anchor, self._consensus.logits, detectors, self.settings.weighting
        )

    def failures(self) -> list[Cluster]:
        """The incumbent's misses and the pool's gaps, by failure class."""
        misses = self.anchor.bad & ~self._flagged()
        return list(self._synthesiser.clusters(misses, self.pool.gaps(self._consensus)))

    def _flagged(self) -> Mask:
        if not self.incumbent:
            return np.zeros_like(self.anchor.bad)
        return self.anchor.flagged(self.incumbent)

    def give_birth(self, clusters: list[Cluster]) -> None:
        """Fit a detector to each cluster. One that only gaps vouch for starts as a shadow."""
        fitted = [(detector, c) for c in clusters if (detector := self._synthesiser.fit(c))]
        for detector, cluster in [*fitted, *self._simpler_explanation()]:
            self._admit(detector, cluster)
        self._weigh()

    def adopt(self, written: Iterable[Detector]) -> None:
        """Put a model's detectors to the birth gate, each with the misses that it catches."""
        bench, misses = self.anchor.bench, self.anchor.bad & ~self._flagged()
        for detector in written:
            if faults := [r.message for r in detector.results(bench) if isinstance(r, Fault)]:
                self._note(f"refused {detector.heading()}: {faults[0]}")
                continue
            caught = misses & detector.findings(bench).drawback
            cluster = Cluster("written", caught, np.zeros_like(caught), misses)
            if not cluster.is_anchored:
                self._note(f"refused {detector.heading()}: it catches too few misses")
                continue
            self._catalogue.gauges.append(Gauge(detector, CHECKS[detector.check].trust))
            self._admit(detector, cluster)

    def _admit(self, detector: Detector, cluster: Cluster) -> None:
        origin = f"{detector.heading()}, for {cluster}"
        if refusal := self._synthesiser.refusal(detector, cluster):
            self._note(f"refused {origin}: {refusal}")
            return
        is_proven = self._synthesiser.is_proven(detector, cluster)
        state: State = "active" if cluster.is_anchored else "shadow"
        if self.pool.admit(detector, state, is_proven, self.round):
            self._note(f"{'born' if cluster.is_anchored else 'shadow'}: {origin}")

    def _simpler_explanation(self) -> Iterator[tuple[Detector, Cluster]]:
        if self.round > 1 or not self.incumbent:
            return
        errors = self.anchor.errors(self._flagged())
        # Where trusted checks lead, a newcomer that merely matches them is more likely lucky.
        if any(map(self._synthesiser.is_trusted, self.incumbent.detectors())):
            if errors == 0 and self.incumbent.size <= _FEW_NODES:
                return
            errors //= 3
        if found := self._synthesiser.sole_explanation(errors):
            yield found

    def select(self) -> float:
        """Compose, mutate and cross candidates; keep the best. Returns the gain."""
        before = self.objective(self.incumbent) if self.incumbent else -inf
        ranked = self.pool.ranked()
        self._keep_best(drafts(ranked))
        detectors = [detector for detector, _ in ranked]
        breeder, polished = Breeder(detectors, self._chance), None
        for _ in range(self.settings.generations if self._elites and ranked else 0):
            self._keep_best(breeder.offspring(self._elites) for _ in range(self.settings.offspring))
            while polished is not (best := self._elites[0]):
                self._keep_best([*additions(best, detectors), *removals(best)])
                polished = best
        if not self.incumbent:
            return 0.0
        after = self.objective(self.incumbent)
        self._note(f"objective {after:.3f} with {self.incumbent.size} nodes")
        return after - before

    def _keep_best(self, candidates: Iterable[Expression]) -> None:
        # One expression for each score keeps the elites from being rewordings of one another, and
        # since the first to reach a score keeps it, a tie keeps the incumbent.
        scored: dict[float, Expression] = {}
        for candidate in (*self._elites, *candidates):
            scored.setdefault(self.objective(candidate), candidate)
        scored.pop(-inf, None)
        self._elites = [scored[score] for score in heapq.nlargest(self.settings.elites, scored)]

    def retire(self) -> None:
        """Retire the detectors, past their grace, without which the incumbent does as well."""
        retiring = [
            member
            for member in self.pool.having("active")
            if self.round - member.active_since >= self.settings.grace
            and self.contribution(member) <= 0
        ]
        for member in retiring:
            member.state = "retired"
            self._elites = [rest for e in self._elites if (rest := without(e, member.detector))]
        if retiring:
            self._note(f"retired {len(retiring)} detectors that add nothing")

    def contribution(self, member: Member) -> float:
        """What the incumbent loses without a detector."""
        rest = self.incumbent and without(self.incumbent, member.detector)
        if not self.incumbent or not rest:
            return inf
        return self.objective(self.incumbent) - self.objective(rest)

    def promote_shadows(self) -> None:
        """Make selectable the shadows that would raise agreement with the labels."""
        if not (incumbent := self.incumbent):
            return
        now = self.objective.assess(incumbent).labels.earned
        for member in self.pool.having("shadow"):
            joined = self.objective.assess(AnyOf((incumbent, member.detector)))
            if joined.labels.earned > now + 1e-6:
                member.state, member.active_since = "active", self.round
                self._note(f"promoted the shadow {member.detector.heading()}")

    def proposal(self) -> Proposal | None:
        if not self.incumbent:
            return None
        # A panel was fitted to these very labels, so it brings its own odds.
        odds = max(
            self.pool.consensus(leaving_out="recorded.panel").odds, self._catalogue.panel_odds
        )
        return Proposal(self.anchor.metric(self.incumbent), odds, self.history)

    def _note(self, event: str) -> None:
        self.history.append(f"round {self.round}: {event}")
