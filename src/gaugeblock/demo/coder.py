"""A coder that picks among the example's recorded solutions, evolved together with its reviewer."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_REVIEWER = '[rule]\nkind = "pass_fail"\nexpression = { kind = "any", of = "${checks}" }\n'
_CHECKS = [
    {"kind": "detector", "check": f"python.{check}", "at_least": bar}
    for check, bar in {
        "syntax_error": 1,
        "undefined_names": 1,
        "prints_instead": 1,
        "special_cases": 2,
        "fails_examples": 1,
        "crashes": 0.01,
    }.items()
]


def config(rows: Sequence[Mapping[str, str]], tasks: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """`tasks` holds those for `validation`, for sealed anchors (`gate`) and for the `test`."""
    split = {task: name for name, members in tasks.items() for task in members}
    inputs = {row["task"]: row["input"] for row in rows}
    labels = {(row["task"], row["output"]): row["label"] for row in rows}
    recorded: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        recorded[row["task"]][row["system"]] = row["output"]
    # The smaller model's name sorts last, and the coder starts with it.
    systems = sorted({row["system"] for row in rows}, reverse=True)

    def solve(task: Any, parameters: Any, judge: Callable[[list[str]], list[Any]]) -> str:
        """The first draw that its own workspace's reviewer accepts."""
        drawn = [recorded[task.id][system] for system in parameters.draws[: parameters.tries]]
        reviews = zip(drawn, judge(drawn), strict=True)
        return next((code for code, review in reviews if review.verdict == "pass"), drawn[0])

    coder = {
        "run": solve,
        "tasks": [
            {"task": task, "input": inputs[task], "split": name}
            for task, name in split.items()
            if name != "gate"
        ],
        "graded_by": "reviewer",
        "outcome": lambda task, output: labels[task["task"], output] == "pass",
    }
    anchors = [
        {**row, "split": "gate" if split[row["task"]] == "gate" else "dev"}
        for row in rows
        if split[row["task"]] != "test"
    ]
    return {
        "workspace": {"reviewer.toml": _REVIEWER},
        "budget": 1024,
        "roles": {"coder": coder},
        "evaluators": {"reviewer": {"criterion": "reviewer.toml", "anchors": anchors}},
        "parameters": {
            "draws": {"kind": "order", "value": systems},
            "tries": {"kind": "integer", "value": 1, "low": 1, "high": len(systems)},
            "checks": {"kind": "subset", "value": _CHECKS[:1], "options": _CHECKS},
        },
    }
