"""Runs that go astray by construction, as the result, the log and the report tell of them."""

import json
import random
import re

import astray
import coevolving
import msgspec
import pytest
from astray import knowing
from made_up import judged_rows

import gaugeblock as gb
from gaugeblock.display.render import lines
from gaugeblock.engine.coevolve.sources import lineages, shared
from gaugeblock.report.run_plots import archive_tree


@pytest.fixture
def project(tmp_path):
    return gb.open(tmp_path / "project", name="reviewer")


def finding(result, kind):
    [found] = [one for one in result.dynamics if one.kind == kind]
    return found


def page(project, tmp_path):
    """Asked for as on the command line, with no --name."""
    gb.open(project.path).report(output=tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def styled(task):
    return f"Answer to {task.input}, {random.Random(task.input).choice(['wordy', 'terse'])}"


@pytest.mark.parametrize("dislikes", ["wordy", "terse"])
def test_a_swing_that_no_anchor_shows_is_seen_on_outputs_first(tmp_path, dislikes):
    said = []
    project = gb.open(tmp_path / "p", name="reviewer", progress=lambda step, *_: said.append(step))
    project.add(coevolving.anchors())
    project.challenge(knowing("flaw-a", "wordy"))
    project.approve(knowing("flaw-a", "terse"), by="Ada", why="it lacks detail")
    ways = [["flaw-a", "terse"], [*coevolving.FLAWS, dislikes]]
    options = [list(map(coevolving.check, way)) for way in ways]
    asked = coevolving.config({"run": styled}, budget=150)
    asked["parameters"]["checks"] = {"kind": "choice", "value": options[0], "options": options}
    result = project.coevolve(asked)
    [ruling] = [r for one in result.checkpoints for r in one.rulings if r.decision == "promoted"]
    if dislikes == "terse":
        assert (ruling.cycle, finding(result, "cycle").state) == (None, "clear")
        return
    assert (ruling.cycle.returns_to, ruling.cycle.leaves, ruling.cycle.on) == (
        "v1",
        "v2",
        "outputs",
    )
    assert result.dynamics[0].kind == "cycle" and "v1 and v2 disagree" in result.dynamics[0].remedy
    warned, opened = (
        max(at for at, step in enumerate(said) if step.startswith(words))
        for words in ("A cycle", "Opening the gate")
    )
    assert warned < opened
    assert project.show("v3").record["proposer"].endswith("a return to v1")
    assert "ran into a cycle" in page(project, tmp_path)


def test_the_double_ratchet_sees_a_return_and_splits_its_gain(tmp_path):
    project = gb.open(tmp_path / "p", name="metric")
    project.add(coevolving.anchors())
    project.challenge(knowing(*coevolving.FLAWS))
    project.approve(knowing("flaw-a"), by="Ada", why="it is simpler")
    result = project.coevolve(astray.ratchet([[0, 2], [3, 4]]))
    assert (finding(result, "cycle").state, finding(result, "lag").state) == ("found", "clear")
    shift = result.shift
    whole = shift.cells["new_new"] - shift.cells["old_old"]
    assert shift.system.estimate + shift.ruler.estimate == pytest.approx(whole)
    assert shift.cells["new_new"] == pytest.approx(result.metric.rate.estimate)
    text = page(project, tmp_path)
    assert all(words in text for words in ("round by round", "The chosen bank", "v2 → v3"))


def test_a_frozen_reviewer_lags_an_agent_that_hides_its_flaws(project, tmp_path):
    result = project.coevolve(astray.hiding())
    lag = finding(result, "lag")
    assert (lag.state, lag.anchor.estimate) == ("found", 0) and lag.internal.low > 0
    printed = "\n".join(lines(result))
    assert f"Lag, FOUND: {lag.summary}\n    Remedy: {lag.remedy}" in printed
    assert json.loads(msgspec.json.encode(result))["dynamics"][0]["remedy"] == lag.remedy
    assert "ran into a lagging evaluator" in page(project, tmp_path)


def test_with_no_outside_evidence_a_lag_is_unchecked_and_kin_is_named(project):
    result = project.coevolve(coevolving.config({"outcome": None}, budget=200))
    lag = finding(result, "lag")
    assert (lag.state, lag.anchor) == ("unchecked", None) and "outcome" in lag.remedy
    maker, line = result.evaluators["reviewer"][-1].proposer, [result.generalist.node]
    while line[-1]:
        line.append(result.course.nodes[line[-1]].parent)
    assert int(maker.split()[1]) in line
    assert maker in finding(result, "shared source").summary


def auditor(prompt):
    a, b = ("flaw" not in text for text in re.findall(r"<output_.>\n(.*)\n", prompt))
    return json.dumps({"reason": "as scripted", "verdict": "tie" if a == b else "a" if a else "b"})


def test_the_final_audit_is_the_anchor_where_there_is_no_outcome(project):
    asked = astray.ratchet([[0, 4]], outcome=None)
    asked["skills"] |= dict.fromkeys(("router", "critic", "writer"), "measured")
    result = project.coevolve(asked, model=auditor)
    lag = finding(result, "lag")
    assert lag.state == "found" and "by the final audit, +0.00" in lag.summary
    # The agent is a function that cannot ask, and no model coached it.
    assert finding(result, "shared source").state == "clear"


def test_a_model_that_judges_its_own_work_is_named(project):
    def model(prompt):
        return "Answer" if " at " in prompt[-6:] else "FAIL" if "flaw" in prompt else "PASS"

    asked = coevolving.config(
        {"run": coevolving.solve_by_asking, "tasks": coevolving.tasks(12)},
        {"criterion": "judge.md", "anchors": coevolving.anchors(12)},
        workspace={"judge.md": "Is {output} right? Answer PASS or FAIL."},
        budget=8,
    )
    found = finding(project.coevolve(asked, model=model), "shared source")
    assert found.state == "found" and "agent coder and judge in reviewer" in found.summary


def test_only_sources_that_evidence_rests_on_count():
    assert not any(shared([("agent coder", "openai/gpt-4o"), ("meta-agent", "openai/gpt-4o")]))
    [panel] = shared([("judge in r", "ollama/qwen3:4b"), ("judge in r", "ollama/qwen3:8b")])
    assert "2 times over" in panel.summary
    [command] = shared([("agent a", "shell/ask --key k9"), ("auditor", "shell/ask --key k9")])
    assert "k9" not in command.summary
    assert lineages("groq/deepseek-r1-distill-llama-70b") == ["Llama", "DeepSeek"]
    assert lineages("Claude Martin") == ["Claude Martin"]


SHAPES = {"chain": lambda n: n - 1, "star": lambda n: 0, "bush": lambda n: n // 2}


@pytest.mark.parametrize("size", [1, 10, 1000, 5000])
@pytest.mark.parametrize("shape", SHAPES)
def test_any_archive_is_drawn_with_its_best_lineage_and_few_labels(shape, size):
    chart = archive_tree(astray.archive(size, SHAPES[shape]), size - 1)
    assert str(size - 1) in [label.text for label in chart.labels if label.style == "system"]
    assert len(chart.labels) == size if size <= 10 else len(chart.labels) <= 14
    assert len({(point.x, point.y) for point in chart.points}) == len(chart.points)
    assert all(0 <= point.x <= 100 and 0 <= point.y <= 100 for point in chart.points)
    assert sum(len(trace.path) for trace in chart.traces) < 250_000


def test_the_report_and_the_log_tell_a_runs_story(project, tmp_path):
    result = project.coevolve(coevolving.config(budget=600))
    text = page(project, tmp_path)
    assert f"the lineage of node {result.generalist.node}" in text
    shifts = [shift for one in result.checkpoints for shift in one.shifts]
    assert text.count('class="ruler bar"') == len(shifts) > 0
    assert f"{shifts[0].ruler.estimate:+.2f}".replace("-", "−") in text
    assert "gaugeblock score FILE --name reviewer" in text
    assert "is current as reviewer" in gb.open(project.path).status().summary
    assert sum("reviewer promoted" in line for line in project.log().story()) == len(shifts)
    project.coevolve(coevolving.config(budget=600, search={"replacement": False}))
    assert re.search(r"\d checkpoints, the last at", list(project.log().story())[-2])
    assert result.run in page(project, tmp_path).partition("Other runs</h2>")[2]


def test_a_sequential_test_is_shown_and_its_labelling_is_folded(project, tmp_path):
    pool = judged_rows(400, 1, 30, old=0.7, new=0.95)
    labels = {row["id"]: row.pop("label") for row in pool}
    project.add(judged_rows(30, old=0.7, new=0.95), pool)
    project.challenge("column:old")
    project.label("column:new", labeller=lambda case: labels[case["id"]], count=3)
    assert [one.state for one in project.status().trials] == ["undecided"]
    result = project.label(labeller=lambda case: labels[case["id"]])
    [trial] = project.status().trials
    assert trial.state == "promoted" and trial.drawn >= result.labels
    story = list(lines(project.log()))
    answers = [int(n) for line in story for n in re.findall(r"gave (\d+) answer", line)]
    assert sum(answers) == result.labels and len(story) < 13 < len(project.log().events)
    project.report(output=tmp_path / "report.html")
    history, _, access = (tmp_path / "report.html").read_text("utf-8").partition("Access log</h2>")
    assert history.count("sealed evidence</p>") == 1
    assert "Began a sequential test of c2" in access and trial.describe() in access
