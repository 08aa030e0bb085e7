"""Floor constraints: what no version may break."""

from collections.abc import Sequence
from statistics import fmean

from gaugeblock.core.cases import Verdict
from gaugeblock.rules.criterion import Standard

STABILITY = "_stability"
"""Ends the names of the floors that take more than verdicts to measure; see `stability.py`."""

_GRADE_TOLERANCE = 0.5


def matches(verdict: Verdict | None, label: Verdict | None) -> bool:
    """Whether a verdict is right. A grade is right if it rounds to the label."""
    if isinstance(verdict, float) and isinstance(label, float):
        return abs(verdict - label) <= _GRADE_TOLERANCE
    return verdict == label


def broken_floors(
    standard: Standard,
    verdicts: Sequence[Verdict | None],
    labels: Sequence[Verdict | None],
    floor: Sequence[bool],
    names: Sequence[str] = (),
) -> list[str]:
    """Each floor case that the verdicts get wrong, and each floor rate that they miss."""
    broken = [
        f"floor case {names[at] if names else at} must be {labels[at]}, "
        f"not {verdicts[at] or 'unjudged'}"
        for at, is_floor in enumerate(floor)
        if is_floor and not matches(verdicts[at], labels[at])
    ]
    judged = [pair for pair in zip(verdicts, labels, strict=True) if pair[1] is not None]
    hits = {
        "fail_recall": [verdict == label for verdict, label in judged if label == "fail"],
        "pass_recall": [verdict == label for verdict, label in judged if label == "pass"],
        "coverage": [verdict is not None for verdict, _ in judged],
    }
    for name, least in standard.policy.floors.items():
        if name.endswith(STABILITY):
            continue
        if not hits[name]:
            broken.append(f"no development label measures the floor on {name}")
        elif (rate := fmean(hits[name])) < least:
            broken.append(
                f"{name} is {rate:.2f} on the development labels, under its floor of {least:g}"
            )
    return broken
