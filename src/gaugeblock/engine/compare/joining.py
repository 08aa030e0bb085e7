"""The rows of one file or two, laid end to end and joined on the task."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np

from gaugeblock.core.cases import Row, Verdict
from gaugeblock.core.errors import InputError
from gaugeblock.engine.compare.crossing import by_system, names_tell_age
from gaugeblock.engine.compare.marks import Crossed, Marks, Mask, Positions, State, System, coded
from gaugeblock.engine.compare.results import AGES, Identical
from gaugeblock.engine.judging import tiers_of
from gaugeblock.engine.workspace import Workspace
from gaugeblock.tables import Table


class Joined:
    def __init__(self, space: Workspace, tables: Sequence[Table]) -> None:
        self._space, self.tables = space, tables
        if len({len(table.rows[0].case.outputs) for table in tables}) > 1:
            raise InputError(
                "One file holds pairs of outputs, and the other single ones.",
                "Compare two files of the same kind.",
            )
        self.rows: list[Row] = list(chain.from_iterable(table.rows for table in tables))
        self.parts = np.split(np.arange(len(self.rows)), [len(t.rows) for t in tables[:-1]])
        self.tasks = coded(self._task_names())[0]
        self.systems = [by_system(t.rows, at) for t, at in zip(tables, self.parts, strict=True)]
        self.is_many = max(map(len, self.systems)) > (1 if len(tables) == 2 else 2)
        self.sides = self._sides()
        self.shared: Mask = np.ones(len(self.rows), bool)
        """Whether both sides answered each row's task."""
        if len(self.sides) == 2:
            for at in self.sides.values():
                self.shared &= np.isin(self.tasks, self.tasks[at], kind="table")
        if not self.shared.any():
            raise InputError(
                f"{' and '.join(self.sides)} have no task in common.",
                "Tasks are matched by the `task` column, or else by equal inputs. "
                "Name another with --column task=NAME, or ignore it with --column task=.",
            )

    def _task_names(self) -> list[str]:
        names = [row.task for row in self.rows]
        if "" not in names:
            return names
        # Only one of the files may name its tasks.
        named = {row.case.input: row.task for row in self.rows if row.task}
        return [row.task or named.get(row.case.input, row.case.input) for row in self.rows]

    def _sides(self) -> dict[str, Positions]:
        """The old system and the new, the only one, or none for one file of many."""
        if len(self.tables) == 1:
            named = {name or self.tables[0].name: at for name, at in self.systems[0].items()}
            if len(named) == 2 and not names_tell_age(*named) and self._follows(*named.values()):
                return dict(reversed(named.items()))
            return {} if self.is_many else named
        names = [
            ("" if self.is_many else next(iter(systems))) or table.name
            for table, systems in zip(self.tables, self.systems, strict=True)
        ]
        if names[0] == names[1]:
            names = [f"{names[0]} ({age})" for age in AGES]
        return dict(zip(names, self.parts, strict=True))

    def _follows(self, one: Positions, other: Positions) -> bool:
        """Whether one system's first row comes after the other's, on every task."""
        _, ours, theirs = np.intersect1d(self.tasks[one], self.tasks[other], return_indices=True)
        return bool((one[ours] > other[theirs]).all())

    @cached_property
    def sealed(self) -> Mask:
        if not self._space.vault.tiers() and not any(map(attrgetter("split"), self.rows)):
            return np.zeros(len(self.rows), bool)
        # A task that either file seals is sealed in both.
        tiers = chain.from_iterable(tiers_of(self._space, table.rows) for table in self.tables)
        is_sealed = np.array([tier in ("gate", "final") for tier in tiers])
        return np.isin(self.tasks, self.tasks[is_sealed])

    def open_labels(self, at: Positions) -> list[Verdict | None]:
        labels = [self.rows[one].label for one in at.tolist()]
        if labels.count(None) < len(labels):
            for hidden in np.flatnonzero(self.sealed[at]).tolist():
                labels[hidden] = None
        return labels

    @cached_property
    def twins(self) -> tuple[Positions, Positions]:
        """Rows of the old file, and for each a row of the new with the very same case."""
        if len(self.tables) == 1:
            return self.parts[0][:0], self.parts[0][:0]
        # Most outputs have no twin, and their text alone shows it.
        keys = np.fromiter(map(hash, map(attrgetter("case.outputs"), self.rows)), np.int64)
        keys ^= self.tasks
        ordered = np.sort(keys)
        if not (ordered[1:] == ordered[:-1]).any():
            return self.parts[0][:0], self.parts[0][:0]
        fields = ["case.input", "case.context", *["system"] * self.is_many]
        keys ^= np.fromiter(map(hash, map(attrgetter(*fields), self.rows)), np.int64)
        old, new = self.parts
        new = new[np.argsort(keys[new], kind="stable")]
        old = old[np.argsort(keys[old], kind="stable")]
        # Repeats of one case are paired off in order.
        repeat = np.arange(len(old)) - np.searchsorted(keys[old], keys[old])
        found = np.searchsorted(keys[new], keys[old]) + repeat
        old, found = old[found < len(new)], found[found < len(new)]
        matched = keys[new[found]] == keys[old]
        return old[matched], new[found[matched]]

    @cached_property
    def is_unchanged(self) -> bool:
        """Whether every joined output has a twin. Files that store no outputs cannot show it."""
        is_paired = 2 * len(self.twins[0]) == int(self.shared.sum())
        return is_paired and any(any(self.rows[at].case.outputs) for at in self.twins[0])

    def identical(self, crossed: Crossed) -> Identical | None:
        old, new = self.twins
        pairs = [(marks, marks) for marks in crossed.rulers]
        if not crossed.incomparable and (crossed.old.states[new] == State.MISSING).all():
            pairs.append(crossed.rulers)
        differ = [np.abs(one.values[old] - other.values[new]) > 0 for one, other in pairs]
        return Identical(len(old), int(np.any(differ, axis=0).sum())) if len(old) else None

    def judges_twins_alike(self, marks: Marks) -> bool:
        old, new = (marks[at] for at in self.twins)
        is_equal = np.array_equal(old.values, new.values, equal_nan=True)
        return is_equal and np.array_equal(old.states, new.states)

    def lent(self, marks: Marks, home: int) -> Marks:
        """Twins share one judgment: that of the ruler's own file, 0 or 1, if it has one."""
        own, other = self.twins[home], self.twins[1 - home]
        source = np.arange(len(self.rows))
        source[own] = source[other] = np.where(marks.states[own] == State.MISSING, other, own)
        return marks[source]

    def bridged(self, crossed: Crossed) -> System:
        """The outputs for shared tasks. One that each judge saw in its own file appears once."""
        kept = self.shared.copy()
        if crossed.old is not crossed.new and crossed.is_unchanged:
            kept[self.twins[1]] = False
        elif crossed.old is not crossed.new and len(self.tables) == 2:
            lacks = [marks.states == State.MISSING for marks in crossed.rulers]
            if lacks[0].any() or lacks[1].any():
                old, new = self.twins
                lends = lacks[1][old] | lacks[0][new]
                old, new = old[lends], new[lends]
                filled = crossed.new[np.arange(len(kept))]
                filled[old[lacks[1][old]]] = crossed.new[new[lacks[1][old]]]
                crossed, kept[new] = Crossed(self.tasks, crossed.old, filled), False
        return crossed.system("all", np.flatnonzero(kept))

    def entrants(self) -> dict[str, Positions]:
        """Every system of many. A name in both files is one system if its outputs are the same."""
        if len(self.tables) == 1:
            return {name or "unnamed": at for name, at in self.systems[0].items()}
        is_twin = np.zeros(len(self.rows), bool)
        is_twin[np.concatenate(self.twins)] = True
        found = {}
        for age, table, systems in zip(AGES, self.tables, self.systems, strict=True):
            for name, at in systems.items():
                both = [its[name] for its in self.systems if name in its]
                if len(both) == 2 and not is_twin[np.concatenate(both)].all():
                    found[f"{name} ({age})"] = at
                else:
                    found.setdefault(name or table.name, at)
        return found
