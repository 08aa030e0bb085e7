"""Every output that the agent has made, with its mark under the metric in force."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from gaugeblock.search.skills.records import Failure, Job, Mark


class Work(NamedTuple):
    output: str
    error: str = ""
    """Why the agent gave no output."""


Solve: TypeAlias = Callable[[Sequence[Job]], list[Work]]
Grade: TypeAlias = Callable[[Sequence[tuple[str, str]]], list[Mark]]
"""Given tasks, each with an output."""


class OutOfBudget(Exception):
    """The jobs would take more runs than are left. None of them was run."""


class Practice:
    """A task is run once with each skill. Only outputs last: marks go with their metric."""

    def __init__(self, inputs: Mapping[str, str], solve: Solve, grade: Grade) -> None:
        self.inputs, self._solve, self._grade = inputs, solve, grade
        self.allowance = float("inf")
        self._work: dict[tuple[str, str], Work] = {}
        self.marks: dict[tuple[str, str], Mark] = {}
        """By task and output."""

    @property
    def runs(self) -> int:
        return len(self._work)

    def run(self, jobs: Sequence[Job]) -> list[Mark]:
        due = {job.key: job for job in jobs if job.key not in self._work}
        if self.runs + len(due) > self.allowance:
            raise OutOfBudget
        self._work.update(zip(due, self._solve(list(due.values())), strict=True))
        made = dict.fromkeys((job.task, self.work(job).output) for job in due.values())
        self._mark([pair for pair in made if pair[1] and pair not in self.marks])
        return list(map(self.mark, jobs))

    def mark_again(self) -> None:
        self._mark(list(self.marks))

    def _mark(self, outputs: Sequence[tuple[str, str]]) -> None:
        self.marks.update(zip(outputs, self._grade(outputs), strict=True))

    def work(self, job: Job) -> Work:
        return self._work[job.key]

    def mark(self, job: Job) -> Mark:
        output, error = self.work(job)
        return self.marks[job.task, output] if output else Mark(False, "no output", error)

    def passes(self, job: Job) -> bool:
        """An output with no verdict is not a pass, or a skill could gain by blinding the metric."""
        return bool(self.mark(job).passed)

    def troubles(self) -> Iterator[str]:
        """So that a broken agent or metric does not pass for one with nothing to learn."""
        errors = [work.error or "it was empty" for work in self._work.values() if not work.output]
        silences = [mark.evidence for mark in self.marks.values() if mark.passed is None]
        for causes, what in (
            (errors, f"of {self.runs:,} runs gave no output"),
            (silences, f"of {len(self.marks):,} outputs got no verdict"),
        ):
            for cause, _ in Counter(causes).most_common(1):
                yield f"{len(causes):,} {what}; mostly, {cause.rstrip('.')}."

    def failure(self, job: Job) -> Failure:
        (_, fault, evidence), output = self.mark(job), self.work(job).output
        bare = self.passes(Job(job.task))
        return Failure(job.task, self.inputs[job.task], output, fault, evidence, job.skill, bare)
