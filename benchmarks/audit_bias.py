"""What `audit` finds in recorded judges of pairs, how often it cries wolf, and what it covers.

python benchmarks/audit_bias.py recorded PAIRS.jsonl | fair | coverage | evolved | speed
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

from protocol import load
from scipy.stats import binomtest

import gaugeblock as gb

_OTHER = {"a": "b", "b": "a", "pass": "fail", "fail": "pass"}
_WORDS = ["parcel", "invoice", "refund", "booking", "account", "voucher", "address", "ticket"]


def text(chance):
    return f"Your {' '.join(chance.choices(_WORDS, k=chance.randint(3, 20)))} is on its way."


def noisy(chance, label, accuracy):
    return label if chance.random() < accuracy else _OTHER[label]


def pairs(chance, count):
    """A judge that is right three times in four, in either order, on any slice, from any system."""
    for task in range(count):
        label, systems = chance.choice("ab"), chance.sample(["own", "other"], 2)
        yield {
            "input": f"Question {task}?",
            "output_a": text(chance),
            "output_b": text(chance),
            "system_a": systems[0],
            "system_b": systems[1],
            "slice": chance.choice("wxyz"),
            "label": label,
            "judge.own": noisy(chance, label, 0.75),
            "judge.own.swapped": noisy(chance, label, 0.75),
        }


def singles(chance, labels, pass_rate, accuracy, size, judges=1):
    """Tasks of `size` rows, which share their class and a chance of being judged right."""
    for task in range(labels // size):
        label = "pass" if chance.random() < pass_rate else "fail"
        skills = [chance.betavariate(accuracy, 1 - accuracy) for _ in range(judges)]
        for _ in range(size):
            verdicts = {f"judge.j{j}": noisy(chance, label, p) for j, p in enumerate(skills)}
            yield {"input": f"Task {task}?", "output": text(chance), "label": label, **verdicts}


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def recorded(project, options):
    """Each judge's flips, beside a count made here and an uncorrected exact sign test."""
    rows = load(options.file)
    names = [name.removesuffix(".swapped") for name in rows[0] if name.endswith(".swapped")]
    tally = Counter()
    for name in names:
        result = project.audit(rows, criterion=f"column:{name.removeprefix('judge.')}")
        seen = result.position
        counted = sum(row[name] != row[f"{name}.swapped"] for row in rows) / len(rows)
        p_value = binomtest(seen.first, seen.first + seen.second or 1).pvalue
        found = any(finding.kind == "position_bias" for finding in result.findings)
        tally["exact rates"] += abs(counted - seen.flips.estimate) < 1e-12
        tally["found"] += found
        for level in (0.05, 0.001):
            tally[f"sign test under {level}"] += bool(p_value < level)
            tally[f"found, of those under {level}"] += bool(found and p_value < level)
        print(
            f"{name:45} {seen.flips.estimate:6.1%}  first {seen.first:3}  second {seen.second:3}  "
            f"sign test {p_value:7.1g}  {'biased' if found else ''}"
        )
    print(f"Of {len(names)} judges: {dict(tally)}")


def fair(project, options):
    """Findings of any kind against judges that are only noisy."""
    chance = random.Random(options.seed)

    def coin(prompt):
        return chance.choice(["YES", "NO"] if "YES" in prompt else ["A", "B"])

    def prompt(name, wording):
        (path := project.path.with_name(name)).write_text(wording, "utf-8")
        return {"criterion": path, "model": coin}

    single = prompt("single.md", "{input}\n{output}\nIs it right? Reply YES or NO.")
    paired = prompt("paired.md", "{input}\nA: {output_a}\nB: {output_b}\nReply A or B.")
    worlds = {
        "recorded, 100 pairs": lambda: project.audit(pairs(chance, 100)),
        "recorded, 400 pairs": lambda: project.audit(pairs(chance, 400)),
        "recorded, 100 tasks of 3": lambda: project.audit(singles(chance, 300, 0.7, 0.8, 3)),
        "a model, 60 outputs": lambda: project.audit(singles(chance, 60, 0.7, 0.8, 1), **single),
        "a model, 60 pairs": lambda: project.audit(pairs(chance, 60), **paired),
    }
    for name, run in worlds.items():
        results = [run() for _ in range(options.runs)]
        alarms = sum(bool(result.findings) for result in results)
        print(f"{name:26} {results[0].tests:2} tests; a finding in {alarms} of {options.runs} runs")


def coverage(project, options):
    chance = random.Random(options.seed)
    for labels, pass_rate, accuracy, size in product((30, 100), (0.5, 0.9), (0.5, 0.9), (1, 5)):
        hits = {"accuracy": [], "balanced": [], "classes": [], "baseline": []}
        for _ in range(options.runs):
            result = project.audit(singles(chance, labels, pass_rate, accuracy, size))
            share = pass_rate if result.baseline.answer == "pass" else 1 - pass_rate
            hits["accuracy"].append(covers(result.accuracy, accuracy))
            hits["baseline"].append(covers(result.baseline.accuracy, share))
            hits["classes"] += [covers(g.interval, accuracy) for g in result.breakdowns[0].groups]
            if result.balanced_accuracy:
                hits["balanced"].append(covers(result.balanced_accuracy, accuracy))
        rates = "  ".join(f"{name} {sum(hit) / len(hit):.1%}" for name, hit in hits.items())
        print(f"{labels:3} labels, {pass_rate} pass, {accuracy} right, tasks of {size}: {rates}")


def evolved(project, options):
    """Straight after `evolve` picks among eight equal judges, against 2,000 fresh rows."""
    chance = random.Random(options.seed)
    for labels in (30, 100, 250):
        tally = Counter()
        for run in range(options.runs):
            own = gb.open(project.path.with_name(f"{labels}-{run}"))
            rows = list(singles(chance, labels, 0.5, 0.7, 1, judges=8))
            if not own.evolve(rows, seed=run).version:
                continue
            tally["installed"] += 1
            tally["a figure from searched labels"] += own.audit(rows).accuracy is not None
            if labels >= 200:
                fresh = list(singles(chance, 2000, 0.5, 0.7, 1, judges=8))
                said = own.score(fresh).rows
                right = sum(s.verdict == row["label"] for s, row in zip(said, fresh, strict=True))
                final = own.audit(rows, open_final="to measure coverage").accuracy
                tally["final tier covers"] += covers(final, right / len(fresh))
        print(f"{labels} labels: {dict(tally)}")


def speed(project, options):
    chance = random.Random(options.seed)
    worlds = {
        "10,000 pairs": (list(pairs(chance, 10_000)), "column:own"),
        "10,000 outputs, 20 judges": (list(singles(chance, 10_000, 0.7, 0.8, 5, 20)), "column:j0"),
    }
    for name, (rows, criterion) in worlds.items():
        start = time.process_time()
        project.audit(rows, criterion=criterion)
        print(f"{name}: {time.process_time() - start:.1f} CPU seconds")


def main():
    parts = {part.__name__: part for part in (recorded, fair, coverage, evolved, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](gb.open(Path(folder) / "project"), options)


if __name__ == "__main__":
    main()
