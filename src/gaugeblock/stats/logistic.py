"""Logistic regression under a Gaussian prior, for when labels are too few to stand alone."""

from typing import NamedTuple

import numpy as np

from gaugeblock.stats.clustered import Array


class Fit(NamedTuple):
    weights: Array
    log_evidence: float
    """The log probability of the targets under the prior, by Laplace's approximation."""


def sigmoid(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0, -logits))


def fit_logistic(
    features: Array, targets: Array, mean: Array, covariance: Array, row_weight: float = 1.0
) -> Fit:
    """The most probable weights. Targets may lie anywhere in [0, 1]."""
    precision = np.linalg.inv(covariance)

    def log_posterior(weights: Array) -> float:
        logits, offset = features @ weights, weights - mean
        likelihood = targets @ logits - np.logaddexp(0, logits).sum()
        return float(row_weight * likelihood - offset @ precision @ offset / 2)

    weights = mean
    for _ in range(50):
        predicted = sigmoid(features @ weights)
        curvature = row_weight * (features.T * predicted * (1 - predicted)) @ features + precision
        slope = row_weight * features.T @ (targets - predicted) - precision @ (weights - mean)
        step = np.linalg.solve(curvature, slope)
        # A full Newton step can overshoot from a confident, wrong prior.
        while log_posterior(weights + step) < log_posterior(weights) - 1e-9:
            step /= 2
        weights = weights + step
        if np.abs(step).max() < 1e-6:
            break
    return Fit(weights, log_posterior(weights) - np.linalg.slogdet(covariance @ curvature)[1] / 2)
