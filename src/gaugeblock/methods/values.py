"""Values: the weights, thresholds, vetoes and priorities that preferences or ratings imply.

Many accounts fit a few labels, so it takes the simplest: equal weights, the present ones or one
dimension alone, unless the labels pay for more. What it finds goes in the aggregation, which makes
it a revision.
"""

import dataclasses
from collections.abc import Iterator
from itertools import chain, product
from math import exp, log

from msgspec.structs import replace

from gaugeblock.core.errors import InputError
from gaugeblock.rules import Panel, Rubric, Rule, Standard
from gaugeblock.rules.dimensions import read
from gaugeblock.rules.floors import broken_floors
from gaugeblock.rules.values import Readings, Values
from gaugeblock.search.development import Brief, Development, Effort, Proposal, Proposer
from gaugeblock.search.exam import Exam
from gaugeblock.search.values import accounts
from gaugeblock.search.values.accounts import ODDS_TO_ADD, Account
from gaugeblock.search.values.start import rule_to_weigh, values_in_force
from gaugeblock.search.values.suggestions import MOST_SUGGESTIONS, Hearing
from gaugeblock.search.values.testimony import Testimony

# How many labels a floor case counts for, in turn, until no floor is broken.
_INSISTENCE = (1, 8, 64)


class InferValues(Proposer):
    needs_model = False

    def effort(self, data: Development, brief: Brief) -> Effort:
        takes_cards = isinstance(brief.start, Rubric | Panel)
        return Effort(proposals=1, width=MOST_SUGGESTIONS * takes_cards)

    def __call__(self, data: Development, brief: Brief) -> Proposal | None:
        rule, history = rule_to_weigh(data, brief.start), list[str]()
        start = values = values_in_force(data, rule)
        if brief.cast:
            hearing = Hearing(data, brief, rule, values)
            history += hearing.rulings()
            rule, values = hearing.rule, hearing.values
        readings = read(rule, data.batch)
        said = Testimony.of(data.kind, readings, data.labels, data.batch.tasks)
        if not said.varies:
            raise InputError(
                f"The {len(said.labels)} development labels whose cases have scores "
                "tell no outputs apart.",
                "Label both better and worse outputs, and fill in their scores.",
            )
        brief.progress(f"Weighing {len(readings.names)} dimensions on {len(said.labels)} labels.")
        values = accounts.with_clauses(said, values, history.append)
        ranked = accounts.weighings(said, values, said.credit(values))
        if ranked[0].merit < log(ODDS_TO_ADD):
            brief.note("No account of the labels by these dimensions beats chance.")
            return None
        # A veto that the labels suggest may be just what a floor forbids.
        plain = replace(values, vetoes=start.vetoes, priorities=start.priorities)
        choices = _calibrated(data, said, [values, plain])
        first = next(choices)
        best = next((a for a in chain([first], choices) if not _breaks(data, readings, a)), first)
        within = "" if best is first else ", within the floors"
        for line in (*history, f"The simplest account that fits{within}: {best.name}."):
            brief.note(line)
        history += [f"{a.name}: log odds of {a.merit:.1f} against chance" for a in ranked]
        standard = data.standard.valuing(best.values)
        if rule == brief.start and _score(data, standard, rule) <= _score(
            data, data.standard, rule
        ):
            standard = data.standard
        return Proposal(rule, exp(min(best.merit, 50)), history, standard)


def _calibrated(data: Development, said: Testimony, starts: list[Values]) -> Iterator[Account]:
    """Accounts from the best down, then those that bend further and further towards the floors."""
    floor = [at for at, place in enumerate(said.positions) if data.floor and data.floor[place]]
    for start, times in product(starts, _INSISTENCE if floor else [1]):
        heard = said.only([*range(len(said.labels)), *floor * (times - 1)])
        best = accounts.weighings(heard, start, said.credit(start))[0]
        fitted = accounts.calibrated(said, best.values, data.standard.aggregation.miss_cost)
        yield from (best._replace(values=one) for one in (fitted, *accounts.other_bars(fitted)))


def _breaks(data: Development, readings: Readings, account: Account) -> bool:
    verdicts = account.values.verdicts(readings, data.kind)
    return bool(broken_floors(data.standard, verdicts, data.labels, data.floor))


def _score(data: Development, standard: Standard, rule: Rule) -> float:
    labelled = [at for at, label in enumerate(data.labels) if label is not None]
    return Exam(dataclasses.replace(data, standard=standard), labelled).score(rule)
