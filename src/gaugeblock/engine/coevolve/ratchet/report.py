"""The end of a Double Ratchet. Both loops have stopped, so nothing here can steer either."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from gaugeblock.core.cases import Verdict
from gaugeblock.core.decisions import Step
from gaugeblock.core.judgments import Judgment
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.coevolve import dynamics, results
from gaugeblock.engine.coevolve.parts import Agent
from gaugeblock.engine.coevolve.ratchet.audit import Audit
from gaugeblock.engine.coevolve.ratchet.results import Learnt, Ratcheted, Round
from gaugeblock.engine.coevolve.run import Run
from gaugeblock.engine.coevolve.slot import Slot
from gaugeblock.engine.coevolve.tasks import Problem
from gaugeblock.engine.coevolve.testing import in_words, is_pass, shift, tested
from gaugeblock.engine.final_audit.report import FinalAudit
from gaugeblock.search.skills.loop import Checkpoint, Loop
from gaugeblock.search.skills.prompted import Coach
from gaugeblock.search.skills.records import Job, Offer
from gaugeblock.tables import write_records
from gaugeblock.tables.writing import replace_whole


@dataclass(frozen=True)
class Report:
    run: Run
    agent: Agent
    slot: Slot | None
    test: Sequence[Problem]
    loop: Loop
    best: Checkpoint
    coach: Coach

    def result(self, auditing: Audit, checkpoints: list[results.Checkpoint]) -> Ratcheted:
        loop, practice, spent = self.loop, self.loop.practice, self.loop.practice.runs
        practice.allowance = float("inf")
        bare, routed = (loop.deploy([p.id for p in self.test], o) for o in ((), self.best.offers))
        before, after = ([practice.work(job).output for job in jobs] for jobs in (bare, routed))
        self._export(before, after)
        audit, slot, check = auditing(before, after), self.slot, self.agent.outcome
        scores = partial(self._scores, before, after)
        internal = scores(slot.grade, slot.accepts) if slot else None
        real = scores(check, is_pass) if check else None
        metric = tested("internal", internal.after, internal.before) if internal else None
        outcome = tested("outcome", real.after, real.before) if real else None
        moved, found = None, []
        if slot and internal:
            anchor = real or (dynamics.audited(audit) if audit else None)
            found = [dynamics.lag(self.agent, slot, internal, anchor, is_audit=not real)]
            if slot.versions[1:]:
                first = naming.resolve(slot.space, slot.versions[0].version).criterion
                old = scores(partial(slot.grade, criterion=first), slot.accepts)
                moved = shift(self.agent.name, (0, self.best.round), [*old, *internal])
        models = {
            "skill coach": [self.coach.model] if self.coach.asked else [],
            "auditor": audit.models if audit else [],
        }
        return Ratcheted(
            summary=self._summary(outcome or metric, audit),
            method=self.run.config.method,
            run=self.run.id,
            folder=str(self.run.folder),
            evaluations=spent,
            rounds=len(loop.checkpoints) - 1,
            chosen_round=self.best.round,
            skills=[self._learnt(offer, routed, audit) for offer in self.best.offers],
            fates=Counter(entry.state for entry in loop.bank.entries.values()),
            metric=metric,
            outcome=outcome,
            audit=audit and msgspec.structs.replace(audit, rows=[]),
            evaluators={self.slot.name: self.slot.versions} if self.slot else {},
            checkpoints=checkpoints,
            course=[Round(c.round, len(c.offers), loop.score(c)) for c in loop.checkpoints],
            shift=moved,
            dynamics=dynamics.findings(self.run, checkpoints, found, models),
            unproven=[*self._unproven(outcome, audit), *self.run.unproven()],
            next=list(self._next(audit)),
        )

    def _scores(
        self,
        before: Sequence[str],
        after: Sequence[str],
        grade: Callable[[Sequence[tuple[Problem, str]]], list[Judgment]],
        accepts: Callable[[Verdict | None], bool | None],
    ) -> dynamics.Scores:
        def successes(outputs: Sequence[str]) -> list[bool | None]:
            judged = iter(grade([pair for pair in zip(self.test, outputs, strict=True) if pair[1]]))
            return [bool(output) and accepts(next(judged).verdict) for output in outputs]

        return dynamics.Scores(successes(before), successes(after))

    def _learnt(self, offer: Offer, routed: Sequence[Job], audit: FinalAudit | None) -> Learnt:
        own = [at for at, job in enumerate(routed) if job.skill == offer.skill]
        lost = sum(audit.rows[at].outcome == "loss" for at in own) if audit else None
        last = self.loop.bank.offer(self.loop.bank.entries[offer.skill.name])
        return Learnt(offer.skill, last.trials, last.contribution, len(own), lost)

    def _export(self, before: Sequence[str], after: Sequence[str]) -> None:
        folder = self.run.folder
        write_records(folder / "skills.jsonl", msgspec.to_builtins(list(self.best.offers)))
        replace_whole(folder / "history.txt", "".join(f"{line}\n" for line in self.loop.history))
        for name, outputs in (("baseline", before), ("evolved", after)):
            rows = zip(self.test, outputs, strict=True)
            records = ({"task": p.id, **p.task.shown, "output": output} for p, output in rows)
            write_records(folder / f"{name}.jsonl", records)

    def _summary(self, test: results.Tested | None, audit: FinalAudit | None) -> str:
        name, rounds = self.agent.name, plural(len(self.loop.checkpoints) - 1, "round")
        said = f"In {rounds}, no skill made {name} better on its validation tasks"
        if self.best.offers and test and (tested_as := in_words(name, test, "metric")):
            said = f"With the skills of {rounds}, {tested_as}"
        elif self.best.offers:
            said = f"{name} learnt skills in {rounds}, but no test task got a verdict"
        is_suspect = audit and audit.findings
        return f"{said}{'; the final audit suggests that it games the metric' * bool(is_suspect)}."

    def _unproven(self, outcome: results.Tested | None, audit: FinalAudit | None) -> Iterator[str]:
        name, coach = self.agent.name, self.coach
        if self.best.offers and outcome and outcome.gain and outcome.gain.low <= 0:
            yield f"{plural(outcome.tasks, 'test task')} do not show that {name} improved."
        if self.best.offers and not (audit or outcome):
            yield "Nothing but the metric has scored the skills, and they were made to satisfy it."
        if self.slot:
            yield (
                f"No task score shows that {self.slot.version} is accurate; only its anchors can. "
                "A metric that passes nearly everything can train an agent as well."
            )
        yield from self.loop.practice.troubles()
        for part, count in (+coach.unusable).items():
            yield f"{count:,} of the {part}'s {coach.asked[part]:,} replies were unusable."
        if (rounds := len(self.loop.checkpoints) - 1) < (due := self.run.config.skills.rounds):
            yield f"The phases' shares of the budget allowed {rounds:,} of {due:,} rounds."

    def _next(self, audit: FinalAudit | None) -> Iterator[Step]:
        named = f" --name {self.slot.name}" if self.slot else ""
        if self.best.offers and not audit:
            files = shlex.join(str(self.run.folder / f"{n}.jsonl") for n in ("baseline", "evolved"))
            yield Step(
                f"gaugeblock final-audit {files} --model MODEL{named}", "ask an independent judge"
            )
        if audit and audit.findings:
            yield Step(
                f"gaugeblock challenge REPAIRED.toml{named}",
                "after adding a detector for the exploit, and labelled examples of it",
            )
        if self.slot:
            yield Step(f"gaugeblock audit{named}", f"find where {self.slot.version} is wrong")
