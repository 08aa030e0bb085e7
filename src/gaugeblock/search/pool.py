"""The detectors that a search holds, each somewhere in its life."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gaugeblock.rules import Detector
from gaugeblock.rules.expressions import Mask, Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.search.catalogue import Seed
from gaugeblock.search.consensus import Consensus, weigh

State = Literal["active", "shadow", "retired"]

# How far labels may move a newborn's weight. Unproven, it only refines the threshold of a check
# that already has its vote.
_PROVEN_SPREAD = 2.0
_UNPROVEN_SPREAD = 0.1


@dataclass
class Member:
    seed: Seed
    state: State = "active"
    """A shadow runs and votes in the consensus, but cannot be selected."""
    active_since: int = 0
    is_founder: bool = True
    reliability: float = 0.0

    @property
    def detector(self) -> Detector:
        return self.seed.detector

    @property
    def votes(self) -> bool:
        # If founders left the consensus on retiring, it would shrink to an echo of the incumbent.
        return self.is_founder or self.state != "retired"


class Pool:
    def __init__(self, anchor: Anchor, founders: Iterable[Seed]) -> None:
        self._anchor = anchor
        self.members = {seed.detector.key: Member(seed) for seed in founders}

    def admit(self, detector: Detector, state: State, is_proven: bool, round_: int) -> bool:
        """Take in a newborn, or free a known detector that labels now prove. False if neither."""
        known = self.members.get(detector.key)
        if known and (not is_proven or known.seed.spread == _PROVEN_SPREAD):
            return False
        seed = Seed(
            detector,
            known.seed.weight if known else 0,
            _PROVEN_SPREAD if is_proven else _UNPROVEN_SPREAD,
        )
        self.members[detector.key] = Member(
            seed, state, round_, is_founder=bool(known and known.is_founder)
        )
        return True

    def having(self, state: State) -> list[Member]:
        return [member for member in self.members.values() if member.state == state]

    def consensus(self, leaving_out: str = "") -> Consensus:
        """Weigh the votes, and note each member's reliability."""
        voters = [m for m in self.members.values() if m.votes and m.detector.check != leaving_out]
        votes = np.reshape([self._vote(m) for m in voters], (-1, len(self._anchor.bench))).T
        priors = np.array([member.seed.weight for member in voters])
        found = weigh(self._anchor, votes, priors, np.diag([m.seed.spread**2 for m in voters]))
        for member, weight in zip(voters, found.weights.tolist(), strict=True):
            member.reliability = weight
        return found

    def ranked(self) -> list[tuple[Detector, float]]:
        """The active detectors with their reliabilities, by how much they sway the consensus."""
        members = sorted(self.having("active"), key=lambda m: -m.reliability * self._vote(m).std())
        return [(member.detector, member.reliability) for member in members]

    def gaps(self, consensus: Consensus) -> Mask:
        """The unlabelled outputs on which the pool is silent or split."""
        spoke = np.zeros(len(self._anchor.bench), bool)
        for member in self.having("active"):
            spoke |= member.detector.findings(self._anchor.bench).spoke
        return ~self._anchor.labelled & (~spoke | (np.abs(consensus.logits) < 0.5))

    def _vote(self, member: Member) -> Numbers:
        return member.detector.severity(self._anchor.bench)
