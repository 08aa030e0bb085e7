"""Cases that are judged together."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec.structs import replace

from gaugeblock.checks import Bench, Runner
from gaugeblock.core.cases import Case


class Batch:
    """Cases with their tasks. A rule may consult the batch's other outputs for the same task."""

    def __init__(self, cases: Sequence[Case], tasks: Sequence[Hashable], run: Runner) -> None:
        self.cases = cases
        self._tasks = tasks
        self._run = run

    @cached_property
    def bench(self) -> Bench:
        """Every output on its own. For pairs: all the first outputs, then all the second."""
        if not self.cases or len(self.cases[0].outputs) == 1:
            return Bench(self.cases, self._tasks, self._run)
        sides = [
            *(replace(pair, outputs=pair.outputs[:1], side="a") for pair in self.cases),
            *(replace(pair, outputs=pair.outputs[1:], side="b") for pair in self.cases),
        ]
        return Bench(sides, 2 * list(range(len(self.cases))), self._run)
