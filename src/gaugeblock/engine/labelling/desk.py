"""One sitting of labelling: the cases to show, the answers, and where things stand.

The page, a file and a function all label through this.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from math import ceil, floor

from msgspec import Struct

from gaugeblock.core.cases import Case, Kind, Need, Tier
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError
from gaugeblock.engine.labelling import answers, informative, random_sample
from gaugeblock.engine.labelling.tally import Tally
from gaugeblock.engine.promotion import challenge, entries
from gaugeblock.engine.promotion.sealed import on_sealed_labels
from gaugeblock.engine.promotion.trials.trial import Trial
from gaugeblock.engine.workspace import Workspace
from gaugeblock.store.draws import Answer
from gaugeblock.tables.labels import CHOICES

_DRAWN_AT_ONCE = 5
# A meter that moved with every label would tell the labeller what each judge had said.
_METER_STEP = 5


class Asked(Struct, frozen=True):
    """A case as a labeller sees it: with no judge's verdict and no system's name."""

    key: str
    id: str
    case: Case
    tier: Tier


class Dispute(Struct, frozen=True):
    asked: Asked
    answers: list[Answer]


class Standing(Struct, frozen=True, kw_only=True):
    labels: int
    """So far, for this need or this test."""
    strength: float | None = None
    """A test's evidence, from 0 for none to 1 for enough, on the cases in `counted`."""
    counted: frozenset[str] = frozenset()
    """Answers by fives, and never all of them, so that the last can still be undone."""
    more_labels: int | None = None
    decision: Decision | None = None
    """Once the test is settled."""


class Desk:
    """Its workspace is opened for reading, and `lock` is held only while something is written."""

    def __init__(
        self,
        space: Workspace,
        lock: Callable[[], AbstractContextManager[object]],
        need: Need | None = None,
        candidate: str | None = None,
        scale: tuple[float, float] | None = None,
    ) -> None:
        self.space, self.lock, self.tally = space, lock, Tally(space)
        specimens = space.vault.specimens()
        if not specimens and not space.history.waiting:
            raise InputError("The project has no outputs to label.", "Run `gaugeblock add FILE`.")
        is_pair = any(len(row.case.outputs) > 1 for row in specimens[:1])
        unlabelled: Kind = "pairwise" if is_pair else "graded" if scale else "pass_fail"
        self.kind: Kind = space.history.kind or unlabelled
        self.scale = self._scale(scale) if specimens else None
        self.candidate = candidate or (self._undecided() if need in (None, "gate") else None)
        self.need: Need = need or ("gate" if self.candidate else "dev")
        if (self.need == "gate") != bool(self.candidate):
            raise InputError(
                f"Labels for {self.need} test no candidate."
                if self.candidate
                else "No challenge is undecided, so the gate needs no labels.",
                "Name a candidate to test, or say --for dev, final or rates, but not both.",
            )
        self._informative = informative.Informative(space, self.kind)
        self.decision: Decision | None = None
        self.approved: list[Decision] = []
        self._trial: Trial | None = None
        if self.candidate:
            with lock():
                self._begin(self.candidate)

    @property
    def is_testing(self) -> bool:
        return bool(self._trial and not self.decision)

    def _scale(self, given: tuple[float, float] | None) -> tuple[float, float] | None:
        if self.kind != "graded" or given:
            return given if self.kind == "graded" else None
        labels = [case.row.label for case in self.space.vault.open_cases(0)]
        grades = {label for label in labels if isinstance(label, float)}
        if len(grades) < 2:
            raise InputError("The scale of the grades is not known.", "Give it, as in --scale 1,5.")
        return floor(min(grades)), ceil(max(grades))

    def _undecided(self) -> str | None:
        history = self.space.history
        waiting = [name for name, e in history.waiting.items() if e.outcome.decision == "undecided"]
        return waiting[-1] if waiting else None

    def _begin(self, candidate: str) -> None:
        space = self.space
        contest = entries.enter(space, candidate, may_swap=True)
        decisions = (e for _, _, e in reversed(space.history.decisions))
        margin = next((e.margin for e in decisions if e.finalist == contest.finalist.hash), 0.0)
        contest, self.candidate = replace(contest, margin=margin), contest.frozen.candidate
        if not contest.incumbent:
            raise InputError(
                f"There is no current criterion to test {candidate} against.",
                f"Install it with `gaugeblock challenge {candidate}`.",
            )
        if challenge.objection(contest, on_sealed_labels(space)):
            self.decision = challenge.challenge(space, contest)
        else:
            self._trial = Trial.find(space, contest) or Trial.open(space, contest)

    def cases(self, count: int, without: Collection[str] = ()) -> list[Asked]:
        """The next that no one has answered, drawn if need be. `without` has keys to pass by."""
        while len(waiting := self._waiting(without)) < count and not self.standing().decision:
            drawn = self._drawn()
            with self.lock():
                # Another command may have drawn them while this one waited for the lock.
                if (lacking := count - len(self._waiting(without))) <= 0:
                    continue
                self._draw(max(lacking, _DRAWN_AT_ONCE))
            if self._drawn() == drawn:
                break
        return [] if self.decision else self._shown(waiting[:count])

    def _drawn(self) -> int:
        return len(self._trial.walk.picks if self._trial else self.tally.now().asked)

    def _waiting(self, without: Collection[str]) -> list[str]:
        tally, passed_by = self.tally.now(), set(without)
        keys = [k for k in tally.waiting if tally.asked[k] == self.need and k not in passed_by]
        if not self._trial:
            return keys
        waiting = set(keys)
        return [pick.said.key for pick in self._trial.walk.picks if pick.said.key in waiting]

    def _draw(self, count: int) -> None:
        if self._trial:
            self._trial.walk.draw(count)
        elif self.need == "dev":
            self._informative.draw(count)
        else:
            random_sample.draw(self.space, self.need, count)

    def _shown(self, keys: Sequence[str]) -> list[Asked]:
        rows, tiers = self.space.vault.rows(keys), self.tally.now().tiers
        return [Asked(key, row.id, blind(row.case), tiers[row.task]) for key, row in rows.items()]

    def second_opinions(self, labeller: str, count: int) -> list[Asked]:
        """Cases that others have answered, without their answers."""
        voices = self.tally.now().voices
        keys = [key for key, who in voices.items() if who and labeller not in who]
        return self._shown(sorted(keys, key=lambda key: len(voices[key]))[:count])

    def disputes(self) -> list[Dispute]:
        tally = self.tally.now()
        keys = [key for key in tally.said if key in tally.disputed] if tally.disputed else []
        return [Dispute(one, answers.standing(tally.said[one.key])) for one in self._shown(keys)]

    def answer(self, given: Sequence[Answer]) -> None:
        """Store at once. A later answer by the same labeller takes the place of their earlier."""
        with self.lock():
            tally = self.tally.now()
            for answer in given:
                self._check(answer, tally.asked)
            with self.space.transaction():
                answers.record(self.space, self.kind, given, tally.asked, tally.said)

    def _check(self, answer: Answer, asked: Collection[str]) -> None:
        if answer.key not in asked or not answer.labeller.strip():
            raise InputError("That answer lacks a drawn case or a name.", "Give both.")
        allowed, verdict = CHOICES.get(self.kind), answer.verdict
        if answer.state in ("unsure", "withdrawn"):
            fits = verdict is None
        else:
            fits = verdict in allowed if allowed else isinstance(verdict, float)
        if not fits:
            wanted = " or ".join(allowed) if allowed else "a number"
            raise InputError(f"{verdict!r} is no label for these cases.", f"Give {wanted}.")

    def standing(self) -> Standing:
        """Where the labels have settled a test, its challenge is concluded here."""
        if not self._trial:
            return Standing(
                labels=len(self.tally.now().labelled[self.need]), decision=self.decision
            )
        shown = reading = self._trial.read()
        if reading.decision != "undecided":
            self.conclude()
        if not self.decision:
            shown = reading.first(max(len(reading.given) - 1, 0) // _METER_STEP * _METER_STEP)
        return Standing(
            labels=reading.labels,
            strength=shown.strength,
            counted=frozenset(pick.said.key for pick in shown.given),
            more_labels=None if self.decision else shown.more_labels,
            decision=self.decision,
        )

    def conclude(self) -> Decision | None:
        """What `challenge` makes of the labels so far."""
        if not self._trial or self.decision:
            return self.decision
        space, trial = self.space, self._trial
        with self.lock():
            # Another command may have ended the test, or changed what is current, since it began.
            for _, _, won in space.history.promotions:
                if (won.opening, won.outcome.version) == (trial.seq, space.history.current):
                    self.decision = won.outcome
                    return self.decision
            entered = entries.enter(space, str(self.candidate), may_swap=True)
            contest = replace(entered, margin=trial.contest.margin)
            outcome, running = challenge.challenge(space, contest), Trial.find(space, contest)
        if outcome.decision != "undecided" or not running or running.seq != trial.seq:
            self.decision = outcome
        return outcome


def blind(case: Case) -> Case:
    """Any other column could hold a verdict or a system's name."""
    columns = {name: cell for name, cell in case.columns.items() if name == "reference"}
    return Case(case.input, case.outputs, case.context, case.database, columns)
