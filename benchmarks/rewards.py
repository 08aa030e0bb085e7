"""Does an evolved reward beat the environment's own, at equal training steps?

The protocol was fixed before anything was trained. The tasks are the three of Gymnasium's, needing
no physics engine, that are best known for a sparse or misleading reward. Fitness is the share of
episodes that reach the goal. Both rewards get CMA-ES with its library's defaults, and the same
steps and seeds. The search has no model, and runs once, with its defaults. Every task is reported.

Two things were added once those three had been seen. The continuous car left little to gain, so it
runs again with the discrete car's time limit and steps. And where a reward is promoted, the
environment's own is given five times the steps.

    python benchmarks/rewards.py [TASK...] [--project DIR]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import gaugeblock as gb
from gaugeblock.cli.terminal import ProgressLine
from gaugeblock.engine.coevolve.config import load
from gaugeblock.engine.coevolve.eureka.config import trainer_for
from gaugeblock.rules.reward import OWN
from gaugeblock.stats.changes import level


def ends_paid(episode):
    """On the lake, a hole ends an episode too."""
    return float(episode.terminated and episode.rewards[-1] > 0)


TASKS = {
    "MountainCar-v0": {"steps": 20_000, "fitness": "terminates"},
    "FrozenLake-v1": {"steps": 20_000, "fitness": ends_paid},
    "MountainCarContinuous-v0": {"steps": 40_000, "fitness": "terminates"},
    "MountainCarContinuous-200": {
        "environment": "MountainCarContinuous-v0",
        "horizon": 200,
        "steps": 20_000,
        "fitness": "terminates",
    },
}


def given_longer(config):
    asked, _ = load(config | {"steps": 5 * config["steps"]})
    with trainer_for(asked, Path()) as (trainer, _):
        fitness = [trainer.train(OWN, seed)[0].fitness for seed in range(12)]
    return level(np.array(fitness), asked.fitness_range).interval()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--project", help="keeps the runs, so that they can be resumed and read")
    asked = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in asked.tasks:
            project = gb.open(f"{asked.project or scratch}/{name}", progress=ProgressLine())
            started = time.process_time()
            config = {"method": "eureka", "environment": name, **TASKS[name]}
            result = project.coevolve(config)
            print(f"{name}: {result.summary}", *result.decision.reasons, sep="\n  ")
            print(f"  {result.work}; {len(result.hacked)} hacked")
            print(f"  {time.process_time() - started:.0f} CPU s outside the sandbox")
            if result.decision.decision == "promoted":
                print(f"  Its own reward, 5 times as long: {given_longer(config):.2f}")


if __name__ == "__main__":
    main()
