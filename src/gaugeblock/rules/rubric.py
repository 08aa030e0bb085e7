"""A rule made of cards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Annotated

from msgspec import Meta, field
from msgspec.structs import replace

from gaugeblock.core.cases import Kind, Verdict
from gaugeblock.core.judgments import Fired, Judgment, Trace, error
from gaugeblock.core.wording import NOT_ASKED
from gaugeblock.rules.base import BaseRule, Needs, Positive, verdict_for
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.buffer import Buffer
from gaugeblock.rules.cards import Card, Mark
from gaugeblock.rules.expressions import Detector, Finite
from gaugeblock.rules.graph import Subgraph, contested
from gaugeblock.rules.marking import Marker

Sheet = Sequence[Mark]
"""The marks of one output."""


class Rubric(Marker, BaseRule, frozen=True, kw_only=True, tag_field="kind", tag="rubric"):
    """Scores an output from 0 to 1, by the weighted share of its cards that are met."""

    holds: Kind = "pass_fail"
    pass_at: Annotated[float, Meta(gt=0, le=1)] | None = None
    """The lowest score that passes. Unset, every card must be met."""
    scale: tuple[Finite, Finite] = (0.0, 1.0)
    """The grades for scores of 0 and 1."""
    dimensions: dict[str, Positive] = field(default_factory=dict)
    """Fixed shares of the score, which the cards of each dimension divide among themselves."""
    buffer: Buffer | None = None
    cards: tuple[Card, ...] = ()

    def __post_init__(self) -> None:
        names = {card.name for card in self.cards}
        if len(names) < len(self.cards) or not (names or self.buffer):
            raise ValueError("a rubric needs cards, each with a name of its own")
        if self.scale[0] >= self.scale[1]:
            raise ValueError("`scale` goes from the lowest grade to the highest")
        for card in self.cards:
            if strangers := set(card.conflicts) - (names - {card.name}):
                raise ValueError(f"{card.name} conflicts with {strangers.pop()}: no other card")
            if self.dimensions and card.dimension not in self.dimensions:
                raise ValueError(f"{card.name} needs a `dimension`: {', '.join(self.dimensions)}")

    @property
    def gives(self) -> Kind:
        return self.holds

    @property
    def bounds(self) -> tuple[float, float]:
        return self.scale

    def detectors(self) -> Iterator[Detector]:
        for card in self.cards:
            yield from card.detector.detectors() if card.detector else ()

    @property
    def needs(self) -> Needs:
        asks = bool(self.buffer) or not all(card.detector for card in self.cards)
        own = Needs(
            peers=bool(self.buffer) and self.holds != "pairwise",
            models=(self.model,) if asks else (),
        )
        return Needs.of_all([own, Needs.of_detectors(self.detectors(), self.holds)])

    def with_cards(self, cards: Sequence[Card]) -> "Rubric":
        """Other cards, less their conflicts with any that are gone."""
        names = {card.name for card in cards}
        kept = (replace(c, conflicts=tuple(n for n in c.conflicts if n in names)) for c in cards)
        return replace(self, cards=tuple(kept))

    def judge(self, batch: Batch) -> list[Judgment]:
        return [self._judgment(sheets) for sheets in self.sheets(batch, sparingly=True)]

    def sheets(self, batch: Batch, sparingly: bool = False) -> list[list[Sheet]]:
        """For each case, the marks of each of its outputs."""
        bench, cases = batch.bench, len(batch.cases)
        sheets = [[Mark(card, None, fault=NOT_ASKED) for card in self.cards] for _ in bench.cases]
        if self.buffer:
            for sheet, own in zip(sheets, self.buffer.marks(bench, self, self.cards), strict=True):
                sheet += own
        # Detectors cost nothing and a veto can end the matter, so they go first.
        stages = [0 if card.detector else 1 if card.veto else 2 for card in self.cards]
        for stage in sorted(set(stages)):
            due = [
                (at, row)
                for case in range(cases)
                if not (sparingly and stage and self._is_settled(sheets[case::cases]))
                for at in range(case, len(bench), cases)
                for row in range(len(stages))
                if stages[row] == stage
            ]
            marks = self.marks(bench, [(at, self.cards[row]) for at, row in due])
            for (at, row), mark in zip(due, marks, strict=True):
                sheets[at][row] = mark
        return [list(sheets[case::cases]) for case in range(cases)]

    def score(self, sheet: Sheet, unknown: float = 0.0) -> float | None:
        """With `unknown` for the marks that are missing. None if no card applies."""
        filled = [mark._replace(met=unknown) if mark.fault else mark for mark in sheet]
        standing = Subgraph.of(filled).standing
        if not standing:
            return None
        if any(mark.card.veto and mark.is_broken for mark in standing):
            return 0.0
        if self.holds == "pass_fail" and self.pass_at is None:
            return min(mark.met or 0.0 for mark in standing)
        groups = defaultdict(list)
        for mark in standing:
            groups[mark.card.dimension if self.dimensions else ""].append(mark)
        means = [
            fmean([m.met or 0.0 for m in g], [m.card.weight for m in g]) for g in groups.values()
        ]
        return round(fmean(means, [self.dimensions.get(name, 1.0) for name in groups]), 9)

    def _verdict(self, sheets: Sequence[Sheet], unknown: float) -> Verdict | None:
        scores = [self.score(s, u) for s, u in zip(sheets, (unknown, 1 - unknown), strict=False)]
        first, last = scores[0], scores[-1]
        if first is None or last is None:
            return None
        low, high = self.scale
        if self.holds == "graded":
            first = low + (high - low) * first
        elif self.holds == "pairwise":
            first = (1 + first - last) / 2
        return verdict_for(self.holds, first, self.pass_at or 0.5)

    def _is_settled(self, sheets: Sequence[Sheet]) -> bool:
        """Whether the verdict stands however the missing marks fall."""
        missing = {mark.card.name for sheet in sheets for mark in sheet if mark.fault}
        if missing and missing & contested(self.cards):
            return False
        return self._verdict(sheets, 0) == self._verdict(sheets, 1)

    def _judgment(self, sheets: Sequence[Sheet]) -> Judgment:
        if not self._is_settled(sheets):
            failed = next(mark for sheet in sheets for mark in sheet if mark.fault)
            return error(failed.fault, Fired(failed.card.name, failed.evidence))
        sides = ("a", "b") if len(sheets) > 1 else ("",)
        graphs = {side: Subgraph.of(sheet) for side, sheet in zip(sides, sheets, strict=True)}
        causes = [graph.cause for graph in graphs.values()]
        trace = Trace(
            tuple(vertex for side, graph in graphs.items() for vertex in graph.vertices(side)),
            tuple(edge for side, graph in graphs.items() for edge in graph.edges(side)),
            min(filter(None, causes), default=None),
        )
        fired = tuple(
            Fired(v.card, f"output {v.side}: {v.evidence}" if v.side else v.evidence)
            for v in trace.cards
            if v.state == "broken"
        )
        if any(graph.deadlocks for graph in graphs.values()):
            return Judgment("abstain", None, fired, "cards of equal priority conflict", trace)
        if (verdict := self._verdict(sheets, 0)) is None:
            return Judgment("abstain", None, fired, "no card applies", trace)
        return Judgment("ok", verdict, fired, trace=trace)

    def outline(self) -> list[str]:
        heading = {
            "pass_fail": f"Pass an output that scores {self.pass_at:g} or more on"
            if self.pass_at
            else "Pass an output that meets all of",
            "pairwise": "Prefer the output that scores higher on",
            "graded": "Grade from {:g} to {:g} by the score on".format(*self.scale),
        }[self.holds]
        lines = [f"{heading} these cards" + (f", asking {self.model}" if self.model else "")]
        for card in self.cards:
            traits = {
                card.dimension: card.dimension,
                f"when {card.when}": card.when,
                f"priority {card.priority} against {', '.join(card.conflicts)}": card.conflicts,
                "by detector": card.detector,
            }
            notes = "; ".join(trait for trait, applies in traits.items() if applies)
            force = "veto:" if card.veto else f"{card.weight:g} ×"
            lines.append(f"  {force} [{card.name}] {card.text}" + (f" ({notes})" if notes else ""))
        if self.buffer:
            lines.append(f"  up to {self.buffer.most} cards written for each question")
        return lines
