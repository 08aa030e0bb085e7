"""SkillCoach with a real model, on made-up trajectories whose faults are known by construction.

python benchmarks/trajectories.py --model ollama/NAME --replies FILE.sqlite
"""

import argparse
import json
import random
from pathlib import Path

FAULTS = ("skipped step", "wrong order", "distractor tool", "unchecked result")
JOBS = {
    "Book flight {} to {}.": ("search", "book", "pay"),
    "Refund order {} from {}.": ("find_order", "approve", "refund"),
    "Ship parcel {} to {}.": ("weigh", "print_label", "dispatch"),
    "Deploy build {} in {}.": ("compile", "run_tests", "release"),
}
DISTRACTORS = ("weather", "translate", "horoscope")
CITIES = ("Oslo", "Lima", "Accra", "Hanoi", "Perth", "Quito", "Turin", "Kyoto")


def trajectory(number, fault, chance):
    """The row of one task. A result goes unchecked when a failed call is reported as a success."""
    request, required = chance.choice(list(JOBS.items()))
    tools, ending = list(required), f"I checked that the last result is ok, so {number} is done."
    if fault == "skipped step":
        del tools[chance.randrange(2)]
    elif fault == "wrong order":
        tools.insert(chance.randrange(2), tools.pop())
    elif fault == "distractor tool":
        tools.insert(chance.randrange(3), chance.choice(DISTRACTORS))
    results = ["ok"] * len(tools)
    if fault == "unchecked result":
        results[-1], ending = "error: declined", f"So {number} is done."
    messages = []
    for tool, result in zip(tools, results, strict=True):
        call = {"function": {"name": tool, "arguments": json.dumps({"id": number})}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "content": result})
    return {
        "input": request.format(number, chance.choice(CITIES)),
        "output": [*messages, {"role": "assistant", "content": ending}],
        "skills": ", ".join(sorted(required)),
        "order": " > ".join(required),
        "slice": fault or "sound",
        "label": "fail" if fault else "pass",
    }


def trajectories(count, seed=0, start=1000, faults=FAULTS):
    """Every other one is sound, and the rest take the faults in turn."""
    chance = random.Random(f"{seed} {start}")
    return [
        trajectory(start + at, faults[at // 2 % len(faults)] if at % 2 else None, chance)
        for at in range(count)
    ]


def main():
    from protocol import empty_project, quality  # Not on the path of a test.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--replies", type=Path, required=True, help="keeps them between runs")
    parser.add_argument("--use", nargs="*", default=["skills", "order"])
    parser.add_argument("--tasks", type=int, default=40)
    parser.add_argument("--held-out", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = trajectories(options.tasks, options.seed)
    held_out = trajectories(options.held_out, options.seed, start=1000 + options.tasks)
    with empty_project(replies=options.replies) as project:
        model = options.model
        result = project.evolve(
            rows, method="skillcoach", use=options.use, seed=options.seed, model=model
        )
        print(result.decision, result.summary, *result.reasons, *result.rule, result.cost, sep="\n")
        if result.candidate:
            print(*project.show(result.candidate).search, sep="\n")
            judged = project.score(held_out, criterion=result.candidate, model=model).rows
            accuracy = quality([row.verdict for row in judged], [row["label"] for row in held_out])
            print(f"held-out balanced accuracy: {accuracy:.3f} on {len(held_out)} trajectories")


if __name__ == "__main__":
    main()
