"""Dry runs. Each request is priced where it would have been sent."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.asking import Cost, Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.wording import plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Batch, Criterion, Standard
from gaugeblock.search import author
from gaugeblock.search.development import Brief, Development, Effort
from gaugeblock.search.exam import Exam
from gaugeblock.search.starts import prompt_of

_USUAL_CRITERIA = 600
_CASES_SHOWN = 8


class Estimate(Struct, frozen=True):
    summary: str
    cost: Cost
    """With replies of a usual length, and no call skipped that only a reply could make needless."""
    ceiling: Cost
    """With every reply at its longest."""
    cap: str


def estimate(space: Workspace) -> Estimate:
    cost, ceiling = space.models.cost, space.models.ceiling
    summary = f"It would make up to {plural(cost.calls, 'model call')}"
    if cost.dollars is None:
        summary += ", at a price that is not known; --price IN,OUT gives one"
    elif cost.dollars:
        summary += f", for about ${cost.dollars:,.3g} and at most ${ceiling.dollars:,.3g}"
    return Estimate(f"{summary}. Nothing was called or changed.", cost, ceiling, space.models.cap)


def rehearse_contest(space: Workspace, sides: Iterable[Criterion], opens_gate: bool = True) -> None:
    """Both sides meet the open cases and the sealed ones, whose labels stay unread."""
    for criterion in sides:
        for sample in _samples(space)[: 1 + opens_gate]:
            sample.judgments(criterion)


def rehearse_search(
    space: Workspace, data: Development, brief: Brief, standard: Standard, effort: Effort
) -> None:
    """What a search will ask depends on the replies, so stand-ins of the same size are priced."""
    exam = Exam(data)
    shown = sum(len(case.input) + sum(map(len, case.outputs)) for case in exam.batch.cases)
    filler = "word " * (min(author.ROOM, _CASES_SHOWN * shown // len(exam)) // 5 + 200)
    requests = [
        Request(brief.roles.proposer, filler, author.MOST_TOKENS, sample=number)
        for number in range(effort.proposals)
    ]
    space.models(requests, "Proposing")
    if not brief.roles.judges:
        return
    start = prompt_of(data, brief)

    def judge(batch: Batch, passes: range) -> None:
        for number in passes:
            criteria = (f"{number} " + "word " * (_USUAL_CRITERIA // 5),)
            replace(start, criteria=criteria, both_orders=True).judge(batch)

    judge(exam.batch, range(-effort.passes, 0))
    for sample in _samples(space):
        judge(sample.frame(standard).batch, range(effort.width))


def _samples(space: Workspace) -> tuple[Sample, Sample]:
    return Sample.unsealed(space, is_costly=True), Sample(space, space.vault.gate_outputs())
