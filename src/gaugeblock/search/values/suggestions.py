"""Structure that a model suggests from half of the labels, for the other half to test."""

from collections.abc import Iterator
from math import isinf, log
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gaugeblock.core.asking import Reply
from gaugeblock.judges.reading import Unreadable
from gaugeblock.judges.schemas import choice, listing, record, text
from gaugeblock.judges.writing import written
from gaugeblock.rules import Panel, Rubric, Rule
from gaugeblock.rules.dimensions import Weighed, dimensions_of, read
from gaugeblock.rules.values import Values
from gaugeblock.search.author import Author, Commission, Form
from gaugeblock.search.development import Brief, Development
from gaugeblock.search.exam import Exam
from gaugeblock.search.forms import Draft
from gaugeblock.search.values.accounts import ODDS_TO_ADD, Clause, in_words, open_clauses, tried
from gaugeblock.search.values.start import own_values
from gaugeblock.search.values.testimony import Testimony

MOST_SUGGESTIONS = 3
_CASES_SHOWN = 12


class Suggestion(Struct):
    kind: Literal["veto", "priority", "missing"]
    dimension: str


class _Suggestions(Struct):
    suggestions: list[Suggestion]


def _parse(reply: Reply) -> list[Suggestion] | Unreadable:
    found = written(reply, _Suggestions)
    if isinstance(found, Unreadable):
        return found
    return [one for one in found.suggestions if one.dimension.strip()][:MOST_SUGGESTIONS]


_SUGGESTION = record(kind=choice(["veto", "priority", "missing"]), dimension=text(200))
_FORM = Form(
    f"Reply with JSON, with at most {MOST_SUGGESTIONS} suggestions: "
    '{"suggestions": [{"kind": "veto", "priority" or "missing", "dimension": the name of a '
    "dimension or, if it is missing, one checkable thing that a good output does}]}",
    record(suggestions=listing(_SUGGESTION, 1, MOST_SUGGESTIONS)),
    _parse,
)
_TASK = (
    "The grader weighs the dimensions above. Suggest what a weighted mean of them leaves out: a "
    "veto (falling short on one dimension cannot be made up for), a priority (one dimension "
    "settles a pair whatever the others say), or a dimension that is missing."
)


class Hearing:
    """Holds the rule and the values as the suggestions that pass their test change them."""

    def __init__(self, data: Development, brief: Brief, rule: Rule, values: Values) -> None:
        self._data, self._brief, self.rule, self.values = data, brief, rule, values
        self._author = Author(Exam(data), brief)
        shown = set(self._author.shown.batch.tasks)
        unseen = zip(data.labels, data.batch.tasks, strict=True)
        self._unseen = [None if task in shown else label for label, task in unseen]

    def rulings(self) -> Iterator[str]:
        author, current = self._author, Weighed(self.rule, self.values)
        examples = author.sample(_CASES_SHOWN)
        material = {"dimensions": "\n".join(current.outline())}
        [suggested] = author.write(_FORM, [Commission(_TASK, examples, material)])
        for one in suggested:
            what, ruling = (
                self._card(one.dimension)
                if one.kind == "missing"
                else self._clause(Clause(one.kind, one.dimension.strip()))
            )
            yield f"The proposer suggested {what}: {ruling}."

    def _testimony(self, rule: Rule) -> Testimony:
        batch = self._data.batch
        return Testimony.of(self._data.kind, read(rule, batch), self._unseen, batch.tasks)

    def _clause(self, clause: Clause) -> tuple[str, str]:
        said = self._testimony(self.rule)
        if clause not in open_clauses(said, self.values) or not said.varies:
            return str(clause), "there is no such choice to test"
        odds, values = tried(said, self.values, clause, said.credit(self.values))
        return str(clause), self._rule_on(odds, self.rule, values)

    def _card(self, wording: str) -> tuple[str, str]:
        card, rule, brief = Draft(wording).card("values"), self.rule, self._brief
        what, known = f"the dimension “{card.text}”", dimensions_of(rule)
        if not brief.has_judge or not isinstance(rule, Rubric | Panel) or card.name in known:
            return what, "untested, since that takes a new card, a rubric or a panel, and --model"
        if isinstance(rule, Panel):
            judge, scale = brief.roles.judge, rule.bounds or (0.0, 1.0)
            member = Rubric(cards=(card,), model=judge, holds=rule.gives, scale=scale)
            rule = Panel((*rule.of, member), (*rule.weights, 1.0) if rule.weights else ())
        else:
            shares = rule.dimensions and rule.dimensions | {card.name: 1.0}
            cards = (*rule.cards, replace(card, dimension=card.name if shares else ""))
            rule = replace(rule, cards=cards, dimensions=shares, model=brief.roles.judge)
        weights, said = self.values.weights, self._testimony(rule)
        [name] = dimensions_of(rule).keys() - known
        weights = weights | {name: sum(weights.values()) / len(known)}
        ranges = own_values(rule, said.readings).ranges | self.values.ranges
        values = replace(self.values, weights=weights, ranges=ranges)
        if not said.varies or not said.exercised()[-1]:
            return what, "refused, since it tells too few outputs apart"
        design, rulings = said.design(values)[:, said.exercised()], values.rulings(said.readings)
        more, fewer = (said.fit(d, rulings, said.credit(values)) for d in (design, design[:, :-1]))
        return what, self._rule_on(more.log_evidence - fewer.log_evidence, rule, values)

    def _rule_on(self, odds: float, rule: Rule, values: Values) -> str:
        if is_admitted := odds >= log(ODDS_TO_ADD):
            self.rule, self.values = rule, values
        if isinf(odds):
            return "refused, since no label exercises it"
        verdict = "admitted" if is_admitted else "refused"
        return f"{verdict}, at odds of {in_words(odds)} on labels that it did not see"
