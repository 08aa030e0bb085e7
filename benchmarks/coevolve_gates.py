"""How often each gate replaces a judge on noise, and what each way of spending the gate earns.

    python benchmarks/coevolve_gates.py [RUNS]

A run has eight checkpoints, with five challengers at each. Every judge errs independently, at a
rate that is known by construction. The anchors are split as a project would split them.
"""

import sys
from collections.abc import Callable
from statistics import fmean, stdev

import numpy as np

from gaugeblock.gates.best_belief import belief_in, best_belief_gate
from gaugeblock.gates.budget import Look, plan_look
from gaugeblock.gates.objective import Labels
from gaugeblock.gates.paired import paired_gate
from gaugeblock.gates.spending import is_worth_a_try
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.store.tiers import shares

CHECKPOINTS, CHALLENGERS = 8, 5
# The share of the budget that follows each checkpoint, when they come at 32, 64, … of 8,192.
EPOCHS = np.array([1, *(2**q for q in range(CHECKPOINTS))]) / 2**CHECKPOINTS
WORLDS: dict[str, Callable[[int], float]] = {
    "none is better": lambda checkpoint: 0.7,
    "3 points better each time": lambda checkpoint: 0.7 + 0.03 * checkpoint,
    "20 points better from the fifth": lambda checkpoint: 0.9 if checkpoint >= 5 else 0.7,
}
POLICIES = ("best-belief", "sealed", "sealed, every time", "sealed, last time only")


def labels(count: int) -> Labels:
    return Labels("pass_fail", [("pass", "fail")[at % 2] for at in range(count)], range(count))


def judge(chance: np.random.Generator, anchors: Labels, accuracy: float) -> list[str]:
    other, is_right = {"pass": "fail", "fail": "pass"}, chance.random(len(anchors)) < accuracy
    return [v if right else other[v] for v, right in zip(anchors.values, is_right, strict=True)]


def run(policy: str, world: Callable[[int], float], anchors: int, seed: int) -> list[int]:
    """The checkpoints at which the judge was replaced."""
    chance, tiers = np.random.default_rng(seed), shares(anchors)
    dev, gate = (labels(round(tiers[tier] * anchors)) for tier in ("dev", "gate"))
    if policy == "best-belief":
        # The paper seals nothing, so its rule gets every anchor.
        dev = labels(anchors)

    def drawn(accuracy: float) -> tuple[list[str], list[str]]:
        return judge(chance, dev, accuracy), judge(chance, gate, accuracy)

    old, looks, replaced = drawn(world(0)), [], []
    for checkpoint in range(1, CHECKPOINTS + 1):
        challengers = [drawn(world(checkpoint)) for _ in range(CHALLENGERS)]
        new = max(challengers, key=lambda one: belief_in(dev, one[0]))
        wins, _ = best_belief_gate(dev, old[0], new[0])
        if wins and policy != "best-belief":
            look = plan_look(looks, str(checkpoint), {0: len(gate)})
            wins = checkpoint == CHECKPOINTS or policy == "sealed, every time"
            if policy == "sealed" and not wins:
                wins = is_worth_a_try(dev.gain(old[0], new[0]), len(gate), look.level)
            if wins:
                wins = paired_gate(gate, old[1], new[1], look.level).decision == "promoted"
                looks.append(Look(*look[:3], promoted=wins))
        if wins:
            old = new
            replaced.append(checkpoint)
    return replaced


def accuracy(replaced: list[int], world: Callable[[int], float]) -> float:
    """Of the frozen judge, averaged over the run's evaluations."""
    frozen = [
        max((at for at in replaced if at <= epoch), default=0) for epoch in range(len(EPOCHS))
    ]
    return float(EPOCHS @ list(map(world, frozen)))


def main(runs: int) -> None:
    print("| Challengers | Anchors | Gate | Runs with a swap | Swaps a run | True accuracy |")
    print("|---|---|---|---|---|---|")
    for name, world in WORLDS.items():
        for anchors in (100, 400):
            for policy in POLICIES:
                found = [run(policy, world, anchors, seed) for seed in range(runs)]
                swapped = clustered_mean(list(map(bool, found)), range(runs), (0, 1)).interval()
                earned = [accuracy(one, world) for one in found]
                print(
                    f"| {name} | {anchors} | {policy} "
                    f"| {swapped.estimate:.1%} ({swapped.low:.1%} to {swapped.high:.1%}) "
                    f"| {fmean(map(len, found)):.2f} "
                    f"| {fmean(earned):.3f} ± {1.96 * stdev(earned) / runs**0.5:.3f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
