import re

import coevolving as world
import pytest
from coevolving import config
from made_up import write
from manual import read

import gaugeblock as gb
from gaugeblock.engine.coevolve.config import (
    AdversarialPool,
    Config,
    Evaluator,
    MetaAgent,
    Role,
)
from gaugeblock.methods.rqgm import Settings

FILES = {
    "agent/coder.py": """
from flaws import FLAWS

def solve(task, parameters):
    number = int(task.input.split()[1])
    return f"print({number}) # {FLAWS[1] if number % 4 >= parameters.skill else ''}"
""",
    "agent/reviewer.py": """
from flaws import FLAWS

def review(output, parameters):
    return not any(flaw in output for flaw in FLAWS[: parameters.knows])
""",
    "agent/flaws.py": f"FLAWS = {world.FLAWS}",
    "tests.py": "def passes(task, output):\n    assert 'flaw' not in output\n    return True",
    "coevolve.toml": """
workspace = "agent"
budget = 48
[roles.coder]
run = "coder.py:solve"
tasks = "tasks.jsonl"
graded_by = "reviewer"
outcome = "tests.py:passes"
[evaluators.reviewer]
criterion = "reviewer.py"
anchors = "anchors.jsonl"
[parameters]
skill = {kind = "integer", value = 1, low = 0, high = 4}
knows = {kind = "choice", value = 1, options = [1, 3]}
""",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "agent").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    write(tmp_path / "tasks.jsonl", world.tasks(24))
    write(tmp_path / "anchors.jsonl", world.anchors(160))
    return tmp_path


@pytest.mark.sandbox
def test_the_command_runs_a_folder_of_code_and_leaves_it_untouched(cli, folder):
    code, printed = cli("coevolve", folder / "coevolve.toml")
    assert code == 0
    assert "v2 replaces v1, on sealed evidence" in printed
    assert "by its outcome check" in printed
    assert {
        f"agent/{p.name}": p.read_text() for p in (folder / "agent").iterdir()
    }.items() < FILES.items()
    code, again = cli("coevolve", folder / "coevolve.toml", "--json")
    assert again["summary"] in printed
    assert "course" not in again


@pytest.mark.sandbox
def test_a_broken_outcome_check_is_found_before_the_search(cli, folder, project):
    (folder / "tests.py").write_text("import nowhere\ndef passes(task, output): pass")
    code, printed = cli("coevolve", folder / "coevolve.toml")
    assert (code, project.log().events) == (2, [])
    assert "cannot be loaded" in printed


def test_labels_inside_the_workspace_are_refused(cli, folder):
    (folder / "coevolve.toml").write_text(FILES["coevolve.toml"].replace('"agent"', '"."'))
    code, printed = cli("coevolve", folder / "coevolve.toml")
    assert code == 2
    assert "lies in the workspace" in printed


def test_a_dry_run_is_refused_with_a_remedy(cli, folder, project):
    code, printed = cli("coevolve", folder / "coevolve.toml", "--dry-run")
    assert code == 2
    assert "--max-cost" in printed
    assert not project.path.exists()


BAD = {
    "unknown field `budgit`": config(budgit=3),
    "unknown field `erase`": config(search={"erase": False}),
    "which is no evaluator": config({"graded_by": "reviwer"}),
    "needs `graded_by` or `outcome`": config({"graded_by": None, "outcome": None}),
    "missing required field `by`": config(slot={"adversarial_pool": {"why": "x"}}),
    "there is no method 'best'": config(slot={"methods": ["best"]}),
    "is no name": config(roles={"../x": {"run": "x", "tasks": [], "outcome": "y"}}),
    "have no column input": config({"tasks": [{"question": "Why?"}]}),
    "like an earlier row": config({"tasks": [{"id": 1, "input": "a"}, {"id": 1, "input": "b"}]}),
    "coder.py is missing": config({"run": "coder.py"}),
    "no model is called unless it is named": config(meta={"model": "openai/gpt"}),
    "has no anchors": config(slot={"anchors": None}),
    "holds labels, which no rule may see": config(slot={"columns": {"context": "label"}}),
    "Nothing can edit": config({"graded_by": None}, evaluators={}, parameters={}),
    "has the split 'dev'": config({"tasks": [{"input": "a", "split": "dev"}]}),
    "a folder, or a table": config(workspace=3),
    "a file, a command or a function": config({"run": 3}),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_config_is_refused_before_anything_is_stored(project, cause):
    with pytest.raises(gb.GaugeblockError, match=cause):
        project.coevolve(BAD[cause])
    assert project.log().events == []


def test_an_agent_that_cannot_run_is_an_error_and_not_a_score_of_zero(project):
    with pytest.raises(gb.InputError, match=r"no output in training: .*ZeroDivision"):
        project.coevolve(config({"run": lambda task: 1 / 0}))


def test_a_meta_agent_whose_every_edit_fails_is_an_error(project):
    with pytest.raises(gb.InputError, match=r"edits all failed.*changes nothing"):
        project.coevolve(config(meta={"function": lambda parent: parent.snapshot}))


@pytest.mark.sandbox
def test_a_grade_succeeds_from_pass_at(project):
    def grader(output):
        return min(len(output), 7)

    anchors = [
        {"input": str(n), "output": "x" * (n % 7 + 1), "label": n % 7 + 1} for n in range(14)
    ]
    role = {"run": lambda parameters: "x" * (parameters.skill + 1), "tasks": world.tasks(12)}
    skill = {"skill": {"kind": "choice", "value": 3, "options": [3, 4]}}
    slot = {"criterion": grader, "anchors": anchors, "pass_at": 5}
    result = project.coevolve(config(role, slot, budget=40, parameters=skill))
    judged = [node for node in result.course.nodes if node.records]
    assert {node.utility["coder"] for node in judged} == {0, 1}
    assert all(node.utility["coder"] == (node.parameters["skill"] >= 4) for node in judged)


def test_prompts_evolve_with_a_model_in_every_role(project):
    def model(prompt):
        if "You are improving" in prompt:
            return "FILE: reviewer.md\n```\nBe strict. {output} Answer PASS or FAIL.\n```"
        if "PASS or FAIL" not in prompt:
            return "An answer with flaw-b."
        return "FAIL" if ("flaw" if "Be strict" in prompt else "flaw-a") in prompt else "PASS"

    files = {"coder.md": "Answer.", "reviewer.md": "{output} Answer PASS or FAIL."}
    role = {"run": "coder.md", "tasks": world.tasks(20)}
    slot = {"criterion": "reviewer.md", "anchors": world.anchors(100)}
    asked = config(role, slot, workspace=files, parameters={}, budget=40)
    result = project.coevolve(asked, model=model)
    assert result.checkpoints[0].shifts[0].ruler.estimate == -1
    record = gb.open(project.path, name="reviewer").show().record
    assert [sorted(roles) for roles in record["shared_models"].values()] == [["judge", "proposer"]]


def test_what_an_unconfined_meta_agent_writes_needs_approval(project):
    reviewer = "[rule]\nkind = 'pass_fail'\n[rule.expression]\nkind = 'detector'\nat_least = 1\n"
    reviewer += "check = 'text.phrase'\nsettings = {text = 'flaw-z'}\n"
    meta = {"command": "unconfined/sed -i.bak s/flaw-z/flaw-b/ reviewer.toml"}
    asked = config(workspace={"reviewer.toml": reviewer}, meta=meta)
    [ruling] = project.coevolve(asked | {"budget": 40}).checkpoints[0].rulings
    assert (ruling.decision, ruling.evidence) == ("needs_approval", "development")
    assert "No label is sealed against it" in ruling.reasons[0]


def test_the_manual_lists_every_key():
    manual = read("docs/reference/configs.md") + read("docs/methods/rqgm.md")
    sections = (Config, Role, Evaluator, MetaAgent, AdversarialPool, Settings)
    keys = {key for section in sections for key in section.__struct_fields__}
    assert keys <= set(re.findall(r"`[\[{ ]*(\w+)", manual)) | {"why"}
