"""Whether chosen labels mislead a search, about luck or about where a judge's bar belongs.

python benchmarks/labels_traps.py

One output in seven fails. A judge's scores are normal, and higher for passes by its skill.
"""

import random
from dataclasses import replace
from itertools import islice, product
from statistics import NormalDist, fmean

from direct import development
from protocol import interval

from gaugeblock.engine.promotion.first import FIRST_ODDS
from gaugeblock.search.anchors import PassFailAnchor
from gaugeblock.search.choice import Chooser
from gaugeblock.search.development import Brief
from gaugeblock.search.exam import Exam
from gaugeblock.search.panel import fit_panel
from gaugeblock.search.tuning import _best_bar

SKILL, RUNS, SIZES, MEAN = 1.8, 200, (10, 30), 10


def world(seed, skill):
    chance, rows = random.Random(seed), []
    for number in range(180):
        is_good = chance.random() < 6 / 7
        row = {"task": number, "input": "?", "output": "Done.", "label": is_good}
        rows.append(row | {"judge.score": chance.gauss(MEAN + skill * is_good, 1)})
    return development(rows)


def labelled(data, positions):
    kept = set(positions)
    return replace(data, labels=[one if at in kept else None for at, one in enumerate(data.labels)])


def chosen(data):
    chooser, asked = Chooser(labelled(data, ()), Brief(without=["text"])), []
    while len(asked) < max(SIZES):
        left = [at for at in range(min(len(data.labels), 6 * len(asked) + 30)) if at not in asked]
        asked += list(islice(chooser.choices(labelled(data, asked).labels, asked, left), 5))
    return asked


def bar_accuracy(data):
    """The true balanced accuracy of the bar that `tune` would fit; 0.5 if it finds none."""
    exam = Exam(data)
    bar = exam.labels.vary and _best_bar([c.columns["judge.score"] for c in exam.batch.cases], exam)
    below = NormalDist(MEAN).cdf
    return (below(bar) + 1 - below(bar - SKILL)) / 2 if bar else 0.5


def main():
    for skill in (0, SKILL):
        worlds = [world(seed, skill) for seed in range(RUNS)]
        arms = {"chosen": list(map(chosen, worlds)), "random": [range(max(SIZES))] * RUNS}
        for size, (arm, picks) in product(SIZES, arms.items()):
            runs = [labelled(data, one[:size]) for data, one in zip(worlds, picks, strict=True)]
            odds = [fit_panel(PassFailAnchor(data), ["judge.score"]).odds for data in runs]
            bar = f", bar {interval(list(map(bar_accuracy, runs)))}" if skill else ""
            fails = fmean(data.labels.count("fail") / size for data in runs)
            print(
                f"skill {skill:3}, {size} {arm}: {fails:.0%} fail, "
                f"beats luck {fmean(one >= FIRST_ODDS for one in odds):.0%}{bar}",
                flush=True,
            )


if __name__ == "__main__":
    main()
