"""A rule's dimensions: a rubric's cards, a panel's members, or recorded scores."""

from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import replace

from gaugeblock.core.cases import Kind
from gaugeblock.core.hashing import digest
from gaugeblock.core.judgments import Judgment, abstention, error
from gaugeblock.core.lazy import np
from gaugeblock.rules.base import BaseRule, Needs
from gaugeblock.rules.batch import Batch
from gaugeblock.rules.cards import Card
from gaugeblock.rules.column import Column
from gaugeblock.rules.graph import Subgraph
from gaugeblock.rules.panel import Panel, Rule
from gaugeblock.rules.rubric import Rubric
from gaugeblock.rules.scores import Scores
from gaugeblock.rules.values import Readings, Values


def dimensions_of(rule: Rule | None) -> dict[str, float]:
    """Each with the weight that the rule itself gives it. Empty if it has none."""
    match rule:
        case Rubric(buffer=None):
            return rule.dimensions or {card.name: card.weight for card in rule.cards}
        case Panel():
            return dict(zip(_seats(rule), rule.votes, strict=True))
        case Scores():
            return dict.fromkeys(rule.columns, 1.0)
    return {}


def _seats(panel: Panel) -> list[str]:
    names = [one.name if isinstance(one, Column) else "" for one in panel.of]
    return [n if n and names.count(n) == 1 else f"member {at}" for at, n in enumerate(names, 1)]


def _dimension(rubric: Rubric, card: Card) -> str:
    return card.dimension if rubric.dimensions else card.name


def reweighs(old: Rule, new: Rule, is_weighed: bool) -> bool:
    """Whether a change to the rule alone would alter what its dimensions are worth.

    It can change a rubric's fixed shares or, where the aggregation `is_weighed`, move a card or a
    member under another's weight.
    """
    if not is_weighed:
        shares = [rule.dimensions if isinstance(rule, Rubric) else {} for rule in (old, new)]
        return shares[0].keys() == shares[1].keys() and shares[0] != shares[1]
    before, after = _places(old), _places(new)
    return any(before[part] != after[part] for part in before.keys() & after.keys())


def _places(rule: Rule) -> dict[str, str]:
    if isinstance(rule, Rubric):
        return {card.text: _dimension(rule, card) for card in rule.cards}
    if isinstance(rule, Panel):
        return dict(zip(map(digest, rule.of), _seats(rule), strict=True))
    return {}


def read(rule: Rule, batch: Batch) -> Readings:
    if isinstance(rule, Rubric):
        return _marked(rule, batch)
    if isinstance(rule, Scores):
        return rule.read(batch)
    assert isinstance(rule, Panel)
    votes = Readings.of_judgments(_seats(rule), [[member.judge(batch) for member in rule.of]])
    if rule.gives != "pairwise":
        return votes
    # A vote for one output of a pair is a vote against the other.
    levels = np.concatenate([votes.levels, 1 - votes.levels])
    return votes._replace(levels=levels, condemned=votes.condemned.repeat(2, axis=0))


def _marked(rubric: Rubric, batch: Batch) -> Readings:
    names, sheets = tuple(dimensions_of(rubric)), rubric.sheets(batch)
    shape = (2 if rubric.holds == "pairwise" else 1, len(sheets))
    found = Readings(names, np.full((*shape, len(names)), np.nan), np.zeros(shape, bool), {})
    for side, at in np.ndindex(shape):
        graph = Subgraph.of(sheets[at][side])
        if graph.deadlocks:
            found.faults[at, ""] = abstention("cards of equal priority conflict")
        for card, fault in ((m.card, m.fault) for m in sheets[at][side] if m.fault):
            found.faults[at, "" if card.veto else _dimension(rubric, card)] = error(fault)
        found.condemned[side, at] = any(m.card.veto and m.is_broken for m in graph.standing)
        for place, name in enumerate(names):
            if marks := [m for m in graph.standing if _dimension(rubric, m.card) == name]:
                met = fmean([m.met or 0.0 for m in marks], [m.card.weight for m in marks])
                found.levels[side, at, place] = met
    return found


class Weighed(BaseRule, frozen=True):
    """A rule whose dimensions are combined by an aggregation, in place of its own weights."""

    rule: Rule
    stated: Values

    @property
    def values(self) -> Values:
        """With the rule's own bar and scale, where the aggregation states none."""
        rule, stated = self.rule, self.stated
        own_bar = (rule.pass_at or 1.0) if isinstance(rule, Rubric) else 0.5
        own_scale = rule.scale if isinstance(rule, Rubric) else None
        bar = own_bar if stated.pass_at is None else stated.pass_at
        return replace(stated, pass_at=bar, scale=stated.scale or own_scale)

    @property
    def gives(self) -> Kind:
        return self.rule.gives

    @property
    def needs(self) -> Needs:
        return self.rule.needs

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.values.bounds or self.rule.bounds

    def judge(self, batch: Batch) -> list[Judgment]:
        return self.values.judge(read(self.rule, batch), self.gives)

    def outline(self) -> list[str]:
        return [*self.values.outline(self.gives), *_sources(self.rule)]


def _sources(rule: Rule) -> Sequence[str]:
    """What each dimension reads, without the rule's own weights, which no longer count."""
    if isinstance(rule, Rubric):
        heading = "These are read from cards" + (f", asking {rule.model}" if rule.model else "")
        cards = (f"  {'veto: ' * c.veto}[{_dimension(rule, c)}] {c.text}" for c in rule.cards)
        return [heading, *cards]
    if isinstance(rule, Panel):
        seats = zip(_seats(rule), rule.of, strict=True)
        return [
            line
            for name, member in seats
            if not isinstance(member, Column)
            for line in (f"{name} is", *(f"  {line}" for line in member.outline()))
        ]
    return []
