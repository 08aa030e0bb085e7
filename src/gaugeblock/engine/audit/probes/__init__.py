"""The parts of an audit that edit a case and judge it again. Start at `lab.py`."""

from os import PathLike
from pathlib import Path

from gaugeblock.engine.audit.findings import surviving
from gaugeblock.engine.audit.probes import biases, faults, gaming, rationale
from gaugeblock.engine.audit.probes.lab import Lab
from gaugeblock.engine.audit.probes.results import Faults, Intervention, Probes
from gaugeblock.engine.audit.probes.saving import with_remedy
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.rules.retrial import reads_text, recorded_parts

__all__ = ["Faults", "Intervention", "Probes", "run"]


def run(subject: Subject, seed: int, save: str | PathLike[str] | None) -> Probes:
    rule = subject.named.criterion.rule
    recorded = ", ".join(recorded_parts(rule)[:3])
    if not reads_text(rule):
        why = (
            "Length, format and identity biases, rationales and gaming are untested: "
            f"verdicts recorded in {recorded} cannot be asked about edited cases. "
            "Audit the judge's prompt, with --criterion FILE.md and --model."
        )
        return Probes(unproven=[why])
    lab = Lab(subject, seed)
    if recorded:
        lab.result.unproven.append(
            f"The edits did not reach its recorded part ({recorded}), whose biases are unknown."
        )
    if subject.space.is_dry_run:
        if rule.needs.models:
            biases.probe(lab)
            gaming.rehearse(lab)
            rationale.rehearse(lab)
        return Probes()
    if all(judgment.verdict is None for judgment in subject.judgments):
        return Probes(unproven=["No case was edited, since it gave no verdict on any as it stood."])
    biases.probe(lab)
    gaming.probe(lab)
    # A detector's evidence is what it computed, so only a model's can be made up.
    if rule.needs.models:
        rationale.probe(lab)
        faults.probe(lab)
    folder = None if save is None else Path(save)
    # What fails the correction among these fails it among all of an audit's tests, too.
    real = surviving([hole.finding for hole in lab.holes])
    lab.result.findings = [
        with_remedy(lab, hole, folder) if hole.finding in real else hole.finding
        for hole in lab.holes
    ]
    return lab.result
