"""The archive's workspaces: what scores them in validation, and how they come to be."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from random import Random

import numpy as np
from msgspec import Struct

from gaugeblock.agents import Feedback, Invalid, Mutation, Parent, Snapshot
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.core.hashing import digest, sample_index
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.red_queen.bench import Bench, Mark
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Item, Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.search.archive import Archive, Measure, Record, Trial
from gaugeblock.store.vault import Stored

_PROBES = 200
_EDITS_BEFORE_GIVING_UP = 12


class _Edit(Struct, frozen=True):
    child: Snapshot | None
    why: str = ""


class _Score(Struct, frozen=True, array_like=True):
    success: bool | None


class Population:
    def __init__(self, run: Run, chance: np.random.Generator) -> None:
        self._run, self.bench = run, Bench(run)
        self.snapshots, self.born = [run.root], [0]
        self.records: list[Record] = []
        """Every evaluation, erased or not."""
        self.spent = Counter[str]()
        """The evaluations of each role."""
        self.edits, self.failed_edits = 0, Counter[str]()
        self.problems = {
            name: {problem.id: problem for problem in splits["validation"]}
            for name, splits in self.bench.splits.items()
        }
        self.evolving = [slot for slot in run.slots.values() if self._can_evolve(slot)]
        self._known = {run.root.hash}
        self._items: dict[str, Mapping[str, Item]] = {}
        self._pooled_for_training: dict[str, Sequence[Item]] = defaultdict(list)
        self.archive = Archive(list(self._measures()), chance)
        if fault := self._fault(run.root):
            run.journal.forget("output")
            raise InputError(f"The starting workspace cannot run: {fault}.", "Correct it.")
        for agent in run.agents.values():
            work = self.training(agent, run.root)
            made = zip(work, self.bench.attempts(agent, work), strict=True)
            run.try_outcome(agent, [(problem, one.output) for (_, problem), one in made])

    def _can_evolve(self, slot: Slot) -> bool:
        """No budget goes to an evaluator that is to stay frozen, or that no mutation reaches."""
        run, read = self._run, self._run.evaluators[slot.name]
        if not run.config.search.replacement or not isinstance(run.meta, Mutation):
            return run.config.search.replacement
        try:
            start, chance = read(run.root), Random(0)
            return any(read(run.root.mutated(chance)) != start for _ in range(_PROBES))
        except CriterionError:
            return True

    def _measures(self) -> Iterator[Measure]:
        for name, agent in self._run.agents.items():
            tasks = list(self.problems[name])
            if agent.settings.searches_outcome:
                yield Measure(f"{name}: outcome", name, tasks)
            if slot := agent.settings.graded_by:
                yield Measure(agent.slot_measure, name, tasks, slot=slot)
        for evaluator in self.evolving:
            # The two classes count equally, as at the gate, and a task counts once in each.
            classes: dict[str, dict[str, Item]] = defaultdict(dict)
            for anchor in evaluator.validation:
                if (is_good := evaluator.accepts(anchor.row.label)) is not None:
                    name = f"{evaluator.name}: {'good' if is_good else 'bad'} anchors"
                    classes[name].setdefault(anchor.row.task, anchor)
            self._items |= classes
            yield from (Measure(n, evaluator.name, list(items)) for n, items in classes.items())

    def offer_pool(
        self, slot: Slot, pool: Mapping[str, Item], for_training: Sequence[Item]
    ) -> None:
        """Reward rejecting these outputs. They share the weight of the bad anchors."""
        self._pooled_for_training[slot.name] = for_training
        if bad := self.archive.measures.get(f"{slot.name}: bad anchors"):
            name = f"{slot.name}: adversarial pool"
            self._items[name] = pool
            self.archive.offer(bad._replace(weight=0.5))
            self.archive.offer(Measure(name, slot.name, list(pool), 0.5, slot.name))

    def evaluate(self, trials: Sequence[Trial]) -> list[Record]:
        run, found = self._run, dict[Trial, Record]()
        by_measure: dict[tuple[str, str], dict[str, Trial]] = defaultdict(dict)
        for trial in trials:
            slot = self.archive.measures[trial.measure].slot
            version = run.slots[slot].version if slot else ""
            key = f"grade {self.snapshots[trial.node].hash} {trial.measure} {version} {trial.task}"
            by_measure[trial.measure, version][key] = trial
        for (name, version), steps in by_measure.items():
            score = partial(self._score, self.archive.measures[name])
            results = zip(steps.values(), run.journal.each(steps, _Score, score), strict=True)
            found |= {trial: Record(*trial, result.success, version) for trial, result in results}
        self.spent.update(self.archive.measures[trial.measure].role for trial in trials)
        self.records += (records := [found[trial] for trial in trials])
        return records

    def _score(self, measure: Measure, trials: Sequence[Trial]) -> list[_Score]:
        run, bench = self._run, self.bench
        if agent := run.agents.get(measure.role):
            work = [(self.snapshots[t.node], self.problems[agent.name][t.task]) for t in trials]
            marks = (bench.by_slot if measure.slot else bench.by_outcome)(agent, work)
        else:
            items = [(self.snapshots[t.node], self._items[measure.name][t.task]) for t in trials]
            marks = bench.as_evaluator(run.slots[measure.role], items)
        return [_Score(mark.success) for mark in marks]

    def expand(self, parents: Sequence[int]) -> None:
        run, steps = self._run, {}
        for parent in parents:
            self.edits += 1
            snapshot = self.snapshots[parent]
            steps[f"edit {self.edits} {snapshot.hash}"] = snapshot, self.edits
        for parent, edit in zip(parents, run.journal.each(steps, _Edit, self._edit), strict=True):
            if edit.child and edit.child.hash not in self._known:
                self._known.add(edit.child.hash)
                self.snapshots.append(edit.child)
                self.born.append(len(self.records))
                self.archive.add(parent)
            else:
                self.failed_edits[edit.why[:120] or "the archive has that workspace already"] += 1
        if len(self.snapshots) == 1 and self.edits >= _EDITS_BEFORE_GIVING_UP:
            run.journal.forget("edit")
            [(why, count)] = self.failed_edits.most_common(1)
            raise InputError(
                f"The meta-agent's first {self.edits} edits all failed; in {count}, {why}.",
                "Correct [meta], or name a stronger model.",
            )

    def _edit(self, numbered: Sequence[tuple[Snapshot, int]]) -> Iterator[_Edit]:
        run = self._run
        parents = [
            Parent(
                snapshot,
                () if isinstance(run.meta, Mutation) else tuple(self._feedback(snapshot)),
                sample_index(run.config.seed, number),
            )
            for snapshot, number in numbered
        ]
        for child in run.meta(parents):
            if isinstance(child, Invalid):
                yield _Edit(None, child.why)
            else:
                yield _Edit(None, fault) if (fault := self._fault(child)) else _Edit(child)

    def _fault(self, snapshot: Snapshot) -> str | None:
        """Why a workspace is not fit for the archive. How well it does in training is no reason."""
        try:
            for name in self._run.slots:
                self._run.criterion(name, snapshot)
        except CriterionError as error:
            return error.cause.rstrip(".")
        for agent in self._run.agents.values():
            if fault := agent.role.fault(snapshot):
                return fault
            attempts = self.bench.attempts(agent, self.training(agent, snapshot))
            if attempts and not any(attempt.output for attempt in attempts):
                return f"{agent.name} gave no output in training: {attempts[0].error}"
        return None

    def training(self, agent: Agent, snapshot: Snapshot) -> list[tuple[Snapshot, Problem]]:
        problems = self.bench.splits[agent.name]["train"]
        return [(snapshot, problems[at]) for at in self._drawn(len(problems), snapshot)]

    def _drawn(self, among: int, snapshot: Snapshot) -> list[int]:
        config = self._run.config
        chance = Random(digest(config.seed, snapshot.hash))
        return chance.sample(range(among), min(among, config.search.train_samples))

    def _feedback(self, snapshot: Snapshot) -> Iterator[Feedback]:
        """From training tasks alone. None of it reaches a node's utility."""

        def told(role: str, inputs: Sequence[str], marks: Sequence[Mark]) -> Iterator[Feedback]:
            for given, mark in zip(inputs, marks, strict=True):
                yield Feedback(role, given, mark.output, mark.success, mark.note)

        for name, agent in self._run.agents.items():
            work = self.training(agent, snapshot)
            inputs = [problem.task.input for _, problem in work]
            if agent.settings.searches_outcome:
                yield from told(name, inputs, self.bench.by_outcome(agent, work))
            if agent.settings.graded_by:
                yield from told(name, inputs, self.bench.by_slot(agent, work))
        for slot in self.evolving:
            labelled = [anchor for anchor in slot.train if anchor.row.label is not None]
            for source in (labelled, self._pooled_for_training[slot.name]):
                items = [source[at] for at in self._drawn(len(source), snapshot)]
                inputs = [
                    item.row.case.input if isinstance(item, Stored) else item[0].task.input
                    for item in items
                ]
                marks = self.bench.as_evaluator(slot, [(snapshot, item) for item in items])
                yield from told(slot.name, inputs, marks)
