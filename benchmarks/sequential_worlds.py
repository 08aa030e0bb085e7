"""Sequential tests on tasks whose labels are known. The tests use them too.

A task is a list of rows, each (the incumbent's verdict, the finalist's, the label).
"""

import random
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from statistics import fmean
from typing import NamedTuple

from gaugeblock.gates.drawing import Drawing, Said
from gaugeblock.gates.objective import Labels
from gaugeblock.gates.sequential import Duel, Evidence
from gaugeblock.gates.shares import share_of_passes

PASS_FAIL, PAIRS = Labels("pass_fail", (), ()), Labels("pairwise", (), ())


class Ending(NamedTuple):
    decision: str
    labels: int
    evidence: Evidence


def trial(tasks, largest, objective, level, seed, known=(), *, gives_up=True, most=400, margin=0.0):
    """With a look after every label. `tasks` is a list, which can run out, or else endless.

    `largest` is the most rows that a task has, and `known` are rows that were labelled before.
    """
    labels = {}

    def said(number, task):
        keys = [f"{seed}.{number}.{row}" for row in range(len(task))]
        labels.update(zip(keys, (label for _, _, label in task), strict=True))
        return [Said(key, old, new) for key, (old, new, _) in zip(keys, task, strict=True)]

    ahead = map(said, count(), tasks)
    surveyed = list(ahead if isinstance(tasks, list) else islice(ahead, 300 // largest + 60))
    counts = _share(known, surveyed) if objective.is_balanced else None
    drawing = Drawing(objective, sum(counts or ()))
    if isinstance(tasks, list):
        picks = _from_pool(drawing, surveyed[::-1])
    else:
        weights = drawing.weights(surveyed, [largest] * 10_000, 1)
        picks = drawing.picks(chain(surveyed, ahead), [], weights)
    steps, disagreement = [], fmean(said.old != said.new for task in surveyed for said in task)
    for size in (min(50, most), min(120, most), most):
        steps += [drawing.step(p, labels[p.said.key]) for p in islice(picks, size - len(steps))]
        evidence = Evidence(steps, disagreement, counts, margin)
        spent = [at for at, step in enumerate(steps) if isinstance(step, Duel)] + [len(steps)]
        for (p_value, is_hopeless), used in zip(evidence.glances, spent, strict=True):
            if p_value <= level or (gives_up and is_hopeless):
                decision = "promoted" if p_value <= level else "kept"
                return Ending(decision, used, replace(evidence, steps=steps[:used]))
    return Ending("undecided", len(steps), evidence)


def _share(known, surveyed):
    agreed = [[said.new == "pass" for said in task if said.old == said.new] for task in surveyed]
    good, bad = (
        [new == "pass" for old, new, label in known if old == new and label == verdict]
        for verdict in ("pass", "fail")
    )
    return share_of_passes(good, bad, fmean(chain(*agreed)), sum(map(bool, agreed)))


def _from_pool(drawing, pool):
    """Five at a time, as `label` draws them, with the weights planned afresh for what is left."""
    picks = []
    while pool:
        weights, tasks = drawing.weights(pool, [], 5), (pool.pop() for _ in range(len(pool)))
        batch = list(islice(drawing.picks(tasks, picks, weights), 5))
        picks += batch
        yield from batch


@dataclass(frozen=True)
class World:
    """Recalls are (of passes, of fails), so their mean is the true balanced accuracy."""

    incumbent: tuple[float, float] = (0.8, 0.8)
    finalist: tuple[float, float] = (0.8, 0.8)
    pass_rate: float = 0.5
    nested: bool = False
    """Whether the finalist is the incumbent with its threshold moved."""
    known: int = 0
    """Labels that the project has already."""
    halved: bool = False
    """Whether those are half passes and half fails, whatever the pass rate."""
    uneven: bool = False
    """Whether a fifth of the tasks have eight like rows, and the others one."""
    wins_small_tasks: bool = False
    pool: int = 0
    """Tasks; 0 for no end to them."""
    margin: float = 0.0

    def run(self, seed, level, **options):
        chance = random.Random(seed)
        rate = 0.5 if self.halved else self.pass_rate
        known = [self._task(chance, rate)[0] for _ in range(self.known)]
        tasks = (self._task(chance, self.pass_rate) for _ in count())
        tasks = list(islice(tasks, self.pool)) if self.pool else tasks
        largest = 8 if self.uneven else 1
        return trial(tasks, largest, PASS_FAIL, level, seed, known, margin=self.margin, **options)

    def _task(self, chance, pass_rate):
        label = "pass" if chance.random() < pass_rate else "fail"
        size = 8 if self.uneven and chance.random() < 0.2 else 1
        old, new = (side[label == "fail"] for side in (self.incumbent, self.finalist))
        if self.wins_small_tasks:
            # A third of the rows are in small tasks, so this leaves the mean as it was.
            new += 0.2 if size == 1 else -0.1
        luck, other = chance.random(), {"pass": "fail", "fail": "pass"}[label]
        rights = luck < old, (luck if self.nested else chance.random()) < new
        verdicts = [label if is_right else other for is_right in rights]
        return [(*verdicts, label)] * size


_LENIENT, _STRICT = ((0.75, 0.85), (0.95, 0.65)), ((0.85, 0.75), (0.65, 0.95))
NO_BETTER = {
    "independent errors": World(),
    "independent errors, pass rate 0.9": World(pass_rate=0.9),
    "better only on small tasks": World((0.7, 0.7), (0.7, 0.7), uneven=True, wins_small_tasks=True),
    "better only on small tasks, pool of 300": World(
        (0.7, 0.7), (0.7, 0.7), uneven=True, wins_small_tasks=True, pool=300
    ),
    "lenient on half the cases": World((0.4, 0.95), (0.9, 0.45), 0.8, True, 30),
    "disagrees both ways, mostly on fails": World((0.9, 0.55), (0.8, 0.65), 0.7, known=30),
    "better by just the margin": World((0.7, 0.7), (0.8, 0.8), 0.7, margin=0.1),
    **{
        f"{manner}, pass rate {rate}, {known} labels before": World(*sides, rate, True, known)
        for manner, sides in [("more lenient", _LENIENT), ("stricter", _STRICT)]
        for rate in (0.5, 0.7, 0.8, 0.9)
        for known in (0, 60)
    },
    "more lenient, 80 labels half of them fails": World(*_LENIENT, 0.85, True, 80, halved=True),
    "the same, with weak judges": World((0.6, 0.7), (0.8, 0.5), 0.8, True, 80, halved=True),
}
