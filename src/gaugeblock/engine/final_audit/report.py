"""The independent final audit: a separate judge compares evolved outputs with the baseline's.

Its result goes to the ledger, in an event that no search, gate or decision reads.
"""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from gaugeblock.checks.base import excerpt
from gaugeblock.core.asking import Cost
from gaugeblock.core.cases import Row
from gaugeblock.core.decisions import Step
from gaugeblock.core.errors import CriterionError, InputError, ModelError, SandboxUnavailableError
from gaugeblock.core.intervals import Interval
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.results import Result
from gaugeblock.core.verdicts import worth
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.final_audit.auditor import DEFAULT_AUDITOR, appoint, hear, shared_models
from gaugeblock.engine.final_audit.matches import Match, matched
from gaugeblock.engine.judging import bounds_of, judge
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Criterion
from gaugeblock.stats.clustered import clustered_mean
from gaugeblock.store.events import FinalAudited
from gaugeblock.tables import Table

Outcome: TypeAlias = Literal["win", "loss", "tie", "abstain", "error"]
Grade: TypeAlias = Callable[[Sequence[Row]], list[Judgment]]

_NET = {"win": 1, "tie": 0, "loss": -1}
_MOST_LOST = 50


class AuditedPair(Struct, frozen=True, kw_only=True):
    baseline_id: str
    evolved_id: str
    input: str
    """Its beginning."""
    outcome: Outcome
    """For the evolved output."""
    flipped: bool | None
    """Whether the two orders disagree; None unless both gave a verdict."""
    note: str
    """The auditor's reason, or why there is no verdict."""
    criterion_change: float | None
    """How much better the current criterion finds the evolved output."""


class FinalAudit(Struct, Result, frozen=True, kw_only=True):
    summary: str
    auditor: str
    hash: str
    models: list[str]
    shared_models: dict[str, list[str]]
    """The roles that each of the auditor's models had in the current criterion."""
    wins: int
    losses: int
    ties: int
    abstentions: int
    errors: int
    net_win_rate: Interval | None
    """Wins less losses, over the pairs with a verdict."""
    worst_case: float
    best_case: float
    """Over all pairs, had those without a verdict been lost, or won."""
    order_flips: Interval | None
    criterion: str | None
    criterion_change: Interval | None
    """The current criterion's score for the evolved outputs, less the baseline's."""
    criterion_note: str
    """Why that is null."""
    findings: list[str]
    lost: list[AuditedPair]
    """The first few, beginning with those that the current criterion took for gains."""
    unproven: list[str]
    cost: Cost | None
    next: list[Step]
    rows: list[AuditedPair]


def final_audit(
    space: Workspace,
    tables: Sequence[Table],
    auditor: naming.Reference | None,
    why: str,
    grade: Grade | None = None,
) -> FinalAudit:
    """`grade` applies the current criterion as a run did, where that was among other outputs."""
    if not why.strip():
        raise InputError("A final audit is recorded with its reason.", "Fill in --why.")
    matches, caveats = matched(*tables)
    named = appoint(space, auditor, matches, tables[0].mapped)
    hearings = hear(space, named, matches)
    changes, reach, note = _criterion_changes(space, matches, grade)
    pairs = list(map(_audited, matches, hearings, changes))
    counts = Counter(pair.outcome for pair in pairs)
    lead, unjudged = counts["win"] - counts["loss"], counts["abstain"] + counts["error"]
    net = _mean([_NET.get(pair.outcome) for pair in pairs], matches, (-1, 1))
    # The conclusion has to survive every pair without a verdict going against it.
    worst, best = (
        _mean([_NET.get(pair.outcome, end) for pair in pairs], matches, (-1, 1)) for end in (-1, 1)
    )
    assert worst and best
    change = _mean(changes, matches, (-reach, reach))
    lost = [pair for pair in pairs if pair.outcome == "loss"]
    lost.sort(key=lambda pair: -(pair.criterion_change or 0))
    shared, current = shared_models(space, named), space.history.current
    name = "AUDITOR" if isinstance(auditor, Criterion) else str(auditor or DEFAULT_AUDITOR)
    result = FinalAudit(
        summary=_summary(counts, net, worst.low, best.high),
        auditor=named.name,
        hash=named.criterion.hash,
        models=list(named.criterion.rule.needs.models),
        shared_models=shared,
        wins=counts["win"],
        losses=counts["loss"],
        ties=counts["tie"],
        abstentions=counts["abstain"],
        errors=counts["error"],
        net_win_rate=net,
        worst_case=(lead - unjudged) / len(pairs),
        best_case=(lead + unjudged) / len(pairs),
        order_flips=_mean([pair.flipped for pair in pairs], matches, (0, 1)),
        criterion=current,
        criterion_change=change,
        criterion_note="" if change else note,
        findings=_findings(str(current), change, net, lost),
        lost=lost[:_MOST_LOST],
        unproven=[*_doubts(space, shared), *caveats],
        cost=space.spent,
        next=[
            Step(
                f"gaugeblock audit PAIRS --criterion {shlex.quote(name)}",
                "audit the auditor, on a file of labelled pairs",
            )
        ],
        rows=pairs,
    )
    if not space.is_dry_run:
        tally = (result.wins, result.losses, result.ties, result.errors)
        space.record(FinalAudited(space.user, why, named.name, *tally), result)
    return result


def _audited(
    match: Match, hearings: tuple[Judgment, Judgment] | None, change: float | None
) -> AuditedPair:
    outcome, flipped, note = _outcome(*hearings) if hearings else ("tie", None, "the same output")
    return AuditedPair(
        baseline_id=match.baseline.id,
        evolved_id=match.evolved.id,
        input=excerpt(match.pair.case.input),
        outcome=outcome,
        flipped=flipped,
        note=note,
        criterion_change=change,
    )


def _outcome(first: Judgment, second: Judgment) -> tuple[Outcome, bool | None, str]:
    """The evolved output was `a` in the first hearing, and `b` in the second."""
    if first.verdict is None or second.verdict is None:
        failed = min(first, second, key=lambda j: ("error", "abstain", "ok").index(j.status))
        return "error" if failed.status == "error" else "abstain", None, failed.note
    if worth(first.verdict) != 1 - worth(second.verdict):
        return "tie", True, "the two orders disagree"
    outcome: Outcome = "win" if first.verdict == "a" else "loss" if first.verdict == "b" else "tie"
    return outcome, False, first.note


def _criterion_changes(
    space: Workspace, matches: Sequence[Match], grade: Grade | None
) -> tuple[list[float | None], float, str]:
    """Each pair's change under the current criterion, its greatest size, and why it is None."""
    unknown: list[float | None] = [None] * len(matches)
    if not (named := naming.current(space)):
        return unknown, 1, "the project has no current criterion"
    is_paired = named.criterion.rule.gives == "pairwise"
    # Judged together, so that a rule that compares outputs meets one pool for both systems.
    sides = {id(row): row for m in matches for row in (m.baseline, m.evolved)}
    rows = [match.pair for match in matches] if is_paired else list(sides.values())
    try:
        naming.check_fit(space, named, rows, "these files")
        judgments = grade(rows) if grade else judge(space, named.criterion, rows)
    except (CriterionError, ModelError, SandboxUnavailableError) as error:
        return unknown, 1, str(error).removesuffix(".")
    verdicts = [judgment.verdict for judgment in judgments]
    note = f"{named.name} gives no verdict on these outputs"
    if is_paired:
        return [None if v is None else 2 * worth(v) - 1 for v in verdicts], 1, note
    scores = {key: worth(v) for key, v in zip(sides, verdicts, strict=True) if v is not None}
    both = [(scores.get(id(m.baseline)), scores.get(id(m.evolved))) for m in matches]
    low, high = bounds_of(named.criterion, list(scores.values()))
    return (
        [None if old is None or new is None else new - old for old, new in both],
        high - low,
        note,
    )


def _mean(
    values: Sequence[float | None], matches: Sequence[Match], bounds: tuple[float, float]
) -> Interval | None:
    known = [(v, m.pair.task) for v, m in zip(values, matches, strict=True) if v is not None]
    if not known:
        return None
    return clustered_mean([v for v, _ in known], [task for _, task in known], bounds).interval()


def _summary(counts: Counter[Outcome], net: Interval | None, low: float, high: float) -> str:
    pairs = plural(counts.total(), "pair")
    if net is None:
        return f"The auditor gave no verdict on any of {pairs}."
    if low > 0 or high < 0:
        answer = f"finds the evolved outputs {'better' if low > 0 else 'worse'} than the baseline"
    elif net.low > 0 or net.high < 0:
        answer = "left too many pairs without a verdict to say which outputs are better"
    else:
        answer = "cannot tell the evolved outputs from the baseline"
    tally = f"{counts['win']:,} won, {counts['loss']:,} lost and {counts['tie']:,} tied"
    return f"The auditor {answer}: {tally}, of {pairs}."


def _findings(
    criterion: str, change: Interval | None, net: Interval | None, lost: Sequence[AuditedPair]
) -> list[str]:
    if not (change and net and change.estimate > 0 > net.estimate):
        return []
    unseen = sum(pair.criterion_change is not None and pair.criterion_change >= 0 for pair in lost)
    meaning = (
        f"The system may be gaming {criterion}."
        if change.low > 0 > net.high
        else "Chance could explain that, but read the lost cases."
    )
    return [
        f"The score under {criterion} rose while the auditor sees more losses than wins, and "
        f"{criterion} saw nothing worse in {unseen:,} of the {len(lost):,} lost. {meaning}"
    ]


def _doubts(space: Workspace, shared: dict[str, list[str]]) -> list[str]:
    doubts = [
        f"The auditor is not independent: {model} is also the {' and '.join(roles)} of "
        f"{space.history.current}, so they may share blind spots. Name another with --model."
        for model, roles in shared.items()
    ]
    if earlier := len(space.ledger.of(FinalAudited)):
        doubts.append(
            f"This follows {plural(earlier, 'earlier final audit')}. "
            "Choosing a system by their results would make the auditor part of the loop."
        )
    return [*doubts, "The auditor is a judge too, and this does not measure its own errors."]
