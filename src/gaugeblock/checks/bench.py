"""The outputs being judged, and the work that their checks share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Protocol, TypeAlias, TypeVar, cast

from gaugeblock.core.cases import Case
from gaugeblock.sandbox import Job, Run

T = TypeVar("T")

Analysis: TypeAlias = Callable[["Bench"], Sequence[T | None]]
"""Something worked out once for every output on a bench; None where it does not apply."""


class Runner(Protocol):
    def __call__(self, jobs: Sequence[Job], step: str) -> list[Run]:
        """Run untrusted code in the sandbox. `step` names the work for a progress display."""


class Bench:
    """Single outputs laid side by side, each knowing the other outputs for its task."""

    def __init__(self, cases: Sequence[Case], tasks: Sequence[Hashable], run: Runner) -> None:
        self.cases = cases
        self.run = run
        self._tasks = tasks
        self._memory: dict[Hashable, object] = {}

    def __len__(self) -> int:
        return len(self.cases)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = compute()
        return cast(T, self._memory[key])

    def analyse(self, analysis: Analysis[T]) -> Sequence[T | None]:
        return self.remember(analysis, lambda: analysis(self))

    @property
    def pools(self) -> list[list[int]]:
        """The positions of the outputs that answer one question, for each question."""
        return self.remember("pools", lambda: pools(self.cases, self._tasks))


def pools(cases: Sequence[Case], tasks: Sequence[Hashable]) -> list[list[int]]:
    # One task may hold several wordings, and only answers to the same wording can be compared.
    grouped = defaultdict(list)
    for at, (case, task) in enumerate(zip(cases, tasks, strict=True)):
        grouped[task, case.input, case.context, case.database].append(at)
    return list(grouped.values())


def cases(bench: Bench) -> Sequence[Case]:
    return bench.cases
