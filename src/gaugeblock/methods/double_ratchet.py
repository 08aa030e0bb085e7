"""Double Ratchet's metric loop (Zhang et al., 2026, arXiv 2607.12790).

It is easier to say what is wrong with an output than what is right, so the metric is a small tree
of drawback detectors, and a pass means that none was found. A few labels anchor the search; the
detectors' consensus on unlabelled outputs keeps it from memorising them.
"""

from dataclasses import dataclass, field

from gaugeblock.search.development import Brief, Development, Proposal
from gaugeblock.search.ratchet import Ratchet, Settings


@dataclass(frozen=True)
class DoubleRatchet:
    settings: Settings = field(default_factory=Settings)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        ratchet = Ratchet(data, brief, self.settings)
        ratchet.select()
        idle = 0
        while ratchet.round < self.settings.rounds and idle < self.settings.patience:
            ratchet.round += 1
            brief.progress("Searching", ratchet.round, self.settings.rounds)
            ratchet.give_birth(ratchet.failures())
            gain = ratchet.select()
            ratchet.retire()
            ratchet.promote_shadows()
            idle = idle + 1 if gain < self.settings.least_gain else 0
        return ratchet.proposal()
