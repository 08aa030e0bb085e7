"""A tree of workspaces and their evaluations, with each clade's counts kept up as they arrive."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gaugeblock.core.hashing import digest
from gaugeblock.gates.best_belief import best_belief


class Measure(NamedTuple):
    """One way of scoring a role, with its validation tasks."""

    name: str
    role: str
    tasks: Sequence[str]
    weight: float = 1.0
    """Against the role's other measures."""
    slot: str | None = None
    """The evaluator that its records depend on."""


class Trial(NamedTuple):
    node: int
    measure: str
    task: str


class Record(Struct, frozen=True, array_like=True, gc=False):
    node: int
    measure: str
    task: str
    success: bool | None
    """None if the judge gave no verdict."""
    version: str = ""
    """Of the evaluator that it depends on."""


@dataclass(slots=True)
class _Sheet:
    """One node under one measure."""

    taken: int = 0
    successes: int = 0
    failures: int = 0
    records: list[Record] = field(default_factory=list)


class Archive:
    """Node 0 is the root. A node has at most one record for each task of a measure.

    A measure's tasks form a shuffled ring, which each node enters at a random place of its own. So
    easy first tasks favour no node for long, and after an erasure the cached tasks come up first.
    """

    def __init__(self, measures: Sequence[Measure], chance: np.random.Generator) -> None:
        self.measures: dict[str, Measure] = {}
        self.roles: dict[str, list[Measure]] = {}
        self.parents: list[int | None] = []
        self.clades = np.zeros((2, 0))
        """Successes and failures of each node, with those of all its descendants."""
        self.has_untried = np.zeros(0, bool)
        self._chance = chance
        self._lineages: list[NDArray[np.intp]] = []
        self._entries: list[float] = []
        self._sheets: list[dict[str, _Sheet]] = []
        for measure in measures:
            self.offer(measure)
        self.add(None)

    def __len__(self) -> int:
        return len(self.parents)

    def add(self, parent: int | None) -> None:
        ancestors = [] if parent is None else self._lineages[parent].tolist()
        self._lineages.append(np.array([*ancestors, len(self)]))
        self.parents.append(parent)
        self._entries.append(self._chance.random())
        self._sheets.append(defaultdict(_Sheet))
        self.clades = np.append(self.clades, [[0], [0]], axis=1)
        self.has_untried = np.append(self.has_untried, True)

    def offer(self, measure: Measure) -> None:
        """Add a measure, or change its weight. Other tasks under its name begin it afresh."""
        measure = measure._replace(tasks=sorted(measure.tasks, key=digest))
        earlier, self.measures[measure.name] = self.measures.get(measure.name), measure
        self.roles[measure.role] = [m for m in self.measures.values() if m.role == measure.role]
        if not earlier or earlier.tasks != measure.tasks:
            self._clear(measure.name)

    def take(self, node: int) -> Trial:
        """Reserve the next task of the node's least-evaluated role."""
        sheets, wanting = self._sheets[node], []
        for measures in self.roles.values():
            of_role = sum([sheets[measure.name].taken for measure in measures])
            for name, _, tasks, weight, _ in measures:
                if (taken := sheets[name].taken) < len(tasks):
                    wanting.append((of_role, taken / weight, name, taken, tasks))
        _, _, name, taken, tasks = min(wanting)
        sheets[name].taken += 1
        if len(wanting) == 1 and taken + 1 == len(tasks):
            self.has_untried[node] = False
        return Trial(
            node, name, tasks[(int(self._entries[node] * len(tasks)) + taken) % len(tasks)]
        )

    def record(self, record: Record) -> None:
        sheet = self._sheets[record.node][record.measure]
        sheet.records.append(record)
        if record.success is not None:
            sheet.successes += record.success
            sheet.failures += not record.success
            self.clades[0 if record.success else 1][self._lineages[record.node]] += 1

    def erase(self, slots: Collection[str]) -> list[Record]:
        """Take out the records that depend on these evaluators, and no others."""
        dependent = [measure.name for measure in self.measures.values() if measure.slot in slots]
        return [record for name in dependent for record in self._clear(name)]

    def _clear(self, measure: str) -> list[Record]:
        cleared: list[Record] = []
        for lineage, sheets in zip(self._lineages, self._sheets, strict=True):
            if sheet := sheets.pop(measure, None):
                cleared += sheet.records
                self.clades[:, lineage] -= [[sheet.successes], [sheet.failures]]
        self.has_untried[:] = True
        return cleared

    def records(self, node: int) -> Iterator[Record]:
        for sheet in self._sheets[node].values():
            yield from sheet.records

    def utility(self, node: int, role: str | None = None) -> float | None:
        """The mean over a role's tasks, then over the roles. None until each has a verdict."""
        total = 0.0
        for share, sheet in self._shares(node, role):
            if not (judged := sheet.successes + sheet.failures):
                return None
            total += share * sheet.successes / judged
        return total

    def belief(self, node: int, role: str | None = None) -> float:
        """Best belief in the utility, given as many records as it has the precision of.

        Being a lower bound, it gives no credit for a task without a verdict.
        """
        rate = variance = 0.0
        for share, sheet in self._shares(node, role):
            if not (count := len(sheet.records)):
                return 0.0
            rate += share * sheet.successes / count
            variance += share**2 / count
        return best_belief(round(rate / variance, 6), round((1 - rate) / variance, 6))

    def ranking(self, role: str | None = None) -> list[int]:
        """By best belief, in one role or in all. Of equals, the oldest comes first."""
        return sorted(range(len(self)), key=lambda node: -self.belief(node, role))

    def _shares(self, node: int, role: str | None) -> Iterator[tuple[float, _Sheet]]:
        roles = [self.roles[role]] if role else self.roles.values()
        for measures in roles:
            whole = len(roles) * sum(measure.weight for measure in measures)
            for measure in measures:
                yield measure.weight / whole, self._sheets[node][measure.name]
