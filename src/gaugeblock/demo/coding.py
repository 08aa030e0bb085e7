"""A judge of Python solutions, evolved from a naive one and then challenged."""

from pathlib import Path

import msgspec

from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.hashing import digest
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo, balanced_accuracy, tell
from gaugeblock.project import Project
from gaugeblock.rules import AnyOf, Criterion, Detector, PassFail

_HERE = Path(__file__).parent
_HELD_OUT = 0.3


def solutions() -> tuple[list[dict[str, str]], list[str], int]:
    """The labelled rows, their tasks in a fixed random order, and how many of those to hold out."""
    rows = msgspec.json.Decoder().decode_lines((_HERE / "coding.jsonl").read_bytes())
    tasks = sorted({row["task"] for row in rows}, key=digest)
    return rows, tasks, round(_HELD_OUT * len(tasks))


def show(project: Project, say: Progress) -> Demo:
    rows, tasks, cut = solutions()
    hidden = set(tasks[:cut])
    held_out = [row for row in rows if row["task"] in hidden]

    def told(outcome: Decision) -> Decision:
        tell(say, outcome.summary, *outcome.reasons)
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
    naive = told(project.challenge(_HERE / "naive.toml"))
    say("3. Evolve a better one, running the solutions in the sandbox.")
    evolved = told(project.evolve())
    say("4. Challenge with a plausible edit: also fail any solution with two or more returns.")
    challenger = told(project.challenge(_stricter(project)))
    say("5. Score the held-out tasks.\n")
    first, last = (
        project.score(held_out, criterion=str(o.version)).rows for o in (naive, challenger)
    )
    before, after = (
        balanced_accuracy(held_out, [r.verdict for r in scored]) for scored in (first, last)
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


def _stricter(project: Project) -> Criterion:
    current = Criterion.from_toml(project.show().toml)
    assert isinstance(current.rule, PassFail)
    stricter = AnyOf((current.rule.expression, Detector("python.special_cases", at_least=2)))
    return current.with_rule(msgspec.structs.replace(current.rule, expression=stricter))
