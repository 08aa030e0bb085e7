"""Readings that cost a model call."""

import msgspec
from msgspec.structs import replace

from gaugeblock.checks.base import Family, Fault, Reading, Result, Trust, excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.judges import items
from gaugeblock.judges.opinion import Opinion
from gaugeblock.judges.prompted import Judge
from gaugeblock.judges.reading import Unreadable

MODEL = Family("model", suits=lambda case: False)


def _result(opinion: Opinion | Unreadable, best: float = 1, worst: float = 0) -> Result:
    if isinstance(opinion, Unreadable):
        return Fault(opinion.why)
    if opinion.score is None:
        return None
    return Reading(round((best - opinion.score) / (best - worst), 6), excerpt(opinion.reason, 200))


def _question(bench: Bench, requirement: str, model: str) -> list[Result]:
    asked = [(case, items.Item(requirement)) for case in bench.cases]
    return list(map(_result, items.check(asked, model, bench.ask)))


def _prompt(bench: Bench, name: str, model: str, judge: object) -> list[Result]:
    prompt, cases = msgspec.convert(judge, Judge), bench.cases
    if not any(case.side for case in cases):
        worst, best = prompt.grades or (0, 1)
        return [_result(one, best, worst) for one in prompt.opinions(cases, model, bench.ask)]
    half = len(cases) // 2
    pairs = [
        replace(a, outputs=(a.output, b.output), side="")
        for a, b in zip(cases[:half], cases[half:], strict=True)
    ]
    opinions = prompt.opinions(pairs, model, bench.ask)
    return [*map(_result, opinions), *(_result(one, best=0, worst=1) for one in opinions)]


MODEL.add(
    "question",
    "The chance, in a model's view, that the output breaks one narrow requirement.",
    _question,
    failure="written",
    trust=Trust.HINT,
    needs=("model",),
    settings={"requirement": str, "model": str},
)
MODEL.add(
    "prompt",
    "How poor a judge prompt finds the output, from 0 to 1.",
    _prompt,
    failure="judged poor",
    trust=Trust.CERTAIN,
    needs=("model",),
    settings={"name": str, "model": str, "judge": Judge},
)
