"""Making, in a dry run, the requests that a challenge or a search would make."""

from collections.abc import Iterable, Sequence
from itertools import product

from gaugeblock.core.asking import Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.judges.opinion import shown
from gaugeblock.judges.prompted import Judge
from gaugeblock.rules import Batch, Criterion, Standard
from gaugeblock.rules.stability import broken_stabilities
from gaugeblock.search import author
from gaugeblock.search.development import Brief, Development, Effort
from gaugeblock.search.exam import Exam
from gaugeblock.search.starts import guidance, prompt_of

_USUAL_CRITERIA = 600
_CASES_SHOWN = 8


def rehearse_contest(space: Workspace, sides: Sequence[Criterion], opens_gate: bool = True) -> None:
    """Both sides meet the open cases and the sealed ones, whose labels stay unread."""
    unsealed, sealed = Sample.between(space, sides), _sealed(space)
    for criterion in sides:
        unsealed.judgments(criterion)
        if opens_gate:
            sealed.judgments(criterion)
        broken_stabilities(criterion, unsealed.frame(criterion, criterion.granted).batch)


def rehearse_search(
    space: Workspace, data: Development, brief: Brief, standard: Standard, effort: Effort
) -> None:
    """What a search will ask depends on the replies, so stand-ins of the same size are priced."""
    exam = Exam(data)
    goal = guidance(brief.start)
    cases = exam.batch.cases or data.batch.cases
    size = sum(len(text) for case in cases for text in shown(case).values()) // len(cases)
    filler = goal + "word " * (min(author.ROOM, _CASES_SHOWN * size) // 5 + 200)
    requests = [
        Request(brief.roles.proposer, filler, author.MOST_TOKENS, sample=number)
        for number in range(effort.proposals)
    ]
    space.models(requests, "Proposing")
    if not brief.roles.judges:
        return

    def judge(batch: Batch, models: Iterable[str], passes: range) -> None:
        for model, number in product(models, passes):
            # With no placeholder, it is shown the whole of each case, as a card's judge is.
            text = f"{number} " + "word " * ((len(goal) + _USUAL_CRITERIA) // 5)
            Judge(text=text, samples=samples).opinions(batch.cases, model, batch.ask)

    samples = prompt_of(data, brief).samples
    judge(exam.batch, {*brief.roles.judges, brief.roles.verifier}, range(-effort.passes, 0))
    for sample in (Sample.unsealed(space, is_costly=True), _sealed(space)):
        judge(sample.frame(standard).batch, brief.roles.judges, range(effort.width))


def _sealed(space: Workspace) -> Sample:
    return Sample(space, space.vault.gate_outputs())
