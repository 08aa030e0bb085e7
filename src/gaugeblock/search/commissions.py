"""Detectors that a model writes for the failures that a metric misses."""

from collections.abc import Callable

from gaugeblock.checks import CHECKS, Check
from gaugeblock.rules import Detector, Rule
from gaugeblock.search import forms
from gaugeblock.search.author import Author, Commission
from gaugeblock.search.development import Brief

QUESTIONS = 2
_TASK = "The grader gets some of these cases wrong. Work out what the worse outputs have in common."
_AS_QUESTIONS = "Write narrow requirements, each of which a good output meets and a bad one breaks."


def written_detectors(
    author: Author, brief: Brief, incumbent: Rule | None, allows: Callable[[Check], bool]
) -> list[Detector]:
    mistakes = author.shown.mistakes(incumbent) if incumbent else author.shown.examples
    if not mistakes:
        return []
    others = [example for example in author.shown.examples if example not in mistakes]
    examples = [*author.sample(4, mistakes), *author.sample(4, others)]
    detectors = []
    if allows(CHECKS["custom.written"]):
        [functions] = author.write(forms.FUNCTIONS, [Commission(_TASK, examples)])
        detectors += functions
    if allows(CHECKS["model.question"]):
        commission = Commission(f"{_TASK} {_AS_QUESTIONS}", examples)
        [requirements] = author.write(forms.criteria(QUESTIONS), [commission])
        detectors += [
            Detector("model.question", 0.5, settings={"requirement": r, "model": brief.roles.judge})
            for r in requirements
        ]
    return detectors
