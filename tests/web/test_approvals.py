"""Approving a candidate on the page."""

import pytest
from made_up import judged_rows
from served import Person, Served

FORM = {"candidate": "c2", "against": "v1", "by": "Ada", "why": "policy", "gives_up": "recall"}


@pytest.fixture
def rows(project):
    rows = judged_rows(80, old=0.7, new=0.8, third=0.9)
    project.add([row | {"split": "dev" if at < 30 else "gate"} for at, row in enumerate(rows)])
    project.challenge("column:old")
    project.challenge("column:new", revision=True)
    return rows


@pytest.mark.parametrize("candidate", [None, "c2"])
def test_a_revision_is_shown_with_open_cases_only_and_approved(project, rows, candidate):
    flipped = {row["input"] for row in rows[:30] if row["judge.old"] != row["judge.new"]}
    with Served(project, candidate) as served:
        ada = Person(served, "Ada")
        [shown] = ada.screen["approvals"]
        assert [line[0] + line[-3:] for line in shown["diff"]["rule"]] == ["-old", "+new"]
        assert (shown["flipped"], shown["cases"]) == (len(flipped), 30)
        inputs = {flip["card"]["given"][0]["raw"] for flip in shown["flips"]}
        assert inputs <= flipped and len(inputs) == min(12, len(flipped))
        for field in ("by", "why", "gives_up"):
            assert "cause" in ada.do("approve", **FORM | {field: " "})
        assert ada.do("approve", **FORM)["approvals"] == []
    assert served.result().version == "v2"
    assert "v2 is now current" in served.result().summary
    assert project.show().record["authority"] == {k: FORM[k] for k in ("by", "why", "gives_up")}


def test_an_approval_holds_only_against_the_version_that_was_shown(project, rows):
    with Served(project) as served:
        ada = Person(served, "Ada")
        project.approve("column:third", by="Ben", why="sooner")
        assert "has changed" in ada.do("approve", **FORM)["cause"]
        assert ada.do("look")["approvals"][0]["against"] == "v2"
    assert served.result().version == "v2"


def test_the_page_opens_for_an_approval_in_a_project_with_no_cases(project, prompt_file):
    rule = 'format = 1\n[rule]\nkind = "pass_fail"\n[rule.expression]\nkind = "detector"\n'
    rule += 'check = "text.empty"\nat_least = 1\n'
    project.challenge(prompt_file(rule, "first.toml"))
    project.challenge(prompt_file(rule + "[aggregation]\nmiss_cost = 2\n", "second.toml"))
    with Served(project) as served:
        ada = Person(served, "Ada")
        assert ada.screen["approvals"][0]["diff"] == {"aggregation": ["+miss_cost = 2.0"]}
        ada.do("approve", **FORM)
        empty = ada.do("look", tab="label")
        assert (empty["card"], empty["problem"]) == (None, None)
    assert served.result().version == "v2"


def test_during_a_test_an_approval_shows_no_case_that_could_yet_be_drawn(project, truth):
    project.challenge("column:third", revision=True)
    with Served(project) as served:
        [shown] = Person(served, "Ada").do("look", tab="approvals")["approvals"]
    inputs = {flip["card"]["given"][0]["raw"] for flip in shown["flips"]}
    assert inputs and inputs.isdisjoint(truth)
