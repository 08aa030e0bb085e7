"""Everything that a detector can measure, in families."""

from functools import cache
from pathlib import Path

from gaugeblock import sandbox
from gaugeblock.checks.base import CHECKS, Check, Family, Fault, Reading, Trust
from gaugeblock.checks.bench import Bench, Runner
from gaugeblock.checks.custom import CUSTOM
from gaugeblock.checks.python import PYTHON
from gaugeblock.checks.reasoning import ANSWER, MATHS
from gaugeblock.checks.recorded import RECORDED
from gaugeblock.checks.reference import REFERENCE
from gaugeblock.checks.sql import SQL
from gaugeblock.checks.text import GROUNDING, TEXT
from gaugeblock.core.hashing import digest

__all__ = [
    "ANSWER",
    "CHECKS",
    "CUSTOM",
    "GROUNDING",
    "MATHS",
    "PYTHON",
    "RECORDED",
    "REFERENCE",
    "SQL",
    "TEXT",
    "Bench",
    "Check",
    "Family",
    "Fault",
    "Reading",
    "Runner",
    "Trust",
    "implementation",
]


@cache
def implementation() -> str:
    """A hash of the checks' own source, so that no edit to one can pass as the same ruler."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return digest(sandbox.VERSION, [source.read_text("utf-8") for source in sources])
