"""Cases that are judged together."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec.structs import replace

from gaugeblock.checks import Bench, Runner
from gaugeblock.core.asking import Ask, no_model
from gaugeblock.core.cases import Case


class Batch:
    """Cases with their tasks. A rule may consult the batch's other outputs for the same task."""

    def __init__(
        self, cases: Sequence[Case], tasks: Sequence[Hashable], run: Runner, ask: Ask = no_model
    ) -> None:
        self.cases, self.tasks, self.ask = cases, tasks, ask
        self._run = run

    def only(self, positions: Sequence[int]) -> "Batch":
        """Some of the cases, in their order here."""
        if len(positions) == len(self.cases):
            return self
        cases, tasks = [self.cases[at] for at in positions], [self.tasks[at] for at in positions]
        return Batch(cases, tasks, self._run, self.ask)

    @cached_property
    def bench(self) -> Bench:
        """Every output on its own. For pairs: all the first outputs, then all the second."""
        if not self.cases or len(self.cases[0].outputs) == 1:
            return Bench(self.cases, self.tasks, self._run, self.ask)
        sides = [
            *(replace(pair, outputs=pair.outputs[:1], side="a") for pair in self.cases),
            *(replace(pair, outputs=pair.outputs[1:], side="b") for pair in self.cases),
        ]
        return Bench(sides, 2 * list(range(len(self.cases))), self._run, self.ask)
