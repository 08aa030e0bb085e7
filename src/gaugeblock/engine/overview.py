"""A project's state, its ledger, and whether it is intact. Nothing here shows a label."""

import shlex
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from gaugeblock.core.cases import Kind, Tier
from gaugeblock.core.decisions import Step
from gaugeblock.core.results import Result
from gaugeblock.core.wording import KINDS, plural
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.budget import plan_look, remaining
from gaugeblock.models.providers import as_argument
from gaugeblock.store.events import Answered, Coevolved, Drew, Event, Proposed, TrialOpened
from gaugeblock.store.history import History
from gaugeblock.store.ledger import Entry


class GateSet(Struct, frozen=True):
    tasks: int
    opened: int
    """How many times."""
    budget: float
    """What is left of its 5% chance of a false promotion."""


class SequentialTest(Struct, frozen=True):
    why: str
    level: float
    drawn: int
    """Cases that were chosen for labelling."""
    state: str
    """Its last decision."""

    def describe(self) -> str:
        drawn = plural(self.drawn, "case")
        return f"{self.why}, at level {self.level:.2g}, has drawn {drawn}: {self.state}."


class Status(Struct, Result, frozen=True, kw_only=True):
    summary: str
    version: str | None
    evidence: str | None
    criteria: dict[str, str]
    """The current version of each named criterion."""
    kind: Kind | None
    cases: int
    tasks: int
    labels: int
    tiers: dict[Tier, int]
    """Labelled tasks in each."""
    layers: dict[str, int]
    gate: list[GateSet]
    trials: list[SequentialTest]
    next_level: float | None
    """The error level at which a new finalist would be tested."""
    waiting: dict[str, str]
    """Candidates that are undecided or need approval."""
    next: list[Step]


def status(space: Workspace) -> Status:
    history, vault = space.history, space.vault
    sizes, labels, version = vault.task_sizes(), vault.label_counts().total(), history.current
    sets, looks = {seq: len(tasks) for seq, tasks in vault.gate_sets().items()}, history.looks
    waiting: dict[str, str] = {name: e.outcome.decision for name, e in history.waiting.items()}
    holds = f"{plural(sum(sizes.values()), 'case')} and {plural(labels, 'label')}"
    kind = f" ({KINDS[history.kind]})" if history.kind else ""
    steps = [
        *(_resume(entry.event) for entry in _unfinished(history)),
        *(
            Step(f"gaugeblock label {name}", "it is undecided")
            if state == "undecided"
            else Step(f"gaugeblock show {name}", "it needs approval")
            for name, state in waiting.items()
        ),
    ]
    if frozen := history.frozen(version or ""):
        steps.append(Step(f"gaugeblock score FILE{_models(frozen)}", "judge new outputs"))
    elif others := history.currents:
        steps += [
            Step(f"gaugeblock show --name {shlex.quote(n)}", f"read {v}") for n, v in others.items()
        ]
    elif not steps:
        steps.append(
            Step("gaugeblock evolve" + ("" if labels else " FILE"), "evolve a judge from labels")
        )
    elsewhere = " and ".join(
        f"{now} is current as {name}" for name, now in history.currents.items()
    )
    current = f"{version} is current" if version else elsewhere or "No criterion is current"
    return Status(
        summary=f"{current}; the project holds {holds}{kind}.",
        version=version,
        evidence=history.versions[version].event.outcome.evidence if version else None,
        criteria=history.currents,
        kind=history.kind,
        cases=sum(sizes.values()),
        tasks=len(sizes),
        labels=labels,
        tiers=vault.labelled_tasks(),
        layers={str(layer): count for layer, count in vault.layer_counts().items()},
        gate=[
            GateSet(size, sum(seq in look.gate_sets for look in looks), remaining(looks, seq))
            for seq, size in sets.items()
        ],
        trials=list(_trials(space)),
        next_level=plan_look(looks, "", sets).level if sets else None,
        waiting=waiting,
        next=steps,
    )


def _trials(space: Workspace) -> Iterator[SequentialTest]:
    states = {e.opening: e.outcome.decision for _, _, e in space.history.decisions}
    for seq, _, opened in space.ledger.of(TrialOpened):
        if opened.name == space.history.name:
            drawn = sum(e.cases for _, _, e in space.ledger.of(Drew) if e.trial == seq)
            state = states.get(seq, "undecided").replace("_", " ")
            yield SequentialTest(opened.why, opened.level, drawn, state)


def _unfinished(history: History) -> list[Entry[Proposed]]:
    """Candidates whose challenge was cut short."""
    decided = {entry.event.outcome.candidate for entry in history.all_decisions}
    return [entry for name, entry in history.candidates.items() if name not in decided]


def _resume(frozen: Proposed) -> Step:
    command = f"gaugeblock challenge {frozen.candidate}{_models(frozen)}"
    return Step(command, f"finish the challenge by {frozen.proposer}")


def _models(frozen: Proposed) -> str:
    """The options that name its judges."""
    judges = [model for model in frozen.judges if model in frozen.criterion]
    return "".join(f" --model {shlex.quote(as_argument(model))}" for model in judges)


class LogEntry(Struct, frozen=True):
    seq: int
    at: str
    summary: str
    event: Event


class Log(Struct, Result, frozen=True):
    events: list[LogEntry]

    def story(self) -> Iterator[str]:
        """A line for each event, but one for a stretch of labelling or of quiet checkpoints."""
        for routine, stretch in groupby(self.events, lambda entry: _routine(entry.event)):
            if len(entries := list(stretch)) > 2 and routine:
                first, who = entries[0], ", ".join(dict.fromkeys(e.event.by for e in entries))
                said = f"{_folded(entries)} (events {first.seq} to {entries[-1].seq})"
                yield f"{first.seq:>4}  {first.at}  {who}  {said}"
            else:
                yield from (f"{e.seq:>4}  {e.at}  {e.event.by}  {e.summary}" for e in entries)


def _routine(event: Event) -> str:
    """What it may be folded with. A checkpoint that replaced an evaluator stands alone."""
    if isinstance(event, Coevolved):
        is_quiet = event.step.startswith("checkpoint") and " promoted" not in event.summary
        return event.run if is_quiet else ""
    return "labelling" if isinstance(event, Drew | Answered) else ""


def _folded(entries: Sequence[LogEntry]) -> str:
    events = [entry.event for entry in entries]
    if isinstance(last := events[-1], Coevolved):
        return f"run {last.run}, {len(events):,} checkpoints, the last at {last.summary}"
    draws = [event for event in events if isinstance(event, Drew)]
    needs = " and ".join(dict.fromkeys(draw.need for draw in draws))
    drew = f"drew {plural(sum(draw.cases for draw in draws), 'case')} to label for {needs}"
    answers = sum(event.cases for event in events if isinstance(event, Answered))
    said = [drew] * bool(draws) + [f"gave {plural(answers, 'answer')}"] * bool(answers)
    return ", and ".join(said) or entries[-1].summary


def log(space: Workspace) -> Log:
    return Log(
        [LogEntry(seq, at, event.describe(), event) for seq, at, event in space.ledger.entries()]
    )


class Verification(Struct, Result, frozen=True):
    summary: str
    ok: bool
    events: int
    problems: list[str]


def verify(space: Workspace) -> Verification:
    with space.transaction():
        try:
            problems, events = list(space.ledger.problems()), space.ledger.next_seq - 1
        except (sqlite3.DatabaseError, UnicodeError):
            # SQLite's message can quote a sealed row.
            problems, events = ["Part of the database cannot be read."], 0
    if not events and not problems:
        return Verification("There is no project here yet, or it is empty.", True, 0, [])
    summary = (
        f"The project has been damaged or edited: {plural(len(problems), 'problem')}. "
        "Restore it from a copy."
        if problems
        else f"Intact: {plural(events, 'event')}, with all their cases, labels and tiers."
    )
    return Verification(summary, not problems, events, problems)
