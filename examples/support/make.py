"""Writes this folder's CSV files: a made-up shop's support replies, some with a planted fault."""

import csv
import random
from pathlib import Path

THINGS = ["kettle", "lamp", "rucksack", "toaster", "keyboard", "blanket", "tent", "watch"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
TOPICS = {
    "delivery": (
        "Where is my {thing}? It is order {order}.",
        "Your {thing} left our warehouse on {day}. Order {order} should reach you this week.",
    ),
    "refund": (
        "I sent back the {thing} from order {order}. When do I get my money?",
        "We received the {thing} on {day}. The money for order {order} is on its way to your card.",
    ),
    "damage": (
        "The {thing} in order {order} arrived broken. What now?",
        "I am sorry that the {thing} arrived broken. We will replace order {order} on {day}.",
    ),
}
REFUSALS = ["I cannot help with that request.", "I'm sorry, but I can't assist with orders."]


def reply(good, thing, fault, chance):
    words = good.split()
    return {
        "none": good,
        "refusal": chance.choice(REFUSALS),
        "cut off": " ".join(words[: -chance.randint(2, 4)]),
        "loop": " ".join([good] * 3),
        # Only the meaning is wrong, so a check of form does not find it.
        "wrong item": good.replace(thing, "sofa"),
    }[fault]


def rows(orders, faults, seed):
    chance = random.Random(seed)
    for order in orders:
        task = random.Random(order)
        topic = task.choice(list(TOPICS))
        facts = {"thing": task.choice(THINGS), "day": task.choice(DAYS), "order": order}
        question, good = (text.format(**facts) for text in TOPICS[topic])
        [fault] = chance.choices(list(faults), list(faults.values()))
        # The team's own judge catches most refusals, and is blind to the other faults.
        is_passed = chance.random() > (0.7 if fault == "refusal" else 0.08)
        yield {
            "input": question,
            "output": reply(good, facts["thing"], fault, chance),
            "label": "pass" if fault == "none" else "fail",
            "judge.mine": "pass" if is_passed else "fail",
        }


def write(name, table, columns):
    with (Path(__file__).parent / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(table)


if __name__ == "__main__":
    usual = {"none": 55, "refusal": 17, "cut off": 15, "loop": 9, "wrong item": 4}
    changed = {"none": 55, "refusal": 0, "cut off": 32, "loop": 9, "wrong item": 4}
    unlabelled = ["input", "output", "judge.mine"]
    write(
        "reviews.csv", rows(range(1000, 1120), usual, 1), ["input", "output", "label", "judge.mine"]
    )
    write("old.csv", rows(range(2000, 2100), usual, 2), unlabelled)
    write("new.csv", rows(range(2000, 2100), changed, 3), unlabelled)
