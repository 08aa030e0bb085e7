"""How often a judge is replaced by gaugeblock's gate, GEPA and RQGM's best-belief rule.

All three meet the same labels and the same challengers. GEPA is the real library, given an adapter
that replays simulated verdicts, so this compares ways of accepting a judge and no model.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import SimpleNamespace

import gepa
import numpy as np
from gate_worlds import BETTER, NO_BETTER, Trial, through_the_gate
from scipy.stats import beta


def best_belief(trial, challengers):
    def belief(verdicts):
        right = (verdicts == trial.passes)[trial.sealed]
        return beta.ppf(0.05, 1 + right.sum(), 1 + (~right).sum())

    return max(map(belief, challengers)) > belief(trial.incumbent)


class Replay:
    """A GEPA adapter whose candidates are positions in a list of judges."""

    def __init__(self, trial, challengers):
        self._right = [verdicts == trial.passes for verdicts in (trial.incumbent, *challengers)]
        self.proposed = 0

    def evaluate(self, batch, candidate, capture_traces=False):
        scores = self._right[int(candidate["judge"])][batch].astype(float).tolist()
        return gepa.EvaluationBatch(scores, scores, scores if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {"judge": [{"scores": eval_batch.scores}]}

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        self.proposed += 1
        return {"judge": str(self.proposed)}


def gepa_replaces(trial, challengers, seed):
    adapter = Replay(trial, challengers)
    result = gepa.optimize(
        {"judge": "0"},
        trainset=np.flatnonzero(~trial.sealed).tolist(),
        valset=np.flatnonzero(trial.sealed).tolist(),
        adapter=adapter,
        stop_callbacks=lambda state: adapter.proposed == len(challengers) or state.i > 500,
        logger=SimpleNamespace(log=lambda message: None),
        seed=seed,
    )
    return result.best_candidate["judge"] != "0"


def replacements(world, with_gepa, seed):
    trial = Trial(world, seed)
    promoted, challengers = through_the_gate(trial)
    by_gepa = gepa_replaces(trial, challengers, seed) if seed < with_gepa else np.nan
    return promoted, by_gepa, best_belief(trial, challengers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2000)
    parser.add_argument("--gepa-sets", type=int, default=200)
    options = parser.parse_args()
    print(f"{'Share of gate sets that replace the judge':44} gaugeblock  GEPA  best belief")
    with ProcessPoolExecutor() as workers:
        for name, world in {**NO_BETTER, "POWER: 90% against 70%, one try": BETTER}.items():
            run = partial(replacements, world, options.gepa_sets)
            rates = np.nanmean(list(workers.map(run, range(options.sets), chunksize=25)), axis=0)
            print(f"{name:44} {rates[0]:10.1%} {rates[1]:5.0%} {rates[2]:12.0%}", flush=True)


if __name__ == "__main__":
    main()
