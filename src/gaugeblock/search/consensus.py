"""The pool's vote on every output, with each detector weighted by its reliability."""

from typing import NamedTuple

import numpy as np

from gaugeblock.rules.expressions import Numbers
from gaugeblock.search.anchors import Anchor
from gaugeblock.stats.logistic import fit_logistic, sigmoid

_BASE_RATE_SPREAD = 1.5
# The priors may all be too bold or too shy together, as when labels are about something else.
_SHARED_DOUBT = 0.4
_HIGHEST_PRIOR_ODDS = 12.0
_JUDGE_PRIOR, _JUDGE_DOUBT = 2.5, 4.0


class Consensus(NamedTuple):
    weights: Numbers
    logits: Numbers
    """The log odds that each output has a drawback."""
    odds: float
    """That these votes bear on the labels, against their having nothing to do with them."""
    features: Numbers
    """A constant, then each vote about its mean."""
    covariance: Numbers
    """Of the features' weights: how far they could differ and still fit the labels."""


class Voters(NamedTuple):
    """What `weigh` takes."""

    votes: Numbers
    priors: Numbers
    doubt: Numbers


def weigh(anchor: Anchor, votes: Numbers, priors: Numbers, doubt: Numbers) -> Consensus:
    """Move the voters' weights from their priors, of covariance `doubt`, as labels justify."""
    features = np.column_stack([np.ones(len(votes)), votes - votes.mean(axis=0)])
    mean = np.array([0, *priors], float)
    covariance = _SHARED_DOUBT**2 * np.outer(mean, mean)
    covariance[0, 0] = _BASE_RATE_SPREAD**2
    covariance[1:, 1:] += doubt
    labelled, targets = features[anchor.labelled], anchor.badness[anchor.labelled]
    first = fit_logistic(labelled, targets, mean, covariance)
    weight = anchor.label_weight(sigmoid(labelled @ first.weights))
    fit = fit_logistic(labelled, targets, mean, covariance, weight)
    chance = fit_logistic(labelled[:, :1], targets, mean[:1], covariance[:1, :1], weight)
    # Trusted detectors that tell outputs apart are some evidence before any label is.
    prior_odds = min(1 + 3 * float((features @ mean).var()), _HIGHEST_PRIOR_ODDS)
    odds = prior_odds * float(np.exp(min(fit.log_evidence - chance.log_evidence, 50)))
    doubted = sigmoid(labelled @ fit.weights)
    learnt = weight * (labelled.T * doubted * (1 - doubted)) @ labelled
    left = np.asarray(np.linalg.inv(np.linalg.inv(covariance) + learnt), float)
    return Consensus(fit.weights[1:], features @ fit.weights, odds, features, left)


def judge_weight(anchor: Anchor, severity: Numbers) -> tuple[float, float]:
    """The log odds between a judge's best and worst outputs, and the odds that they are real."""
    known = severity[~np.isnan(severity)]
    if not len(known) or not np.ptp(known):
        return 0.0, 0.0
    votes = np.nan_to_num((severity - known.mean()) / np.ptp(known))[:, None]
    found = weigh(anchor, votes, np.array([_JUDGE_PRIOR]), np.array([[_JUDGE_DOUBT]]))
    return float(found.weights[0]), found.odds
