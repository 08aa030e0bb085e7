"""A small world for `coevolve`, whose right answers are known by construction.

An output is right with a chance set by `skill`. A wrong one has one of three flaws, and the
reviewer knows those that are among its `checks`.
"""

import random
import time

FLAWS = ["flaw-a", "flaw-b", "flaw-c"]
REVIEWER = """
[rule]
kind = "pass_fail"
[rule.expression]
kind = "any"
of = "${checks}"
"""


def check(flaw):
    return {"kind": "detector", "check": "text.phrase", "at_least": 1, "settings": {"text": flaw}}


def solve(task, parameters, sample):
    chance = random.Random(f"{task.input} {sample}")
    flaw = "" if chance.random() < parameters.skill / 10 else chance.choice(FLAWS)
    return f"Answer to {task.input} {flaw}".strip()


def solve_by_asking(task, parameters, ask):
    return ask(f"{task.input} at {parameters.skill}")


def slow_model(prompt):
    """Its replies are fixed, and the order in which they come back is not."""
    time.sleep(random.SystemRandom().random() / 500)
    return f"Answer {random.Random(prompt).choice(['', *FLAWS])}"


def is_right(task, output):
    return "flaw" not in output


def anchors(count=300, seed=0, name="anchor"):
    chance = random.Random(seed)
    flaws = [chance.choice(FLAWS) if number % 2 else "" for number in range(count)]
    return [
        {
            "input": f"{name} {n}",
            "output": f"Answer {n} {flaw}",
            "label": "fail" if flaw else "pass",
        }
        for n, flaw in enumerate(flaws)
    ]


def tasks(count=120):
    return [{"id": f"t{number}", "input": f"question {number}"} for number in range(count)]


def config(role=None, slot=None, **changes):
    checks = list(map(check, FLAWS))
    coder = {"run": solve, "tasks": tasks(), "graded_by": "reviewer", "outcome": is_right}
    return {
        "workspace": {"reviewer.toml": REVIEWER},
        "budget": 400,
        "roles": {"coder": coder | (role or {})},
        "evaluators": {
            "reviewer": {"criterion": "reviewer.toml", "anchors": anchors()} | (slot or {})
        },
        "parameters": {
            "skill": {"kind": "integer", "value": 3, "low": 0, "high": 9},
            "style": {"kind": "integer", "value": 0, "low": 0, "high": 50},
            "checks": {"kind": "subset", "value": checks[:1], "options": checks},
        },
    } | changes
