"""Running nodes and scoring them. Each output is made once, and each grade is given once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from gaugeblock.agents import Assignment, Attempt, Snapshot
from gaugeblock.core.hashing import sample_index
from gaugeblock.core.judgments import Judgment
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Item, Slot
from gaugeblock.engine.coevolve.tasks import SHARES, Problem
from gaugeblock.engine.coevolve.testing import is_pass
from gaugeblock.rules import Criterion
from gaugeblock.store.vault import Stored


class Mark(NamedTuple):
    success: bool | None
    """None if the judge gave no verdict."""
    output: str
    note: str = ""


class Bench:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.splits = {name: run.deal(agent, SHARES) for name, agent in run.agents.items()}
        self._split_of = {
            (name, problem.id): split
            for name, splits in self.splits.items()
            for split, problems in splits.items()
            for problem in problems
        }

    def attempts(self, agent: Agent, work: Sequence[tuple[Snapshot, Problem]]) -> list[Attempt]:
        """No pair may come twice in `work`."""
        seed, steps = self._run.config.seed, {}
        for snapshot, problem in work:
            split = self._split_of[agent.name, problem.id]
            # In the search each node draws its own samples; the test holds them alike for all.
            sample = seed if split == "test" else sample_index(seed, snapshot.hash)
            key = f"output {split} {snapshot.hash} {agent.name} {problem.id}"
            steps[key] = Assignment(snapshot, problem.task, sample=sample)
        working = partial(agent.role, step=f"Running {agent.name}")
        return self._run.journal.each(steps, Attempt, working)

    def by_outcome(self, agent: Agent, work: Sequence[tuple[Snapshot, Problem]]) -> list[Mark]:
        assert agent.outcome
        return self._marks(agent, work, agent.outcome, lambda judged: is_pass(judged.verdict))

    def by_slot(
        self,
        agent: Agent,
        work: Sequence[tuple[Snapshot, Problem]],
        criterion: Criterion | None = None,
    ) -> list[Mark]:
        """Under the frozen version, unless another criterion is given."""
        slot = self._run.slots[str(agent.settings.graded_by)]
        grade = partial(slot.grade, criterion=criterion)
        return self._marks(agent, work, grade, lambda judged: slot.accepts(judged.verdict))

    def _marks(
        self,
        agent: Agent,
        work: Sequence[tuple[Snapshot, Problem]],
        grade: Callable[[Sequence[tuple[Problem, str]]], list[Judgment]],
        accepts: Callable[[Judgment], bool | None],
    ) -> list[Mark]:
        """An agent that gives no output has failed, and no judge is asked."""
        attempts = self.attempts(agent, work)
        given = [(p, a.output) for (_, p), a in zip(work, attempts, strict=True) if a.output]
        judgments, marks = iter(grade(given) if given else ()), []
        for attempt in attempts:
            if not attempt.output:
                marks.append(Mark(False, "", attempt.error))
            else:
                judged = next(judgments)
                marks.append(Mark(accepts(judged), attempt.output, judged.reason))
        return marks

    def as_evaluator(self, slot: Slot, work: Sequence[tuple[Snapshot, Item]]) -> list[Mark]:
        """Each node's own evaluator, on an anchor or on an output of the adversarial pool.

        As at the gate, giving no verdict counts as wrong.
        """
        read, marks = self._run.evaluators[slot.name], []
        judgments = slot.judge([slot.ask_about(read(snapshot), item) for snapshot, item in work])
        for (_, item), judged in zip(work, judgments, strict=True):
            label, output = (
                (item.row.label, item.row.case.output)
                if isinstance(item, Stored)
                else ("fail", item[1])
            )
            note = f"It answered {judged.verdict}, and {label} is right. {judged.reason}"
            marks.append(Mark(slot.accepts(judged.verdict) == slot.accepts(label), output, note))
        return marks
