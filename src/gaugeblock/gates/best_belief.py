"""The best-belief score, and the Red Queen Gödel Machine's rule for replacing an evaluator."""

from functools import lru_cache
from math import sqrt

import numpy as np

from gaugeblock.gates.objective import Labels, Verdicts

EPSILON = 0.05
_FEWEST_ANCHORS = 5
_STEPS = 2000


@lru_cache(maxsize=1 << 16)
def best_belief(successes: float, failures: float) -> float:
    """The rate that is exceeded with chance 1 - ε: the ε-quantile of Beta(1 + S, 1 + F)."""
    mean = (1 + successes) / (2 + successes + failures)
    spread = 12 * sqrt(mean * (1 - mean) / (3 + successes + failures))
    edges = np.linspace(max(0, mean - spread), min(1, mean + spread), _STEPS + 1)
    rates = (edges[:-1] + edges[1:]) / 2
    logs = successes * np.log(rates) + failures * np.log1p(-rates)
    mass = np.append(0, np.cumsum(np.exp(logs - logs.max())))
    return round(float(np.interp(EPSILON * mass[-1], mass, edges)), 6)


def belief_in(labels: Labels, verdicts: Verdicts) -> float:
    successes = round(float(labels.credits(verdicts).sum()), 9)
    return best_belief(successes, len(labels) - successes)


def best_belief_gate(
    labels: Labels, incumbent: Verdicts, challenger: Verdicts, margin: float = 0.0
) -> tuple[bool, str]:
    """Whether to promote, and why. One more right answer is enough, so noise often is too."""
    if len(labels) < _FEWEST_ANCHORS:
        return False, f"The best-belief rule needs {_FEWEST_ANCHORS} anchors."
    old, new = belief_in(labels, incumbent), belief_in(labels, challenger)
    reason = f"Its best belief is {new:.3f}, against {old:.3f}. That rule does not test for chance."
    return new > old + margin, reason
