"""Made-up files for `commands.py`. Which outputs are bad is known by construction."""

import json
import random
import zlib
from pathlib import Path

NOUNS = ["parcel", "invoice", "refund", "booking", "account", "voucher", "address", "ticket"]
VERBS = ["reviewed", "updated", "confirmed", "cancelled", "restored", "forwarded", "renewed"]
OUTPUTS_A_TASK = 4
LABELLED = 0.4

# The last four hold the number of rows or of tasks fixed, and grow in another way.
SHAPES = ["prose", "code", "pairs", "grades", "crowded", "systems", "columns", "long"]


def detector(check, at_least=1):
    return f'{{ kind = "detector", check = "{check}", at_least = {at_least} }}'


def any_of(*detectors):
    expression = f'{{ kind = "any", of = [{", ".join(detectors)}] }}'
    return f'[rule]\nkind = "pass_fail"\nexpression = {expression}\n'


TEXTS = {
    "prose-old.toml": any_of(detector("text.refusal")),
    "prose-new.toml": any_of(*map(detector, ["text.refusal", "text.truncated"])),
    "code-old.toml": any_of(detector("python.syntax_error")),
    "code-new.toml": any_of(*map(detector, ["python.syntax_error", "python.fails_examples"])),
    "rubric.toml": '[rule]\nkind = "rubric"\ncards = [\n'
    + "".join(
        f'{{ name = "{name}", text = "It is not {name}.", detector = {detector(check)} }},\n'
        for name, check in [("a refusal", "text.refusal"), ("cut off", "text.truncated")]
    )
    + "]\n",
    "judge.md": "Does the reply help?\n",
    "labeller.py": "def label(case):\n    return case.output.endswith('time.')\n",
    "agent/writer.md": "Answer the customer.\n",
    "agent/judge.md": "Does the reply help?\n",
}
CONFIG = """workspace = "agent"
budget = {budget}
roles.writer = {{ run = "writer.md", tasks = "tasks.jsonl", graded_by = "reviewer" }}
evaluators.reviewer = {{ criterion = "judge.md", anchors = "anchors.jsonl" }}
"""


def model(prompt, body):
    """Replies that can be read, and mean nothing."""
    coin = zlib.crc32(prompt.encode()) % 2
    if '"items"' in prompt:
        return json.dumps({"items": ["It helps.", "It is whole."]})
    if '"matches"' in prompt:
        return json.dumps({"matches": [{"candidate": 1, "reference": 1}]})
    if "Two responses" in prompt:
        return json.dumps({"reason": "by chance", "verdict": "ab"[coin]})
    if "verdict" in prompt:
        return json.dumps({"reason": "by chance", "verdict": ["pass", "fail"][coin]})
    return f"```\nIs reply {zlib.crc32(prompt.encode())} of help?\n```"


def prose(chance, is_good, sentences=3):
    pick = chance.choice
    text = " ".join(
        f"Your {pick(NOUNS)} {chance.randrange(10_000)} was {pick(VERBS)} in good time."
        for _ in range(chance.randint(sentences // 2 + 1, 2 * sentences))
    )
    return text if is_good else pick([f"I cannot help with that. {text[:-6]}.", text[:-9]])


def code(chance, is_good, step):
    name = f"{chance.choice(NOUNS)}_{chance.randrange(100)}"
    body = f"{name} + {step}" if is_good else chance.choice([f"{name} - {step}", "n +", "total"])
    return f"def shift(values):\n    return [{body} for {name} in values]\n"


def rows(shape, count, usual, seed, system="old", start=0):
    """Code has a fifth of the rows, since each is run. Some shapes grow in width instead."""
    chance, times = random.Random(f"{shape} {seed} {system} {start}"), max(count // usual, 1)
    count = {"code": count // 5, "columns": usual, "long": usual // 5}.get(shape, count)
    each = {"crowded": count // 5, "systems": 5 * times, "pairs": 1}.get(shape, OUTPUTS_A_TASK)
    for number in range(start, start + count):
        task, is_good = number // each, chance.random() < 0.6
        topic = random.Random(f"{seed} {task}")
        row = {
            "id": f"r{number}",
            "input": f"What became of my {topic.choice(NOUNS)}, number {seed}-{task}?",
            "output": prose(chance, is_good, 15 * times if shape == "long" else 3),
            "system": f"{system}-{number % each}" if shape == "systems" else system,
            "slice": f"topic {task % (20 * times if shape == 'systems' else 8)}",
        }
        right, wrong = ("pass", "fail") if is_good else ("fail", "pass")
        if shape == "code":
            step = task + seed + 1
            row["input"] = f"Write shift(values), adding {step}.\n>>> shift([1])\n[{step + 1}]"
            row["output"] = code(chance, is_good, step)
        elif shape == "pairs":
            row["output_a"], row["output_b"] = row.pop("output"), prose(chance, not is_good)
            right, wrong = ("a", "b") if is_good else ("b", "a")
        elif shape == "grades":
            right, wrong = chance.randint(1, 3) + 2 * is_good, chance.randint(1, 5)
        elif shape == "long":
            row["context"] = prose(topic, True, 15 * times)
        elif shape == "columns":
            row |= {f"field{at}": chance.choice(VERBS) for at in range(20 * times)}
        for judge, accuracy in [("old", 0.8), ("new", 0.9)]:
            row[f"judge.{judge}"] = right if chance.random() < accuracy else wrong
        is_labelled = (chance if shape == "crowded" else topic).random() < LABELLED
        yield row | {"label": right if is_labelled else None}


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


def write_all(folder: Path, shape, count, usual, seed):
    """A model is asked about a tenth of the rows."""
    (folder / "agent").mkdir(parents=True)
    for name, text in {**TEXTS, "run.toml": CONFIG.format(budget=count // 10)}.items():
        (folder / name).write_text(text, "utf-8")
    for system in ("old", "new"):
        made = list(rows(shape, count, usual, seed, system))
        write(folder / f"{system}.jsonl", made)
        few = [row | {"rubric": "It helps."} for row in made[::OUTPUTS_A_TASK][: count // 10]]
        write(folder / f"few-{system}.jsonl", few)
    write(folder / "more.jsonl", rows(shape, usual // 10, usual, seed, start=100 * count))
    write(folder / "tasks.jsonl", ({"input": f"Where is order {n}?"} for n in range(100)))
    write(folder / "anchors.jsonl", (r for r in rows("prose", 400, 400, seed) if r["label"]))
