"""The dimensions that a search for values weighs, and the values that it starts from."""

from collections import Counter

import numpy as np

from gaugeblock.core.cases import SWAPPED_SUFFIX
from gaugeblock.core.errors import InputError
from gaugeblock.rules import Column, Panel, Rubric, Rule
from gaugeblock.rules.dimensions import dimensions_of, read
from gaugeblock.rules.scores import Scores
from gaugeblock.rules.values import Readings, Values
from gaugeblock.search.development import Development

MOST_DIMENSIONS = 24


def rule_to_weigh(data: Development, start: Rule | None) -> Rule:
    """The starting rule if it has dimensions, and otherwise the recorded scores."""
    rule = start if len(dimensions_of(start)) > 1 else _recorded(data)
    count = len(dimensions_of(rule))
    if rule is None or not 1 < count <= MOST_DIMENSIONS:
        raise InputError(
            f"Values are inferred over 2 to {MOST_DIMENSIONS} dimensions, and here there are "
            f"{count or 'too few'}.",
            "Start --from a rubric or a panel, or add `judge.NAME` columns of scores "
            "(`judge.NAME_a` and `judge.NAME_b` for pairs); --use NAME,NAME picks among columns.",
        )
    return rule


def _recorded(data: Development) -> Rule | None:
    """The columns that the policy names, or else the `judge.*` ones."""
    seen = {column for case in data.batch.cases for column in case.columns}
    for columns in (seen.intersection(data.standard.policy.use), seen):
        names = sorted(name for name in columns if not name.endswith(SWAPPED_SUFFIX))
        if data.kind != "pairwise":
            scores = [name for name in names if _is_readable(Scores((name,), "graded"), data)]
        else:
            stems = Counter(name[:-2] for name in names if name.endswith(("_a", "_b")))
            both = (Scores((stem,), "pairwise") for stem in stems if stems[stem] == 2)
            scores = [one.columns[0] for one in both if _is_readable(one, data)]
        if len(scores) > 1:
            return Scores(tuple(scores), data.kind)
        votes = [c for name in names if _is_readable(c := Column(name, data.kind), data)]
        if len(votes) > 1:
            return Panel(tuple(votes))
    return None


def _is_readable(rule: Rule, data: Development) -> bool:
    statuses = Counter(judgment.status for judgment in rule.judge(data.batch))
    return statuses["ok"] > statuses["error"]


def values_in_force(data: Development, rule: Rule) -> Values:
    """The aggregation's if it weighs this rule, and otherwise the rule's own weights."""
    is_weighed = data.standard.aggregation.weighs(rule)
    return data.standard.aggregation if is_weighed else own_values(rule, read(rule, data.batch))


def own_values(rule: Rule, readings: Readings) -> Values:
    """Scores come in any units, so each counts from the lowest seen to the highest."""
    ranges = {}
    for name in () if isinstance(rule, Rubric) else readings.names:
        seen = readings.of(name)[~np.isnan(readings.of(name))]
        if not set(seen) <= {0, 0.5, 1}:
            low, high = float(seen.min()), float(seen.max())
            ranges[name] = (low, high) if low < high else (low - 1, high)
    return Values(weights=dimensions_of(rule), ranges=ranges)
