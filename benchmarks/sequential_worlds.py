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
from gaugeblock.gates.sequential import Duel, Evidence, Tally

PASS_FAIL, PAIRS = Labels("pass_fail", (), ()), Labels("pairwise", (), ())


class Ending(NamedTuple):
    decision: str
    labels: int
    evidence: Evidence


def trial(tasks, largest, objective, level, seed, known=(), *, gives_up=True, most=400, margin=0.0):
    """With a look after every label. `tasks` is a list, which can run out, or else endless.

    `largest` is the most rows that a task has, and `known` tallies earlier random labels.
    """
    labels, drawing = {}, Drawing(objective, known)

    def said(number, task):
        keys = [f"{seed}.{number}.{row}" for row in range(len(task))]
        labels.update(zip(keys, (label for _, _, label in task), strict=True))
        return [Said(key, old, new) for key, (old, new, _) in zip(keys, task, strict=True)]

    ahead = map(said, count(), tasks)
    if isinstance(tasks, list):
        surveyed = list(ahead)
        picks = _from_pool(drawing, surveyed[::-1])
    else:
        surveyed = list(islice(ahead, 100))
        weights = drawing.weights(surveyed, [largest] * 10_000, 1)
        picks = drawing.picks(chain(surveyed, ahead), [], weights)
    tallies = known if objective.is_balanced else None
    steps, disagreement = [], fmean(said.old != said.new for task in surveyed for said in task)
    for size in (min(50, most), min(120, most), most):
        steps += [drawing.step(p, labels[p.said.key]) for p in islice(picks, size - len(steps))]
        evidence = Evidence(steps, disagreement, tallies, margin)
        spent = [at for at, step in enumerate(steps) if isinstance(step, Duel)] + [len(steps)]
        for (p_value, is_hopeless), used in zip(evidence.glances, spent, strict=True):
            if p_value <= level or (gives_up and is_hopeless):
                decision = "promoted" if p_value <= level else "kept"
                return Ending(decision, used, replace(evidence, steps=steps[:used]))
    return Ending("undecided", len(steps), evidence)


def tallied(row, was_seen):
    old, new, label = row
    return [Tally(label == "pass", 1, was_seen)] if old == new else []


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
    """Random labels that the project has already."""
    leans_with_them: bool = False
    """Whether the two change places where those labels' luck would favour the other."""
    uneven: bool = False
    """Whether a fifth of the tasks have eight like rows, and the others one."""
    wins_small_tasks: bool = False
    pool: int = 0
    """Tasks; 0 for no end to them."""
    margin: float = 0.0

    def run(self, seed, level, **options):
        chance = random.Random(seed)
        known = [self._task(chance, False)[0] for _ in range(self.known)]
        passes = sum(label == "pass" for old, new, label in known if old == new)
        expected = self._passes_among_agreements * sum(old == new for old, new, _ in known)
        is_swapped = self.leans_with_them and passes > expected
        tasks = (self._task(chance, is_swapped) for _ in count())
        tasks = list(islice(tasks, self.pool)) if self.pool else tasks
        tallies = [tally for row in known for tally in tallied(row, self.leans_with_them)]
        largest = 8 if self.uneven else 1
        return trial(tasks, largest, PASS_FAIL, level, seed, tallies, margin=self.margin, **options)

    @property
    def _passes_among_agreements(self):
        """For nested judges."""
        agree = [1 - abs(old - new) for old, new in zip(self.incumbent, self.finalist, strict=True)]
        passes = self.pass_rate * agree[0]
        return passes / (passes + (1 - self.pass_rate) * agree[1])

    def _label(self, chance):
        return "pass" if chance.random() < self.pass_rate else "fail"

    def _task(self, chance, is_swapped):
        label, size = self._label(chance), 8 if self.uneven and chance.random() < 0.2 else 1
        old, new = (side[label == "fail"] for side in (self.incumbent, self.finalist))
        if self.wins_small_tasks:
            # A third of the rows are in small tasks, so this leaves the mean as it was.
            new += 0.2 if size == 1 else -0.1
        luck, other = chance.random(), {"pass": "fail", "fail": "pass"}[label]
        rights = luck < old, (luck if self.nested else chance.random()) < new
        verdicts = [label if is_right else other for is_right in rights]
        return [(*(verdicts[::-1] if is_swapped else verdicts), label)] * size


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
        for rate in (0.5, 0.6, 0.7, 0.8, 0.9)
        for known in (0, 30)
    },
    **{
        f"leans with the luck of {known} labels": World(*_LENIENT, 0.7, True, known, True)
        for known in (30, 100)
    },
}
