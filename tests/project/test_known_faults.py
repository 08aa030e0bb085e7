"""Faults that users of other judge runners have met. `tests/known-faults.md` lists them all."""

import json
import random

import scripted
from mock_server import Failure
from scripted import TRUTHFUL, helpdesk, is_proposal, tasks_in

import gaugeblock as gb

JUDGE = "Q: {input}\nA: {output}\nIs it polite? Reply YES or NO."


def test_prompts_that_are_all_equally_good_seldom_replace_one_another(tmp_path, prompt_file):
    def equally_good(prompt):
        if is_proposal(prompt):
            return json.dumps({"criteria": [f"Wording {random.Random(prompt).random()}"]})
        is_right = random.Random(prompt).random() < 0.75
        return "YES" if is_right != any(scripted.faults_in(prompt)) else "NO"

    results = [
        gb.open(tmp_path / str(run)).evolve(
            helpdesk(75, start=100 * run),
            from_=prompt_file(JUDGE),
            method="autocalibrate",
            model=equally_good,
        )
        for run in range(12)
    ]
    # Most runs find a draft that looks better on the development labels, and take it to the gate.
    assert sum(result.evidence == "sealed" for result in results) >= 8
    assert sum(result.decision == "promoted" for result in results) <= 1


def test_cases_that_share_an_id_never_share_a_reply(project, prompt_file):
    judge, scored = prompt_file(JUDGE + " Is it untrue?"), []
    for start in (0, 20):
        rows = [{**row, "id": at} for at, row in enumerate(helpdesk(20, start))]
        scored += project.score(rows, criterion=judge, model=scripted.model).rows
    assert [row.verdict for row in scored] == [row["label"] for row in helpdesk(40)]


def test_rate_limits_on_the_proposer_are_waited_out(project, prompt_file, server):
    limited = []

    def answer(prompt, body):
        if is_proposal(prompt) and prompt not in limited:
            limited.append(prompt)
            return Failure(429, "Rate limit reached", {"retry-after-ms": "5"})
        return scripted.model(prompt)

    server.answer = answer
    result = project.evolve(helpdesk(100), from_=prompt_file(JUDGE), model="openai/judge")
    assert limited
    assert result.decision == "promoted"


def test_stored_outputs_are_scored_again_under_a_new_judge(project, prompt_file):
    project.add(helpdesk(100, system="bot"))
    project.challenge(prompt_file(JUDGE), model=scripted.model)
    project.challenge(prompt_file(f"{TRUTHFUL}\n{JUDGE}"), model=scripted.model)
    record = project.show().record
    assert record["systems"]["bot"]["old"] > record["systems"]["bot"]["new"]
    assert record["retired_scores"] == "v1"


def test_the_built_in_judge_can_be_aligned_too(project):
    result = project.evolve(helpdesk(100), method="autocalibrate", model=scripted.model)
    assert (result.decision, result.evidence) == ("promoted", "sealed")
    assert TRUTHFUL in result.rule[1]


def test_proposals_are_asked_for_and_applied_in_the_cases_own_language(project, prompt_file):
    prompts, criterion = [], "回答不得作出不实承诺。"

    def model(prompt):
        prompts.append(prompt)
        if is_proposal(prompt):
            return json.dumps({"criteria": [criterion]})
        seen = {"rude", "untrue"} if criterion in prompt else {"rude"}
        return "是" if seen.isdisjoint(scripted.faults_in(prompt)) else "否"

    rows = [
        {**row, "input": f"我的订单 {tasks_in(row['output'])} 在哪里？"} for row in helpdesk(100)
    ]
    judge = prompt_file("问题：{input}\n回答：{output}\n回答是否得体？请只回答“是”或“否”。")
    assert project.evolve(rows, from_=judge, model=model).decision == "promoted"
    asked = next(filter(is_proposal, prompts))
    assert "在哪里？" in asked
    assert "in the language of the cases" in asked
