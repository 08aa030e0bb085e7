"""The outputs being judged, and the work that their checks share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from gaugeblock.core.asking import Ask, no_model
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

    def __init__(
        self, cases: Sequence[Case], tasks: Sequence[Hashable], run: Runner, ask: Ask = no_model
    ) -> None:
        self.cases = cases
        self.run, self.ask = run, ask
        self._tasks = tasks
        self._memory: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.cases)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = compute()
        remembered: T = self._memory[key]
        return remembered

    def read(self, key: Hashable, check: Callable[["Bench"], Sequence[T]]) -> Sequence[T]:
        """A check's result for each output."""
        return self.remember(key, lambda: check(self))

    def knows(self, key: Hashable) -> bool:
        return key in self._memory

    def learn(self, results: Mapping[str, Sequence[Any]]) -> None:
        """Take checks' results that were read elsewhere."""
        self._memory.update(results.items())

    def analyse(self, analysis: Analysis[T]) -> Sequence[T | None]:
        return self.remember(analysis, lambda: analysis(self))

    @property
    def pools(self) -> list[list[int]]:
        """The positions of the outputs that answer one question, for each question."""
        return self.remember("pools", lambda: pools(self.cases, self._tasks))

    @property
    def has_peers(self) -> bool:
        """Whether most outputs share their question with another."""
        return 2 * sum(len(pool) for pool in self.pools if len(pool) > 1) >= len(self)


class Excerpt(Bench):
    """Some of a bench's outputs, with the results that they have on the whole of it."""

    def __init__(self, whole: Bench, positions: Sequence[int]) -> None:
        super().__init__([whole.cases[at] for at in positions], positions, whole.run, whole.ask)
        self._whole, self._positions = whole, positions

    def read(self, key: Hashable, check: Callable[[Bench], Sequence[T]]) -> Sequence[T]:
        results = self._whole.read(key, check)
        return [results[at] for at in self._positions]


class Supposed(Bench):
    """A bench on which some checks' results are taken as given."""

    def __init__(self, actual: Bench, results: Mapping[Hashable, Sequence[Any]]) -> None:
        super().__init__(actual.cases, actual._tasks, actual.run, actual.ask)
        self._actual, self._results = actual, results

    def read(self, key: Hashable, check: Callable[[Bench], Sequence[T]]) -> Sequence[T]:
        return self._results[key] if key in self._results else self._actual.read(key, check)


def pools(cases: Sequence[Case], tasks: Sequence[Hashable]) -> list[list[int]]:
    # One task may hold several wordings, and only answers to the same wording can be compared.
    grouped = defaultdict(list)
    for at, (case, task) in enumerate(zip(cases, tasks, strict=True)):
        grouped[task, case.input, case.context, case.database].append(at)
    return list(grouped.values())


def cases(bench: Bench) -> Sequence[Case]:
    return bench.cases
