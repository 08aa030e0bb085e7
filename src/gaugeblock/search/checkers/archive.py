"""The stored runs, on which every patch is replayed. Nothing here can change one."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.core.cases import Case, Verdict
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.states import DIGEST, STATE
from gaugeblock.rules import Checker
from gaugeblock.rules.checker import judge_each, task_key
from gaugeblock.search.checkers.stock import Fact, survey
from gaugeblock.search.development import Development


class Run(NamedTuple):
    id: str
    case: Case
    verdict: Verdict
    """The reference verdict."""

    @property
    def task(self) -> str:
        return self.case.input.strip()

    @property
    def state(self) -> str:
        """The same for two runs that left the same thing behind."""
        return str(self.case.columns.get(DIGEST, self.case.output))


def words(text: object) -> set[str]:
    """Snake case and camel case are taken apart, so that a key meets the task's wording."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(text))
    return set(re.findall(r"[^\W_]+", spaced.casefold()))


def references_in(data: Development) -> dict[str, Case]:
    """Each task's reference solution, as though a run had given it."""
    pairs = zip(data.batch.cases, data.references, strict=False)
    solved = {task_key(c.input): replace(c, outputs=(code,)) for c, code in pairs if code}
    return {case.input.strip(): case for case in solved.values()}


class Archive:
    def __init__(self, data: Development, checker: Checker) -> None:
        self.batch, self._reads = data.batch, checker.reads
        self.runs = [
            Run(id_, case, label)
            for id_, case, label in zip(data.ids, data.batch.cases, data.labels, strict=True)
            if label is not None and (checker.reads == "code" or STATE in case.columns)
        ]
        if checker.reads == "code":
            self.runs += [Run("the reference", c, "pass") for c in references_in(data).values()]

    def judge(self, checker: Checker, runs: Sequence[Run]) -> list[Judgment]:
        return self.judge_each([(checker, run) for run in runs])

    def judge_each(self, pairs: Sequence[tuple[Checker, Run]]) -> list[Judgment]:
        return judge_each([(checker, run.case) for checker, run in pairs], self.batch.bench.run)

    def wrong(self, checker: Checker) -> dict[int, Judgment]:
        """The disagreements, by position."""
        judged = enumerate(self.judge(checker, self.runs))
        return {at: j for at, j in judged if j.verdict != self.runs[at].verdict}

    def of_task(self, task: str, verdict: Verdict) -> list[Run]:
        return [run for run in self._by_task.get(task_key(task), ()) if run.verdict == verdict]

    @cached_property
    def _by_task(self) -> dict[str, list[Run]]:
        grouped = defaultdict(list)
        for run in self.runs:
            grouped[task_key(run.task)].append(run)
        return grouped

    @cached_property
    def facts(self) -> dict[str, list[Fact]]:
        """By state."""
        cases = {run.state: run.case for run in self.runs if self._reads == "state"}
        return dict(zip(cases, survey(list(cases.values()), self.batch), strict=True))

    @cached_property
    def stated(self) -> set[str]:
        """The words of the tasks."""
        return words(" ".join({run.task for run in self.runs}))

    @cached_property
    def marks(self) -> set[str]:
        """Words by which one run could be told from all the others."""
        held = {run.state: run.case.output for run in self.runs} | self.facts
        counts = Counter(word for content in held.values() for word in words(content))
        return {word for word, count in counts.items() if count == 1}
