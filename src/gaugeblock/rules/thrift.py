"""Cheap detectors first: a model is asked only about cases whose verdict it could still change."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from math import prod

from gaugeblock.checks import CHECKS, Bench, Reading
from gaugeblock.checks.base import Result
from gaugeblock.checks.bench import Supposed
from gaugeblock.core.cases import Verdict
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.expressions import Detector

Verdicts = Callable[[Bench], Sequence[Verdict | None]]

_MOST_SUPPOSITIONS = 300


def sparingly(batch: Batch, detectors: Iterable[Detector], verdicts: Verdicts) -> Bench:
    """The batch's bench, with model checks abstaining wherever no answer could matter."""
    costly: dict[str, list[Detector]] = {}
    for detector in detectors:
        if "model" in CHECKS[detector.check].needs:
            costly.setdefault(detector.gauge, []).append(detector)
    known: dict[Hashable, Sequence[Result]] = {}
    size, cases = len(batch.bench), len(batch.cases)
    for gauge, (detector, *_) in costly.items():
        unasked = {other: users for other, users in costly.items() if other not in known}
        unsettled = _unsettled(Supposed(batch.bench, known), cases, unasked, verdicts)
        outputs = [side + at for side in range(0, size, cases) for at in unsettled]
        found = dict(zip(outputs, detector.results(batch.only(unsettled).bench), strict=True))
        known[gauge] = [found.get(at) for at in range(size)]
    return Supposed(batch.bench, known) if known else batch.bench


def _unsettled(
    bench: Bench, cases: int, unasked: dict[str, list[Detector]], verdicts: Verdicts
) -> list[int]:
    """The cases on which two ways of answering give two verdicts."""
    sides = len(bench) // cases
    answers = [list(product(_readings(users), repeat=sides)) for users in unasked.values()]
    if prod(map(len, answers)) > _MOST_SUPPOSITIONS:
        return list(range(cases))
    outcomes = []
    for supposition in product(*answers):
        results = ([result for result in both for _ in range(cases)] for both in supposition)
        outcomes.append(verdicts(Supposed(bench, dict(zip(unasked, results, strict=True)))))
    return [at for at, seen in enumerate(zip(*outcomes, strict=True)) if len(set(seen)) > 1]


def _readings(detectors: Sequence[Detector]) -> list[Result]:
    """An abstention, both ends of a model's reading, and a value between each two thresholds."""
    between = sorted({detector.threshold for detector in detectors})[:-1]
    return [None, *map(Reading, {0.0, *between, 1.0})]
