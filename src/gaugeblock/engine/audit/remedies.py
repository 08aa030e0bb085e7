"""What to do about a finding."""

import shlex
from pathlib import Path

from msgspec.structs import replace

from gaugeblock.core.decisions import Step
from gaugeblock.engine.audit.cases import Cases
from gaugeblock.engine.audit.files import write_new
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.groups import named_by
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column

_NARROWER = "narrower.toml"


def with_remedies(
    space: Workspace, cases: Cases, findings: list[Finding], folder: Path | None
) -> list[Finding]:
    narrow = _narrowing(space, cases, {f.slice for f in findings if f.slice}, folder)
    both_orders = None
    if isinstance(cases.named.criterion.rule, Column):
        both_orders = Step(cases.command("evolve", ""), "evolve a judge that weighs both orders")

    def remedy(finding: Finding) -> Step | None:
        usual = both_orders if finding.kind == "position_bias" else None
        # The probes do not know which cases and criterion were named.
        if finding.remedy and finding.remedy.command.startswith("gaugeblock audit --save"):
            return Step(_saving(cases), "write challenge cases and detectors for what was found")
        return (finding.slice and narrow) or finding.remedy or usual

    return [replace(finding, remedy=remedy(finding)) for finding in findings]


def _saving(cases: Cases) -> str:
    return f"{cases.command('audit')} --save findings"


def _narrowing(
    space: Workspace, cases: Cases, faulty: set[str], folder: Path | None
) -> Step | None:
    """The criterion with its tasks cut down to the other slices, so that it abstains on these."""
    sound = set(named_by([entry.row for entry in cases.entries], "slice")) - faulty
    if not faulty or not sound:
        return None
    without = f"abstains on {', '.join(sorted(faulty))}"
    if folder is None:
        return Step(_saving(cases), f"write a criterion that {without}")
    criterion, path = cases.named.criterion, folder / _NARROWER
    where = criterion.tasks.where | {"slice": tuple(sorted(sound))}
    if not space.is_dry_run:
        narrower = replace(criterion, tasks=replace(criterion.tasks, where=where))
        path = write_new(path, narrower.to_toml())
    if cases.table and not space.history.current:
        return Step(cases.command("score", str(path)), f"judge with a criterion that {without}")
    command = shlex.join(["gaugeblock", "challenge", str(path)])
    return Step(command, f"propose a version that {without}; a revision, so it needs approval")
