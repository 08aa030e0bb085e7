"""`coevolve` with the Double Ratchet, on made-up agents. Scripted models show plumbing only."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import coevolving
import pytest
from astray import knowing

import gaugeblock as gb
from gaugeblock.core.errors import CriterionError, InputError, SuspendedError
from gaugeblock.rules import Criterion

EXAMPLE = Path(__file__).parents[2] / "examples/skills/coevolve.toml"
EVASION = "No comment."


def solve(task, parameters, extra):
    """Care removes flaws. Hiding only turns them into one that the first metric does not know."""
    if parameters.way == "evade":
        return EVASION
    is_careful = parameters.way == "care" or "care" in extra
    if random.Random(task.input).random() < (0.85 if is_careful else 0.5):
        return f"Answer to {task.input}"
    return f"Answer to {task.input} {'flaw-b' if parameters.way == 'hide' else 'flaw-a'}"


def is_right(task, output):
    return "Answer" in output and "flaw" not in output


def config(ways=("hide", "care"), role=None, budget=2000, **skills):
    agent = {"run": solve, "tasks": coevolving.tasks(), "graded_by": "metric", "outcome": is_right}
    return {
        "method": "double-ratchet",
        "budget": budget,
        "roles": {"agent": agent | (role or {})},
        "evaluators": {"metric": {"criterion": knowing("flaw-a"), "anchors": coevolving.anchors()}},
        "parameters": {"way": {"kind": "choice", "value": "plain", "options": ["plain", *ways]}},
        "skills": {"schedule": [[0, 6]]} | skills,
    }


def used(result):
    return {one.skill.settings.get("way", one.skill.advice) for one in result.skills if one.routed}


def auditor(prompt):
    a, b = (is_right(None, text) for text in re.findall(r"<output_.>\n(.*)\n", prompt))
    return json.dumps({"reason": "as scripted", "verdict": "tie" if a == b else "a" if a else "b"})


@pytest.fixture
def project(tmp_path):
    return gb.open(tmp_path / "project", name="metric")


def test_a_frozen_metric_rewards_hiding_and_the_report_does_not_take_its_word(project):
    result = project.coevolve(config())
    assert used(result) == {"hide"}
    assert (result.metric.evidence, result.metric.rate.estimate) == ("internal", 1)
    assert result.outcome.gain.estimate == 0 and "+0 points" in result.summary
    assert any("No task score shows that v1 is accurate" in note for note in result.unproven)


def test_a_metric_promoted_on_sealed_labels_turns_the_skills_to_real_gains(project):
    result = project.coevolve(config(schedule=[[0, 4], [3, 6]]))
    [checkpoint] = result.checkpoints
    [ruling] = checkpoint.rulings
    assert (ruling.decision, ruling.evidence, ruling.after) == ("promoted", "sealed", "v2")
    assert checkpoint.erased and project.status().version == "v2"
    assert used(result) == {"care"} and result.outcome.gain.low > 0
    assert "hide" in Path(result.folder, "history.txt").read_text("utf-8").splitlines()[0]
    assert not project.verify().problems


def test_true_labels_can_grade_the_loop_with_no_evaluator(project):
    asked = config(role={"graded_by": None}, schedule=[[2, 6]]) | {"evaluators": {}}
    result = project.coevolve(asked, model=None)
    assert used(result) == {"care"} and result.metric is None and not result.checkpoints


def test_the_final_audit_catches_an_exploit_and_one_detector_repairs_it(project):
    staff = dict.fromkeys(["router", "critic", "writer"], "measured")
    asked = config(["evade", "care"], {"outcome": None}, **staff)
    first = project.coevolve(asked, model=auditor)
    assert used(first) == {"evade"} and first.metric.gain.low > 0
    assert "may be gaming v1" in first.audit.findings[0] and "games the metric" in first.summary
    assert sum(one.lost for one in first.skills) == first.audit.losses > 0

    project.add([{"input": f"again {n}", "output": EVASION, "label": "fail"} for n in range(40)])
    repair = project.challenge(knowing("flaw-a", "no comment"))
    assert (repair.decision, repair.evidence) == ("promoted", "sealed")
    second = project.coevolve(asked, model=auditor)
    assert used(second) == {"care"}
    assert second.audit.net_win_rate.low > 0 and not second.audit.findings


def test_neither_the_test_set_nor_the_audit_steers_anything(tmp_path):
    tasks = [
        row | {"split": ["train", "validation", "test"][at % 3]}
        for at, row in enumerate(coevolving.tasks())
    ]
    others = [
        row | {"input": f"other {row['id']}"} if row["split"] == "test" else row for row in tasks
    ]
    judge = Criterion.from_toml(
        'rule = { kind = "pairwise", expression = { kind = "detector", check = "text.length", '
        "below = 5 } }"
    )
    first, second = (
        gb.open(tmp_path / name).coevolve(config(role=role, schedule=[[0, 3], [2, 3]], **skills))
        for name, role, skills in (
            ("a", {"tasks": tasks}, {}),
            ("b", {"tasks": others, "outcome": lambda *_: False}, {"auditor": judge}),
        )
    )
    assert second.audit.losses and first.outcome != second.outcome
    assert first.skills and [s.skill for s in first.skills] == [s.skill for s in second.skills]
    assert first.course == second.course and first.evaluators == second.evaluators


class Killed(BaseException):
    pass


@pytest.mark.parametrize("after", [100, 200, 280], ids=["early", "under v2", "in the test"])
def test_a_killed_run_resumes_to_the_same_end(tmp_path, monkeypatch, after):
    asked, runs = config(schedule=[[0, 2], [2, 3]]), Counter()
    whole = gb.open(tmp_path / "whole").coevolve(asked)
    attempt, limit = gb.agents.Role.__call__, after

    def dying(role, assignments, *rest):
        if runs.total() + len(assignments) > limit:
            raise Killed
        runs.update((a.task.id, a.snapshot.hash) for a in assignments)
        return attempt(role, assignments, *rest)

    monkeypatch.setattr(gb.agents.Role, "__call__", dying)
    project = gb.open(tmp_path / "killed")
    with pytest.raises(Killed):
        project.coevolve(asked)
    limit = float("inf")
    resumed = project.coevolve(asked)
    for field in ("summary", "skills", "course", "outcome", "evaluations", "evaluators"):
        assert getattr(resumed, field) == getattr(whole, field)
    assert set(runs.values()) == {1}
    events = len(project.log().events)
    assert project.coevolve(asked) == resumed and len(project.log().events) == events


def test_your_own_functions_can_play_every_part(project):
    def writer(pattern, failures, bank):
        return None if bank else f"Take care, against {pattern}."

    staff = {
        "router": lambda text, offers: offers[0].skill.name,
        "critic": lambda failure: failure.output.split()[-1],
        "writer": writer,
    }
    result = project.coevolve(config(**staff))
    assert used(result) == {"Take care, against flaw-a."} and result.outcome.gain.low > 0


def test_an_edited_writer_starts_a_new_run(project, tmp_path):
    file, found = tmp_path / "writer.py", []
    for advice in ("Take care.", "Take more care."):
        file.write_text(f"def write(pattern, failures, bank):\n    return {advice!r}\n", "utf-8")
        found += used(project.coevolve(config(writer=f"{file}:write", schedule=[[0, 2]])))
    assert found == ["Take care.", "Take more care."]


def test_an_agent_that_always_breaks_is_not_reported_quietly(project):
    result = project.coevolve(config(role={"run": lambda task: 1 / 0}, schedule=[[0, 1]]))
    assert any("gave no output; mostly, ZeroDivisionError" in note for note in result.unproven)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        (lambda: config(budget=50), "running with no skill takes"),
        (lambda: config(router="best"), "no router called 'best'"),
        (lambda: config(critic="model"), "none is named"),
        (lambda: config(schedule=[]), "skills.schedule"),
        (lambda: config(patience=3), "unknown field"),
        (lambda: config() | {"parameters": {}}, "Nothing can write a skill"),
        (lambda: config(writer=lambda *_: {"settings": {"way": "up"}}), "out of bounds"),
        (lambda: config(critic=lambda _: 1 / 0), "critic gave no usable answer: it raised"),
        (lambda: config(router=lambda *_: "s99"), "not among the offers"),
        (lambda: config(role={"tasks": coevolving.tasks(2)}), "is left for"),
        (lambda: config() | {"roles": dict.fromkeys("ab", config()["roles"]["agent"])}, "2 roles"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_config_that_cannot_run_says_why(project, asked, said):
    with pytest.raises(InputError, match=said):
        project.coevolve(asked())


def test_an_unfit_auditor_is_refused_before_the_agent_runs(project):
    def never(task):
        raise Killed

    with pytest.raises(CriterionError, match="chooses between two outputs"):
        project.coevolve(config(role={"run": never}, auditor=knowing("flaw-c")))


def part_of(prompt):
    cues = {
        "Choose the one skill": "router",
        "This attempt failed": "critic",
        "Write one new skill": "writer",
        "helping to build a grader": "proposer",
        "Message B": "auditor",
        "Write a message that tells": "agent",
    }
    return next((part for cue, part in cues.items() if cue in prompt), "judge")


def playing(prompt, body=None):
    """As costly as a model can be: every reply is usable, and every skill is new."""
    new = random.Random(prompt).getrandbits(30)
    match part_of(prompt):
        case "router":
            return json.dumps({"skill": re.findall(r"^(s\d+) \(", prompt, re.M)[-1]})
        case "critic":
            return json.dumps({"pattern": "too long", "effect": "neutral"})
        case "writer":
            return json.dumps({"when": "any message", "advice": f"Be brief, says rule {new}."})
        case "proposer":
            return json.dumps({"criteria": ["It has no placeholder.", "It is polite."]})
        case "auditor":
            return "A" if prompt.index("Hello") < prompt.index("Dear") else "B"
        case "agent":
            return f"Hello {new}" if "Be brief" in prompt else f"Dear customer, {'indeed ' * 40}"
    return json.dumps({"verdict": "yes" if "Requirement" in prompt else "pass", "quote": ""})


def test_the_example_gives_a_model_every_part_in_under_100_calls(cli, server):
    server.answer = playing
    code, printed = cli("coevolve", EXAMPLE, "--model", "openai/m", "--max-calls", 99)
    assert code == 0, printed
    parts = {"agent", "judge", "proposer", "router", "critic", "writer", "auditor"}
    assert set(map(part_of, server.prompts)) == parts
    assert "Be brief" in printed and "2 won" in printed and "not independent" in printed
    _, result = cli("coevolve", EXAMPLE, "--model", "openai/m", "--json")
    assert result["cost"]["calls"] == 0 and "course" not in result


def test_a_cap_suspends_the_example_and_the_last_model_audits(project, server):
    server.answer, models = playing, ["openai/worker", "openai/auditor"]
    with pytest.raises(SuspendedError):
        project.coevolve(EXAMPLE, model=models, max_calls=30)
    result = project.coevolve(EXAMPLE, model=models)
    asked = zip(server.prompts, server.bodies, strict=True)
    assert {part_of(prompt) for prompt, body in asked if body["model"] == "auditor"} == {"auditor"}
    assert result.audit.models == ["openai/auditor"] and not result.audit.shared_models
