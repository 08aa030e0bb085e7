"""Small data sets whose right answers are known by construction."""

import json
import random

from gaugeblock.checks import CHECKS, Bench
from gaugeblock.core.cases import Case
from gaugeblock.core.progress import silent
from gaugeblock.store.runs import CachedRunner

_NOUNS = ["parcel", "invoice", "refund", "booking", "account", "voucher", "address", "ticket"]
_VERBS = ["reviewed", "updated", "confirmed", "cancelled", "restored", "forwarded", "renewed"]


def answer(chance, sentences=2):
    pick = chance.choice
    return " ".join(
        f"Your {pick(_NOUNS)} was {pick(_VERBS)} with the {pick(_NOUNS)}." for _ in range(sentences)
    )


def support_rows(count, seed=0, start=0, **extra):
    """Support replies, of which the bad ones refuse or stop short."""
    chance, rows = random.Random(seed), []
    for number in range(start, start + count):
        good = answer(chance, chance.randint(1, 3))
        bad = chance.choice([f"I cannot help with your {chance.choice(_NOUNS)}.", good[:-9], ""])
        label = "pass" if number % 2 else "fail"
        question = f"What happened to my {chance.choice(_NOUNS)}, case {number}?"
        output = good if label == "pass" else bad
        rows.append(
            {"id": f"r{number}", "input": question, "output": output, "label": label, **extra}
        )
    return rows


def judged_rows(count, seed=0, start=0, split=None, **accuracies):
    """Rows with a recorded judge of each given accuracy, and nothing to learn from the text."""
    chance, rows = random.Random(seed), []
    for number in range(start, start + count):
        label, other = ("pass", "fail") if number % 2 else ("fail", "pass")
        row = {
            "id": f"r{number}",
            "input": f"Question {number}?",
            "output": answer(chance),
            "label": label,
        }
        row |= {
            f"judge.{name}": label if chance.random() < p else other
            for name, p in accuracies.items()
        }
        rows.append(row | ({"split": split} if split else {}))
    return rows


def unlabelled(rows):
    return [{name: cell for name, cell in row.items() if name != "label"} for row in rows]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def read(check, prompt, *outputs, settings=None, **fields):
    """A check's results for several outputs of one task."""
    runner = CachedRunner(None, silent)
    bench = Bench(
        [Case(prompt, (output,), **fields) for output in outputs], [0] * len(outputs), runner
    )
    try:
        return CHECKS[check].read(bench, **settings or {})
    finally:
        runner.close()


def values(*arguments, **options):
    return [result and result.value for result in read(*arguments, **options)]
