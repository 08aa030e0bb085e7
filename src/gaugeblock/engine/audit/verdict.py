"""An audit's answer, its caveats and its next steps, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gaugeblock.core.decisions import Step
from gaugeblock.core.wording import plural
from gaugeblock.engine.audit import final
from gaugeblock.engine.audit.agreement import Marked
from gaugeblock.engine.audit.cases import Cases
from gaugeblock.engine.audit.voices import Scores
from gaugeblock.engine.naming import column_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Column

if TYPE_CHECKING:
    from gaugeblock.engine.audit.report import Audit


def accuracy_note(cases: Cases, counted: Marked, is_final: bool) -> str:
    if counted and counted.credits is None:
        return "it gives scores, and has no bar at which they pass"
    if counted:
        amount = f"{plural(len(counted), 'label')} in {plural(len(set(counted.tasks)), 'task')}"
        if is_final:
            return f"on the final tier's {amount}"
        return f"on {amount}, taken to be a random sample; no search here fitted it to them"
    standings = Counter(e.standing for e in cases.entries if e.row.label is not None)
    searched, picked = standings["searched"], standings["handpicked"]
    reasons = {
        f"its search may have seen {plural(searched, 'label')}": searched,
        f"no random draw gave {plural(picked, 'label')}": picked,
        "any others are sealed" if standings else "any labels are sealed": cases.sealed,
    }
    return ", and ".join(why for why, count in reasons.items() if count) or "there are no labels"


def summary(result: Audit) -> str:
    labels = plural(result.labels, "label" if result.final_openings is None else "final label")
    answer = f"has no accuracy to show, since {result.accuracy_note}"
    if figure := result.accuracy or result.order_accuracy:
        share, within = f"{figure.estimate:.0%}", f"{figure.low:.0%} to {figure.high:.0%}"
        if not result.accuracy:
            answer = f"ranks a pass above a fail {share} of the time, on {labels}"
        elif result.kind == "graded":
            answer = f"has a closeness of {share} to {labels}"
        else:
            answer = f"agrees with {share} of {labels}"
        answer += f" (95% interval {within})"
    if result.baseline and result.baseline.gain.estimate <= 0:
        answer += ", which is no better than a constant answer"
    kinds = list(dict.fromkeys(finding.kind.replace("_", " ") for finding in result.findings))
    if kinds:
        return f"{result.criterion} {answer}; the audit found: {', '.join(kinds)}."
    found = f"; no fault showed in {plural(result.tests, 'test')}" if result.tests else ""
    return f"{result.criterion} {answer}{found}."


def unproven(result: Audit, cases: Cases) -> Iterator[str]:
    if result.baseline and result.baseline.gain.low <= 0 < result.baseline.gain.estimate:
        yield f"It is not shown to beat always answering “{result.baseline.answer}”."
    is_ordered = result.order_accuracy and result.order_accuracy.low > 0.5
    if result.kind == "graded" and is_ordered and result.baseline and result.baseline.gain.high < 0:
        yield "Its grades are in order but off the labels' scale: fit to rank with, not to measure."
    if result.final_openings:
        yield (
            f"These final labels have been opened {plural(len(result.final_openings), 'time')} "
            f"before, last on {result.final_openings[-1]}. "
            "If a criterion was changed or chosen on what that showed, this figure flatters it."
        )
    is_column = isinstance(cases.named.criterion.rule, Column)
    if result.accuracy and result.final_openings is None and not is_column:
        yield "If it was tuned on these labels by hand, or in another project, they flatter it."
    if result.diagnosed_on == "development":
        yield (
            "The diagnostics use development labels, which were searched or handpicked. "
            "They show where to look, not how good it is, so they carry no intervals."
        )
    if result.kind == "pairwise" and not result.position:
        yield "Position bias is untested: it takes the other order's verdicts, as NAME.swapped."
    if any(finding.kind.endswith("_preference") for finding in result.findings):
        yield "A preference seen in verdicts may come from something else that those outputs share."
    if len(cases.entries) > 1 and len({entry.row.task for entry in cases.entries}) == 1:
        yield "Every row has the same input, so they count as one task. If not: --column task=id."
    if cases.sealed:
        yield f"Left out of the diagnostics: {plural(cases.sealed, 'sealed case')}."
    if cases.unsampled:
        yield f"Left out to save model calls: {plural(cases.unsampled, 'unlabelled case')}."


def steps(space: Workspace, result: Audit, cases: Cases, scores: Scores | None) -> list[Step]:
    found = [finding.remedy for finding in result.findings if finding.remedy]
    if result.labels and not result.accuracy:
        if scores and column_of(cases.reference):
            barred = cases.command("audit", f"{cases.reference}>={scores.bar:g}")
            found.append(Step(barred, "get an accuracy, with this or your own bar"))
    elif not result.accuracy:
        if len(final.final_tasks(space, cases)) >= final.FEWEST_TASKS:
            opening = f"{cases.command('audit')} --open-final 'final accuracy'"
            found.append(Step(opening, "get its accuracy on the final tier; this is recorded"))
        anew = cases.command("audit", file="NEW_FILE")
        found.append(Step(anew, "get its accuracy on labels drawn at random from new tasks"))
        if any(entry.key and entry.row.label is None for entry in cases.entries):
            found.append(Step("gaugeblock label --for rates", "or label some of these at random"))
    return list(dict.fromkeys(found))
