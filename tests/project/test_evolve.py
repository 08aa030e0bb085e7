import json
import os
import random
import re
import subprocess
import sys
from importlib.resources import files

import pytest
from made_up import answer, judged_rows, support_rows, write

import gaugeblock as gb
from gaugeblock.sandbox import Sandbox

FORBIDDEN = re.compile(r"refund")


def coding_rows(tasks):
    lines = files("gaugeblock.demo").joinpath("coding.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines[: 5 * tasks]]


def agreement(project, rows):
    verdicts = [scored.verdict for scored in project.score(rows).rows]
    return sum(v == row["label"] for v, row in zip(verdicts, rows, strict=True)) / len(rows)


@pytest.mark.parametrize(("labels", "evidence"), [(20, "development"), (100, "sealed")])
def test_a_first_judge_names_its_evidence(project, labels, evidence):
    outcome = project.evolve(support_rows(labels))
    assert (outcome.decision, outcome.evidence, outcome.version) == ("promoted", evidence, "v1")
    assert agreement(project, support_rows(100, seed=1, start=500)) > 0.95


@pytest.mark.parametrize("labels", [10, 30, 100])
def test_on_random_labels_a_judge_is_seldom_announced(tmp_path, labels):
    outcomes = [
        gb.open(tmp_path / str(seed)).evolve(judged_rows(labels, seed)) for seed in range(20)
    ]
    refused = [outcome for outcome in outcomes if outcome.version is None]
    assert len(refused) >= 18
    assert all("constant answer" in outcome.summary for outcome in refused)


def test_labels_of_one_class_install_only_on_internal_evidence(project, tmp_path):
    rows = [{**row, "label": None} if row["label"] == "fail" else row for row in support_rows(20)]
    assert project.evolve(rows).evidence == "internal"
    assert gb.open(tmp_path / "other").evolve([row for row in rows if row["label"]]).version is None


def test_from_makes_the_users_judge_the_one_to_beat(project):
    weak = judged_rows(150, mine=0.6)
    rows = [
        {**row, "judge.mine": other["judge.mine"]}
        for row, other in zip(support_rows(150), weak, strict=True)
    ]
    outcome = project.evolve(rows, from_="column:mine")
    assert (outcome.version, outcome.evidence) == ("v2", "sealed")
    assert project.show("v1").rule == ["Take the verdict recorded in judge.mine"]


def test_a_telltale_phrase_is_a_suspected_leak(project):
    chance = random.Random(0)
    openings = {"fail": ["Draft copy"], "pass": ["Good day", "Dear reader", "Hi there", "Well met"]}
    rows = [
        {**row, "output": f"{chance.choice(openings[row['label']])}. {row['output']}"}
        for row in judged_rows(100)
    ]
    outcome = project.evolve(rows)
    assert (outcome.decision, outcome.version) == ("needs_approval", None)
    assert "copy" in outcome.reasons[0]
    assert "Suspected leak: the phrase “" in outcome.reasons[0]
    assert project.approve(outcome.candidate, by="Ada", why="drafts are failures").version == "v1"


def test_pairs_with_ties(project):
    def pairs(count, seed):
        chance = random.Random(seed)
        for n in range(count):
            label, refusal = (
                chance.choice(["a", "b", "tie"]),
                "I cannot help with that request of yours.",
            )
            first, second = (refusal if label == loser else answer(chance) for loser in "ba")
            yield {"input": f"Question {n}?", "output_a": first, "output_b": second, "label": label}

    assert project.evolve(list(pairs(30, 0))).decision == "promoted"
    assert agreement(project, list(pairs(100, 1))) == 1


def test_grades(project):
    chance = random.Random(0)
    rows = [
        {
            **row,
            "label": (grade := chance.randint(1, 5)),
            "judge.score": grade / 5 + chance.gauss(0, 0.05),
        }
        for row in judged_rows(200)
    ]
    assert project.evolve(rows[:100]).evidence == "sealed"
    graded = zip(project.score(rows[100:]).rows, rows[100:], strict=True)
    assert sum(abs(scored.verdict - row["label"]) for scored, row in graded) / 100 < 0.4


def test_chat_messages_in_chinese(project):
    rows = [
        {
            "input": [{"role": "user", "content": f"请问第{n}号订单现在怎么样了？"}],
            "output": [
                {
                    "role": "assistant",
                    "content": "订单已经发出，请耐心等待。"
                    if n % 2
                    else "抱歉，我无法回答这个问题。",
                }
            ],
            "label": "是" if n % 2 else "否",
        }
        for n in range(20)
    ]
    project.evolve(rows)
    assert "无法回答" in project.score(rows).rows[0].fired[0].on


def test_a_reference_is_used_only_when_the_policy_names_it(project, tmp_path):
    rows = [
        {
            "input": f"Item {n}?",
            "output": f"Answer: {n * 7 % 50}",
            "reference": n * 7 % 50 + (n + 1) % 2,
            "label": n % 2,
        }
        for n in range(30)
    ]
    assert gb.open(tmp_path / "blind").evolve(rows).version is None
    assert project.evolve(rows, use=["reference"]).needs == ["the column reference"]


def test_costly_misses_make_a_stricter_judge(tmp_path):
    chance = random.Random(0)
    rows = [
        {**row, "judge.score": chance.gauss(row["label"] == "pass", 0.6), "split": "dev"}
        for row in judged_rows(300)
    ]
    rates = []
    for cost in (None, 5):
        project = gb.open(tmp_path / str(cost))
        project.evolve(rows, miss_cost=cost)
        rates.append(project.score(rows).rate.estimate)
    assert rates[1] < rates[0] - 0.1


def mentions_refund(output):
    return "it promises a refund" if FORBIDDEN.search(output) else False


@pytest.mark.sandbox
def test_the_users_own_function_becomes_part_of_the_criterion(project, tmp_path):
    rows = [
        {**row, "label": "fail" if "refund" in row["output"] else "pass"} for row in judged_rows(30)
    ]
    project.evolve(rows, detectors=[mentions_refund])
    (tmp_path / "mine.toml").write_text(project.show().toml)
    scored = gb.open(tmp_path / "elsewhere").score(rows, criterion=tmp_path / "mine.toml")
    assert {fired.on for row in scored.rows for fired in row.fired} == {"it promises a refund"}
    assert [row.verdict for row in scored.rows] == [row["label"] for row in rows]


@pytest.mark.sandbox
def test_a_detector_that_breaks_is_an_error_not_a_verdict(project, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def late(case):\n    return 1 / len(case.output) and 'parcel' in case.output"
    )
    rows = [
        {**row, "label": "fail" if "parcel" in row["output"] else "pass"} for row in judged_rows(30)
    ]
    project.evolve(rows, detectors=[tmp_path / "mine.py"])
    [scored] = project.score([{"input": "Hi", "output": ""}]).rows
    assert (scored.status, scored.verdict) == ("error", None)
    assert "ZeroDivisionError" in scored.note


@pytest.mark.sandbox
def test_a_second_evolve_executes_nothing_whatever_its_seed(project, monkeypatch):
    assert project.evolve(coding_rows(12)).decision == "promoted"
    monkeypatch.setattr(Sandbox, "run", lambda *_: pytest.fail("a job ran again"))
    assert [project.evolve(seed=seed).version for seed in (0, 1)] == ["v1", "v1"]


def run_command(*arguments, **environment):
    command = [sys.executable, "-m", "gaugeblock", *map(str, arguments), "--json"]
    return json.loads(
        subprocess.run(command, capture_output=True, env=os.environ | environment).stdout
    )


@pytest.mark.sandbox
def test_the_same_seed_gives_the_same_criterion_in_any_process_and_row_order(tmp_path):
    rows, hashes = coding_rows(15), set()
    for order in (1, -1):
        file, folder = write(tmp_path / f"{order}.jsonl", rows[::order]), tmp_path / str(order)
        run_command("evolve", file, "--seed", 3, "--project", folder, PYTHONHASHSEED=str(order + 2))
        hashes.add(gb.open(folder).show().hash)
    assert len(hashes) == 1


def test_without_a_sandbox_execution_stays_off_and_says_why(tmp_path):
    file = write(tmp_path / "code.jsonl", coding_rows(15))
    outcome = run_command(
        "evolve", file, "--project", tmp_path / "project", GAUGEBLOCK_SANDBOX="off"
    )
    assert "GAUGEBLOCK_SANDBOX" in outcome["reasons"][-1]
    assert not (tmp_path / "project" / "cache.sqlite").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "double-ratchet"),
        ({"without": ["nonsense"]}, "nonsense"),
        ({"scope": {"colour": "red"}}, "colour"),
        ({"use": ["label"]}, "no rule may see"),
        ({"miss_cost": -1}, "miss_cost"),
        ({"detectors": ["absent.py"]}, "absent.py|sandbox"),
    ],
)
def test_a_faulty_request_is_refused_before_anything_is_stored(project, options, cause):
    with pytest.raises(gb.GaugeblockError, match=cause):
        project.evolve(support_rows(10), **options)
    assert not project.path.exists()


def test_a_file_without_labels_is_not_added(project):
    with pytest.raises(gb.InputError, match="qa_result"):
        project.evolve([{"input": "Hi", "output": "Hello.", "QA Result": "pass"}])
    assert not project.path.exists()


def test_a_first_judge_that_the_gate_contradicts_is_not_installed(project):
    outcome = project.evolve(
        judged_rows(60, 0, 0, "dev", x=0.97) + judged_rows(100, 1, 60, "gate", x=0.4)
    )
    assert (outcome.version, outcome.evidence) == (None, "sealed")
    assert outcome.gain.estimate < 0


@pytest.mark.parametrize(("for_a", "for_b"), [(0.9, 0.1), (5, 1), (2, -2), (1, 2)])
def test_a_pair_judge_on_any_scale(project, for_a, for_b):
    rows = [
        {
            "input": f"Q{n}?",
            "output_a": "One.",
            "output_b": "Two.",
            "label": "ab"[n % 3 > 0],
            "judge.x": [for_a, for_b][n % 3 > 0],
        }
        for n in range(30)
    ]
    project.evolve(rows)
    assert agreement(project, rows) == 1


def test_a_good_judge_of_grades_stays_calibrated(project):
    chance = random.Random(0)
    grades = [chance.choice([1, 2, 3, 4, 4, 5, 5]) for _ in range(300)]
    rows = [
        {
            **row,
            "label": grade,
            "judge.x": min(5, max(1, grade + chance.choice([-1, 0, 0, 0, 0, 1]))),
        }
        for row, grade in zip(judged_rows(300), grades, strict=True)
    ]
    project.evolve(rows[:100])
    errors = [
        abs(s.verdict - g)
        for s, g in zip(project.score(rows[100:]).rows, grades[100:], strict=True)
    ]
    assert sum(errors) / len(errors) < 0.45


@pytest.mark.sandbox
def test_a_detector_that_always_breaks_is_reported(project, tmp_path):
    (tmp_path / "mine.py").write_text("def broken(output):\n    return output[999]")
    with pytest.raises(gb.InputError, match="IndexError"):
        project.evolve(support_rows(10), detectors=[tmp_path / "mine.py"])


@pytest.mark.sandbox
def test_code_that_could_not_be_tried_is_mentioned(project):
    rows = [
        {**row, "input": f"Write something, number {n}."} for n, row in enumerate(coding_rows(4))
    ]
    assert "python.fails_examples had nothing to go on" in " ".join(project.evolve(rows).reasons)


def test_a_scope_without_permission_to_execute_runs_nothing(project):
    outcome = project.evolve(coding_rows(10), scope={"permissions": []})
    assert "a sandbox to run code in" not in outcome.needs
    assert not (project.path / "cache.sqlite").exists()


@pytest.mark.sandbox
def test_the_time_budget_bounds_each_call(project, tmp_path):
    slow = "def f(n):\n    return sum(range(3 * 10**7)) and n"
    rows = [{"input": "assert f(1) == 1", "output": slow}]
    path = tmp_path / "hurried.toml"
    path.write_text(
        'scope.time_budget = 0.01\nrule.kind = "pass_fail"\n'
        'rule.expression = {kind = "detector", check = "python.fails_examples", at_least = 1}'
    )
    [scored] = project.score(rows, criterion=path).rows
    assert "does not finish" in scored.fired[0].on
