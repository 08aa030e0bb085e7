"""Everything that a detector can measure, in families."""

from functools import cache
from pathlib import Path

from gaugeblock import judges, sandbox
from gaugeblock.checks.base import CHECKS, Check, Family, Fault, Reading, Trust
from gaugeblock.checks.bench import Bench, Runner
from gaugeblock.checks.custom import CUSTOM
from gaugeblock.checks.model import MODEL
from gaugeblock.checks.python import PYTHON
from gaugeblock.checks.reasoning import ANSWER, MATHS
from gaugeblock.checks.recorded import RECORDED
from gaugeblock.checks.reference import REFERENCE
from gaugeblock.checks.sql import SQL
from gaugeblock.checks.text import GROUNDING, TEXT
from gaugeblock.checks.trajectory import TRAJECTORY
from gaugeblock.core.hashing import digest

__all__ = [
    "ANSWER",
    "CHECKS",
    "CUSTOM",
    "GROUNDING",
    "MATHS",
    "MODEL",
    "PYTHON",
    "RECORDED",
    "REFERENCE",
    "SQL",
    "TEXT",
    "TRAJECTORY",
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
def implementation(detects: bool = True, asks: bool = True) -> str:
    """A hash of the source of the checks, and of the prompts and parser that models meet.

    No edit to either can then pass as the same ruler.
    """
    packages = [path for path, is_used in ((__file__, detects), (judges.__file__, asks)) if is_used]
    sources = [source for path in packages for source in sorted(Path(path).parent.rglob("*.py"))]
    return digest(detects and sandbox.VERSION, [source.read_text("utf-8") for source in sources])
