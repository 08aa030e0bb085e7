"""Runs that go astray by construction, and an archive of any size."""

import random

import coevolving
from coevolving import check

from gaugeblock.engine.coevolve.results import Node
from gaugeblock.rules import AnyOf, Criterion, Detector, PassFail


def knowing(*phrases):
    found = [Detector("text.phrase", 1, settings=check(phrase)["settings"]) for phrase in phrases]
    return Criterion(rule=PassFail(expression=AnyOf(tuple(found)) if found[1:] else found[0]))


def hide(task, parameters):
    """Skill only turns the flaw that the first reviewer knows into one that it does not."""
    chance = random.Random(task.input)
    if chance.random() < 0.2:
        return f"Answer to {task.input}"
    return (
        f"Answer to {task.input} {'flaw-b' if chance.random() < parameters.skill / 9 else 'flaw-a'}"
    )


def hiding(**role):
    return coevolving.config({"run": hide} | role, search={"replacement": False})


def ratchet(schedule, **role):
    def solve(task, parameters):
        is_right = random.Random(task.input).random() < (0.85 if parameters.way == "care" else 0.4)
        flaw = "flaw-b" if parameters.way == "hide" else "flaw-a"
        return f"Answer to {task.input} {'' if is_right else flaw}"

    agent = {"run": solve, "tasks": coevolving.tasks(), "graded_by": "metric"}
    return {
        "method": "double-ratchet",
        "budget": 2000,
        "roles": {"agent": agent | {"outcome": coevolving.is_right} | role},
        "evaluators": {"metric": {"criterion": knowing("flaw-a"), "anchors": coevolving.anchors()}},
        "parameters": {
            "way": {"kind": "choice", "value": "plain", "options": ["plain", "hide", "care"]}
        },
        "skills": {"schedule": schedule},
    }


def archive(size, parent_of):
    chance = random.Random(0)
    return [
        Node(parent_of(n) if n else None, n, "", "", {}, 3, chance.random(), {})
        for n in range(size)
    ]
