"""Cases that are judged together."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec.structs import replace

from gaugeblock.checks import Bench, Runner
from gaugeblock.core.cases import JUDGE_PREFIX, Case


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
        sides = [_side(case, side) for side in "ab" for case in self.cases]
        return Bench(sides, 2 * list(range(len(self.cases))), self._run)


def _side(pair: Case, side: str) -> Case:
    """One output of a pair, with each recorded preference restated as a verdict on it."""
    verdicts: dict[str | float, str] = {"a": "fail", "b": "fail", side: "pass"}

    def restated(cell: str | float) -> str | float:
        if isinstance(cell, str):
            return verdicts.get(cell, cell)
        return cell if side == "a" else 1 - cell

    columns = {
        name: restated(cell) if name.startswith(JUDGE_PREFIX) else cell
        for name, cell in pair.columns.items()
    }
    return replace(pair, outputs=(pair.outputs["ab".index(side)],), columns=columns)
