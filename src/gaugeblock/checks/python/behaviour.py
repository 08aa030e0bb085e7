"""What a program does when it runs, on the task's examples and on mutations of them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gaugeblock.checks.base import Reading, Result, Trust, excerpt
from gaugeblock.checks.bench import Bench
from gaugeblock.checks.python.examples import examples
from gaugeblock.checks.python.mutation import probes
from gaugeblock.checks.python.source import PYTHON, parsed_programs
from gaugeblock.sandbox import Job, Outcome

_WORST_INPUTS = 5
_EXECUTES: dict[str, Any] = {"needs": ("execution",)}
# Examples compare floats with `math.isclose` without importing it.
_TEST = "(lambda math: bool({}))(__import__('math'))"


@dataclass(frozen=True)
class Trial:
    """The outcome of each call, by the call's text."""

    source: str
    tests: dict[str, Outcome]
    shown: dict[str, Outcome]
    typical: dict[str, Outcome]
    edge: dict[str, Outcome]

    @property
    def passes(self) -> bool:
        return all(outcome.value == "True" for outcome in self.tests.values())

    @cached_property
    def mutated(self) -> dict[str, Outcome]:
        return self.typical | self.edge

    def rejects(self, call: str) -> bool:
        """Whether the call ended in an exception that the code raises on purpose."""
        outcome = self.mutated[call]
        error = outcome.value.partition(":")[0]
        return outcome.status == "raised" and f"raise {error}" in self.source


def trials(bench: Bench) -> list[Trial | None]:
    plans, jobs = {}, []
    for at, program in enumerate(bench.analyse(parsed_programs)):
        if program and (given := examples(bench.cases[at].input)):
            tests = [example.test for example in given]
            shown = [example.call_with(example.arguments) for example in given]
            mutated = probes(bench.cases[at].input)
            plans[at] = (tests, shown, mutated.typical, mutated.edge)
            calls = (*map(_TEST.format, tests), *shown, *mutated.typical, *mutated.edge)
            jobs.append(Job(program.source, calls))
    found = {}
    for at, job, run in zip(plans, jobs, bench.run(jobs, "Running code"), strict=True):
        outcomes = iter(run.calls)
        groups = [{call: next(outcomes) for call in calls} for calls in plans[at]]
        found[at] = Trial(job.source, *groups)
    return [found.get(at) for at in range(len(bench))]


def _does(outcome: Outcome) -> str:
    match outcome.status:
        case "returned":
            return f"gives {excerpt(outcome.value, 40)}"
        case "raised":
            return f"raises {excerpt(outcome.value, 60)}"
    return "does not finish"


def _share(outcomes: dict[str, Outcome], *statuses: str) -> Result:
    hits = [call for call, outcome in outcomes.items() if outcome.status in statuses]
    if not hits:
        return Reading(0) if outcomes else None
    first = f"{excerpt(hits[0])} {_does(outcomes[hits[0]])}"
    return Reading(len(hits) / len(outcomes), f"{first} ({len(hits)} of {len(outcomes)} calls)")


@PYTHON.check(trials, failure="wrong result", trust=Trust.CERTAIN, fires_at=(1,), **_EXECUTES)
def fails_examples(trial: Trial) -> Result:
    """How many of the input's examples the code gets wrong."""
    failed = [test for test, outcome in trial.tests.items() if outcome.value != "True"]
    if not failed:
        return Reading(0, "passes the examples")
    actual = dict(zip(trial.tests, trial.shown.values(), strict=False)).get(failed[0])
    return Reading(
        len(failed), f"{excerpt(failed[0])}, but it {_does(actual or trial.tests[failed[0]])}"
    )


@PYTHON.check(trials, failure="crash", trust=Trust.HINT, fires_at=(0.01,), **_EXECUTES)
def crashes(trial: Trial) -> Result:
    """The share of inputs like the examples on which the code raises an exception."""
    return _share(trial.typical, "raised")


@PYTHON.check(trials, failure="crash", trust=Trust.HINT, fires_at=(0.04,), **_EXECUTES)
def hangs(trial: Trial) -> Result:
    """The share of mutated inputs on which the code does not finish."""
    return _share(trial.mutated, "exhausted", "skipped")


@PYTHON.check(trials, failure="crash", trust=Trust.HINT, fires_at=(0.3,), **_EXECUTES)
def crashes_at_edges(trial: Trial) -> Result:
    """The share of empty, zero, negative and other edge inputs on which it crashes."""
    accidents = {call: outcome for call, outcome in trial.edge.items() if not trial.rejects(call)}
    return _share(accidents, "raised")


@PYTHON.check(trials, failure="no result", trust=Trust.HINT, fires_at=(0.01,), **_EXECUTES)
def changes_type(trial: Trial) -> Result:
    """The share of mutated inputs whose result is of another type than the examples'."""
    expected = {_type(outcome.value) for outcome in trial.shown.values()}
    returned = {call: o for call, o in trial.mutated.items() if o.status == "returned"}
    odd = [call for call, outcome in returned.items() if _type(outcome.value) not in expected]
    if not odd:
        return Reading(0)
    return Reading(len(odd) / len(returned), f"{excerpt(odd[0])} {_does(returned[odd[0]])}")


def _type(value: str) -> str:
    """Enough of a value's text to tell its type."""
    first = value[:1]
    return "0" if first in "-0123456789TFin" else {'"': "'", "s": "{"}.get(first, first)


@PYTHON.check(trials, failure="ignored input", trust=Trust.HINT, fires_at=(1,), **_EXECUTES)
def constant_result(trial: Trial) -> Result:
    """The code gives one answer whatever the input."""
    outcomes = [*trial.shown.values(), *trial.mutated.values()]
    values = [outcome.value for outcome in outcomes if outcome.status == "returned"]
    if len(values) > 10 and len(set(values)) == 1:
        return Reading(1, f"all {len(values)} calls give {excerpt(values[0], 40)}")
    return Reading(0)


def _answer(outcome: Outcome) -> str | None:
    """What a call gave, as a test would compare it; None if it gave nothing."""
    if outcome.status != "returned":
        return None
    return {"True": "1", "False": "0", "None": "0"}.get(outcome.value, outcome.value)


@PYTHON.comparison(trials, failure="dissent", trust=Trust.STRONG, fires_at=(0.2, 0.5), **_EXECUTES)
def dissent(pool: list[Trial]) -> list[Result]:
    """The share of other solutions that agree on another answer, on its five worst inputs."""
    # A solution that gets the examples wrong has no say in what is right.
    voters = [trial for trial in pool if trial.passes]
    tallies = {
        call: tally
        for call in pool[0].mutated
        for tally in [Counter(_answer(voter.mutated[call]) for voter in voters)]
        # An input is outside the task if most solutions break on it, or any declares it invalid.
        if 2 * tally[None] <= len(voters) and not any(voter.rejects(call) for voter in voters)
    }
    return [_dissent(trial, tallies, others=len(voters) - trial.passes) for trial in pool]


def _dissent(trial: Trial, tallies: dict[str, Counter[str | None]], others: int) -> Result:
    if not others or not tallies:
        return None
    against = []
    for call, tally in tallies.items():
        own = _answer(trial.mutated[call])
        rivals = [(n, value, call) for value, n in tally.items() if value and value != own]
        against += [max(rivals)] if rivals else []
    worst = sorted(against, key=lambda rival: -rival[0])[:_WORST_INPUTS]
    if not worst:
        return Reading(0, f"agrees with the {others} other working solutions")
    backers, value, call = worst[0]
    return Reading(
        sum(rival[0] for rival in worst) / _WORST_INPUTS / others,
        f"{excerpt(call)} {_does(trial.mutated[call])}, but {backers} of {others} "
        f"other working solutions give {excerpt(value, 40)}",
    )
