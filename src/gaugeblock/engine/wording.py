"""Phrases that several commands share."""

from collections.abc import Sequence

from gaugeblock.core.cases import Kind

KINDS: dict[Kind, str] = {
    "pass_fail": "pass/fail verdicts",
    "pairwise": "pairs",
    "graded": "grades",
}


def judge_roles(models: Sequence[str]) -> dict[str, str]:
    return {f"judge {n}" if n > 1 else "judge": model for n, model in enumerate(models, 1)}
