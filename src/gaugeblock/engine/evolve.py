"""Search the development data for a better rule, then challenge with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from gaugeblock import checks, sandbox
from gaugeblock.core.cases import Row
from gaugeblock.core.decisions import Decision
from gaugeblock.core.errors import InputError, ModelError
from gaugeblock.core.hashing import digest
from gaugeblock.core.wording import plural
from gaugeblock.engine import intake, naming
from gaugeblock.engine.advice import nothing_found
from gaugeblock.engine.candidates import freeze, thaw
from gaugeblock.engine.challenge import challenge
from gaugeblock.engine.contest import Contest
from gaugeblock.engine.estimate import Estimate, estimate
from gaugeblock.engine.labelling.answers import standing
from gaugeblock.engine.naming import Named
from gaugeblock.engine.rehearsal import rehearse_contest, rehearse_search
from gaugeblock.engine.request import Request
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.wording import judge_roles
from gaugeblock.engine.workspace import Workspace
from gaugeblock.methods import METHODS, WITHOUT_LABELS, WITHOUT_MODELS
from gaugeblock.rules import Checker, Rule, Standard
from gaugeblock.search.development import Development, Proposal
from gaugeblock.search.exam import Exam
from gaugeblock.store.events import Decided, Proposed
from gaugeblock.tables import Table


def check(
    space: Workspace, request: Request, start: naming.Reference | None, table: Table | None
) -> None:
    """Refuse what is bound to fail, before the table is added and its tasks get their tiers."""
    given = table.rows if table else []
    rows = [*given, *space.vault.specimens()]
    columns = sorted({column for row in rows for column in row.case.columns})
    labels = [*(row.label for row in given), *(r.verdict for r in (table.replies if table else ()))]
    named = naming.current(space)
    if start is not None:
        named = naming.with_judges(
            space, naming.resolve(space, start, naming.setting(space, table))
        )
        naming.check_kind(named, space.history.kind or (table.kind if table else None))
    method = _method_for(request, named.criterion.rule if named else None)
    has_oracle = method in WITHOUT_LABELS and "reference" in columns
    if all(label is None for label in labels) and not (space.vault.label_counts() or has_oracle):
        found = f" The other columns are: {', '.join(columns[:10])}." if columns else ""
        raise InputError(
            f"There are no labels to learn from.{found}",
            "Fill in `label` for ten or more rows, or name your column with --column label=YOURS.",
        )
    for column in request.amend(Standard()).policy.use:
        if column not in columns or column in space.history.label_columns:
            raise InputError(
                f"The rule cannot be given a column {column}.",
                "Check the name after --use; labels are never allowed.",
            )
    if named and isinstance(named.criterion.rule, Checker):
        naming.check_fit(space, named, rows, "the cases")
    if method not in WITHOUT_MODELS and not space.judges:
        raise InputError(
            f"The method {request.method} needs a model, and none is named.",
            "Pass --model PROVIDER/NAME, or leave out --method.",
        )


def _method_for(request: Request, start: Rule | None) -> str:
    if isinstance(start, Checker):
        return "opencomputer" if request.method == "auto" else request.method
    if request.method == "opencomputer":
        raise InputError(
            "The method opencomputer repairs a checker, and there is none to start from.",
            "Pass --from checker.py.",
        )
    return request.method


def evolve(
    space: Workspace,
    request: Request,
    start: naming.Reference | None,
    table: Table | None,
    columns: dict[str, str],
) -> Decision | Estimate:
    """`columns` is the mapping that the table was read with."""
    added = intake.Import()
    if table:
        added = intake.add(space, [table], intake.Terms(columns=columns | table.inferred))
    search = Search(space, request, start)
    if space.is_dry_run:
        search.rehearse()
        return estimate(space.models)
    if table:
        space.progress(added.summary)
    outcome = search.run()
    unproven = [*outcome.unproven, *added.warnings()]
    return structs.replace(outcome, unproven=unproven, cost=space.spent)


class Search:
    """One run of a method on the project's open cases."""

    def __init__(self, space: Workspace, request: Request, start: naming.Reference | None) -> None:
        incumbent = naming.incumbent(space)
        based_on = incumbent if start is None else naming.in_project(space, start)
        based_on = based_on and naming.with_judges(space, based_on)
        rule = based_on.criterion.rule if based_on else None
        request = replace(request, method=_method_for(request, rule))
        self._space, self._request, self._method = space, request, METHODS[request.method]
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
        is_free = request.method in WITHOUT_LABELS
        self._sample = Sample.whole(space) if is_free else Sample.unsealed(space, bool(is_costly))
        self._data = development(space, self._sample, self._standard, needs_labels=not is_free)
        self._revision: Proposal | None = None

    def rehearse(self) -> None:
        rehearse_contest(self._space, self._sides)
        if self._brief.cast:
            effort = self._method.effort(self._data, self._brief)
            rehearse_search(self._space, self._data, self._brief, self._standard, effort)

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
        if self._revision:
            waiting = challenge(space, self._frozen(self._revision))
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
            *([data.references] if self._request.method in WITHOUT_LABELS else []),
        )

    def _finalist(self) -> Contest | None:
        proposal = self._method(self._data, self._brief)
        self._report_failures(proposal)
        if proposal is None:
            return None
        self._revision = proposal.revision
        return self._frozen(proposal, self._hash)

    def _frozen(self, proposal: Proposal, search: str = "") -> Contest:
        name = f"{self._request.method}, seed {self._brief.seed}"
        finalist = Named(name, (proposal.standard or self._standard).with_rule(proposal.rule))
        return freeze(
            self._space, finalist, self._sample, self._start, proposal, search, self._roles
        )

    @property
    def _roles(self) -> dict[str, str]:
        """Those that took part."""
        cast, asked = self._brief.cast, self._brief.parts_played
        if cast is None:
            return {}
        others = {"proposer": cast.proposer, "verifier": cast.verifier}
        return judge_roles(cast.judges) | {role: m for role, m in others.items() if role in asked}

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


def development(
    space: Workspace, sample: Sample, standard: Standard, needs_labels: bool = True
) -> Development:
    """A view of the open cases that shows a proposer only what a rule may see."""
    _, inside, batch = sample.frame(standard)
    rows, kind = [sample.rows[at] for at in inside], space.history.kind
    if not rows or (needs_labels and (kind is None or all(row.label is None for row in rows))):
        raise InputError(
            "No development label lies within the scope."
            if len(rows) < len(sample.rows)
            else "Every label is sealed.",
            "Add labelled rows for the search to learn from, with `split` set to dev.",
        )
    return Development(
        kind or "pass_fail",
        batch,
        labels=[row.label for row in rows],
        floor=[sample.layers[at] == "floor" for at in inside],
        standard=standard,
        can_execute="execute" in standard.scope.permissions and not sandbox.unavailable_reason(),
        notes=_notes_on(space, rows, standard),
        ids=[row.id for row in rows],
        references=[str(row.case.columns.get("reference", "")) for row in rows],
        lessons=[lesson for _, _, event in space.ledger.of(Proposed) for lesson in event.lessons],
    )


def _notes_on(space: Workspace, rows: Sequence[Row], standard: Standard) -> list[str]:
    """A `note` column that the rule has been given is part of the case, and no labeller's."""
    said = {k: its for k, its in space.draws.answers().items() if any(a.note for a in its)}
    written = {
        (row.task, row.id, row.case.outputs): [answer.note for answer in standing(said[key])]
        for key, row in space.vault.rows(said).items()
    }

    def note_on(row: Row) -> str:
        cell = "" if "note" in standard.policy.use else str(row.case.columns.get("note", ""))
        notes = [cell, *written.get((row.task, row.id, row.case.outputs), ())]
        return "\n".join(dict.fromkeys(filter(None, notes)))

    return ["" if row.label is None else note_on(row) for row in rows]
