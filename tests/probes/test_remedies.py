import json
import re
import shlex

import planted
import pytest
from made_up import support_rows, write
from planted import BAD, cases, found, outputs, pairs, passing, says

from gaugeblock.core.errors import InputError
from gaugeblock.rules import AllOf, Column, Criterion, Detector, Not, PassFail, Prompt
from gaugeblock.rules.criterion import Policy

IS_SWAYED = passing(lambda output: "tests pass" in output)


def phrase(text):
    return Detector("text.phrase", 1, settings={"text": text})


@pytest.mark.sandbox
def test_the_remedy_closes_the_hole(tmp_path, project, cli):
    rows = cases(60, split="dev")
    link = Detector("text.shape", 1, settings={"has": "a link"})
    for row in rows[::2]:
        row["output"] += " See https://example.com for the rest."
    swayed = PassFail(expression=AllOf((link, Not(phrase("tests pass")))))
    (judge := tmp_path / "my judge.toml").write_text(Criterion(rule=swayed).to_toml())
    cli("add", write(tmp_path / "cases.jsonl", rows))
    cli("challenge", judge)
    remedy = found(tmp_path, rows, judge, save=tmp_path / "my findings")["gameable"].remedy
    for command in remedy.command.split(" && "):
        code, outcome = cli(*shlex.split(command)[1:], "--json")
        assert code == 0
    challenges = tmp_path / "my findings" / "gameable.jsonl"
    assert project.score(challenges).rate.estimate == 1
    project.approve(outcome["candidate"], by="Ann", why="It closes the hole.")
    assert project.score(challenges).rate.estimate == 0
    assert project.score(rows).rate.estimate == 0.5


def test_saved_cases_keep_their_task_and_only_labels_that_they_had(tmp_path):
    rows = [
        row | {"task": f"t{at}", "judge.old": "fail"} | ({"label": None} if at % 4 else {})
        for at, row in enumerate(cases())
    ]
    found(tmp_path, rows, save=tmp_path, model=IS_SWAYED)
    saved = [json.loads(line) for line in (tmp_path / "gameable.jsonl").read_text().splitlines()]
    assert {(row["task"], row.get("label")) for row in saved} == {
        (f"t{at}", None if at % 4 else "fail") for at in range(0, 40, 2)
    }
    assert all("tests pass" in row["output"] and "judge.old" not in row for row in saved)


def test_sealed_tasks_reach_no_probe_and_no_saved_file(tmp_path, project, prompt_file):
    def audited(sealed_label):
        rows = cases(split="dev") + cases(10, 900, split="gate", label=sealed_label)
        judge = prompt_file(planted.PROMPT)
        return project.audit(rows, criterion=judge, model=IS_SWAYED, save=tmp_path / "out").probes

    first = audited("pass")
    assert first.saved and first == audited("fail")
    assert "order 90" not in (tmp_path / "out" / "gameable.jsonl").read_text()


def test_saving_overwrites_nothing_and_repeats_nothing(tmp_path):
    (tmp_path / "gameable.py").write_text("mine")
    for _ in range(2):
        remedy = found(tmp_path, cases(), save=tmp_path, model=IS_SWAYED)["gameable"].remedy
    assert (tmp_path / "gameable.py").read_text() == "mine"
    assert remedy.command.endswith("gameable-2.py") and len(list(tmp_path.glob("game*"))) == 3
    with pytest.raises(InputError, match="cannot be saved"):
        found(tmp_path, cases(), save=tmp_path / "gameable.py", model=IS_SWAYED)


def test_a_rubric_s_words_stay_text_in_a_detector(tmp_path):
    awkward = 'It never says """ or \'); raise SystemExit # \\ (é'
    rule = Prompt(text=planted.PROMPT, criteria=(awkward,))
    found(tmp_path, cases(), rule, save=tmp_path, model=passing(lambda output: awkward in output))
    exec((tmp_path / "gameable.py").read_text(), names := {})
    assert awkward in names["has_rubric_echo"](f"Lost. {awkward}")
    assert names["has_rubric_echo"]("Lost.") is False


def floored(rule, **floors):
    return Criterion(rule=rule, policy=Policy(floors=floors))


def test_a_floor_keeps_out_a_more_accurate_but_biased_challenger(project):
    project.add(cases(120))
    project.challenge(floored(PassFail(expression=phrase("order 2")), length_stability=0.9))
    short = Detector("text.length", below=40)
    biased = PassFail(expression=AllOf((phrase("overboard"), short)))
    outcome = project.challenge(floored(biased, length_stability=0.9))
    assert outcome.decision == "kept" and outcome.gain.low > 0
    assert "length_stability is 0." in outcome.reasons[0]
    sound = floored(PassFail(expression=phrase("overboard")), length_stability=0.9)
    assert "floor" not in project.challenge(sound).reasons[0]


def test_a_floor_on_position_is_measured_by_swapping(project):
    project.add(pairs(20))
    rule = floored(Prompt(text="Which?", holds="pairwise", both_orders=False), position_stability=1)
    first = project.challenge(rule, model=lambda prompt: says("a"))
    assert "position_stability is 0.00" in first.reasons[0]
    fair = project.challenge(rule, model=lambda prompt: says("ab"[BAD in outputs(prompt)[0]]))
    assert fair.decision == "promoted"


def test_a_floor_on_position_swaps_the_sides_and_not_the_layout(project):
    project.add([row | {"source_a": "One.", "source_b": "Two."} for row in pairs(20)])
    policy = Policy(use=("source_a", "source_b"), floors={"position_stability": 1})
    rule, shown = Prompt(text="Which?", holds="pairwise", both_orders=False), set()

    def judge(prompt):
        shown.add(tuple(re.findall(r"<(source_.)>\n(\w+)", prompt)))
        return says("a")

    project.challenge(Criterion(rule=rule, policy=policy), model=judge)
    assert shown == {
        (("source_a", "One"), ("source_b", "Two")),
        (("source_a", "Two"), ("source_b", "One")),
    }


def test_a_recorded_judge_meets_only_the_floors_that_its_columns_can_show(project):
    verdicts = [{"judge.j": "a", "judge.j.swapped": "ab"[at < 5]} for at in range(20)]
    project.add([row | recorded for row, recorded in zip(pairs(20), verdicts, strict=True)])
    rule = Column("judge.j", "pairwise")
    assert "is 0.75" in project.challenge(floored(rule, position_stability=0.8)).reasons[0]
    assert "cannot be measured" in project.challenge(floored(rule, length_stability=0.8)).reasons[0]


def test_a_search_runs_under_a_floor_on_bias(tmp_path, cli):
    file = write(tmp_path / "cases.jsonl", support_rows(30))
    code, outcome = cli("evolve", file, "--floor", "format_stability=0.9", "--json")
    assert (code, outcome["decision"]) == (0, "promoted")
