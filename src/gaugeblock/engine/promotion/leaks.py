"""Phrases that predict the labels so well that they may mark how the data was collected.

Sealed labels share such a shortcut with the others, so the gate cannot clear one.
"""

import ast
from collections.abc import Iterable, Iterator

from gaugeblock.checks.python.source import parse
from gaugeblock.engine.sample import Anchored
from gaugeblock.rules import Detector, PassFail, Prefer, Standard

_LEAK_ACCURACY = 0.85


def suspected_leaks(
    detectors: Iterable[Detector], dev: Anchored, standard: Standard
) -> Iterator[str]:
    labels = dev.labels
    if not labels.vary or labels.kind == "graded":
        return
    for phrase in (phrase for detector in detectors for phrase in _phrases(detector)):
        alone = (Prefer if labels.kind == "pairwise" else PassFail)(expression=phrase)
        score = dev.score(standard.with_rule(alone))
        # Under a `not`, a phrase that is always wrong is as good as one always right.
        accuracy = max(score, 1 - score) if labels.is_balanced else score
        if accuracy >= _LEAK_ACCURACY:
            yield (
                f"Suspected leak: the phrase “{phrase.settings['text']}” alone predicts the labels "
                f"with {labels.objective} {accuracy:.2f}. It may mark how the data was collected, "
                "not whether an output is good."
            )


def _phrases(detector: Detector) -> Iterator[Detector]:
    """The phrases that a detector looks for, those in a model's code included."""
    if detector.check == "text.phrase":
        yield detector
    elif detector.check == "custom.written":
        for node in ast.walk(parse(detector.settings["source"]).tree):
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and node.value.strip()
            ):
                yield Detector("text.phrase", 1.0, settings={"text": node.value.lower()})
