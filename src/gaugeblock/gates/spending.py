"""When a challenger is worth one of a gate set's few tries.

A try that fails leaves a fifth of the level, and one that promotes leaves three fifths. So the
gate stays shut until the open anchors predict a win. That reads no sealed label, and so costs the
gate nothing.
"""

from math import sqrt

from gaugeblock.gates.budget import errors_to_pass
from gaugeblock.stats.mean import Mean


def is_worth_a_try(gain: Mean, sealed_tasks: int, level: float, margin: float = 0.0) -> bool:
    """Whether the gain on open anchors would probably be promoted at this level."""
    error = gain.standard_error
    needed = errors_to_pass(level) * error * sqrt(gain.tasks / sealed_tasks)
    # It was picked as the best of several on these anchors, which flatters it by about an error.
    return gain.estimate - error - margin >= needed
