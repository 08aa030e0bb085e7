"""A tree of workspaces and their evaluations, with each clade's counts kept up as they arrive."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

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
    """One node under one measure. A task is untried, being tried or recorded, never two of them."""

    untried: list[str]
    taken: int = 0
    successes: int = 0
    failures: int = 0
    records: list[Record] = field(default_factory=list)


class Archive:
    """Node 0 is the root. A node has at most one record for each task of a measure."""

    def __init__(self, measures: Sequence[Measure], chance: np.random.Generator) -> None:
        self.measures: dict[str, Measure] = {}
        self.roles: dict[str, list[Measure]] = {}
        self.parents: list[int | None] = []
        self.clades = np.zeros((2, 0))
        """Successes and failures of each node, with those of all its descendants."""
        self.has_untried = np.zeros(0, bool)
        self._chance = chance
        self._lineages: list[NDArray[np.intp]] = []
        self._sheets: list[dict[str, _Sheet]] = []
        for measure in measures:
            self.offer(measure)
        self.add(None)

    def __len__(self) -> int:
        return len(self.parents)

    def add(self, parent: int | None) -> int:
        node = len(self)
        self.parents.append(parent)
        self._lineages.append(
            np.array([node] if parent is None else [*self._lineages[parent], node])
        )
        self._sheets.append({m.name: _Sheet(self._shuffled(m)) for m in self.measures.values()})
        self.clades = np.append(self.clades, [[0], [0]], axis=1)
        self.has_untried = np.append(self.has_untried, True)
        return node

    def offer(self, measure: Measure) -> None:
        """Add a measure, or change its weight or its tasks."""
        earlier, self.measures[measure.name] = self.measures.get(measure.name), measure
        self.roles[measure.role] = [m for m in self.measures.values() if m.role == measure.role]
        if not earlier or earlier.tasks != measure.tasks:
            for node, sheets in enumerate(self._sheets):
                sheet = sheets.setdefault(measure.name, _Sheet([]))
                done = {record.task for record in sheet.records}
                sheet.untried = [task for task in self._shuffled(measure) if task not in done]
                self._note_untried(node)

    def take(self, node: int) -> Trial:
        """Reserve a task of the node's least-evaluated role."""
        sheets, neediest = self._sheets[node], []
        for measures in self.roles.values():
            taken = sum(sheets[measure.name].taken for measure in measures)
            neediest += [
                (taken, sheet.taken / measure.weight, measure.name)
                for measure in measures
                if (sheet := sheets[measure.name]).untried
            ]
        name = min(neediest)[2]
        sheet = sheets[name]
        sheet.taken += 1
        task = sheet.untried.pop()
        if not sheet.untried:
            self._note_untried(node)
        return Trial(node, name, task)

    def record(self, record: Record) -> None:
        sheet = self._sheets[record.node][record.measure]
        sheet.records.append(record)
        if record.success is not None:
            sheet.successes += record.success
            sheet.failures += not record.success
            self.clades[0 if record.success else 1][self._lineages[record.node]] += 1

    def erase(self, slots: Collection[str]) -> list[Record]:
        """Forget what depends on these evaluators. Those tasks come up first, being cached."""
        dependent = [m.name for m in self.measures.values() if m.slot in slots]
        erased: list[Record] = []
        for node, sheets in enumerate(self._sheets):
            for name in dependent:
                if (sheet := sheets[name]).records:
                    erased += sheet.records
                    self.clades[:, self._lineages[node]] -= [[sheet.successes], [sheet.failures]]
                    sheet.untried += [record.task for record in reversed(sheet.records)]
                    sheets[name] = _Sheet(sheet.untried)
                    self.has_untried[node] = True
        return erased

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

    def _shuffled(self, measure: Measure) -> list[str]:
        """Each node has an order of its own, so that easy first tasks favour none for long."""
        return [measure.tasks[at] for at in self._chance.permutation(len(measure.tasks)).tolist()]

    def _note_untried(self, node: int) -> None:
        self.has_untried[node] = any(sheet.untried for sheet in self._sheets[node].values())
