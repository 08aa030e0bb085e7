"""A finalist beside what it has to beat, and all that can be settled without the gate."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from gaugeblock.core.cases import Kind, Row, Verdict
from gaugeblock.core.decisions import Decision, Evidence, Outcome, Step
from gaugeblock.core.intervals import Interval
from gaugeblock.engine.naming import Named
from gaugeblock.engine.promotion.flips import flip_set
from gaugeblock.engine.promotion.leaks import suspected_leaks
from gaugeblock.engine.sample import Anchored, Sample
from gaugeblock.rules import Criterion, Standard
from gaugeblock.rules.dimensions import reweighs
from gaugeblock.rules.floors import broken_floors
from gaugeblock.rules.stability import broken_stabilities
from gaugeblock.store.events import Proposed

_USUAL_DISAGREEMENT = 0.25
_OUTAGE_ERRORS = 0.2


class Finding(NamedTuple):
    """A decision before it is worded and recorded."""

    decision: Outcome
    evidence: Evidence
    reasons: list[str]
    gain: Interval | None = None
    more_labels: int | None = None
    opening: int | None = None
    test: dict[str, Any] | None = None
    caveats: tuple[str, ...] = ()
    more_outputs: int = 0
    """Unlabelled ones that the project lacks, for `more_labels` to be drawn from."""
    next: tuple[Step, ...] = ()
    """From a method's own test, to which advice about labels does not apply."""
    also: tuple[Step, ...] = ()
    """After the usual steps."""
    weights: dict[str, Interval] | None = None


@dataclass(frozen=True)
class Contest:
    finalist: Criterion
    frozen: Proposed
    incumbent: Named | None
    sample: Sample
    """The cases that are not sealed."""
    odds: float | None = None
    """From the search that proposed it; None if a person named it."""
    revision: bool = False
    margin: float = 0.0

    @property
    def kind(self) -> Kind:
        return self.finalist.rule.gives

    @property
    def was_searched(self) -> bool:
        return self.odds is not None

    @property
    def standard(self) -> Standard:
        """What both sides are measured by: the standard in force."""
        return self.incumbent.criterion if self.incumbent else self.finalist

    @cached_property
    def dev(self) -> Anchored:
        return self.anchor(self.sample)

    def anchor(self, sample: Sample) -> Anchored:
        counted = list(map(self.counts, sample.rows))
        return Anchored(sample, counted, self.kind, self.standard.aggregation.miss_cost)

    @property
    def sides(self) -> list[Criterion]:
        return [self.finalist, *([self.incumbent.criterion] if self.incumbent else [])]

    @cached_property
    def columns(self) -> set[str]:
        """The recorded columns that either side reads."""
        return {column for side in self.sides for column in side.rule.needs.columns}

    def was_asked(self, row: Row) -> bool:
        """Whether every recorded judge that either side reads was asked about a case."""
        return all(map(row.has, self.columns))

    def counts(self, row: Row) -> bool:
        return self.was_asked(row) and not self.standard.exclusion(row.case)

    @property
    def incumbent_hash(self) -> str | None:
        return self.incumbent.criterion.hash if self.incumbent else None

    @property
    def models(self) -> list[str]:
        """Those that either side asks."""
        return [model for side in self.sides for model in side.rule.needs.models]

    @cached_property
    def disagreement(self) -> float:
        """How often the two sides differ on open cases."""
        new, rival = self.sample.verdicts(self.finalist), self.rival
        if len(new) < 10 or self.kind == "graded":
            return _USUAL_DISAGREEMENT
        old = self.sample.verdicts(rival) if isinstance(rival, Criterion) else [rival] * len(new)
        return fmean(one != other for one, other in zip(old, new, strict=True))

    def error_share(self, sample: Sample) -> float:
        """The incumbent's."""
        judgments = sample.judgments(self.incumbent.criterion) if self.incumbent else []
        return fmean([judgment.status == "error" for judgment in judgments] or [0])

    def unless_outage(self, finding: Finding, unread: float) -> Finding:
        """A failing server can answer with well-formed nonsense, which must not win a contest.

        `unread` is the share of the sealed cases on which the incumbent gave an error.
        """
        if finding.decision != "promoted" or not self.incumbent:
            return finding
        usual = self.error_share(self.sample)
        if not self.incumbent.criterion.rule.needs.models or unread - usual < _OUTAGE_ERRORS:
            return finding
        doubt = (
            f"The replies for {self.rival_name} could not be read on {unread:.0%} of the sealed "
            f"cases, against {usual:.0%} of the open ones. Its server may have been failing."
        )
        return finding._replace(decision="needs_approval", reasons=[doubt, *finding.reasons])

    @cached_property
    def rival(self) -> Criterion | Verdict:
        """The incumbent or, before there is one, the best constant answer."""
        if self.incumbent:
            return self.incumbent.criterion
        return self.dev.labels.best_constant() if self.dev.labels else "pass"

    @property
    def rival_name(self) -> str:
        return self.incumbent.name if self.incumbent else f"always answering “{self.rival}”"

    @cached_property
    def changed_parts(self) -> list[str]:
        if not self.incumbent:
            return []
        old, new = self.incumbent.criterion, self.finalist
        is_reweighed = reweighs(old.rule, new.rule, bool(new.aggregation.weights))
        return list(dict.fromkeys([*new.changed_parts(old), *["aggregation"] * is_reweighed]))

    @property
    def revised_parts(self) -> list[str]:
        """The changed parts that say what is measured, which no label can vouch for."""
        if self.incumbent:
            return [part for part in self.changed_parts if part != "rule"]
        # Inferred values wait for a person even as a first criterion, whoever names them.
        is_inferred = self.frozen.odds is not None and self.finalist.aggregation.weights
        return ["aggregation"] if is_inferred else []

    @property
    def is_revision(self) -> bool:
        return bool(self.revised_parts or (self.incumbent and self.revision))

    @cached_property
    def dev_gain(self) -> Interval | None:
        if not self.dev.labels.vary:
            return None
        return self.dev.labels.gain(
            self.dev.verdicts(self.rival), self.dev.verdicts(self.finalist)
        ).interval()

    def finding(self, decision: Outcome, *reasons: str) -> Finding:
        """A decision on what is not sealed."""
        if not self.dev.labels.vary:
            return Finding(decision, "internal", [*reasons, *self._errors()])
        measured = [self.dev_summary, *self._errors()]
        return Finding(decision, "development", [*reasons, *measured], self.dev_gain)

    def _errors(self) -> Iterator[str]:
        judgments = self.sample.judgments(self.finalist)
        if notes := Counter(j.note for j in judgments if j.status == "error"):
            [(note, _)] = notes.most_common(1)
            yield f"It failed on {notes.total()} of {len(judgments)} open cases; mostly, {note}."

    @property
    def dev_summary(self) -> str:
        labels = self.dev.labels
        return (
            f"On {len(labels)} development labels, {labels.objective} is "
            f"{self.dev.score(self.finalist):.2f}, "
            f"against {self.dev.score(self.rival):.2f} for {self.rival_name}."
        )

    @property
    def lowered_floors(self) -> list[str]:
        """A change of values has to keep every floor in force."""
        old, new = self.standard.policy.floors, self.finalist.policy.floors
        return [
            f"a change of aggregation may not lower {name}, from {least:g} to {new.get(name, 0):g}"
            for name, least in old.items()
            if "aggregation" in self.changed_parts and new.get(name, 0) < least
        ]

    @cached_property
    def broken_floors(self) -> list[str]:
        if lowered := self.lowered_floors:
            return lowered
        rows, floor = self.sample.rows, [layer == "floor" for layer in self.sample.layers]
        labels = [
            row.label if is_floor or not self.finalist.exclusion(row.case) else None
            for row, is_floor in zip(rows, floor, strict=True)
        ]
        return broken_floors(
            self.finalist, self.sample.verdicts(self.finalist), labels, floor, [r.id for r in rows]
        ) or broken_stabilities(
            self.finalist, self.sample.frame(self.finalist, self.finalist.granted).batch
        )

    def objection(self) -> Finding | None:
        """The decision, if it can be reached without any test."""
        if self.incumbent and not self.changed_parts and not self.revision:
            found = "The search found nothing better than" if self.was_searched else "It is"
            return self.finding("kept", f"{found} {self.incumbent.name}, which is already current.")
        if broken := self.broken_floors:
            return self.finding("kept", f"It breaks a floor: {'; '.join(broken[:3])}.")
        accepted = list(self.incumbent.criterion.rule.detectors()) if self.incumbent else []
        new = (detector for detector in self.finalist.rule.detectors() if detector not in accepted)
        if leaks := list(suspected_leaks(new, self.dev, self.standard)):
            return self.finding("needs_approval", *leaks)
        if not (self.incumbent or self.was_searched or self.is_revision):
            return self.finding("promoted", "It is the project's first criterion.")
        return None

    def unless_revision(self, finding: Finding) -> Finding:
        """No evidence can promote a change in what is measured."""
        if not self.is_revision or finding.decision != "promoted":
            return finding
        parts = " and ".join(self.revised_parts)
        what = f"It changes the {parts}" if parts else "It is marked as a revision"
        reasons = [f"{what}: what is measured, not how well.", *finding.reasons]
        # Tasks that come or go change no verdict.
        only_lists_tasks = self.changed_parts == ["tasks"] and self.finalist.tasks.inputs
        if self.incumbent and self.sample.rows and not only_lists_tasks:
            new, old = map(self.sample.verdicts, self.sides)
            reasons += flip_set(self.sample.rows, old, new, self.rival_name)
        return finding._replace(decision="needs_approval", reasons=reasons)


class Test(NamedTuple):
    """An anchor and its gate."""

    rule: Callable[[Contest], Finding | Decision]
    """It names its evidence. A `Decision` is one that is already on record."""
    objection: Callable[[Contest], Finding | None] = lambda contest: None
    """The finding, if it can be reached without spending anything."""
