"""Label sampled replies by running the hidden tests in the sandbox, and write the demo's data."""

import argparse
import doctest
import json
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from gaugeblock.sandbox import Job, Run, Sandbox

TASKS = Path(__file__).with_name("tasks.toml")
DATA = Path(__file__).parents[2] / "src/gaugeblock/demo/coding.jsonl"


def examples(prompt: str) -> list[str]:
    """The asserts and doctests that a prompt shows, as expressions that should be true."""
    lines = prompt.splitlines()
    asserts = [line.removeprefix("assert ") for line in lines if line.startswith("assert ")]
    doctests = doctest.DocTestParser().get_examples(prompt)
    return asserts + [f"{shown.source.strip()} == {shown.want.strip()}" for shown in doctests]


def job(task: dict[str, Any], source: str) -> Job:
    """Code that fails the prompt's own example is wrong too, so the examples count as tests."""
    return Job(source=source, calls=(*examples(task["prompt"]), *task["tests"]))


def passed(run: Run) -> bool:
    return all(call.status == "returned" and call.value == "True" for call in run.calls)


def check_references(sandbox: Sandbox, tasks: list[dict[str, Any]]) -> None:
    runs = sandbox.run([job(task, task["reference"]) for task in tasks])
    for task, run in zip(tasks, runs, strict=True):
        if not examples(task["prompt"]):
            raise SystemExit(f"{task['name']}: the prompt shows no example")
        if not passed(run):
            raise SystemExit(f"{task['name']}: the reference fails an example or a test")


def code(output: str) -> str:
    return output.removeprefix("```python\n").removesuffix("```")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="the file that sample.py wrote")
    args = parser.parse_args()

    tasks = {task["name"]: task for task in tomllib.loads(TASKS.read_text("utf-8"))["task"]}
    samples = [json.loads(line) for line in args.samples.read_text("utf-8").splitlines()]
    samples.sort(key=lambda sample: (sample["task"], sample["model"], sample["sample"]))
    with Sandbox() as sandbox:
        check_references(sandbox, list(tasks.values()))
        jobs = [job(tasks[sample["task"]], code(sample["output"])) for sample in samples]
        passes = [passed(run) for run in sandbox.run(jobs)]

    by_model: dict[str, list[bool]] = defaultdict(list)
    DATA.parent.mkdir(exist_ok=True)
    with DATA.open("w", encoding="utf-8") as file:
        for sample, ok in zip(samples, passes, strict=True):
            model = sample["model"].split("/")[-1]
            system = f"{model}#{sample['sample']}"
            row = {
                "id": f"{sample['task']}/{system}",
                "task": sample["task"],
                "system": system,
                "input": tasks[sample["task"]]["prompt"].strip(),
                "output": sample["output"],
                "label": "pass" if ok else "fail",
            }
            file.write(json.dumps(row) + "\n")
            by_model[model].append(ok)
    for model, results in by_model.items():
        print(f"{model}: {sum(results)} of {len(results)} pass")


if __name__ == "__main__":
    main()
