"""Which cases to label next.

The search weighs detectors and judges by the labels, and many weights fit a few labels. A case is
worth labelling as far as it would bring those weights to agree on the verdicts that are in doubt.
Close calls alone would mislead the search, so other cases are mixed in.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from gaugeblock.checks.recorded import judges
from gaugeblock.core.cases import Verdict
from gaugeblock.rules.expressions import Mask, Numbers
from gaugeblock.search.anchors import ANCHORS, Anchor
from gaugeblock.search.catalogue import Catalogue
from gaugeblock.search.consensus import Voters, weigh
from gaugeblock.search.development import Brief, Development
from gaugeblock.search.panel import panel_voters
from gaugeblock.search.starts import as_detector, prompt_of
from gaugeblock.stats.logistic import sigmoid

# On close calls a good judge and a coin look alike, and only clear cases tell them apart. A fault
# that no detector sees leaves nothing in doubt, and only luck finds it.
_TURNS = ("close", "clear", "close", "clear", "luck")
_NO_LUCK_ODDS = 300
# The priors are shy, so the weights are right more often than they say.
_BOLDNESS = 2.0
_BESIDE_JUDGES = 0.5


class Chooser:
    """Reads the cases once. After that, a choice costs only arithmetic."""

    def __init__(self, data: Development, brief: Brief) -> None:
        if brief.has_judge:
            brief = replace(brief, detectors=[as_detector(prompt_of(data, brief))])
        self._data, self._voters = data, _voters(ANCHORS[data.kind](data), brief)

    def choices(
        self, labels: Sequence[Verdict | None], asked: Collection[int], among: Sequence[int]
    ) -> Iterator[int]:
        """The positions `among`, which come in a random order, with the most useful first."""
        belief, tasks = (
            _Belief(replace(self._data, labels=labels), self._voters),
            self._data.batch.tasks,
        )
        known = {at for at, label in enumerate(labels) if label is not None}
        for at in sorted({*asked} - known):
            belief.expect(at)
        taken, left = Counter(tasks[at] for at in known.union(asked)), list(among)
        for turn in islice(cycle(_TURNS), len(asked), len(asked) + len(among)):
            if turn == "luck":
                worth = np.ones(len(left))
            else:
                is_test = turn == "clear" and belief.odds < _NO_LUCK_ODDS
                worth = belief.clarity[left] if is_test else belief.lessons(left)
                worth = worth * np.where(belief.unbalances(left), 1e-6, 1)
            # Labels of one task tend to say the same.
            at = left.pop(int(np.argmax(worth / [1 + taken[tasks[at]] for at in left])))
            belief.expect(at)
            taken[tasks[at]] += 1
            yield at


class _Belief:
    """What the labels leave open about the voters' weights."""

    def __init__(self, data: Development, voters: Voters) -> None:
        anchor = ANCHORS[data.kind](data)
        fit = weigh(anchor, *voters)
        features, logits = fit.features, fit.logits
        if data.kind == "pairwise":
            features, logits = (np.subtract(*np.split(both, 2)) / 2 for both in (features, logits))
        self._features, self._doubt, self.odds = features, fit.covariance, fit.odds
        spread = (features @ fit.covariance * features).sum(axis=1)
        margins = logits / np.sqrt(1 + np.pi / 8 * spread)
        self.clarity: Numbers = np.abs(margins) + 1e-9
        # Every grade matters alike, where a verdict is in doubt only near the line.
        margins *= _BOLDNESS * (data.kind != "graded")
        self._unsure = sigmoid(margins) * sigmoid(-margins) + 1e-9
        self._stakes = (features.T * self._unsure**2) @ features
        self._surplus, self._excess = np.zeros(len(logits)), 0.0
        if data.kind == "pass_fail":
            fails = sigmoid(margins)
            self._surplus = fails - fails.mean()
            self._excess = float((anchor.badness[anchor.labelled] - fails.mean()).sum())

    def lessons(self, among: list[int]) -> Numbers:
        """How much of the variance of the doubtful verdicts each case's label would remove."""
        features = self._features[among]
        pulls = features @ self._doubt
        noise = 1 / self._unsure[among] + (pulls * features).sum(axis=1)
        return np.asarray((pulls @ self._stakes * pulls).sum(axis=1) / noise)

    def unbalances(self, among: list[int]) -> Mask:
        """Whether each would add to a class that has more than its share of the labels.

        The bar with the best balanced accuracy moves with the share of fails, so the labels have
        to keep the share that all the cases have.
        """
        return (self._surplus[among] * self._excess > 0) & (abs(self._excess) > 1)

    def expect(self, at: int) -> None:
        """Allow for a label that is still to come, so that the next case is unlike this one."""
        pull = self._doubt @ self._features[at]
        noise = 1 / self._unsure[at] + pull @ self._features[at]
        self._doubt = self._doubt - np.outer(pull, pull) / noise
        self._excess += self._surplus[at]


def _voters(anchor: Anchor, brief: Brief) -> Voters:
    """The detectors that a search starts from, and each recorded judge."""
    bench = anchor.bench
    seeds = list(Catalogue(anchor, replace(brief, without=[*brief.without, "recorded"])).seeds())
    votes = np.reshape([seed.detector.severity(bench) for seed in seeds], (-1, len(bench))).T
    priors, spreads = np.reshape([(seed.weight, seed.spread) for seed in seeds], (-1, 2)).T
    if not (names := judges(bench.cases)):
        return Voters(votes, priors, np.diag(spreads**2))
    panel, _, _ = panel_voters(anchor, names)
    apart = np.zeros((len(seeds), len(names)))
    return Voters(
        np.hstack([votes, panel.votes]),
        np.concatenate([_BESIDE_JUDGES * priors, panel.priors]),
        np.block([[np.diag((_BESIDE_JUDGES * spreads) ** 2), apart], [apart.T, panel.doubt]]),
    )
