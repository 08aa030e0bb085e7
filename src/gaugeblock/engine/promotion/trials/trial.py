"""Opening a finalist's sequential test within its error budget, and ruling on it."""

from dataclasses import replace
from math import ceil

import msgspec
from msgspec import Struct

from gaugeblock.core.intervals import Interval
from gaugeblock.core.wording import plural
from gaugeblock.engine.labelling.pool import fresh_tasks
from gaugeblock.engine.labelling.tally import Tally
from gaugeblock.engine.promotion.contest import Contest, Finding
from gaugeblock.engine.promotion.trials.known import Known, known
from gaugeblock.engine.promotion.trials.reading import Reading
from gaugeblock.engine.promotion.trials.walk import Walk, tasks_by_trial
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.budget import SPENT_PER_TRIAL, Look, plan_look
from gaugeblock.gates.drawing import Drawing
from gaugeblock.gates.sequential import Evidence, labels_to_settle, likely_edge
from gaugeblock.store.events import TrialOpened
from gaugeblock.store.ledger import Entry

_ENOUGH_DISAGREEMENTS = 120
_LEAST_DISAGREEMENT = 0.02


class Start(Struct, frozen=True):
    """What a trial fixes before it reads a label."""

    span: float | None
    disagreement: float
    edge: float
    known: Known


class Trial:
    def __init__(self, space: Workspace, contest: Contest, opening: Entry[TrialOpened]) -> None:
        self._space, self.contest = space, contest
        self.seq, self._terms = opening.seq, opening.event
        self._start = msgspec.convert(space.ledger.detail(self.seq), Start)
        objective = replace(contest.dev.labels, values=(), tasks=(), span=self._start.span)
        self._known = self._start.known.counts(space.vault)
        self._drawing = Drawing(objective, sum(self._known))
        self.walk = Walk(space, contest, opening, self._drawing)
        self._tally = Tally(space)
        self._readings: dict[int, Reading] = {}

    @classmethod
    def find(cls, space: Workspace, contest: Contest) -> "Trial | None":
        """One test serves every margin: what rules out a gain of some rules out a gain of none."""
        question = (space.history.name, contest.finalist.hash, contest.incumbent_hash)
        for entry in reversed(space.ledger.of(TrialOpened)):
            event = entry.event
            if (event.name, event.finalist, event.incumbent) == question:
                trial = cls(space, contest, entry)
                if not trial.walk.is_outdated:
                    return trial
        return None

    @classmethod
    def open(cls, space: Workspace, contest: Contest) -> "Trial":
        for model in contest.models:
            space.models.require(model, "the gate")
        earlier = space.history.waiting.get(contest.frozen.candidate)
        edge = _edge(contest, earlier.outcome.gain if earlier else contest.dev_gain)
        start = Start(_span(contest), contest.disagreement, edge, known(space, contest))
        look, _ = _plan(space, contest, len(fresh_tasks(space, "gate")))
        event = TrialOpened(
            by=space.user,
            why=f"of {contest.frozen.candidate} against {contest.rival_name}",
            name=space.history.name,
            finalist=contest.finalist.hash,
            incumbent=contest.incumbent_hash,
            gate_sets=tuple(look.gate_sets),
            level=look.level,
        )
        space.record(event, start)
        return cls(space, contest, space.ledger.of(TrialOpened)[-1])

    def read(self) -> Reading:
        space, start, terms, picks = self._space, self._start, self._terms, self.walk.picks
        if (now := space.ledger.next_seq) not in self._readings:
            keys = [pick.said.key for pick in picks]
            labels = {key: label.verdict for key, label in space.vault.labels_of(keys).items()}
            voices = self._tally.now().voices
            given = {
                pick: labels.get(key)
                for pick in picks
                if labels.get(key := pick.said.key) is not None or voices.get(key)
            }
            counts = self._known if self._drawing.objective.is_balanced else None
            evidence = Evidence((), start.disagreement, counts, self.contest.margin)
            self._readings = {
                now: Reading(self._drawing, terms.level, start.edge, evidence, picks, given)
            }
        return self._readings[now]

    def rule(self) -> Finding:
        reading, batches = self.read(), self.walk.batches
        if not reading.evidence.duels:
            begun = "Its sequential test has begun, and no disagreement has a label yet."
            return Finding("undecided", "sealed", [begun], opening=self.seq)
        test = {
            "objective": self._drawing.objective.objective,
            "sequential": True,
            "labels": reading.labels,
            "tasks": reading.labels,
            "p_value": reading.p_value,
            "level": reading.level,
            "margin": self.contest.margin,
        }
        reasons, gain = list(reading.reasons(self.contest.rival_name)), reading.evidence.interval()
        finding = Finding(reading.decision, "sealed", reasons, gain, None, self.seq, test)
        unread = sum(batch.errors for batch in batches) / sum(batch.rows for batch in batches)
        return self.contest.unless_outage(finding._replace(caveats=self._caveats(reading)), unread)

    def _caveats(self, reading: Reading) -> tuple[str, ...]:
        earlier = self._space.vault.all_labels(self.seq)
        reused = sum(pick.said.key in earlier for pick in reading.given)
        caveat = (
            f"It reuses {plural(reused, 'label')} from an earlier test. If it was written with "
            "those cases in mind, they prove nothing."
        )
        return (caveat,) if reused else ()


def with_outlook(space: Workspace, contest: Contest, finding: Finding) -> Finding:
    """An undecided finding, with what a trial would take to settle it."""
    if finding.decision != "undecided":
        return finding
    rate, pool = max(contest.disagreement, _LEAST_DISAGREEMENT), fresh_tasks(space, "gate")
    if trial := Trial.find(space, contest):
        reading = trial.read()
        labels, at_hand = reading.more_labels, len(reading.picks) - len(reading.given)
    elif not contest.disagreement:
        same = "The two agree on every open case, so labels can hardly tell them apart."
        return finding._replace(reasons=[*finding.reasons, same])
    else:
        look, earlier = _plan(space, contest, len(pool))
        labels = labels_to_settle(_edge(contest, finding.gain), look.level)
        at_hand = round(rate * earlier)
    lacking = ceil((labels - at_hand) / rate) - sum(pool.values())
    return finding._replace(more_labels=labels, more_outputs=max(lacking, 0))


def _edge(contest: Contest, gain: Interval | None) -> float:
    return likely_edge(gain.estimate - contest.margin if gain else None, contest.disagreement)


def _plan(space: Workspace, contest: Contest, fresh: int) -> tuple[Look, int]:
    """With how many tasks of earlier trials it goes through, which lowers its level.

    It does that only if the `fresh` tasks are too few.
    """
    is_short = fresh * contest.disagreement < _ENOUGH_DISAGREEMENTS
    earlier = {seq: len(tasks) for seq, tasks in tasks_by_trial(space).items()} if is_short else {}
    sizes = earlier | {space.ledger.next_seq: max(fresh, 1)}
    look = plan_look(space.history.looks, contest.finalist.hash, sizes, SPENT_PER_TRIAL)
    return look, sum(earlier.get(seq, 0) for seq in look.gate_sets)


def _span(contest: Contest) -> float | None:
    if contest.kind != "graded":
        return None
    verdicts = (verdict for side in contest.sides for verdict in contest.sample.verdicts(side))
    seen = contest.dev.labels.values if contest.dev.labels.vary else list(verdicts)
    grades = [grade for grade in seen if isinstance(grade, float)]
    return max(grades, default=0) - min(grades, default=0) or 1.0
