"""Simulated gate sets, with challengers whose true quality is known. The tests use them too."""

from dataclasses import dataclass

import numpy as np

from gaugeblock.gates.budget import plan_look
from gaugeblock.gates.objective import Labels
from gaugeblock.gates.paired import paired_gate


@dataclass(frozen=True)
class World:
    """Recalls are (of passes, of fails), so their mean is the true balanced accuracy."""

    incumbent: tuple[float, float] = (0.8, 0.8)
    challenger: tuple[float, float] = (0.8, 0.8)
    pass_rate: float = 0.5
    rows_per_task: int = 1
    uneven: bool = False
    """Whether tasks differ in size, and a third of their rows go their own way."""
    nested: bool = False
    """Whether a challenger is the incumbent with its threshold moved, not a judge of its own."""
    adapts_to: str | None = None
    """`decisions` or `gains`: what the challenger learns from in order to fit the gate's noise."""
    tries: int = 20
    tasks: int = 100


NO_BETTER = {
    "independent errors": World(),
    "five rows a task": World(rows_per_task=5),
    "uneven tasks, mixed labels": World(pass_rate=0.7, rows_per_task=10, uneven=True),
    "adapts to decisions": World((0.75, 0.75), adapts_to="decisions"),
    "adapts to reported gains": World((0.75, 0.75), adapts_to="gains"),
    **{
        f"{manner}, pass rate {rate}": World(old, new, rate, nested=True)
        for manner, old, new in [
            ("more lenient", (0.75, 0.85), (0.95, 0.65)),
            ("stricter", (0.85, 0.75), (0.65, 0.95)),
        ]
        for rate in (0.5, 0.7, 0.8, 0.9)
    },
    "more lenient, five rows a task": World((0.75, 0.85), (0.95, 0.65), 0.8, 5, nested=True),
}
BETTER = World((0.7, 0.7), (0.9, 0.9), tries=1)


class Trial:
    """One gate set, and 30 more tasks for a method that needs training cases."""

    def __init__(self, world, seed):
        self.world, self._chance = world, np.random.default_rng(seed)
        count, rows = world.tasks + 30, world.rows_per_task
        sizes = self._chance.integers(1, rows + 1, count) if world.uneven else rows
        self.tasks = np.repeat(np.arange(count), sizes)
        self.sealed = self.tasks < world.tasks
        self.passes = (
            self.tasks % 2 == 0 if world.pass_rate == 0.5 else self._draw() < world.pass_rate
        )
        self._luck = self._draw()
        self.incumbent = self._judge(world.incumbent, self._luck)
        # Where a judge adapts, it knows half of the cases and guesses the rest. However the guesses
        # are combined, they are still guesses on new cases.
        self._guessed = self._draw() < 0.5
        if world.adapts_to:
            self.incumbent = self._guess(self._draw() - 0.5)
        self._lean = np.zeros(len(self.tasks))

    def _draw(self):
        """One number for each task, shared by its rows."""
        shared = self._chance.random(self.tasks.max() + 1)[self.tasks]
        if not self.world.uneven:
            return shared
        own, strays = self._chance.random((2, len(shared)))
        return np.where(strays < 1 / 3, own, shared)

    def _judge(self, recalls, luck):
        return (luck < np.where(self.passes, *recalls)) == self.passes

    def _guess(self, lean):
        return np.where(self._guessed, lean > 0, self.passes)

    def challenger(self, attempt):
        world = self.world
        if world.adapts_to:
            # Two probes, then a bet on all that the probes have shown.
            is_probe = attempt % 3 < 2
            return self._guess(self._draw() - 0.5 if is_probe else self._lean)
        if not world.nested:
            return self._judge(world.challenger, self._draw())
        moved = np.subtract(world.challenger, world.incumbent) * (1 - attempt / world.tries)
        return self._judge(world.incumbent + moved, self._luck)

    def learn(self, challenger, decision, gain):
        if self.world.adapts_to:
            signal = gain if self.world.adapts_to == "gains" else (decision != "kept") - 0.5
            self._lean += signal * (challenger.astype(int) - self.incumbent) + 1e-6 * (
                self._draw() - 0.5
            )

    def words(self, verdicts):
        return np.where(verdicts[self.sealed], "pass", "fail").tolist()


def through_the_gate(trial, level=None):
    """Whether anyone is promoted, and the challengers met. A fixed `level` ignores the budget."""
    labels = Labels("pass_fail", trial.words(trial.passes), trial.tasks[trial.sealed].tolist())
    incumbent, looks, met, promoted = trial.words(trial.incumbent), [], [], False
    for attempt in range(trial.world.tries):
        met.append(trial.challenger(attempt))
        looks.append(plan_look(looks, str(attempt), {1: trial.world.tasks}))
        ruling = paired_gate(labels, incumbent, trial.words(met[-1]), level or looks[-1].level)
        promoted |= ruling.decision == "promoted"
        trial.learn(met[-1], ruling.decision, ruling.gain.estimate)
    return promoted, met
