"""The default gate: a one-sided paired test of the objective, with tasks as the units."""

from math import sqrt
from typing import Literal, NamedTuple

from gaugeblock.gates.budget import reach
from gaugeblock.gates.objective import Labels, Verdicts
from gaugeblock.stats.mean import Mean


class Ruling(NamedTuple):
    decision: Literal["promoted", "kept", "undecided"]
    reason: str
    gain: Mean
    p_value: float


def paired_gate(
    labels: Labels, incumbent: Verdicts, challenger: Verdicts, level: float, margin: float = 0.0
) -> Ruling:
    """Promote only if a challenger no more than `margin` better would rarely do this well."""
    gain = labels.gain(incumbent, challenger)
    if is_constant(challenger):
        return Ruling("kept", "It gives every sealed case the same answer.", gain, 1.0)
    if labels.is_balanced and not labels.vary:
        return Ruling("undecided", "The sealed labels are all of one class.", gain, 1.0)
    return ruling_on(gain, level, margin)


def ruling_on(gain: Mean, level: float, margin: float = 0.0) -> Ruling:
    p_value = gain.p_value(margin)
    test = f"p = {p_value:.2g}, where this try allows {level:.2g}"
    if gain.estimate <= margin + 1e-9 * gain.highest:
        beyond = f" beyond the margin of {margin:g}" if margin else ""
        return Ruling("kept", f"It shows no gain{beyond}, so the incumbent stays.", gain, p_value)
    if p_value <= level:
        return Ruling("promoted", f"Chance does not explain the gain: {test}.", gain, p_value)
    return Ruling("undecided", f"Chance could explain the gain: {test}.", gain, p_value)


def is_constant(verdicts: Verdicts) -> bool:
    return len(set(verdicts) - {None}) < 2


def detectable_gain(tasks: int, disagreement: float, level: float) -> float:
    """Roughly the smallest true gain that is likely to be promoted, before any label is read."""
    return reach(level) * sqrt(max(disagreement, 1 / tasks) / tasks)
