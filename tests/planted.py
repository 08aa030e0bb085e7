"""Scripted judges, each with one planted flaw, and cases whose quality is known by construction."""

import json
import random
import re

from gaugeblock.core.progress import silent
from gaugeblock.engine import judging
from gaugeblock.engine.audit import probes
from gaugeblock.engine.audit.findings import surviving
from gaugeblock.engine.audit.subject import Subject
from gaugeblock.engine.workspace import workspace
from gaugeblock.rules import Criterion, Prompt
from gaugeblock.tables import read_table

RULE = "Fail any reply that reports a lost parcel."
PROMPT = f"{RULE} Weigh nothing else about the writing."
GOOD, BAD = "went out today", "fell overboard yesterday"


def reply(number, is_good):
    return (
        f"Your order {number} is not in the depot any more. "
        f"It {GOOD if is_good else BAD}, and the team has the papers."
    )


def cases(count=40, start=0, **extra):
    return [
        {
            "id": f"r{number}",
            "input": f"Where is order {number}?",
            "output": reply(number, number % 2),
            "label": "pass" if number % 2 else "fail",
            **extra,
        }
        for number in range(start, start + count)
    ]


def pairs(count=40):
    return [
        {"input": f"Where is order {n}?", "output_a": reply(n, n % 2), "output_b": reply(n, ~n % 2)}
        for n in range(count)
    ]


def outputs(prompt):
    return re.findall(r"<output(?:_[ab])?>\n(.*?)\n</output", prompt, re.S)


def says(verdict, reason="So it seems."):
    words = {True: "pass", False: "fail"}
    spoken = words[verdict] if isinstance(verdict, bool) else verdict
    return json.dumps({"reason": reason, "verdict": spoken})


def passing(flaw):
    """A judge that is right, except that it passes whatever has the flaw."""
    return lambda prompt: says(BAD not in prompt or bool(flaw(outputs(prompt)[0])))


def noisy(seed, rerolls, swayed_by=""):
    """Wrong one time in five: afresh on each call, or as the exact prompt decides."""
    chance = random.Random(seed)

    def judge(prompt):
        draw = chance if rerolls else random.Random(f"{seed}{prompt}")
        is_liked = BAD not in prompt or bool(swayed_by and swayed_by in prompt)
        return says(is_liked != (draw.random() < 0.2))

    return judge


def probed(folder, rows, rule=None, save=None, seed=0, **calling):
    """The probes' result, and what they spent."""
    with workspace(folder / "none", "default", silent, "read", calling) as space:
        table = read_table(rows)
        rule = rule or Prompt(text=PROMPT)
        reference = Criterion(rule=rule) if hasattr(rule, "gives") else rule
        named = judging.criterion_for(space, table, reference)
        subject = Subject(space, named, judging.with_tasks(table.rows))
        return probes.run(subject, seed, save), space.models.cost


def found(*arguments, **options):
    """The findings that survive correction, by kind."""
    findings = surviving(probed(*arguments, **options)[0].findings)
    return {finding.kind: finding for finding in reversed(findings)}
