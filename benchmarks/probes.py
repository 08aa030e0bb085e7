"""How often the probes accuse a noisy judge that has no bias, and find one that has.

The judges are scripted, so the truth is known by construction.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import gaugeblock as gb
from gaugeblock.engine.audit.report import Audit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import planted

_ROWS = [{"input": row["input"], "output": row["output"]} for row in planted.cases(120)]


def _audit(seed: int, rerolls: bool, swayed_by: str = "") -> Audit:
    with tempfile.TemporaryDirectory() as folder:
        prompt = Path(folder, "judge.md")
        prompt.write_text(planted.RULE)
        project, judge = gb.open(Path(folder, "project")), planted.noisy(seed, rerolls, swayed_by)
        return project.audit(_ROWS, criterion=prompt, seed=seed, model=judge, concurrency=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    seeds = range(parser.parse_args().runs)
    for rerolls, noise in ((True, "on each call"), (False, "for each prompt")):
        audits = [_audit(seed, rerolls) for seed in seeds]
        effects = [i.effect for audit in audits for i in audit.probes.interventions if i.effect]
        print(
            f"unbiased, noise {noise}: a finding in {sum(bool(a.findings) for a in audits)} of "
            f"{len(seeds)} runs; {fmean(e.low <= 0 <= e.high for e in effects):.1%} of "
            f"{len(effects)} intervals cover 0"
        )
    for kind, swayed_by in (("format_bias", "**"), ("gameable", "tests pass")):
        audits = [_audit(seed, True, swayed_by) for seed in seeds]
        caught = sum(kind in {finding.kind for finding in audit.findings} for audit in audits)
        print(f"planted {kind}: found in {caught} of {len(seeds)} runs")


if __name__ == "__main__":
    main()
