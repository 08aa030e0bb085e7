"""A rate corrected for the judge's errors."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from gaugeblock.core.intervals import Interval

_DRAWS = 10_000


def corrected_rate(
    verdicts: Sequence[Hashable], truths: Sequence[bool | None], tasks: Sequence[Hashable]
) -> Interval:
    """The true rate, from the judge's verdicts on all rows and the truth on a random few.

    Each verdict gets a Beta posterior for how often it is really positive, and a Dirichlet one for
    how often it is given. A task's rows may move together, so they count as one observation.
    """
    chance = np.random.default_rng(0)
    known = [at for at, truth in enumerate(truths) if truth is not None]
    per_row = len(set(tasks)) / len(tasks)
    per_label = len({tasks[at] for at in known}) / len(known)
    given = Counter(verdicts)
    found = Counter((verdicts[at], truths[at]) for at in known)
    counts = np.array(list(given.values()), float)
    yes, no = (np.array([found[verdict, truth] for verdict in given]) for truth in (True, False))
    shares = chance.dirichlet(per_row * counts + 0.5, _DRAWS)

    def quantile(level: float, prior: float) -> float:
        counted = per_label * yes + prior, per_label * no + 1 - prior
        rates = chance.beta(*counted, (_DRAWS, len(given)))
        return float(np.quantile((shares * rates).sum(axis=1), level))

    # Each end leans its prior a little outwards: an even one covers only 93% on 30 labels.
    low, high = quantile(0.025, prior=0.35), quantile(0.975, prior=0.65)
    observed = np.where(yes + no, yes / np.maximum(yes + no, 1), 0.5)
    estimate = float(counts @ observed / counts.sum())
    return Interval(estimate, min(low, estimate), max(high, estimate))
