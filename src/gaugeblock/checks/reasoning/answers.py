"""The final answer of an output, and whether the task's other outputs share it."""

import re
from collections import Counter

from gaugeblock.checks.base import Family, Reading, Result, Trust, excerpt, flag
from gaugeblock.checks.bench import Bench, cases
from gaugeblock.checks.language import NUMBER, words
from gaugeblock.checks.reasoning.arithmetic import evaluate
from gaugeblock.core.cases import Case

_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_ANNOUNCED = re.compile(
    r"(?:^#### |^A:|\banswer\**(?: is\b:?|:)"
    r"|\b(?:antwort|respuesta|réponse|ответ) ?:|答案[是为:：])"
    r"[\s*]*(\S.*)",
    re.I | re.M,
)
_SIGNED = re.compile(rf"(?:(?<![\w)])-)?\$?(?:{NUMBER.pattern})(?:/\d+)?")
_OPTION = re.compile(r"\W*([A-J])(?:[).:]|\W*$)")
_LONGEST_BARE_ANSWER = 6


def final_answer(output: str) -> str | float | None:
    """The announced answer; else a very short output; else the number in a closing sentence."""
    ending = output.strip()[-2000:]
    if announced := _BOXED.findall(ending) or _ANNOUNCED.findall(ending):
        answer = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", announced[-1])
    elif len(words(ending)) <= _LONGEST_BARE_ANSWER:
        answer = ending
    else:
        closing = _SIGNED.findall(ending.rpartition("\n")[2])
        return _number(closing[-1]) if closing else None
    if option := _OPTION.match(answer):
        return option[1]
    if len(found := _SIGNED.findall(answer.rpartition("=")[2])) == 1:
        return _number(found[0])
    return " ".join(word for word in words(answer) if word not in ("a", "an", "the")) or None


def _number(text: str) -> float | None:
    value = evaluate(text.replace("$", ""))
    return None if value is None else round(value, 4)


def shown(answer: str | float) -> str:
    return excerpt(answer, 40) if isinstance(answer, str) else f"{answer:.10g}"


def _ends_in_an_answer(case: Case) -> bool:
    ending = case.output.strip()[-2000:]
    announced = _BOXED.search(ending) or _ANNOUNCED.search(ending)
    worked = "=" in ending and final_answer(ending) is not None
    return bool(announced or worked) or 0 < len(words(ending)) <= _LONGEST_BARE_ANSWER


ANSWER = Family("answer", suits=_ends_in_an_answer)


def answers(bench: Bench) -> list[str | float | None]:
    return [final_answer(case.output) for case in bench.cases]


@ANSWER.check(cases, failure="no result", trust=Trust.STRONG, fires_at=(1,))
def missing(case: Case) -> Result:
    """The output reaches no final answer."""
    return flag("no final answer" if final_answer(case.output) is None else None)


@ANSWER.comparison(answers, failure="dissent", trust=Trust.STRONG, fires_at=(0.5, 1))
def dissent(pool: list[str | float]) -> list[Result]:
    """The share of the task's other outputs that end in another answer."""
    tally, others = Counter(pool), len(pool) - 1
    return [
        Reading(
            1 - (tally[answer] - 1) / others,
            f"it answers {shown(answer)}, as do {tally[answer] - 1} of the {others} others",
        )
        for answer in pool
    ]


@ANSWER.comparison(answers, failure="dissent", trust=Trust.STRONG, fires_at=(1,))
def outvoted(pool: list[str | float]) -> list[Result]:
    """By how many votes the task's commonest answer beats this one."""
    tally = Counter(pool)
    [(common, votes)] = tally.most_common(1)
    return [
        Reading(
            votes - tally[answer],
            f"it answers {shown(answer)}; {votes} of {len(pool)} outputs answer {shown(common)}",
        )
        for answer in pool
    ]
