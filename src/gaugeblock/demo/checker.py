"""A faulty checker of a desktop's files, repaired against stored runs."""

from pathlib import Path

from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo, balanced_accuracy, desk, tell
from gaugeblock.project import Project

CHECKER = Path(__file__).with_name("desk_checker.py")


def show(project: Project, say: Progress) -> Demo:
    stored, held_out = (desk.runs(project.path / "runs", 8, seed) for seed in (1, 2))
    stored.append(stored[1] | {"id": "misjudged", "output": "All set!", "label": "pass"})
    say(
        f"1. {len(stored)} scripted runs leave JSON settings, a SQLite database, a .docx and files."
    )
    say("   Their verdicts are known by construction, and one is recorded wrongly on purpose.")
    say("2. Repair a checker with planted faults, with no model.")
    evolved = project.evolve(stored, from_=CHECKER, method="opencomputer")
    assert isinstance(evolved, Decision)
    tell(say, evolved.summary, *evolved.reasons, *evolved.unproven)
    say(f"3. Check {len(held_out)} fresh runs of the same tasks.\n")
    before, after = (
        balanced_accuracy(held_out, [r.verdict for r in project.score(held_out, criterion=v).rows])
        for v in ("v1", "current")
    )
    return Demo(
        summary=f"Balanced accuracy on held-out runs went from {before:.2f} to {after:.2f}.",
        before=before,
        after=after,
        evolved=evolved,
        rule=[line.partition(" (")[2].replace("):", ":", 1) for line in _repairs(project)],
        next=[
            Step(
                "gaugeblock evolve RUNS.jsonl --from checker.py",
                "docs/methods/opencomputer.md has both",
            )
        ],
    )


def _repairs(project: Project) -> list[str]:
    return [line for line in project.show().search if line.startswith("run-")]
