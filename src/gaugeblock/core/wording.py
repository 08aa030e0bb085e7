"""Phrases that several layers share."""

from gaugeblock.core.cases import Kind

NOT_ASKED = "not asked"
KINDS: dict[Kind, str] = {
    "pass_fail": "pass/fail verdicts",
    "pairwise": "pairs",
    "graded": "grades",
}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
