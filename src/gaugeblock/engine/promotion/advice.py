"""A decision in words: the answer, what is still unproven, and what to run next."""

from collections.abc import Iterator

from gaugeblock.core.decisions import Decision, Step
from gaugeblock.core.wording import plural
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.promotion.values import with_doubts
from gaugeblock.methods import method_for

_MOST_LEFT = 10
_MOST_LINES = 100


def word(contest: Contest, finding: Finding, version: str | None, action: str) -> Decision:
    finding = with_doubts(contest, finding) if action == "challenge" else finding
    return Decision(
        decision=finding.decision,
        evidence=finding.evidence,
        version=version,
        summary=_summary(contest, finding, version, action),
        reasons=finding.reasons,
        candidate=contest.frozen.candidate,
        rule=contest.finalist.applied.outline()[:_MOST_LINES],
        needs=contest.finalist.rule.needs.describe(),
        gain=finding.gain,
        detectable_gain=finding.test.get("detectable_gain") if finding.test else None,
        more_labels=finding.more_labels,
        weights=finding.weights,
        unproven=[*_unproven(contest, finding), *finding.caveats, *_left(contest)],
        next=[*(finding.next or _next(contest, finding)), *finding.also],
    )


def nothing_found(version: str | None) -> Decision:
    return Decision(
        decision="kept",
        evidence="development",
        version=version,
        summary=f"Nothing found beats a constant answer, so {_stays(version)}.",
        reasons=["No rule that the search tried tells these outputs apart."],
        next=list(_WAYS_TO_SEARCH_BETTER),
    )


def _stays(version: str | None) -> str:
    return f"{version} stays current" if version else "no judge is installed"


def _summary(contest: Contest, finding: Finding, version: str | None, action: str) -> str:
    candidate, stays = contest.frozen.candidate, _stays(version)
    match finding.decision:
        case "promoted" if action != "challenge":
            return (
                f"{version} is now current, by {'approval' if action == 'approve' else 'rollback'}."
            )
        case "promoted" if contest.incumbent:
            return f"Promoted: {version} beats {contest.rival_name} on {finding.evidence} evidence."
        case "promoted":
            return f"Installed {version}, the first criterion, on {finding.evidence} evidence."
        case "kept" if contest.incumbent and not contest.changed_parts:
            return f"Kept {version}: nothing changes."
        case "kept" if version and contest.lowered_floors:
            return f"{candidate} was refused, so {stays}."
        case "kept" if version:
            return f"Kept {version}: {candidate} did not beat it."
        case "kept" if contest.was_searched and not contest.broken_floors:
            return f"Nothing found is shown to beat a constant answer, so {stays}."
        case "kept":
            return f"{candidate} was refused, so {stays}."
        case "undecided":
            more = plural(finding.more_labels or 0, "more label")
            way = f" About {more} would settle it." if finding.more_labels else ""
            return f"Undecided: {candidate} is not proved better, so {stays}.{way}"
    return f"{candidate} needs a person's approval; until then {stays}."


def _unproven(contest: Contest, finding: Finding) -> Iterator[str]:
    # Labels test a rule, and say nothing of a choice of tasks.
    if finding.decision != "promoted" or contest.changed_parts == ["tasks"]:
        return
    if finding.evidence == "internal" and contest.finalist.rule.proved_by:
        yield "No outcome has proved it."
    elif finding.evidence == "internal":
        yield "No labels of different classes have tested it. Label both good and bad outputs."
    elif finding.evidence == "development" and finding.test and not contest.incumbent:
        yield "The sealed labels favour it over a constant answer, but do not prove it."
    elif finding.evidence == "development" and contest.was_searched:
        yield "The search saw the development labels, so their figure flatters it."
    elif finding.evidence == "development":
        yield "No sealed label has tested it."
    if not contest.incumbent and finding.gain and finding.gain.estimate <= 0:
        yield "It does no better than a constant answer."
    grades = [label for label in contest.dev.labels.values if isinstance(label, float)]
    if grades and (ends := contest.finalist.applied.bounds) and not _is_like(ends, grades):
        yield (
            f"It grades from {ends[0]:g} to {ends[1]:g}, "
            f"but the labels run from {min(grades):g} to {max(grades):g}."
        )
    if any(contest.finalist.rule.detectors()) and contest.kind == "pass_fail":
        yield "A pass means that no known drawback was found, not that the output is right."


def _left(contest: Contest) -> Iterator[str]:
    left, candidate = contest.frozen.left, contest.frozen.candidate
    yield from (f"For a person: {line}" for line in left[:_MOST_LEFT])
    if left[_MOST_LEFT:]:
        yield f"{len(left[_MOST_LEFT:])} more are for a person: `gaugeblock show {candidate}`."


def _is_like(scale: tuple[float, float], grades: list[float]) -> bool:
    return abs(scale[1] - max(grades)) + abs(scale[0] - min(grades)) <= (scale[1] - scale[0]) / 2


def _next(contest: Contest, finding: Finding) -> Iterator[Step]:
    candidate, proof = contest.frozen.candidate, contest.finalist.rule.proved_by
    approve = f'gaugeblock approve {candidate} --by NAME --why "REASON"'
    match finding.decision:
        case "promoted":
            if not proof:
                yield Step("gaugeblock score FILE -o verdicts.jsonl", "judge new outputs")
            yield Step("gaugeblock show", "read the criterion and its record")
            is_untested = finding.evidence == "development" and not finding.test
            if is_untested and any(row.label is None for row in contest.sample.rows):
                yield Step("gaugeblock label", "label more outputs, to search from")
        case "needs_approval":
            yield Step(f"gaugeblock show {candidate}", "read it")
            yield Step(approve, "accept it")
            if any(
                detector.check == "text.phrase" for detector in contest.finalist.rule.detectors()
            ):
                yield Step("gaugeblock evolve --without phrase", "search again without phrases")
        case "undecided" if proof:
            yield from (proof, Step(approve, "or accept it unproved"))
        case "undecided":
            if finding.more_outputs:
                outputs = plural(finding.more_outputs, "more output")
                yield Step("gaugeblock add FILE", f"add about {outputs} on new tasks, unlabelled")
            yield Step(f"gaugeblock label {candidate}", "label cases on which the two disagree")
            yield Step(f"gaugeblock score FILE --criterion {candidate}", "use it meanwhile")
            yield Step(approve, "or accept it unproved")
        case "kept" if proof:
            yield proof
        case "kept" if method_for("auto", contest.finalist.rule) != "auto":
            yield from (Step("gaugeblock evolve FILE", "search with more cases"), _ASK_A_MODEL)
        case "kept":
            yield from _WAYS_TO_SEARCH_BETTER


_ASK_A_MODEL = Step("gaugeblock evolve --proposer MODEL", "have a strong model write proposals")
_WAYS_TO_SEARCH_BETTER = (
    Step(
        "gaugeblock evolve FILE",
        "search with more labels, more outputs per task, or `judge.*` columns",
    ),
    Step("gaugeblock evolve --detector FILE.py", "offer a check of your own"),
    _ASK_A_MODEL,
)
