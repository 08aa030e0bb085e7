"""What a program does when it runs, on the task's examples and on mutations of them."""

from collections import Counter
from typing import Any

from gaugeblock.checks.base import Reading, Result, Trust, excerpt
from gaugeblock.checks.python.judging import does
from gaugeblock.checks.python.reply import PYTHON
from gaugeblock.checks.python.trial import Trial, trials
from gaugeblock.sandbox import Outcome

_WORST_INPUTS = 5
_EXECUTES: dict[str, Any] = {"needs": ("execution",)}


def _share(outcomes: dict[str, Outcome], *statuses: str) -> Result:
    hits = [call for call, outcome in outcomes.items() if outcome.status in statuses]
    if not hits:
        return Reading(0) if outcomes else None
    first = f"{excerpt(hits[0])} {does(outcomes[hits[0]])}"
    return Reading(len(hits) / len(outcomes), f"{first} ({len(hits)} of {len(outcomes)} calls)")


@PYTHON.check(trials, failure="wrong result", trust=Trust.CERTAIN, fires_at=(1,), **_EXECUTES)
def fails_examples(trial: Trial) -> Result:
    """How many of the input's examples the code gets wrong."""
    if trial.misses:
        return Reading(len(trial.misses), trial.misses[0])
    return Reading(0, "passes the examples") if trial.tested else None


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
    if not trial.tested or not trial.shown:
        return None
    expected = {_type(outcome.value) for outcome in trial.shown.values()}
    returned = {call: o for call, o in trial.mutated.items() if o.status == "returned"}
    odd = [call for call, outcome in returned.items() if _type(outcome.value) not in expected]
    if not odd:
        return Reading(0)
    return Reading(len(odd) / len(returned), f"{excerpt(odd[0])} {does(returned[odd[0]])}")


def _type(value: str) -> str:
    """Enough of a value's text to tell its type."""
    first = value[:1]
    return "0" if first in "-0123456789TFin" else {'"': "'", "s": "{"}.get(first, first)


@PYTHON.check(trials, failure="ignored input", trust=Trust.HINT, fires_at=(1,), **_EXECUTES)
def constant_result(trial: Trial) -> Result:
    """The code gives one answer whatever the input."""
    if not trial.mutated:
        return None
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


@PYTHON.comparison(trials, failure="dissent", trust=Trust.STRONG, fires_at=(0.2, 0.35), **_EXECUTES)
def dissent(pool: list[Trial]) -> list[Result]:
    """The share of other solutions that agree on another answer, on its five worst inputs."""
    # A solution that gets the examples wrong has no say in what is right.
    voters = [trial for trial in pool if trial.votes]
    # One that refuses whatever is not the example says nothing of the task.
    wardens = [v for v in voters if sum(map(v.rejects, v.mutated)) <= 0.8 * len(v.mutated)]
    tallies = {
        call: tally
        for call in (voters[0].mutated if voters else ())
        if all(call in voter.mutated for voter in voters)
        for tally in [Counter(_answer(voter.mutated[call]) for voter in voters)]
        # An input is outside the task if nearly all break on it, or any declares it invalid.
        if tally[None] <= 0.8 * len(voters) and not any(w.rejects(call) for w in wardens)
    }
    return [_dissent(trial, voters, tallies) for trial in pool]


def _dissent(trial: Trial, voters: list[Trial], tallies: dict[str, Counter[str | None]]) -> Result:
    others = len(voters) - trial.votes
    if not others or not tallies or not tallies.keys() <= trial.mutated.keys():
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
    theirs = next(o.value for voter in voters if _answer(o := voter.mutated[call]) == value)
    return Reading(
        sum(rival[0] for rival in worst) / _WORST_INPUTS / others,
        f"{excerpt(call)} {does(trial.mutated[call])}, but {backers} of {others} "
        f"other working solutions give {excerpt(theirs, 40)}",
    )
