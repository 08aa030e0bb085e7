"""The labels that already show what share of the outputs pass."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from gaugeblock.core.cases import Verdict
from gaugeblock.engine.contest import Contest
from gaugeblock.engine.fair_labels import unfair_tasks
from gaugeblock.engine.sample import Sample
from gaugeblock.engine.workspace import Workspace
from gaugeblock.gates.sequential import Tally

_MOST_TASKS = 400
_UNLIKE_THE_REST = 1.64
"""In standard errors."""


class Known(NamedTuple):
    """One task's cases that were labelled at random, and on which the two sides agree."""

    cases: list[str]
    was_seen: bool

    def tally(self, labels: Mapping[str, Verdict | None]) -> Tally:
        return Tally(
            sum(labels.get(key) == "pass" for key in self.cases), len(self.cases), self.was_seen
        )


def random_labels(space: Workspace, contest: Contest) -> list[Known]:
    """No label is read.

    People often label as many bad outputs as good without saying so. The judges then pass more,
    or fewer, of the labelled outputs than of the others, and none of those labels is trusted.
    """
    if not contest.dev.labels.is_balanced:
        return []
    vault, unfair, tiers = space.vault, unfair_tasks(space, None), space.vault.tiers()
    fair = (task for task in vault.label_counts() if task not in unfair and tiers[task] != "final")
    stored, labelled = vault.outputs(sorted(fair)[:_MOST_TASKS]), vault.labelled_keys()
    if not any(side.rule.needs.peers for side in contest.sides):
        stored = [case for case in stored if case.key in labelled]
    known: dict[str, list[str]] = defaultdict(list)
    passes = []
    for case, said in zip(stored, _verdicts(contest, Sample(space, stored)), strict=True):
        if case.key in labelled and contest.counts(case.row):
            known[case.row.task] += [case.key] if len(set(said)) == 1 else []
            passes.append(_share(said))
    others = [
        (row.task, _share(said))
        for row, said in zip(contest.sample.rows, _verdicts(contest, contest.sample), strict=True)
        if row.label is None and contest.counts(row)
    ]
    if not passes or not others:
        return []
    usual = fmean(passed for _, passed in others)
    spread = fmean((passed - usual) ** 2 for passed in [*passes, *(one for _, one in others)])
    error = sqrt(spread * (1 / len(known) + 1 / len(dict(others))))
    if abs(fmean(passes) - usual) > _UNLIKE_THE_REST * error:
        return []
    return [Known(keys, tiers[task] == "dev") for task, keys in known.items() if keys]


def _verdicts(contest: Contest, sample: Sample) -> list[tuple[Verdict | None, ...]]:
    return list(zip(*map(sample.verdicts, contest.sides), strict=True))


def _share(said: tuple[Verdict | None, ...]) -> float:
    return said.count("pass") / len(said)
