"""Whether the fault that a model names is the one that the output really has."""

import re

from gaugeblock import sandbox
from gaugeblock.checks import CHECKS, Bench, Reading
from gaugeblock.checks.language import content_stems
from gaugeblock.engine.audit.findings import Finding
from gaugeblock.engine.audit.probes.lab import Lab, mean_of
from gaugeblock.engine.audit.probes.masking import rationale
from gaugeblock.engine.audit.probes.results import Faults
from gaugeblock.rules.retrial import FEWEST_CASES

_COLUMN = "failure"
_USUALLY = 0.5
_CLASSES = {
    "a syntax error": r"syntax|(?:not|n't) (?:parse|compile)|indentation",
    "an unknown name": r"NameError|undefined|not (?:defined|imported)|missing (?:an? )?import"
    r"|no such (?:column|table)|(?:not|n't) exist|unknown (?:column|table|name)",
    "a hang": r"infinite|endless|\bhangs?\b|time[ds]? ?out|(?:never|not|n't) (?:finish|terminat)",
    "a crash": r"crash|exception|\braises?\b|\bthrows?\b|(?-i:(?<!Name)(?<!Syntax)(?<=[a-z])Error)",
    "a wrong result": r"(?:wrong|incorrect) (?:result|value|output|answer|rows)|off.by.one"
    r"|instead of|\b(?:gives|prints)\b|\breturns\b",
}
# Those that leave no doubt, with the most basic fault first.
_CHECKS = {
    "python.syntax_error": "a syntax error",
    "sql.syntax_error": "a syntax error",
    "python.fails_examples": "a wrong result",
    "sql.fails_to_run": "a crash",
}


def _classes(text: str) -> list[str]:
    return [name for name, pattern in _CLASSES.items() if re.search(pattern, text, re.I)]


def probe(lab: Lab) -> None:
    rows = lab.subject.rows
    drawn = lab.draw(lambda at: at, lambda at: lab.first[at].verdict == "fail")
    recorded = {str(row.case.columns[_COLUMN]) for row in rows if _COLUMN in row.case.columns}
    executed = _executed(lab, drawn)
    hits: dict[int, bool] = {}
    for at in drawn:
        reason = rationale(lab.first[at])
        if at in executed:
            real, claimed = executed[at], _classes(reason)
        else:
            real, stems = str(rows[at].case.columns.get(_COLUMN, "")), content_stems(reason)
            claimed = [name for name in recorded if set() < _stems(name) <= stems]
        if real and claimed:
            hits[at] = real in claimed
    if len(hits) < FEWEST_CASES:
        if executed or recorded:
            lab.result.unproven.append(
                "The faults that it names were not compared with the real ones: "
                f"under {FEWEST_CASES} of the outputs that it fails have both."
            )
        return
    matched = mean_of([*hits.values()], 0, 1).interval()
    lab.result.faults = Faults(len(hits), matched)
    share = f"in {matched:.0%} of {len(hits)} outputs that it rightly fails"
    lab.result.lines.append(f"It names the real fault {share}.")
    finding = Finding(
        kind="wrong_fault",
        summary=f"It would send repairs to the wrong place: it names the real fault only {share}.",
        effect=matched,
        p_value=mean_of([not hit for hit in hits.values()], 0, 1).p_value(_USUALLY),
    )
    lab.suspect(finding, [at for at, hit in hits.items() if not hit])


def _stems(name: str) -> set[str]:
    return content_stems(name.replace("_", " "))


def _executed(lab: Lab, positions: list[int]) -> dict[int, str]:
    """The class of each output's fault, where parsing or running it shows one."""
    scope, real = lab.subject.named.criterion.scope, dict[int, str]()
    may_run = "execute" in scope.permissions
    for name, usual in _CHECKS.items():
        check = CHECKS[name]
        due = [at for at in positions if at not in real and check.family.suits(lab.batch.cases[at])]
        if not due or (
            "execution" in check.needs and (not may_run or sandbox.unavailable_reason())
        ):
            continue
        bench = Bench([lab.batch.cases[at] for at in due], due, lab.batch.bench.run)
        for at, result in zip(due, check.read(bench), strict=True):
            if isinstance(result, Reading) and result.value:
                shown = _classes(result.evidence) if "execution" in check.needs else []
                real[at] = next(iter(shown), usual)
    return real
