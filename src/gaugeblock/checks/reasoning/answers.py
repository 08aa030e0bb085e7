"""Whether an output reaches a final answer, and whether the task's other outputs share it."""

from collections import Counter

from gaugeblock.checks.base import Family, Reading, Result, Trust, excerpt, flag
from gaugeblock.checks.bench import Bench, cases
from gaugeblock.checks.reasoning.conclusion import Answer, Percentage, final_answer, stated_answer
from gaugeblock.checks.text.form import is_code
from gaugeblock.core.cases import Case


def shown(answer: Answer) -> str:
    return excerpt(answer, 40) if isinstance(answer, str) else f"{answer:.10g}"


def _ends_in_an_answer(case: Case) -> bool:
    read = final_answer if "=" in case.output else stated_answer
    return not is_code(case) and read(case.output, case.input) is not None


ANSWER = Family("answer", suits=_ends_in_an_answer)


def answers(bench: Bench) -> list[Answer | None]:
    return [final_answer(case.output, case.input) for case in bench.cases]


def _reconciled(pool: list[Answer]) -> list[Answer]:
    """Where one output says 50%, those that say 50 and 0.5 both agree with it."""
    percentages: dict[Answer, Answer] = {
        round(answer / 100, 4): answer for answer in pool if isinstance(answer, Percentage)
    }
    return [a if isinstance(a, Percentage) else percentages.get(a, a) for a in pool]


@ANSWER.check(cases, failure="no result", trust=Trust.STRONG, fires_at=(1,))
def missing(case: Case) -> Result:
    """The output reaches no final answer."""
    return flag("no final answer" if final_answer(case.output, case.input) is None else None)


@ANSWER.comparison(answers, failure="dissent", trust=Trust.STRONG, fires_at=(0.5, 1))
def dissent(pool: list[Answer]) -> list[Result]:
    """The share of the task's other outputs that end in another answer."""
    pool = _reconciled(pool)
    tally, others = Counter(pool), len(pool) - 1
    return [
        Reading(
            1 - (tally[answer] - 1) / others,
            f"it answers {shown(answer)}, as do {tally[answer] - 1} of the {others} others",
        )
        for answer in pool
    ]


@ANSWER.comparison(answers, failure="dissent", trust=Trust.STRONG, fires_at=(1,))
def outvoted(pool: list[Answer]) -> list[Result]:
    """By how many votes the task's commonest answer beats this one."""
    pool = _reconciled(pool)
    tally = Counter(pool)
    [(common, votes)] = tally.most_common(1)
    return [
        Reading(
            votes - tally[answer],
            f"it answers {shown(answer)}; {votes} of {len(pool)} outputs answer {shown(common)}",
        )
        for answer in pool
    ]
