"""Searching the development data for a better rule, then challenging with it."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from gaugeblock import checks, sandbox
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine import naming
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.evolving.development import development
from gaugeblock.engine.evolving.rehearsal import rehearse_contest, rehearse_search
from gaugeblock.engine.evolving.request import EvolveRequest
from gaugeblock.engine.naming import Named
from gaugeblock.engine.promotion.advice import nothing_found
from gaugeblock.engine.promotion.candidates import freeze, thaw
from gaugeblock.engine.promotion.challenge import already_decided, challenge
from gaugeblock.engine.promotion.contest import Contest
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS, PROPOSERS, method_for
from gaugeblock.rules import Standard
from gaugeblock.search.development import Proposal
from gaugeblock.search.exam import Exam
from gaugeblock.store.events import Decided


def search(
    space: Workspace, request: EvolveRequest, start: naming.Reference | None
) -> Decision | Estimate:
    run = _Search(space, request, start)
    return run.rehearse() if space.is_dry_run else run.run()


class _Search:
    """One run of a method on the project's open cases."""

    def __init__(
        self, space: Workspace, request: EvolveRequest, start: naming.Reference | None
    ) -> None:
        incumbent = naming.incumbent(space)
        based_on = incumbent if start is None else naming.in_project(space, start)
        based_on = based_on and naming.with_judges(space, based_on)
        rule = based_on.criterion.rule if based_on else None
        request = replace(request, method=method_for(request.method, rule))
        self._space, self._request, self._method = space, request, PROPOSERS[request.method]
        self._standard = request.amend(based_on.criterion if based_on else Standard())
        self._start, self._origin = "current" if start is None else start, None
        if rule and based_on:
            self._standard = self._standard.granting(rule)
            if start is not None:
                self._origin = Named(based_on.name, self._standard.with_rule(rule))
        self._notes: list[str] = []
        self._brief = replace(
            request.brief,
            start=rule,
            cast=request.cast(space),
            progress=space.progress,
            note=self._notes.append,
        )
        self._sides = [side.criterion for side in (incumbent, based_on) if side]
        is_costly = self._brief.cast or any(side.rule.needs.models for side in self._sides)
        self._has_oracle = is_free = METHODS[request.method].anchor == "references"
        self._sample = Sample.whole(space) if is_free else Sample.unsealed(space, bool(is_costly))
        self._data = development(space, self._sample, self._standard, needs_labels=not is_free)

    def rehearse(self) -> Estimate:
        rehearse_contest(self._space, self._sides)
        if self._brief.cast:
            effort = self._method.effort(self._data, self._brief)
            rehearse_search(self._space, self._data, self._brief, self._standard, effort)
        return estimate(self._space.models)

    def run(self) -> Decision:
        space = self._space
        if self._origin and not space.history.current:
            space.progress(
                challenge(space, freeze(space, self._origin, self._sample, self._start)).summary
            )
        if reason := sandbox.unavailable_reason():
            self._notes.append(
                f"Detectors that run code stayed off, for want of a sandbox. {reason}"
            )
        if "dev" in space.draws.asked().values():
            self._notes.append(
                "Many development cases were chosen for being hard, so scores on them run low."
            )
        if contest := thaw(space, self._sample, self._hash) or self._finalist():
            outcome = challenge(space, replace(contest, margin=self._request.margin))
        else:
            outcome, history = nothing_found(space.history.current), space.history
            space.record(
                Decided(space.user, "challenge", history.name, "", self._data.kind, outcome)
            )
        if (revision := self._revision()) and not already_decided(space, revision):
            waiting = challenge(space, revision)
            self._notes.append(f"{waiting.summary} {waiting.reasons[0]}")
            outcome = structs.replace(outcome, next=[*waiting.next, *outcome.next])
        return structs.replace(outcome, reasons=[*outcome.reasons, *self._notes])

    @cached_property
    def _hash(self) -> str:
        """The incumbent is left out, so that a search that has promoted is not run again."""
        brief, data, origin = self._brief, self._data, self._origin
        return digest(
            [self._request.method, self._space.history.name, checks.implementation()],
            [self._standard.parts(), origin and origin.criterion.rule],
            [brief.seed, brief.detectors, sorted(brief.without), brief.cast],
            [data.batch.cases, data.labels, data.floor, data.can_execute, data.notes],
            *([data.references] if self._has_oracle else []),
        )

    def _finalist(self) -> Contest | None:
        proposal = self._method(self._data, self._brief)
        self._report_failures(proposal)
        if proposal is None:
            return None
        # First, since a search whose finalist is on record is not run again.
        if proposal.revision and not self._revision():
            self._frozen(proposal.revision, self._revision_hash)
        return self._frozen(proposal, self._hash)

    @property
    def _revision_hash(self) -> str:
        return digest(self._hash, "revision")

    def _revision(self) -> Contest | None:
        return thaw(self._space, self._sample, self._revision_hash)

    def _frozen(self, proposal: Proposal, search: str) -> Contest:
        name = f"{self._request.method}, seed {self._brief.seed}"
        finalist = Named(name, (proposal.standard or self._standard).with_rule(proposal.rule))
        roles = self._brief.credits(cast.judges if (cast := self._brief.cast) else ())
        return freeze(self._space, finalist, self._sample, self._start, proposal, search, roles)

    def _report_failures(self, proposal: Proposal | None) -> None:
        attempts, start = self._brief.attempts, self._brief.start
        failed = [attempt for attempt in attempts if attempt]
        counts = Counter(attempt.why for attempt in failed).most_common(3)
        causes = "; ".join(f"{count} × {why}" for why, count in counts)
        if attempts and len(failed) == len(attempts):
            exam = Exam(self._data)
            if not proposal or (
                start and not proposal.standard and exam.score(proposal.rule) <= exam.score(start)
            ):
                raise ModelError(
                    f"Every proposal from {self._brief.roles.proposer} failed: {causes}. "
                    f"One began: “{failed[0].excerpt}”. {self._standing(exam)}",
                    "Name a stronger model with --proposer, try another --seed, "
                    "or search without proposals: --method tune.",
                )
        if failed:
            self._notes.append(f"{len(failed)} of {len(attempts)} proposals failed: {causes}.")

    def _standing(self, exam: Exam) -> str:
        spent = f"after {plural(self._space.models.cost.calls, 'model call')}"
        if not (incumbent := naming.current(self._space)):
            return f"No judge is installed, {spent}."
        return (
            f"{incumbent.name} stays current, {spent}; on {len(exam)} development labels its "
            f"{exam.labels.objective} is {exam.score(incumbent.criterion.rule):.2f}."
        )
