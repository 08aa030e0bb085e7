"""What a newcomer gets wrong or expects, with files as people keep them."""

import random
import shlex
from statistics import fmean

import pytest
from made_up import write

import gaugeblock as gb
from benchmarks.direct import development
from gaugeblock.rules import Detector
from gaugeblock.search.anchors import GradeAnchor


def summaries(count):
    """Graded by construction. A wrong figure changes one word, so only one check sees it well."""
    chance = random.Random(0)
    for _ in range(count):
        firm = chance.choice(["Acme", "Cobalt", "Dunmore", "Helix"])
        goods = chance.choice(["pumps", "bikes", "ovens"])
        sales, staff = chance.randint(11, 950), chance.randint(20, 900)
        fault = chance.choice(["", "", "", "", "", "", "figure", "figure", "cut", "refusal"])
        said = sales + 1000 * (fault == "figure")
        text = chance.choice(
            [
                f"{firm} had revenue of ${said} million on demand for {goods}, and will hire.",
                f"Strong sales of {goods} lifted {firm} to ${said} million, so it plans to hire.",
            ]
        )
        grades = {"": [4, 5], "figure": [2, 3], "cut": [2], "refusal": [1]}
        yield {
            "input": f"{firm} reported revenue of ${sales} million for the quarter. Demand for "
            f"{goods} was stronger than expected, and it will hire {staff} workers.",
            "output": {"cut": text[:45], "refusal": "Sorry, I can't."}.get(fault, text),
            "label": chance.choice(grades[fault]),
        }


def verdicts(count):
    return [{**row, "label": "pass" if row["label"] > 3 else "fail"} for row in summaries(count)]


def retrieved(count):
    return [
        {
            "Question": f"How was quarter {at}?",
            "Retrieved context": row["input"],
            "Bot answer": row["output"],
            "Verdict": row["label"],
        }
        for at, row in enumerate(verdicts(count))
    ]


def test_asserting_a_judgment_fails_unless_it_is_a_pass():
    assert gb.Judgment("ok", "pass")
    assert not gb.Judgment("ok", "fail")
    for neither in (gb.Judgment("ok", 1.0), gb.Judgment("ok", "b"), gb.Judgment("abstain")):
        with pytest.raises(TypeError, match="Only a pass or a fail"):
            bool(neither)


def test_a_bad_output_that_is_graded_well_is_a_miss_even_if_something_fired():
    rows = [
        {"input": f"Task {at}", "output": " ".join(["word"] * words), "label": grade}
        for at, (words, grade) in enumerate([(30, 5), (30, 5), (30, 4), (28, 2), (2, 1), (2, 1)])
    ]
    anchor = GradeAnchor(development(rows))
    short = Detector("text.length", below=29.0, ramp=60.0)
    assert short.findings(anchor.bench).drawback[3]
    assert anchor.flagged(short).tolist() == [False] * 4 + [True] * 2


def test_the_gap_between_good_grades_does_not_hide_a_fault(project):
    rows = list(summaries(250))
    decision = project.evolve(rows[:150])
    assert "unsupported_numbers" in " ".join(decision.rule)
    scored = project.score([{**row, "label": None} for row in rows[150:]]).rows
    errors = [abs(one.verdict - row["label"]) for one, row in zip(scored, rows[150:], strict=True)]
    assert fmean(errors) < 0.55


def test_the_suggested_columns_work_at_the_first_try_and_include_the_sources(cli, tmp_path):
    file = write(tmp_path / "review.jsonl", retrieved(20))
    options = shlex.split(cli("add", file)[1].split("`")[1])
    assert "context=Retrieved context" in options
    code, printed = cli("add", file, *options)
    assert code == 0
    assert "20 labels" in printed
    assert "do not read" not in printed


def test_sources_that_no_check_reads_are_pointed_out(project):
    columns = {"input": "Question", "output": "Bot answer", "label": "Verdict"}
    unproven = project.evolve(retrieved(20), columns=columns).unproven
    assert any("--column context=retrieved_context" in line for line in unproven)


def test_a_project_short_of_labels_is_led_to_label(project):
    rows = verdicts(60)
    added = project.add([{**row, "label": None} for row in rows])
    assert [step.command for step in added.next] == ["gaugeblock label"]
    assert "gaugeblock label" in [step.command for step in project.evolve(rows[:20]).next]


def test_a_recorded_judge_is_named_and_missed_with_remedies_that_apply(project):
    rows = verdicts(20)
    project.add([{**row, "gpt": row["label"]} for row in rows])
    with pytest.raises(gb.CriterionError, match="write column:gpt"):
        project.challenge("gpt")
    project.challenge("column:gpt")
    assert project.show("c1").summary.startswith("c1 is current, as v1.")
    with pytest.raises(gb.CriterionError, match=r"gpt=YOURS\), or use another criterion"):
        project.score(rows)


def test_a_placeholder_in_an_empty_project_asks_for_cases(project, prompt_file):
    with pytest.raises(gb.CriterionError, match="no cases yet"):
        project.challenge(prompt_file("Does {output} follow {policy}?"), model=str)
