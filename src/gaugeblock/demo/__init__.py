"""The main jobs, on examples that ship with the package."""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import cast

from msgspec import Struct

from gaugeblock.core.cases import Verdict
from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.progress import Progress, silent
from gaugeblock.core.results import Result
from gaugeblock.project import Project

NAMES = ("coding", "coevolve", "checker", "tasks", "reward", "values")
"""Each has a module, whose `show` takes a project and a progress."""


class Demo(Struct, Result, frozen=True, kw_only=True):
    summary: str
    before: float
    after: float
    """On held-out tasks: a judge's balanced accuracy, or an agent's pass rate."""
    frozen: float | None = None
    """The agent's, after the same search under its first evaluator."""
    evolved: Decision | None = None
    challenger: Decision | None = None
    rule: list[str]
    examples: list[str] = []
    next: list[Step]


def demo(
    example: str = "coding", *, project: str | Path | None = None, progress: Progress = silent
) -> Demo:
    """Run the example, in a folder that is thrown away unless `project` names a new one."""
    if example not in NAMES:
        raise InputError(f"There is no demo called {example!r}.", f"Use {', '.join(NAMES)}.")
    with ExitStack() as stack:
        scratch = Project(project or stack.enter_context(TemporaryDirectory()), progress=progress)
        if scratch.log().events:
            raise InputError(f"{project} already holds a project.", "Give the demo a new folder.")
        return cast(Demo, import_module(f"{__name__}.{example}").show(scratch, progress))


def tell(say: Progress, *lines: str) -> None:
    """Indented, below a numbered step."""
    for line in lines:
        say(f"   {line}")


def balanced_accuracy(rows: list[dict[str, str]], verdicts: list[Verdict | None]) -> float:
    pairs = list(zip(rows, verdicts, strict=True))
    return fmean(
        fmean(verdict == label for row, verdict in pairs if row["label"] == label)
        for label in ("pass", "fail")
    )
