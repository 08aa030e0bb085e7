"""A coder that picks among the example's recorded solutions, evolved together with its reviewer."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from gaugeblock.core.decisions import Step
from gaugeblock.core.intervals import Interval
from gaugeblock.core.progress import Progress
from gaugeblock.demo import Demo
from gaugeblock.demo.coding import solutions
from gaugeblock.engine.coevolve.results import Coevolution
from gaugeblock.project import Project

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


def show(project: Project, say: Progress) -> Demo:
    rows, tasks, cut = solutions()
    parts = {"test": tasks[:cut], "gate": tasks[cut : 2 * cut], "validation": tasks[2 * cut :]}
    config = _config(rows, parts)
    run = cast(Callable[[object], Coevolution], project.coevolve)
    say("1. A coder draws recorded solutions by two small models, and hands in one.")
    say("   It starts with one draw from the smaller. Its reviewer passes whatever parses.")
    say(f"   {len(tasks) - 2 * cut} tasks are open to the search, {cut} sealed, {cut} held out.")
    say("2. Evolve the coder under that reviewer, frozen.")
    control = run(config | {"search": {"replacement": False}}).generalist
    say(f"   The reviewer passes {control.utility:.0%} of its work.")
    say("3. Evolve both, on the same budget. Only sealed labels can replace the reviewer.")
    result = run(config)
    for checkpoint in result.checkpoints:
        for ruling in (ruling for ruling in checkpoint.rulings if ruling.candidate):
            say(f"   At {checkpoint.evaluations}, {ruling.decision}. {ruling.reasons[0]}")
    say("4. Look up what the hidden tests made of each coder's held-out solutions.")
    tested = result.generalist.test["coder"]
    before, after, frozen = (
        cast(Interval, node.test["coder"].rate).estimate
        for node in (result.course.nodes[0], result.generalist, control)
    )
    if tested.gain:
        say(f"   Co-evolution's gain: {tested.gain:+.2f}.")
    passed = [row for row in rows if row["label"] == "pass" and row["task"] in parts["test"]]
    best = max(Counter(row["system"] for row in passed).values()) / cut
    perfect = len({row["task"] for row in passed}) / cut
    say(f"   The best single draw passes {best:.2f}, and a perfect chooser {perfect:.2f}.\n")
    return Demo(
        summary=f"The coder's pass rate on held-out tasks went from {before:.2f} to {after:.2f}. "
        f"With its reviewer frozen, it reached {frozen:.2f}.",
        before=before,
        after=after,
        frozen=frozen,
        rule=Project(project.path, name="reviewer").show().rule,
        next=[Step("gaugeblock coevolve YOUR_CONFIG.toml", "start from one in examples/")],
    )


def _config(
    rows: Sequence[Mapping[str, str]], tasks: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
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
