"""Labelled development cases, on which rules that cost model calls are tried."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaugeblock.core.cases import Case, Verdict
from gaugeblock.core.hashing import digest
from gaugeblock.core.verdicts import worth, worths
from gaugeblock.gates.objective import Labels, Verdicts
from gaugeblock.rules import Batch, Rule
from gaugeblock.rules.floors import broken_floors, matches
from gaugeblock.search.anchors import ANCHORS, Anchor
from gaugeblock.search.consensus import judge_weight
from gaugeblock.search.development import Development, Proposal

MOST_CASES = 150
# About one standard error. The gate does the proving; this only keeps luck from choosing.
_LIKELY_LUCK = 0.3


class Example(NamedTuple):
    case: Case
    label: Verdict
    note: str


class Exam:
    def __init__(self, data: Development, positions: Sequence[int] | None = None) -> None:
        if positions is None:
            labelled = [at for at, label in enumerate(data.labels) if label is not None]
            floor = {at for at, is_floor in enumerate(data.floor) if is_floor}
            labelled.sort(key=lambda at: (at not in floor, digest(data.batch.tasks[at])))
            positions = sorted(labelled[: max(MOST_CASES, len(floor))])
        self.data, self._positions = data, positions
        self.batch = data.batch.only(positions)
        values = [label for at in positions if (label := data.labels[at]) is not None]
        cost = data.standard.aggregation.miss_cost
        self.labels = Labels(data.kind, values, self.batch.tasks, cost)

    def __len__(self) -> int:
        return len(self._positions)

    @property
    def examples(self) -> list[Example]:
        notes = [self.data.notes[at] if self.data.notes else "" for at in self._positions]
        return list(map(Example, self.batch.cases, self.labels.values, notes))

    @cached_property
    def anchor(self) -> Anchor:
        own = replace(self.data, batch=self.batch, labels=self.labels.values, floor=(), notes=())
        return ANCHORS[own.kind](own)

    def split(self, seed: int) -> tuple["Exam", "Exam"]:
        """Whole tasks, alike in their labels: some for the proposer, and the rest for admission."""
        by_task = defaultdict(list)
        for at in self._positions:
            by_task[self.data.batch.tasks[at]].append(at)
        tasks = list(by_task.values())
        random.Random(seed).shuffle(tasks)
        tasks.sort(key=lambda task: worth(self.data.labels[task[0]] or 0.0))
        shown, held = (sorted(at for task in tasks[half::2] for at in task) for half in (0, 1))
        return Exam(self.data, shown), Exam(self.data, held)

    def surroundings(self) -> Development:
        """The development data, less the labelled tasks that did not fit in."""
        data, own = self.data, set(self.batch.tasks)
        labelled = {
            t for t, label in zip(data.batch.tasks, data.labels, strict=True) if label is not None
        }
        kept = [
            at for at, task in enumerate(data.batch.tasks) if task in own or task not in labelled
        ]
        floor = [data.floor[at] for at in kept] if data.floor else ()
        notes = [data.notes[at] for at in kept] if data.notes else ()
        labels = [data.labels[at] for at in kept]
        return replace(data, batch=data.batch.only(kept), labels=labels, floor=floor, notes=notes)

    def setting(self, rule: Rule) -> tuple[Batch, Sequence[int]]:
        """The batch in which a rule meets these cases, and their positions in it."""
        if not rule.needs.peers:
            return self.batch, range(len(self))
        tasks = set(self.batch.tasks)
        pooled = [at for at, task in enumerate(self.data.batch.tasks) if task in tasks]
        places = {at: place for place, at in enumerate(pooled)}
        return self.data.batch.only(pooled), [places[at] for at in self._positions]

    def verdicts(self, rule: Rule) -> Verdicts:
        batch, places = self.setting(rule)
        judgments = self.data.standard.aggregation.over(rule).judge(batch)
        return [judgments[place].verdict for place in places]

    def score(self, rule: Rule) -> float:
        """The objective, less one for each floor that the rule breaks."""
        verdicts = self.verdicts(rule)
        return self.labels.score(verdicts).estimate - self._floors_broken(verdicts)

    def mistakes(self, rule: Rule) -> list[Example]:
        judged = zip(self.examples, self.verdicts(rule), strict=True)
        return [example for example, verdict in judged if not matches(verdict, example.label)]

    def prefers(self, new: Rule, old: Rule) -> bool:
        """Whether a rule does better than luck would be likely to."""
        before, after = self.verdicts(old), self.verdicts(new)
        if mended := self._floors_broken(before) - self._floors_broken(after):
            return mended > 0
        gain = self.labels.gain(before, after)
        return gain.estimate > 0 and gain.p_value(0) <= _LIKELY_LUCK

    def proposal(self, rule: Rule, history: list[str]) -> Proposal:
        """The rule as a finalist, with the odds that its verdicts bear on the labels."""
        merits = np.array(worths(self.verdicts(rule)))
        if self.data.kind == "pairwise":
            merits = np.concatenate([merits, 1 - merits])
        return Proposal(rule, judge_weight(self.anchor, -merits)[1], history)

    def _floors_broken(self, verdicts: Verdicts) -> int:
        floor = [self.data.floor[at] for at in self._positions] if self.data.floor else []
        return len(broken_floors(self.data.standard, verdicts, self.labels.values, floor))
