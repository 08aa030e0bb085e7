"""A cell that belongs to one output goes where that output goes, though the other has none."""

import re

import pytest
from planted import pairs, says

from gaugeblock.rules import Criterion, Prompt
from gaugeblock.rules.criterion import Policy

USE = ("source_a", "source_b", "plan_b")
ROWS = [row | {"source_a": "Cited", "source_b": "", "plan_b": "Wait"} for row in pairs(20)]
PLACED = "<source_a>\n{source_a}</source_a><source_b>\n{source_b}</source_b><plan_b>\n{plan_b}"


def for_the_cited(prompt):
    """A fair judge, as long as the source stands beside its own output."""
    assert "<plan_b>\nWait" in prompt
    [side] = re.findall(r"<source_(.)>\nCited", prompt)
    return says(side)


def criterion(text="Which?", both_orders=False, **floors):
    rule = Prompt(text=text, holds="pairwise", both_orders=both_orders)
    return Criterion(rule=rule, policy=Policy(use=USE, floors=floors))


@pytest.mark.parametrize("text", ["Which?", PLACED], ids=["fenced", "placed"])
def test_in_both_orders(project, text):
    scored = project.score(ROWS, criterion=criterion(text, both_orders=True), model=for_the_cited)
    assert {row.verdict for row in scored.rows} == {"a"}


def test_in_an_audit(project):
    audit = project.audit(ROWS, criterion=criterion(), model=for_the_cited)
    assert audit.position_flips.estimate == 0


def test_under_a_floor_on_position(project):
    project.add(ROWS)
    outcome = project.challenge(criterion(position_stability=1), model=for_the_cited)
    assert outcome.decision == "promoted"
