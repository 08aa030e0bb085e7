"""The state of one skill loop, and the moves that a round is made of."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from gaugeblock.search.skills.bank import Bank, Entry, State, drawn, ranked
from gaugeblock.search.skills.practice import Practice
from gaugeblock.search.skills.records import Choice, Critic, Critique, Job, Offer, Router, Writer

Count = Annotated[int, Meta(ge=1, le=100_000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    batch: Count = 32
    """Training tasks in a round."""
    birth_failures: Count = 3
    retire_after: Count = 100
    retire_margin: Share = 0.1
    bank_cap: Count = 50
    rollback_after: Count = 5
    rollback_margin: Share = 0.02


class Staff(NamedTuple):
    router: Router
    critic: Critic
    writer: Writer


class Checkpoint(NamedTuple):
    """A bank as it stood, with the way that it routed the validation tasks."""

    round: int
    offers: Sequence[Offer]
    jobs: Sequence[Job]


class Loop:
    """It is given no test task. Validation tasks reach the router, and never the other two."""

    def __init__(
        self,
        practice: Practice,
        training: Sequence[str],
        validation: Sequence[str],
        staff: Staff,
        settings: Settings,
        chance: Random,
    ) -> None:
        self.practice, self.settings, self.bank = practice, settings, Bank(practice)
        self.training, self._validation = training, validation
        self._staff, self._chance = staff, chance
        self.round = self._regressions = 0
        self.history: list[str] = []
        self.checkpoints = [Checkpoint(0, (), [Job(task) for task in validation])]
        self._forget_failures()
        practice.run([Job(task) for task in (*training, *validation)])

    def _forget_failures(self) -> None:
        self._critiques: dict[tuple[str, str], Critique] = {}
        self._failed: dict[str, dict[str, Job]] = defaultdict(dict)
        """By pattern, then task."""
        self._unanswered: dict[str, set[str]] = defaultdict(set)
        """The tasks that have failed in each way since a skill was last sought for it."""

    def change_metric(self) -> None:
        """Nothing that the old metric said still counts."""
        self.practice.mark_again()
        self._forget_failures()
        self._regressions = 0

    def attempt(self) -> list[Job]:
        """Route and run a batch of training tasks. Returns those that failed."""
        tasks = self._chance.sample(self.training, min(self.settings.batch, len(self.training)))
        offers, entries = self.bank.offers(), self.bank.entries
        draws = [
            ranked(
                drawn(o, self._chance) for o in offers if task not in entries[o.skill.name].barred
            )
            for task in tasks
        ]
        jobs = self._routed(tasks, draws)
        marks = self.practice.run(jobs)
        for task, skill in jobs:
            if skill:
                entries[skill.name].uses += 1
                entries[skill.name].tasks.add(task)
        return [job for job, mark in zip(jobs, marks, strict=True) if mark.passed is False]

    def deploy(self, tasks: Sequence[str], offers: Sequence[Offer]) -> list[Job]:
        """Route and run tasks with no exploring, and learn nothing from them."""
        jobs = self._routed(tasks, [offers] * len(tasks))
        self.practice.run(jobs)
        return jobs

    def _routed(self, tasks: Sequence[str], offers: Sequence[Sequence[Offer]]) -> list[Job]:
        choices = list(map(Choice, map(self.practice.inputs.__getitem__, tasks), offers))
        return list(map(Job, tasks, self._staff.router(choices)))

    def criticise(self, failed: Sequence[Job]) -> None:
        """File each failure under its pattern, unless the skill or the router is to blame."""
        new = [job for job in failed if job.key not in self._critiques]
        known = sorted(self._failed, key=lambda pattern: -len(self._failed[pattern]))
        critiques = self._staff.critic(list(map(self.practice.failure, new)), known)
        self._critiques.update(zip((job.key for job in new), critiques, strict=True))
        for job in failed:
            critique = self._critiques[job.key]
            if job.skill and critique.effect == "inapplicable":
                self.bank.entries[job.skill.name].barred.add(job.task)
            elif not (job.skill and critique.effect == "hurt"):
                self._failed[critique.pattern][job.task] = job
                self._unanswered[critique.pattern].add(job.task)

    def give_birth(self) -> None:
        """Seek one skill, for the pattern that has recurred in the most tasks."""
        pattern = max(self._unanswered, key=lambda p: len(self._unanswered[p]), default="")
        if (count := len(self._unanswered.get(pattern, ()))) < self.settings.birth_failures:
            return
        del self._unanswered[pattern]
        failures = list(map(self.practice.failure, self._failed[pattern].values()))
        skill = self._staff.writer(pattern, failures, self.bank.offers())
        if skill is None or self.bank.has(skill):
            return
        if len(self.bank.active) >= self.settings.bank_cap:
            self._remove(self.bank.entries[self.bank.offers()[-1].skill.name], "evicted")
        skill = self.bank.admit(replace(skill, pattern=pattern), self.round)
        self._note(f"born of {count} failures ({pattern}): {skill}")

    def retire(self) -> None:
        for entry in self.bank.active:
            is_harmful = (self.bank.offer(entry).contribution or 0) <= -self.settings.retire_margin
            if entry.uses >= self.settings.retire_after and is_harmful:
                self._remove(entry, "retired")

    def validate(self) -> None:
        """Score the bank on the validation tasks, and go back to the best after a run of falls."""
        offers = self.bank.offers()
        now = Checkpoint(self.round, offers, self.deploy(self._validation, offers))
        self.checkpoints.append(now)
        best = self.best()
        has_fallen = self.score(now) < self.score(best) - self.settings.rollback_margin
        self._regressions = self._regressions + 1 if has_fallen else 0
        if self._regressions >= self.settings.rollback_after:
            self._roll_back(best)

    def score(self, checkpoint: Checkpoint) -> float:
        """Under the metric in force, whichever it was made under."""
        return fmean(map(self.practice.passes, checkpoint.jobs))

    def best(self) -> Checkpoint:
        """A tie keeps the earlier, and so the empty bank unless something beat it."""
        return max(self.checkpoints, key=self.score)

    def _roll_back(self, best: Checkpoint) -> None:
        kept = {offer.skill.name for offer in best.offers}
        for name, entry in self.bank.entries.items():
            if name in kept:
                entry.state = "active"
            elif entry.state == "active":
                entry.state = "rolled back"
        self._regressions = 0
        self._note(f"rolled back to the bank of round {best.round}")

    def _remove(self, entry: Entry, state: State) -> None:
        entry.state = state
        self._note(f"{state} {entry.skill.name}")

    def _note(self, event: str) -> None:
        self.history.append(f"round {self.round}: {event}")
