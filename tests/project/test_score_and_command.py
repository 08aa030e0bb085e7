import json
import re
import subprocess
import sys
from argparse import ArgumentParser
from inspect import signature

import pytest
from made_up import judged_rows, support_rows, write

import gaugeblock as gb
from gaugeblock.cli.commands import COMMANDS
from gaugeblock.demo import NAMES
from gaugeblock.methods import METHODS


def test_rates_leave_out_rows_without_a_verdict_and_bound_them(project, cli, tmp_path):
    cells = ["pass", "pass", "pass", "fail", None, "garbled"]
    file = write(
        tmp_path / "in.jsonl",
        [{"input": f"Q{n}", "output": "A", "judge.x": c} for n, c in enumerate(cells)],
    )
    code, result = cli(
        "score", file, "--criterion", "column:x", "-o", tmp_path / "out.jsonl", "--json"
    )
    assert (code, result["counts"], result["rate"]["estimate"]) == (
        0,
        {"ok": 4, "abstain": 1, "error": 1},
        0.75,
    )
    assert (result["worst_case"], result["best_case"], result["corrected"]) == (3 / 6, 5 / 6, None)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["id"], row["status"], row["verdict"]) for row in rows[3:]] == [
        ("4", "ok", "fail"),
        ("5", "abstain", None),
        ("6", "error", None),
    ]
    assert not project.path.exists()


@pytest.mark.parametrize(
    ("detector", "remedy"),
    [
        ('check = "answer.dissent"', "--without peers"),
        ('check = "sql.absent_values"', "`database` column"),
        ('check = "recorded.judge", settings = {column = "judge.gone"}', "judge.gone"),
    ],
)
def test_a_file_that_lacks_what_the_criterion_needs_is_refused(project, tmp_path, detector, remedy):
    path = tmp_path / "needy.toml"
    path.write_text(
        f'[rule]\nkind = "pass_fail"\nexpression = {{kind = "detector", at_least = 1, {detector}}}'
    )
    with pytest.raises(gb.CriterionError, match=remedy):
        project.score(support_rows(5), criterion=path)


def test_scoring_never_overwrites_its_input(project, tmp_path):
    file = write(tmp_path / "in.jsonl", judged_rows(3, x=1))
    with pytest.raises(gb.InputError, match="being scored"):
        project.score(file, criterion="column:x", output=file)


def test_a_first_session_at_the_command_line(cli, tmp_path):
    rows = [{"question": row.pop("input"), **row} for row in judged_rows(150, weak=0.6, good=0.95)]
    file = write(tmp_path / "reviews.jsonl", rows)
    code, printed = cli("add", file)
    assert code == 2
    assert "--column input=question" in printed
    session = [
        (["add", file, "--column", "input=question"], 0, "60 dev, 90 gate"),
        (
            ["evolve", "--from", "column:weak", "--seed", 1],
            0,
            "Promoted: v2 beats v1 on sealed evidence.",
        ),
        (["challenge", "column:weak"], 1, "Kept v2"),
        (["score", file, "--column", "input=question"], 0, "v2 gives a pass rate of"),
        (["show"], 0, "A repair of v1"),
        (["show", "v1", "v2"], 0, "-Take the verdict recorded in judge.weak"),
        (["show", "--toml"], 0, "format = 1"),
        (["rollback", "v1"], 0, "v1 is now current"),
        (["approve", "v2", "--by", "Ada", "--why", "it was fine"], 0, "Ada approved it"),
        (["reveal", "r1", "--why", "curious"], 0, "Question 1?"),
        (["status"], 0, "opened 2 times"),
        (["log"], 0, "opened the gate"),
        (["verify"], 0, "Intact"),
    ]
    for arguments, expected_code, expected_text in session:
        code, printed = cli(*arguments)
        assert (code, expected_text in printed) == (expected_code, True), printed


@pytest.mark.parametrize(
    "arguments", [["score"], ["nonsense"], ["evolve", "--seed", "x"], ["evolve"], ["show"]]
)
def test_an_error_exits_2_with_one_json_object(cli, arguments):
    code, result = cli(*arguments, "--json")
    assert (code, set(result)) == (2, {"error", "remedy"})


def test_users_text_cannot_steer_the_terminal(project, cli):
    project.add([{"id": "1", "input": "Hi", "output": "\x1b[2J[bold]gone"}])
    assert "\\x1b[2J[bold]gone" in cli("reveal", "1", "--why", "look")[1]


def test_status_loads_no_numeric_library(project):
    project.evolve(support_rows(50))
    script = "import sys, gaugeblock.cli as c; c.main(); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "status", "--project", project.path], check=True)


def test_judging_with_a_model_loads_no_numeric_library(tmp_path, server, prompt_file):
    (tmp_path / "rows.csv").write_text("input,output\nWhere?,Here.\nWhen?,Now.\nWho?,Me.\n")
    script = "import sys, gaugeblock.cli as c; sys.exit(c.main() or 'numpy' in sys.modules)"
    words = ["score", "rows.csv", "--criterion", prompt_file("Is it right?"), "--model", "openai/m"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, cwd=tmp_path)


@pytest.mark.parametrize(("command", "names"), [("evolve", METHODS), ("demo", NAMES)])
def test_help_lists_every_choice_and_loads_no_numeric_library(command, names):
    script = "import sys, gaugeblock.cli as c; c.main(); sys.exit('numpy' in sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, command, "--help"], text=True)
    assert set(names) <= set(
        re.findall(r"[\w-]+", re.sub(r"-\n +", "-", printed.split("\n\n", 2)[2]))
    )


@pytest.mark.sandbox
def test_the_demo_promotes_a_better_judge_and_refuses_a_worse_one(cli):
    code, result = cli("demo", "--json")
    assert (code, result["evolved"]["decision"], result["evolved"]["evidence"]) == (
        0,
        "promoted",
        "sealed",
    )
    assert (result["challenger"]["version"], result["challenger"]["evidence"]) == ("v2", "sealed")
    assert result["before"] < 0.6 < 0.85 < result["after"]


def test_no_rule_reads_one_persons_labels_or_judges_a_crash(project, prompt_file):
    rows = [{"input": "q", "output": "", "label.ann": "pass", "system_error": "timed out"}]
    for criterion in ("column:label.ann", prompt_file("{label.ann} {output} YES or NO")):
        with pytest.raises(gb.CriterionError, match=r"label\.ann"):
            project.score(rows, criterion=criterion, model=str)
    scored = project.score(rows, criterion=prompt_file("{output} YES or NO"), model=str)
    assert (scored.counts.error, scored.cost) == (1, None)


@pytest.mark.parametrize("cells", [("pass", "fail"), (1, 0), (True, False)])
def test_a_stray_number_among_verdicts_is_one_error(project, cells):
    rows = [{"input": f"q{n}", "output": "o", "judge.j": cells[n % 2]} for n in range(100)]
    scored = project.score([*rows, {"input": "q", "output": "o", "judge.j": 7}])
    assert (scored.criterion, scored.rate.estimate, scored.counts.error) == ("column:j", 0.5, 1)


def test_equal_grades_do_not_make_a_mean_certain(project):
    rate = project.score([{"input": "q", "output": "o", "judge.j": 3.5}]).rate
    assert rate.low < rate.estimate == 3.5 < rate.high


MISTYPED = {
    "scor": "Did you mean score?",
    "score": "required: FILE",
    "score a.csv --modle m": "Did you mean --model?",
    "score a.csv b.csv": "does not take 'b.csv'",
    "score a.csv --criterion v1 --criterion v2": "--criterion is given twice",
    "score a.csv --column input": "Write it as NAME=VALUE",
    "evolve --scope language=en --scope language=de": "--scope is given twice for language",
    "--name other status": "Put the command first",
    "score a.csv --max-calls few": "invalid int value: 'few'",
}


@pytest.mark.parametrize("typed", MISTYPED)
def test_a_mistyped_command_line_names_its_fault(cli, typed):
    code, printed = cli(*typed.split())
    assert code == 2
    assert MISTYPED[typed] in printed


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "demo"])
def test_each_option_is_one_that_its_method_takes(name):
    taken = signature(getattr(gb.Project, name.replace("-", "_"))).parameters
    command = COMMANDS[name]
    flags = [(names, settings) for names, settings in command.arguments if names[0][0] == "-"]
    parser = ArgumentParser()
    passed = {parser.add_argument(*names, **settings).dest for names, settings in flags}
    assert passed - {"toml"} <= taken.keys()
    assert command.judges == ("calling" in taken)


def test_files_may_stand_on_either_side_of_an_option(cli, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"question,output\n{name},{name}\n")
    files = tmp_path / "a.csv", "--column", "input=question", tmp_path / "b.csv"
    assert cli("add", *files, "--json")[1]["cases"] == 2
