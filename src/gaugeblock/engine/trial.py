"""A finalist's sequential test: opening it, drawing its cases, and ruling on their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import ceil, log
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from gaugeblock.core.cases import Verdict, first_tasks
from gaugeblock.core.wording import plural
from gaugeblock.engine.contest import Contest, Finding
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.engine.labelling.pool import fresh_tasks, record_draw
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.shares import random_labels, tallies
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.budget import SPENT_PER_TRIAL, Look, plan_look
from gaugeblock.gates.drawing import ENOUGH_DRAWS, Drawing, Pick, Said, Weights
from gaugeblock.gates.sequential import USUAL_EDGE, Evidence, effective_tasks, labels_to_settle
from gaugeblock.store.events import Drew, TrialOpened
from gaugeblock.store.ledger import Entry

# Rows that are judged at once, and to plan the weights. A model's verdicts cost money.
_CHUNK, _SURVEY = 400, 5000
_CHUNK_FOR_MODELS, _SURVEY_FOR_MODELS = 24, 120


class Start(Struct, frozen=True):
    """What a trial fixes before it reads a label."""

    span: float | None
    known: dict[str, list[str]]
    """By task, the cases whose labels may show the share of passes."""


class Batch(Struct, frozen=True):
    picks: list[Pick]
    rows: int
    errors: int
    """The incumbent's, on those rows."""


class Reading(NamedTuple):
    """Where a trial stands."""

    decision: Literal["promoted", "kept", "undecided"]
    p_value: float
    strength: float
    """From 0, for no evidence, to 1, for enough."""
    more_labels: int
    labels: int
    unsure: int
    passed_by: list[str]
    """Cases with no answer, though later ones have one."""
    evidence: Evidence


def plan(space: Workspace, contest: Contest) -> Look:
    """A trial goes through earlier trials' tasks, at a lower level, only if it is short of new."""
    fresh, looks = len(fresh_tasks(space, "gate")), space.history.looks
    sizes = {seq: len(tasks) for seq, tasks in _tasks_by_trial(space).items()}
    if fresh * contest.disagreement >= ENOUGH_DRAWS:
        sizes = {}
    sizes[space.ledger.next_seq] = max(fresh, 1)
    return plan_look(looks, contest.finalist.hash, sizes, SPENT_PER_TRIAL)


def with_outlook(space: Workspace, contest: Contest, finding: Finding) -> Finding:
    """An undecided finding, with what a trial would take to settle it."""
    if finding.decision != "undecided":
        return finding
    rate, trial = max(contest.disagreement, 0.02), Trial.find(space, contest)
    if trial:
        reading = trial.read()
        labels, at_hand = reading.more_labels, len(trial.picks) - reading.labels - reading.unsure
    else:
        # The gain so far is taken with caution: it is why this finalist is being tested.
        gain = (finding.gain.estimate if finding.gain else 0.0) - contest.margin
        edge = (min(gain / rate, 1) + USUAL_EDGE) / 2
        labels, at_hand = labels_to_settle(edge, plan(space, contest).level), 0
    lacking = ceil((labels - at_hand) / rate) - sum(fresh_tasks(space, "gate").values())
    return finding._replace(more_labels=labels, more_outputs=max(lacking, 0))


def _tasks_by_trial(space: Workspace) -> dict[int, list[str]]:
    """Each task is under the first trial that went through it."""
    trials = {seq: event.trial for seq, _, event in space.ledger.of(Drew)}
    first: dict[str, int] = {}
    for seq, task in space.draws.tasks_by_event():
        if trial := trials[seq]:
            first.setdefault(task, trial)
    by_trial: dict[int, list[str]] = {}
    for task, trial in first.items():
        by_trial.setdefault(trial, []).append(task)
    return by_trial


class Trial:
    def __init__(self, space: Workspace, contest: Contest, opening: Entry[TrialOpened]) -> None:
        self._space, self._contest = space, contest
        self.seq, self.terms = opening.seq, opening.event
        self._start = msgspec.convert(space.ledger.detail(self.seq), Start)
        known = effective_tasks([len(keys) for keys in self._start.known.values()])
        objective = replace(contest.dev.labels, values=[], tasks=[], span=self._start.span)
        self._drawing = Drawing(objective, known)
        self._said: dict[str, list[Said]] = {}
        self._errors: dict[str, int] = {}
        self._batches: dict[int, Batch] = {}

    @classmethod
    def find(cls, space: Workspace, contest: Contest) -> "Trial | None":
        opening = next((e for e in space.ledger.of(TrialOpened) if _asks(space, contest, e)), None)
        return cls(space, contest, opening) if opening else None

    @classmethod
    def open(cls, space: Workspace, contest: Contest) -> "Trial":
        for model in (model for side in contest.sides for model in side.rule.needs.models):
            space.models.require(model, "the gate")
        start, look = Start(_span(contest), random_labels(space, contest)), plan(space, contest)
        event = TrialOpened(
            by=space.user,
            why=f"of {contest.frozen.candidate} against {contest.rival_name}",
            name=space.history.name,
            finalist=contest.finalist.hash,
            incumbent=contest.incumbent_hash,
            gate_sets=tuple(look.gate_sets),
            level=look.level,
            margin=contest.margin,
        )
        space.record(event, start)
        return cls(space, contest, space.ledger.of(TrialOpened)[-1])

    @property
    def picks(self) -> list[Pick]:
        for seq, _, event in self._space.ledger.of(Drew):
            if event.trial == self.seq and seq not in self._batches:
                self._batches[seq] = msgspec.convert(self._space.ledger.detail(seq), Batch)
        return [pick for batch in self._batches.values() for pick in batch.picks]

    def draw(self, count: int) -> None:
        """Up to so many more cases. Some may have labels already, from an earlier trial."""
        earlier, ahead = self.picks, self._ahead()
        chosen: dict[str, list[str]] = {}

        def tasks() -> Iterator[list[Said]]:
            for at, task in enumerate(ahead):
                if task not in self._said:
                    self._judge(first_tasks(islice(ahead, at, None), ahead, self._chunk))
                if self._said[task]:
                    chosen[task] = []
                    yield self._said[task]

        picks = []
        for pick in islice(self._drawing.picks(tasks(), earlier, self._weights(ahead)), count):
            chosen[next(reversed(chosen))].append(pick.said.key)
            picks.append(pick)
            self._space.progress("Drawing", len(picks), count)
        # Tasks with no disagreement left in them are no fair sample for any other use.
        if picks or earlier:
            rows = sum(len(self._said[task]) for task in chosen)
            batch = Batch(picks, rows, sum(self._errors[task] for task in chosen))
            record_draw(self._space, "gate", chosen, self.seq, batch)

    def _ahead(self) -> dict[str, int]:
        """The tasks yet to be gone through, in order, with their sizes."""
        space, by_trial = self._space, _tasks_by_trial(self._space)
        done = {task for seq, task in space.draws.tasks_by_event() if seq in self._batches}
        sizes, tiers = space.vault.task_sizes(), space.vault.tiers()
        old = (task for trial in self.terms.gate_sets for task in by_trial.get(trial, ()))
        again = {task: sizes[task] for task in old if task not in done and tiers[task] == "gate"}
        return again | fresh_tasks(space, "gate")

    @cached_property
    def _is_costly(self) -> bool:
        return any(side.rule.needs.models for side in self._contest.sides)

    @property
    def _chunk(self) -> int:
        return _CHUNK_FOR_MODELS if self._is_costly else _CHUNK

    def _weights(self, ahead: dict[str, int]) -> Weights:
        if max(ahead.values(), default=1) == 1 and self._start.span is None:
            return Weights()
        first = first_tasks(ahead, ahead, _SURVEY_FOR_MODELS if self._is_costly else _SURVEY)
        self._judge(first)
        unseen = list(islice(ahead.values(), len(first), None))
        return self._drawing.weights([self._said[task] for task in first], unseen)

    def _judge(self, tasks: Sequence[str]) -> None:
        contest, tasks = self._contest, [task for task in tasks if task not in self._said]
        if not tasks:
            return
        stored = self._space.vault.outputs(tasks)
        sample = Sample(self._space, stored)
        new, old = map(sample.judgments, contest.sides)
        self._said |= {task: [] for task in tasks}
        self._errors |= dict.fromkeys(tasks, 0)
        for (key, row, _), before, after in zip(stored, old, new, strict=True):
            if contest.counts(row):
                self._said[row.task].append(Said(key, before.verdict, after.verdict))
                self._errors[row.task] += before.status == "error"

    def read(self, most: int | None = None) -> Reading:
        """`most` keeps to the first so many answers."""
        space, drawing, terms = self._space, self._drawing, self.terms
        labels = {k: v.verdict for k, v in space.vault.all_labels(space.ledger.next_seq).items()}
        answered = {key for key, said in space.draws.answers().items() if standing(said)}
        given: dict[Pick, Verdict | None] = {
            pick: labels.get(key)
            for pick in self.picks
            if labels.get(key := pick.said.key) is not None or key in answered
        }
        given = dict(islice(given.items(), most))
        reached = self.picks[: self.picks.index(next(reversed(given))) + 1] if given else []
        known = tallies(self._start.known, labels) if drawing.objective.is_balanced else None
        steps = {pick: drawing.step(pick, label) for pick, label in given.items()}
        evidence = wary = Evidence(list(steps.values()), known)
        if passed_by := [pick.said.key for pick in reached if pick not in given]:
            wary = Evidence([steps.get(pick) or drawing.worst(pick) for pick in reached], known)
        p_value = wary.p_value(terms.margin)
        is_proved = p_value <= terms.level and evidence.estimate > terms.margin
        is_hopeless = not is_proved and evidence.is_hopeless(terms.margin)
        unsure = list(given.values()).count(None)
        return Reading(
            "promoted" if is_proved else "kept" if is_hopeless else "undecided",
            p_value,
            1.0
            if is_proved
            else min(0.99, abs(log(evidence.p_values(terms.margin)[-1], terms.level))),
            evidence.labels_to_settle(terms.level, terms.margin),
            len(given) - unsure,
            unsure,
            passed_by,
            evidence,
        )

    def rule(self) -> Finding:
        contest, terms, reading = self._contest, self.terms, self.read()
        if not reading.evidence.duels:
            begun = "Its sequential test has begun, and has no labels yet."
            return Finding("undecided", "sealed", [begun], opening=self.seq)
        gain, objective = reading.evidence.interval(), self._drawing.objective.objective
        reasons = list(self._reasons(reading))
        test = {
            "objective": objective,
            "sequential": True,
            "labels": reading.labels,
            "tasks": reading.labels,
            "p_value": reading.p_value,
            "level": terms.level,
            "margin": terms.margin,
        }
        finding = Finding(reading.decision, "sealed", reasons, gain, None, self.seq, test)
        batches = self._batches.values()
        unread = sum(batch.errors for batch in batches) / sum(batch.rows for batch in batches)
        return contest.unless_outage(finding, unread)

    def _reasons(self, reading: Reading) -> Iterator[str]:
        evidence, rival = reading.evidence, self._contest.rival_name
        wins = sum(duel.gain > 0 for duel in evidence.duels)
        losses = sum(duel.gain < 0 for duel in evidence.duels)
        yield (
            f"On {plural(len(evidence.duels), 'sealed case')} where the two disagree, it was the "
            f"better {plural(wins, 'time')} and {rival} {plural(losses, 'time')}: "
            f"a gain in {self._drawing.objective.objective} of about {evidence.estimate:+.2f}."
        )
        test = f"p = {reading.p_value:.2g}, where this test allows {self.terms.level:.2g}"
        yield {
            "promoted": f"Chance does not explain the gain, however often one looked: {test}.",
            "kept": "A worthwhile gain would seldom do so badly, so no more labels are asked for.",
            "undecided": f"Chance could explain that: {test}.",
        }[reading.decision]
        if reading.unsure:
            yield f"No one could tell {plural(reading.unsure, 'case')}, where neither side gains."
        if reading.passed_by and reading.decision == "undecided":
            yield (
                f"{plural(len(reading.passed_by), 'case')} with no answer came before the last "
                "with one, and count against it until they are labelled or marked “cannot tell”."
            )


def _asks(space: Workspace, contest: Contest, entry: Entry[TrialOpened]) -> bool:
    event = entry.event
    asked = (event.name, event.finalist, event.incumbent, event.margin)
    return asked == (space.history.name, *contest.question)


def _span(contest: Contest) -> float | None:
    if contest.kind != "graded":
        return None
    verdicts = (verdict for side in contest.sides for verdict in contest.sample.verdicts(side))
    seen = contest.dev.labels.values if contest.dev.labels.vary else list(verdicts)
    grades = [grade for grade in seen if isinstance(grade, float)]
    return max(grades, default=0) - min(grades, default=0) or 1.0
