"""The sequential gate: its false promotions, and the labels that it saves on real judges.

./run bench sequential errors [--runs N]
./run bench sequential labels DATA.jsonl [--known N] [--pool] [--cache PROJECT]
"""

import argparse
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import count, permutations
from pathlib import Path
from statistics import fmean, median

import numpy as np
from protocol import load
from sequential_worlds import NO_BETTER, PAIRS, PASS_FAIL, trial

import gaugeblock as gb
from gaugeblock.gates.budget import LIFETIME, SPENT_PER_TRIAL
from gaugeblock.gates.paired import paired_gate

LEVEL = SPENT_PER_TRIAL * LIFETIME
APART, POWER = (0.08, 0.12), 0.8


def errors(options):
    print(f"| Finalist that is no better | Promoted at {LEVEL:g} | If no one gives up | Labels |")
    for name, world in NO_BETTER.items():
        endings = [world.run(seed, LEVEL) for seed in range(options.runs)]
        stubborn = [
            world.run(seed, LEVEL, gives_up=False) if ending.decision == "kept" else ending
            for seed, ending in enumerate(endings)
        ]
        rates = (fmean(e.decision == "promoted" for e in runs) for runs in (endings, stubborn))
        shown = " | ".join(f"{rate:.1%}" for rate in rates)
        print(f"| {name} | {shown} | {median(e.labels for e in endings):.0f} |", flush=True)


def recorded_judges(rows):
    names = (n for n in rows[0] if n.startswith("judge.") and not n.endswith(".swapped"))
    return {name: [row[name] for row in rows] for name in names}


def code_judges(rows, folder):
    """The file has no model's verdicts, so these are our own checks, alone and together."""
    detector = '{{kind = "detector", check = "python.{}", at_least = {}}}'.format
    example = detector("fails_examples", 1)
    dissents = {at: detector("dissent", at) for at in (0.2, 0.35, 0.5, 0.7, 0.9)}
    rules = {"example": example} | {f"dissent {at}": rule for at, rule in dissents.items()}
    rules |= {
        f"example or dissent {at}": f'{{kind = "any", of = [{example}, {rule}]}}'
        for at, rule in dissents.items()
    }
    judges, path = {"base tests": [row["base_tests"] for row in rows]}, Path(folder) / "rule.toml"
    project = gb.open(folder)
    project.add(rows[:1])
    for name, rule in rules.items():
        path.write_text(f'rule = {{kind = "pass_fail", expression = {rule}}}')
        judges[name] = [row.verdict for row in project.score(rows, criterion=path).rows]
    return judges


def fixed_labels(rows, objective, runs):
    """The size of random sample at which the fixed gate reaches the power, by bisection."""
    low, high, chance = 20, 2000, random.Random(0)

    def wins(size):
        old, new, labels = zip(*chance.choices(rows, k=size), strict=True)
        sample = replace(objective, values=labels, tasks=range(size))
        return paired_gate(sample, old, new, LEVEL).decision == "promoted"

    while high > 1.06 * low:
        size = round((low * high) ** 0.5)
        low, high = (low, size) if fmean(wins(size) for _ in range(runs)) >= POWER else (size, high)
    return (low * high) ** 0.5


def labels(options):
    rows = load(options.data)
    with tempfile.TemporaryDirectory() as scratch:
        judges = recorded_judges(rows) or code_judges(rows, options.cache or scratch)
    truth, is_pairs = [row["label"] for row in rows], "output_a" in rows[0]
    objective = PAIRS if is_pairs else PASS_FAIL
    everything = replace(objective, values=truth, tasks=range(len(rows)))
    scores = {name: everything.score(verdicts).estimate for name, verdicts in judges.items()}
    contests = [
        (old, new)
        for old, new in permutations(judges, 2)
        if APART[0] <= scores[new] - scores[old] <= APART[1]
        and (not is_pairs or old.split("/")[0] == new.split("/")[0])
    ]
    found = []
    for old, new in random.Random(0).sample(contests, min(len(contests), options.contests)):
        marked, by_task = list(zip(judges[old], judges[new], truth, strict=True)), defaultdict(list)
        for row, marks in zip(rows, marked, strict=True):
            by_task[row["task"]].append(marks)
        endings = [
            replay(list(by_task.values()), objective, s, options) for s in range(options.runs)
        ]
        spent = [e.labels if e.decision == "promoted" else np.inf for e in endings]
        found.append(
            (
                fixed_labels(marked, objective, options.runs),
                np.quantile(spent, POWER, method="inverted_cdf"),
                fmean(ending.labels for ending in endings),
                fmean(np.isfinite(spent)),
            )
        )
        print(f"{old} to {new}:", *(f"{figure:.3g}" for figure in found[-1]), flush=True)
    fixed, at_power, mean, power = np.array(found).T
    print(
        f"{len(found)} of {len(contests)} pairs of judges, medians. A fixed sample takes "
        f"{median(fixed):.0f} labels for {POWER:.0%} power, the sequential gate "
        f"{median(at_power):.0f} ({median(at_power / fixed):.2f} of them), and "
        f"{median(mean):.0f} on average ({median(mean / fixed):.2f}). "
        f"In the end it promotes {median(power):.0%}. "
        f"{fmean(at_power <= fixed / 3):.0%} of the pairs take at most a third."
    )


def replay(tasks, objective, seed, options):
    chance = random.Random(seed)
    order = chance.sample(tasks, len(tasks))
    known = [chance.choice(task) for task in order[: options.known]]
    endless = (chance.choice(tasks) for _ in count())
    pool = order[options.known :] if options.pool else endless
    return trial(pool, max(map(len, tasks)), objective, LEVEL, seed, known)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["errors", "labels"])
    parser.add_argument("data", nargs="?")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--contests", type=int, default=1000)
    parser.add_argument("--known", type=int, default=0, help="labels from before the test")
    parser.add_argument("--pool", action="store_true", help="draw each of the file's tasks once")
    parser.add_argument("--cache", help="a project folder that keeps the sandbox's runs")
    arguments = parser.parse_args()
    {"errors": errors, "labels": labels}[arguments.what](arguments)
