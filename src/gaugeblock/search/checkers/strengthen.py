"""Adding tests to a weak suite, with the reference solution as the oracle."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import fsum
from typing import NamedTuple

from msgspec.structs import replace

from gaugeblock.checks.base import excerpt
from gaugeblock.core.cases import Case, Verdict
from gaugeblock.rules import Batch, Checker
from gaugeblock.rules.checker import holds, task_key
from gaugeblock.sandbox import Limits, Outcome
from gaugeblock.search.checkers import asking
from gaugeblock.search.checkers.archive import Archive, references_in
from gaugeblock.search.checkers.candidates import CLOSE, Call, Suite
from gaugeblock.search.checkers.domain import DOUBTFUL
from gaugeblock.search.checkers.limits import with_endpoints
from gaugeblock.search.checkers.mutants import mutants
from gaugeblock.search.development import Brief, Development

MOST_ADDED = 10
# A test must be cheap for the reference, so that a slower right solution can still pass it.
_ORACLE = Limits(steps=5_000, cpu_seconds=0.05, memory_mb=256, exhausted_calls=40)
_MUTANT = Limits(steps=10_000, cpu_seconds=0.02, exhausted_calls=2)
_SOLUTION = Limits(steps=100_000, cpu_seconds=0.1)
_MOST_DEPARTURES = 2
_WORTH = {"solution": 4.0, "mutant": 1.0, "departure": 1.5, "result": 0.5}
_AGAIN = 0.3


class Solution(NamedTuple):
    id: str
    case: Case
    label: Verdict | None


class Test(NamedTuple):
    check: str
    departures: frozenset[str]
    result: str
    failed: dict[int, Outcome]
    """By the stored solutions' positions."""
    killed: frozenset[int]

    @property
    def caught(self) -> list[int]:
        return [at for at, outcome in self.failed.items() if outcome.status != "skipped"]


def strengthened(
    checker: Checker, data: Development, archive: Archive, brief: Brief
) -> tuple[Checker, list[str]]:
    """The checker with more tests, and what is left for a person."""
    references, passing = references_in(data), defaultdict(list)
    judged = zip(data.ids, data.batch.cases, data.labels, checker.judge(data.batch), strict=True)
    for id_, case, label, judgment in judged:
        if judgment.verdict == "pass":
            passing[task_key(case.input)].append(Solution(id_, case, label))
    trusted = checker.judge(
        Batch(list(references.values()), list(references), data.batch.bench.run)
    )
    tasks = [t for t, one in zip(references, trusted, strict=True) if one.verdict == "pass"]
    offered = _offered(tasks, checker, references, data, brief)
    equipped, added, left = with_endpoints(checker, CLOSE), {}, []
    for done, task in enumerate(tasks, 1):
        brief.progress("Adding tests", done, len(tasks))
        suite, solutions = Suite(checker.checks_for(task)), passing[task_key(task)]
        if not suite:
            left.append(
                f"no test of “{excerpt(task)}” calls a function on literals, so none is added."
            )
            continue
        calls = suite.written(offered.get(task, "")) + suite.bred(
            references[task].output, brief.seed
        )
        tests = _tried(equipped, suite, calls, references[task], solutions, data.batch)
        chosen = _chosen(list(_admitted(tests, solutions)))
        added[task] = (*suite.checks, *(test.check for test in chosen))
        left += _disputed(tests, chosen, solutions)
    # A test that held among hundreds may not hold among ten, if the code keeps state.
    broken = archive.wrong(equipped.with_checks(added)).keys() - archive.wrong(checker).keys()
    spoilt = {task_key(archive.runs[at].task) for at in broken}
    added = {task: checks for task, checks in added.items() if task_key(task) not in spoilt}
    is_used = any("is_close_to(" in check for checks in added.values() for check in checks)
    return (equipped if is_used else checker).with_checks(added), left


def _offered(
    tasks: list[str], checker: Checker, references: dict[str, Case], data: Development, brief: Brief
) -> dict[str, str]:
    if not brief.cast:
        return {}
    model = brief.call_on("proposer")
    requests = [
        asking.more_tests(
            model, task, checker.checks_for(task), references[task].output, brief.seed
        )
        for task in tasks
    ]
    calls = list(map(asking.calls_in, data.batch.ask(requests, "Proposing")))
    if unread := calls.count(""):
        brief.note(f"{unread} of {len(calls)} replies from {model} held no calls.")
    return dict(zip(tasks, calls, strict=True))


def _tried(
    checker: Checker,
    suite: Suite,
    calls: Sequence[Call],
    reference: Case,
    solutions: Sequence[Solution],
    batch: Batch,
) -> list[Test]:
    """The calls that the reference answers, each run on every stored solution and mutant."""
    near = [call for call in calls if len(call.departures) <= _MOST_DEPARTURES]
    # Code that runs out of steps a few times is not asked the rest.
    near.sort(key=lambda call: "huge" in call.departures)
    [oracle] = batch.bench.run([checker.job(reference, [c.text for c in near], _ORACLE)], "Running")
    found = {
        check: (call, result)
        for call, result in zip(near, oracle.calls, strict=True)
        if (check := suite.test(call, result))
    }
    cases = [reference, *(solution.case for solution in solutions)]
    faulty = [replace(reference, outputs=(code,)) for code in mutants(reference.output)]
    jobs = [checker.job(case, list(found), _SOLUTION) for case in cases]
    jobs += [checker.job(case, list(found), _MUTANT) for case in faulty]
    runs, tests = batch.bench.run(jobs, "Running"), []
    for (check, (call, result)), again, *rest in zip(
        found.items(), *(run.calls for run in runs), strict=True
    ):
        if holds(again):
            stored, mutated = rest[: len(solutions)], rest[len(solutions) :]
            failed = {at: one for at, one in enumerate(stored) if not holds(one)}
            killed = (
                at for at, one in enumerate(mutated) if not holds(one) and one.status != "skipped"
            )
            tests.append(Test(check, call.departures, result.value, failed, frozenset(killed)))
    return tests


def _admitted(tests: Sequence[Test], solutions: Sequence[Solution]) -> Iterator[Test]:
    """The reference answers anything, so its word counts only within the task's domain."""
    plainly_killed = set[int]().union(*(t.killed for t in tests if not t.departures & DOUBTFUL))
    for test in tests:
        labels = {solutions[at].label for at in test.failed}
        is_telling = any(solutions[at].label == "fail" for at in test.caught)
        doubts = test.departures & DOUBTFUL
        # If only such arguments show a part of the reference at work, it was written for them.
        is_meant = not doubts or (len(doubts) == 1 and test.killed - plainly_killed)
        is_refused = any(outcome.status == "raised" for outcome in test.failed.values())
        if "pass" not in labels and (is_telling or (is_meant and not is_refused)):
            yield test


def _chosen(tests: list[Test]) -> list[Test]:
    """A greedy cover of solutions, mutants and variety, in which a repeat still counts a little."""
    distinct: dict[frozenset[tuple[str, Hashable]], Test] = {}
    for test in sorted(tests, key=lambda test: len(test.check)):
        goals: set[tuple[str, Hashable]] = {("result", test.result[:1])}
        goals |= {("solution", at) for at in test.caught}
        goals |= {("mutant", at) for at in test.killed}
        distinct.setdefault(frozenset(goals | {("departure", d) for d in test.departures}), test)
    chosen, covered = list[Test](), Counter[tuple[str, Hashable]]()

    def worth(goals: frozenset[tuple[str, Hashable]]) -> float:
        gain = fsum(_WORTH[goal[0]] * _AGAIN ** covered[goal] for goal in goals)
        return gain / (1 + _AGAIN * len(distinct[goals].departures))

    while distinct and len(chosen) < MOST_ADDED:
        best = max(distinct, key=worth)
        chosen.append(distinct.pop(best))
        covered.update(best)
    return chosen


def _disputed(
    tests: Sequence[Test], chosen: Sequence[Test], solutions: Sequence[Solution]
) -> Iterator[str]:
    """One unlabelled solution that differs from the reference, and yet is still passed."""
    caught = {at for test in chosen for at in test.caught}
    for test in sorted(tests, key=lambda test: (len(test.departures), len(test.check))):
        labels = {solutions[at].label for at in test.caught}
        if labels == {None} and (spared := [at for at in test.caught if at not in caught]):
            yield (
                f"{solutions[spared[0]].id} (task ambiguous): it misses `{excerpt(test.check)}`, "
                "which the task may not ask for. Label it."
            )
            return
