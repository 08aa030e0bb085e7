"""A trial's way through the unlabelled tasks: judging them under both sides, and drawing cases."""

from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec
from msgspec import Struct

from gaugeblock.core.cases import first_tasks
from gaugeblock.engine.labelling.pool import fresh_tasks, record_draw
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.drawing import Drawing, Pick, Said, Weights
from gaugeblock.store.events import Answered, Drew, TrialOpened
from gaugeblock.store.ledger import Entry

# Rows that are judged at once, and to plan the weights. A model's verdicts cost money.
_CHUNK, _SURVEY = 400, 5000
_CHUNK_FOR_MODELS, _SURVEY_FOR_MODELS = 24, 120


class Batch(Struct, frozen=True):
    """The detail of a draw."""

    picks: list[Pick]
    rows: int
    errors: int
    """The incumbent's, on those rows."""


def tasks_by_trial(space: Workspace) -> dict[int, list[str]]:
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


class Walk:
    def __init__(
        self, space: Workspace, contest: Contest, opening: Entry[TrialOpened], drawing: Drawing
    ) -> None:
        self._space, self._contest, self._opening, self._drawing = space, contest, opening, drawing
        self._chunk = _CHUNK_FOR_MODELS if contest.models else _CHUNK
        self._survey = _SURVEY_FOR_MODELS if contest.models else _SURVEY
        self._said: dict[str, list[Said]] = {}
        self._errors: dict[str, int] = {}
        self._batches: dict[int, Batch] = {}
        self._ahead: dict[str, int] = {}
        self._as_of = 0

    @property
    def batches(self) -> list[Batch]:
        ledger = self._space.ledger
        for seq, _, event in ledger.entries()[max(self._batches, default=0) :]:
            if isinstance(event, Drew) and event.trial == self._opening.seq:
                self._batches[seq] = msgspec.convert(ledger.detail(seq), Batch)
        return list(self._batches.values())

    @property
    def picks(self) -> list[Pick]:
        return [pick for batch in self.batches for pick in batch.picks]

    @property
    def is_outdated(self) -> bool:
        """Whether a file has replaced a recorded verdict on a task that was gone through."""
        space, contest = self._space, self._contest
        amended = contest.columns & space.history.amended_since(self._opening.seq)
        if not amended or not self.batches:
            return False
        drawn = ((seq, task) for seq, task in space.draws.tasks_by_event() if seq in self._batches)
        for seq, task in drawn:
            now = {key: row.case.columns for key, row, _ in space.vault.outputs([task])}
            for key, row, _ in space.vault.outputs([task], seq):
                then = row.case.columns
                if contest.counts(row) and any(then.get(c) != now[key].get(c) for c in amended):
                    return True
        return False

    def draw(self, count: int) -> None:
        """Up to so many more cases. Some may have labels already, from an earlier trial."""
        space, earlier, picks = self._space, self.picks, []
        chosen: dict[str, list[str]] = {}
        self._catch_up()
        weights = self._weights(count)
        for pick in islice(self._drawing.picks(self._tasks(chosen), earlier, weights), count):
            chosen[next(reversed(chosen))].append(pick.said.key)
            picks.append(pick)
            space.progress("Drawing", len(picks), count)
        # Tasks with no disagreement left in them are no fair sample for any other use.
        if picks or earlier:
            rows = sum(len(self._said[task]) for task in chosen)
            batch = Batch(picks, rows, sum(self._errors[task] for task in chosen))
            record_draw(space, "gate", chosen, self._opening.seq, batch)
            for task in chosen:
                del self._ahead[task]
        self._as_of = len(space.ledger.entries())

    def _catch_up(self) -> None:
        """Find the tasks yet to be gone through, if more than answers has been recorded."""
        space = self._space
        if all(isinstance(e, Answered) for _, _, e in space.ledger.entries()[self._as_of :]):
            return
        done = {task for seq, task in space.draws.tasks_by_event() if seq in self._batches}
        sizes, tiers, by_trial = (
            space.vault.task_sizes(),
            space.vault.tiers(),
            tasks_by_trial(space),
        )
        old = (task for trial in self._opening.event.gate_sets for task in by_trial.get(trial, ()))
        again = {task: sizes[task] for task in old if task not in done and tiers[task] == "gate"}
        self._ahead, self._said = again | fresh_tasks(space, "gate"), {}

    def _tasks(self, chosen: dict[str, list[str]]) -> Iterator[list[Said]]:
        """Each is entered in `chosen` as it is handed out."""
        ahead = self._ahead
        for at, task in enumerate(ahead):
            if task not in self._said:
                self._judge(first_tasks(islice(ahead, at, None), ahead, self._chunk))
            if self._said[task]:
                chosen[task] = []
                yield self._said[task]

    def _weights(self, count: int) -> Weights:
        ahead = self._ahead
        if max(ahead.values(), default=1) == 1 and self._drawing.objective.kind != "graded":
            return Weights()
        first = first_tasks(ahead, ahead, self._survey)
        self._judge(first)
        unseen = list(islice(ahead.values(), len(first), None))
        return self._drawing.weights([self._said[task] for task in first], unseen, count)

    def _judge(self, tasks: Sequence[str]) -> None:
        contest, tasks = self._contest, [task for task in tasks if task not in self._said]
        if not tasks:
            return
        stored = self._space.vault.outputs(tasks)
        new, old = map(Sample(self._space, stored).judgments, contest.sides)
        self._said |= {task: [] for task in tasks}
        self._errors |= dict.fromkeys(tasks, 0)
        for (key, row, _), before, after in zip(stored, old, new, strict=True):
            if contest.counts(row):
                self._said[row.task].append(Said(key, before.verdict, after.verdict))
                self._errors[row.task] += before.status == "error"
