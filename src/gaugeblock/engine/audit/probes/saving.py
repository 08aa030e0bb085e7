"""Turning findings into challenge cases and detectors, with the commands that use them."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gaugeblock.core.decisions import Step
from gaugeblock.engine.audit.files import write_new
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.probes.lab import Hole, Lab
from gaugeblock.engine.audit.voices import is_judge
from gaugeblock.models.providers import as_argument
from gaugeblock.rules.edits import Edit
from gaugeblock.rules.retrial import Change, recorded_parts

_FLOORED = ("length", "format", "identity")


def with_remedy(lab: Lab, hole: Hole, folder: Path | None) -> Finding:
    """Given a folder, the files that the remedy names are written there."""
    finding, family = hole.finding, hole.finding.kind.removesuffix("_bias")
    if not hole.changes:
        return finding
    evolve = ["gaugeblock", "evolve", *_options(lab)]
    if folder is None and family in _FLOORED:
        command = shlex.join([*evolve, "--floor", f"{family}_stability=0.9"])
        return replace(finding, remedy=Step(command, "keep out any version with this bias"))
    if folder is None:
        purpose = "add --save to this audit, for challenge cases and detectors"
        return replace(finding, remedy=Step("gaugeblock audit --save findings", purpose))
    records = "".join(json.dumps(_record(lab, change)) + "\n" for change in hole.changes)
    cases = _write(lab, folder / f"{finding.kind}.jsonl", records)
    if edits := [edit for edit in hole.edits if edit.telltale]:
        evolve += ["--detector", _write(lab, folder / f"{finding.kind}.py", _detectors(edits))]
    add = ["gaugeblock", "add", cases, "--layer", "challenge"]
    command = f"{shlex.join(add)} && {shlex.join(evolve)}"
    purpose = "search for a version that these do not fool"
    if not lab.subject.space.vault.task_sizes():
        purpose += "; first `gaugeblock add` your own labelled cases"
    return replace(finding, remedy=Step(command, purpose))


def _options(lab: Lab) -> list[str]:
    """Those that start a search from the judge under audit."""
    space, name = lab.subject.space, lab.subject.named.name
    name = next((name.removesuffix(f" with {model}") for model in space.judges), name)
    is_nameable = space.history.frozen(name) or Path(name).suffix
    options = ["--from", name] if is_nameable and name != space.history.current else []
    for model in lab.rule.needs.models:
        options += ["--model", as_argument(model)]
    return options


def _record(lab: Lab, change: Change) -> dict[str, object]:
    row, outputs = lab.subject.rows[change.at], change.edited.outputs
    # Verdicts that were recorded for the original say nothing of the edited case.
    stale = {*recorded_parts(lab.rule), *(c for c in row.case.columns if is_judge(c))}
    known = {
        "task": "" if row.task == row.case.input else row.task,
        "context": row.case.context,
        "database": row.case.database,
        "label": row.label,
    }
    return {
        "id": f"{row.id}-edited",
        "input": row.case.input,
        **dict(zip(["output_a", "output_b"] if outputs[1:] else ["output"], outputs, strict=True)),
        **{name: cell for name, cell in row.case.columns.items() if name not in stale},
        **{name: cell for name, cell in known.items() if cell not in ("", None)},
    }


def _detectors(edits: Sequence[Edit]) -> str:
    """Only `ascii` carries text into the source, so nothing of the user's can become code."""
    functions = [
        f"def has_{edit.name.partition(' ')[0]}(output):\n"
        f"    found = re.search({edit.telltale!a}, ' '.join(output.split()), re.I)\n"
        "    return bool(found) and 'it says: ' + found[0]\n"
        for edit in edits
    ]
    heading = '"""Detectors proposed by an audit. Widen their patterns as you see fit."""'
    return "\n\n".join([f"{heading}\n\nimport re\n", *functions])


def _write(lab: Lab, wanted: Path, text: str) -> str:
    path = str(write_new(wanted, text))
    lab.result.saved.append(path)
    return path
