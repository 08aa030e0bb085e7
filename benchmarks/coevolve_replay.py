"""Co-evolution against a frozen evaluator, and its ablation, on a replay of recorded systems.

python benchmarks/coevolve_replay.py FILE.jsonl ... --cache FILE.sqlite --runs FILE.jsonl

docs/figures.md has the protocol. Runs that `--runs` already holds are not made again.
"""

import argparse
import json
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from coevolve_replay_world import callables, opened
from protocol import empty_project, load, points, quality

POOL = {"by": "the benchmark", "why": "to repeat the paper's ablation"}
LISTED = '[rule]\nkind = "pass_fail"\nexpression = { kind = "any", of = "${detectors}" }\n'
# Each arm's settings for the search, and for the evaluator.
ARMS = {
    "frozen": ({"replacement": False}, {}),
    "co-evolution": ({}, {"methods": ["auto"]}),
    "evolve, then freeze": ({"replacement": False}, {}),
    "true labels": ({"replacement": False}, {}),
    "full": ({}, {"adversarial_pool": POOL}),
    "replacement only": ({}, {}),
    "no erasure": ({"erasure": False}, {"adversarial_pool": POOL}),
    "best-belief rule": ({}, {"gate": "best-belief"}),
}
POINTS, RESAMPLES = 64, 2000


def config(world, arm, seed, budget):
    search, evaluator = ARMS[arm]
    split, start = world.split(seed), world.first_agent(seed)
    parameters = {
        name: {"kind": "choice", "value": start[name], "options": options}
        for name, options in world.parameters.items()
    }
    mutates = search.get("replacement", True) and "methods" not in evaluator
    if mutates:
        parameters["detectors"] = {"kind": "subset", **world.detectors}
    role = {
        **callables(world.path, world.cache),
        "tasks": world.task_rows(seed),
        "graded_by": None if arm == "true labels" else "judge",
    }
    peers = world.recorded(split.train + split.validation)
    return {
        "workspace": {"judge.toml": LISTED if mutates else world.first_evaluator},
        "budget": budget,
        "seed": seed,
        "roles": {"agent": role},
        "evaluators": {"judge": {"criterion": "judge.toml", "peers": peers, **evaluator}},
        "parameters": parameters,
        "search": search,
    }


def run(world, arm, seed, budget):
    """What one run came to. The test set is read only here, after it."""
    test, asked = world.split(seed).test, config(world, arm, seed, budget)
    with empty_project("judge", cache=world.cache) as project:
        (first := project.path / "first.toml").write_text(world.first_evaluator, "utf-8")
        project.add(world.anchors(seed))
        project.challenge(first)
        if arm == "evolve, then freeze":
            project.evolve(seed=seed)
        result = project.coevolve(asked)
        versions = result.evaluators["judge"]
        accuracies = [accuracy(world, project.show(v.version).toml, test) for v in versions]
    nodes, curve = result.course.nodes, result.course.curve
    held_out = cache(lambda node: world.pass_rate(nodes[node].parameters, test))
    leaders = [
        next((p.specialists["agent"].node for p in reversed(curve) if p.evaluations <= spent), 0)
        for spent in marks(budget)
    ]
    return {
        "held_out": list(map(held_out, leaders)),
        "internal": result.specialists["agent"].utility,
        "anchor": versions[-1].anchor_score,
        "accuracies": accuracies,
        "challenges": sum(bool(r.candidate) for c in result.checkpoints for r in c.rulings),
        "of_evaluator": result.work.evaluations.get("judge", 0),
        "judged_again": result.work.judged_again,
    }


def accuracy(world, criterion, tasks):
    """A criterion's balanced accuracy on every recorded output for these tasks."""
    verdicts = world.verdicts(criterion)
    rows = [row for task in tasks for row in world.rows[task]]
    return quality([verdicts[row["id"]] for row in rows], [row["label"] for row in rows])


def marks(budget):
    return np.linspace(0, budget, POINTS + 1)[1:]


def to_reach(curves, goals, budget):
    """From how many evaluations the mean curve stays at the mean goal, with a bootstrap's range."""

    def first(seeds):
        is_short = curves[seeds].mean(axis=0) < goals[seeds].mean() - 1e-9
        return [*marks(budget), np.inf][np.flatnonzero([True, *is_short])[-1]]

    resamples = np.random.default_rng(0).integers(len(goals), size=(RESAMPLES, len(goals)))
    spread = np.quantile(list(map(first, resamples)), [0.025, 0.975], method="nearest")
    return "{:,.0f} ({:,.0f} to {:,.0f})".format(first(slice(None)), *spread).replace(
        "inf", "never"
    )


def report(arm, runs, frozen, budget):
    def mean(key):
        return f"{np.mean([one[key] for one in runs]):,.1f}"

    curves = np.array([one["held_out"] for one in runs])
    goals = np.array([one["held_out"][-1] for one in frozen])
    steps = np.concatenate([np.diff(one["accuracies"]) for one in runs])
    cells = {
        "held-out rate": points(curves[:, -1]),
        "over frozen": points(curves[:, -1] - goals),
        "evaluations to reach frozen": to_reach(curves, goals, budget),
        "internal score": points([one["internal"] for one in runs]),
        "evaluator on open anchors": points([one["anchor"] for one in runs]),
        "evaluator on test tasks": points([one["accuracies"][-1] for one in runs]),
        "replacements in all": f"{len(steps)}, of which {sum(steps <= 0)} gained nothing",
        "challenges": mean("challenges"),
        "evaluations of the evaluator": mean("of_evaluator"),
        "records judged again": mean("judged_again"),
    }
    print(f"  {arm}", *(f"    {name:30}{cell}" for name, cell in cells.items()), sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="keeps sandbox runs")
    parser.add_argument("--runs", type=Path, required=True, help="keeps each run's figures")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--budget", type=int, default=2048)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    options.runs.touch()
    done = {tuple(key): figures for key, figures in map(dict.values, load(options.runs))}
    for path in options.files:
        world, runs = opened(path, options.cache), {}
        for arm, seed in product(dict.fromkeys(["frozen", *options.arms]), range(options.seeds)):
            if (key := (path.stem, arm, seed, options.budget)) not in done:
                done[key] = run(world, arm, seed, options.budget)
                with options.runs.open("a", encoding="utf-8") as file:
                    print(json.dumps({"key": key, "figures": done[key]}), file=file)
            runs.setdefault(arm, []).append(done[key])
        print(path.stem)
        for arm, its_runs in runs.items():
            report(arm, its_runs, runs["frozen"], options.budget)


if __name__ == "__main__":
    main()
