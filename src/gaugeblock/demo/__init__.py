"""The main jobs, on an example that ships with the package."""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

import msgspec
from msgspec import Struct

from gaugeblock.core.cases import Verdict
from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.errors import InputError
from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress, silent
from gaugeblock.core.results import Result
from gaugeblock.project import Project

if TYPE_CHECKING:
    from gaugeblock.rules import Criterion

_HERE = Path(__file__).parent
_HELD_OUT = 0.3
_MODULES = ("coevolve", "checker", "tasks", "reward", "values")
"""Demos with a module of their own, whose `show` takes a project and a progress."""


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
    if example not in (names := ["coding", *_MODULES]):
        raise InputError(f"There is no demo called {example!r}.", f"Use {', '.join(names)}.")
    with ExitStack() as stack:
        scratch = Project(project or stack.enter_context(TemporaryDirectory()), progress=progress)
        if scratch.log().events:
            raise InputError(f"{project} already holds a project.", "Give the demo a new folder.")
        if example in _MODULES:
            return cast(Demo, import_module(f"{__name__}.{example}").show(scratch, progress))
        return _coding(scratch, progress)


def solutions() -> tuple[list[dict[str, str]], list[str], int]:
    """The labelled rows, their tasks in a fixed random order, and how many of those to hold out."""
    rows = msgspec.json.Decoder().decode_lines((_HERE / "coding.jsonl").read_bytes())
    tasks = sorted({row["task"] for row in rows}, key=digest)
    return rows, tasks, round(_HELD_OUT * len(tasks))


def _coding(project: Project, say: Progress) -> Demo:
    rows, tasks, cut = solutions()
    hidden = set(tasks[:cut])
    held_out = [row for row in rows if row["task"] in hidden]

    def tell(outcome: Decision) -> Decision:
        for line in (outcome.summary, *outcome.reasons):
            say(f"   {line}")
        return outcome

    say(
        f"1. {len(rows)} solutions to {len(tasks)} coding tasks, by small models, "
        "labelled by hidden tests."
    )
    tiers = project.add([row for row in rows if row["task"] not in hidden]).tiers
    say(
        f"   {tiers['dev']} tasks are open to the search, {tiers['gate']} sealed, "
        f"{len(hidden)} held out."
    )
    say("2. Start from a naive criterion: pass whatever parses.")
    naive = tell(project.challenge(_HERE / "naive.toml"))
    say("3. Evolve a better one, running the solutions in the sandbox.")
    evolved = tell(project.evolve())
    say("4. Challenge with a plausible edit: also fail any solution with two or more returns.")
    challenger = tell(project.challenge(_stricter(project)))
    say("5. Score the held-out tasks.\n")
    first, last = (
        project.score(held_out, criterion=str(o.version)).rows for o in (naive, challenger)
    )
    before, after = (
        _balanced_accuracy(held_out, [r.verdict for r in scored]) for scored in (first, last)
    )
    caught = {
        f.detector: f"{r.id}: {f.detector}: {f.on}"
        for r in last
        for f in r.fired[:1]
        if r.verdict == "fail"
    }
    return Demo(
        summary=f"Balanced accuracy on held-out tasks went from {before:.2f} to {after:.2f}.",
        before=before,
        after=after,
        evolved=evolved,
        challenger=challenger,
        rule=project.show().rule,
        examples=list(caught.values()),
        next=[Step("gaugeblock evolve YOUR_FILE.csv", "with columns input, output and label")],
    )


def _stricter(project: Project) -> "Criterion":
    from gaugeblock.rules import AnyOf, Criterion, Detector, PassFail

    current = Criterion.from_toml(project.show().toml)
    assert isinstance(current.rule, PassFail)
    stricter = AnyOf((current.rule.expression, Detector("python.special_cases", at_least=2)))
    return current.with_rule(msgspec.structs.replace(current.rule, expression=stricter))


def _balanced_accuracy(rows: list[dict[str, str]], verdicts: list[Verdict | None]) -> float:
    pairs = list(zip(rows, verdicts, strict=True))
    return fmean(
        fmean(verdict == label for row, verdict in pairs if row["label"] == label)
        for label in ("pass", "fail")
    )
