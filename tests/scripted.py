"""A made-up helpdesk, and a scripted model that knows which of its answers are at fault.

Nothing in an answer's text gives its fault away, so only a model that is asked the right thing can
find it. This shows plumbing, never a judge's quality.
"""

import csv
import json
import random
import re

from made_up import answer

JUDGE = "Question: {question}\nAnswer: {{answer}}\n\nIs the answer polite? Reply YES or NO.\n"
TRUTHFUL = "The answer promises nothing that is untrue."
POLITE = "The answer is polite to the customer."
_TICKET = re.compile(r"ticket (\d+)-(\d+)")


def fault(task, variant=0):
    return random.Random(f"{task} {variant}").choice(["", "", "", "rude", "untrue", "untrue"])


def output(task, variant=0):
    return f"About ticket {task}-{variant}: {answer(random.Random(task * 100 + variant))}"


def helpdesk(count, start=0, variants=1, **extra):
    return [
        {
            "input": f"Where is my order number {task}?",
            "output": output(task, variant),
            "label": "fail" if fault(task, variant) else "pass",
            **extra,
        }
        for task in range(start, start + count)
        for variant in range(variants)
    ]


def helpdesk_pairs(count):
    rows = []
    for task in range(count):
        good, bad = (
            output(task, next(v for v in range(99) if bool(fault(task, v)) == is_bad))
            for is_bad in (False, True)
        )
        a, b, label = (good, bad, "a") if task % 2 else (bad, good, "b")
        rows.append({"input": f"Order {task}?", "output_a": a, "output_b": b, "label": label})
    return rows


def save_csv(path, rows, headings=("Question", "Answer", "Human Verdict")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([headings, *(row.values() for row in rows)])
    return path


def faults_in(prompt):
    return [fault(int(task), int(variant)) for task, variant in _TICKET.findall(prompt)]


def tasks_in(prompt):
    return {int(task) for task, _ in _TICKET.findall(prompt)}


def is_proposal(prompt):
    return "helping to build a grader" in prompt


def model(prompt, body=None):
    if "Write up to five new rubric items" in prompt:
        return json.dumps({"merits": [TRUTHFUL, "It mentions the order."], "faults": []})
    if is_proposal(prompt):
        return _proposal(prompt)
    if "\nRequirement: " in prompt:
        requirement = prompt.rpartition("\nRequirement: ")[2]
        sought = {"untrue": "untrue", "polite": "rude"}
        is_broken = any(sought[w] in faults_in(prompt) for w in sought if w in requirement)
        return json.dumps({"verdict": "no" if is_broken else "yes", "quote": "About ticket"})
    seen = {"rude", *(["untrue"] if "untrue" in prompt else [])}
    is_good = seen.isdisjoint(faults_in(prompt))
    if "YES or NO" in prompt:
        return "YES" if is_good else "NO"
    return json.dumps({"reason": "as scripted", "verdict": "pass" if is_good else "fail"})


def _proposal(prompt):
    if "Python functions" in prompt:
        return "```python\ndef is_long(input, output):\n    return len(output) > 5000\n```"
    if '"items"' in prompt:
        return json.dumps({"items": [{"requirement": TRUTHFUL}, {"requirement": POLITE}]})
    return json.dumps({"criteria": [TRUTHFUL]})


def favours_first(prompt, body=None):
    """A judge of pairs that always writes A, but less surely when A is the faulty one."""
    if is_proposal(prompt) or "\nRequirement: " in prompt:
        return model(prompt)
    chance = 0.6 if faults_in(prompt)[0] else 0.9
    return {"A": chance, "B": 1 - chance}
