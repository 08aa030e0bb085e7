"""Which tier a task gets with its first label."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from gaugeblock.core.cases import Tier
from gaugeblock.core.hashing import digest

SEALING_STARTS = 40


def shares(labelled_tasks: int) -> dict[Tier, float]:
    if labelled_tasks < SEALING_STARTS:
        return {"dev": 1, "gate": 0, "final": 0}
    if labelled_tasks < 200:
        return {"dev": 0.4, "gate": 0.6, "final": 0}
    return {"dev": 0.3, "gate": 0.5, "final": 0.2}


def assign(classes: Mapping[str, float], settled: Mapping[str, Tier]) -> dict[str, Tier]:
    """Deal newly labelled tasks to the tiers that lack them, each class in the same proportions."""
    total, held = len(classes) + len(settled), Counter(settled.values())
    lacking = {tier: max(0.0, share * total - held[tier]) for tier, share in shares(total).items()}
    by_class = defaultdict(list)
    for task in sorted(classes, key=digest):
        by_class[classes[task]].append(task)
    tiers: dict[str, Tier] = {}
    dealt: Counter[Tier] = Counter()
    for task in (task for name in sorted(by_class) for task in by_class[name]):
        due = (len(tiers) + 1) / sum(lacking.values())
        tiers[task] = max(lacking, key=lambda tier: lacking[tier] * due - dealt[tier])
        dealt[tiers[task]] += 1
    return tiers
