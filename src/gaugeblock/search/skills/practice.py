"""Every output that the agent has made, with its mark under the metric in force."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from gaugeblock.search.skills.records import Failure, Job, Mark


class Work(NamedTuple):
    output: str | None
    error: str = ""
    """Why the agent gave no output."""


Solve: TypeAlias = Callable[[Sequence[Job]], list[Work]]
Grade: TypeAlias = Callable[[Mapping[str, Sequence[str]]], list[Mark]]
"""A mark for each output of each task, in order."""


class OutOfBudget(Exception):
    """The jobs would take more runs than are left. None of them was run."""


class Practice:
    """A task is run once with each skill. Its outputs are marked together, and again whenever one
    joins them or the metric changes, so that any two are compared by one ruler among one pool."""

    def __init__(self, inputs: Mapping[str, str], solve: Solve, grade: Grade) -> None:
        self.inputs, self._solve, self._grade = inputs, solve, grade
        self.allowance = float("inf")
        self._work: dict[tuple[str, str], Work] = {}
        self._marks: dict[str, dict[str, Mark]] = defaultdict(dict)

    @property
    def runs(self) -> int:
        return len(self._work)

    def run(self, jobs: Sequence[Job]) -> list[Mark]:
        due = {job.key: job for job in jobs if job.key not in self._work}
        if self.runs + len(due) > self.allowance:
            raise OutOfBudget
        changed = []
        for (key, job), work in zip(due.items(), self._solve([*due.values()]), strict=True):
            self._work[key] = work
            if work.output is not None and work.output not in self._marks[job.task]:
                self._marks[job.task][work.output] = Mark(None)
                changed.append(job.task)
        self._mark(changed)
        return list(map(self.mark, jobs))

    def mark_again(self) -> None:
        self._mark(list(self._marks))

    def _mark(self, tasks: Sequence[str]) -> None:
        pools = {task: self.outputs(task) for task in tasks}
        marks = iter(self._grade(pools))
        for task, outputs in pools.items():
            self._marks[task] = {output: next(marks) for output in outputs}

    def outputs(self, task: str) -> list[str]:
        return list(self._marks.get(task, ()))

    def work(self, job: Job) -> Work:
        return self._work[job.key]

    def mark(self, job: Job) -> Mark:
        output, error = self.work(job)
        return Mark(False, "no output", error) if output is None else self._marks[job.task][output]

    def passes(self, job: Job) -> bool:
        """An output with no verdict is not a pass, or a skill could gain by blinding the metric."""
        return bool(self.mark(job).passed)

    def failure(self, job: Job) -> Failure:
        (_, fault, evidence), output = self.mark(job), self.work(job).output or ""
        bare = self.passes(Job(job.task))
        return Failure(job.task, self.inputs[job.task], output, fault, evidence, job.skill, bare)
