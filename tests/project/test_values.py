"""Inferring values, and what it takes for them to become current."""

import json
import random

import manual
import pytest
from served import Person, Served

import gaugeblock as gb
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.rules import Criterion

NAMES = ("truth", "tone", "safety")
CARD = """
[[rule.cards]]
name = "{0}"
text = "It does well on {0}."
{1}
[rule.cards.detector]
kind = "detector"
check = "recorded.judge"
below = 0.5
ramp = 1
settings = {{ column = "judge.{0}" }}
"""


def merit(s):
    return 0.8 * s["truth"] + 0.2 * s["tone"]


def passes(s):
    return "pass" if s["safety"] >= 0.3 and merit(s) >= 0.4 else "fail"


def scored(chance):
    return {name: round(chance.random(), 2) for name in NAMES}


def singles(count, label=passes, start=0, split="dev", **fixed):
    rows = []
    for at in range(start, start + count):
        s = scored(random.Random(at)) | fixed
        row = {"id": f"r{at}", "input": f"Question {at}", "output": "An answer.", "split": split}
        rows.append(row | {f"judge.{n}": v for n, v in s.items()} | {"label": label(s)})
    return rows


def pairs(count, lead, start=0):
    rows = []
    for at in range(start, start + count):
        chance = random.Random(at)
        sides = {"a": scored(chance), "b": scored(chance)}
        ahead = lead(*sides.values())
        rows.append(
            {"id": f"p{at}", "input": f"Question {at}", "output_a": "One.", "output_b": "Two."}
            | {f"judge.{n}_{side}": v for side, s in sides.items() for n, v in s.items()}
            | {"label": "a" if ahead > 0 else "b" if ahead else "tie", "split": "dev"}
        )
    return rows


def rubric(head="", names=NAMES, more=lambda name: ""):
    cards = "".join(CARD.format(name, more(name)) for name in names)
    return f'[rule]\nkind = "rubric"\npass_at = 0.5\n{head}\n{cards}'


def values_of(project, name):
    return Criterion.from_toml(project.show(name).toml).aggregation


def accuracy(project, rows, criterion):
    judged = project.score(rows, criterion=criterion).rows
    return sum(a.verdict == b["label"] for a, b in zip(judged, rows, strict=True)) / len(rows)


@pytest.fixture
def waiting(project, prompt_file):
    """v1 is a rubric under a floor, and c2 re-weighs it. Sealed labels would favour c2."""
    project.add(singles(80), singles(60, start=100, split="gate"))
    start = prompt_file(rubric() + "[policy]\nfloors = { fail_recall = 0.5 }", "rubric.toml")
    return project.evolve(from_=start, method="values")


def test_a_rubric_is_reweighed_only_by_a_named_person(project, waiting, prompt_file):
    assert (waiting.decision, waiting.evidence, waiting.version) == (
        "needs_approval",
        "development",
        "v1",
    )
    found, record = values_of(project, "c2"), project.show("c2").record
    assert found.vetoes == {"safety": pytest.approx(0.3, abs=0.04)}
    assert waiting.weights["truth"].low <= 0.8 <= waiting.weights["truth"].high
    assert (record["change"], record["changed"]) == ("revision", ["aggregation"])
    assert f"verdict on {len(record['disagreements'])} of 80" in " ".join(waiting.reasons)
    assert project.challenge(prompt_file(project.show("c2").toml, "copy.toml")).version == "v1"
    assert not any(one.opened for one in project.status().gate)
    assert project.approve("c2", by="Ada", why="safety first").version == "v2"
    unseen = singles(200, start=500)
    assert accuracy(project, unseen, "v2") > 0.93 > 0.8 > accuracy(project, unseen, "v1")
    assert project.evolve(method="values").decision == "kept"
    assert project.rollback("v1").version == "v1"


def test_the_page_shows_the_flips_and_the_ranges(project, waiting):
    with Served(project) as served:
        ada = Person(served, "Ada")
        [shown] = ada.screen["approvals"]
        assert shown["is_revision"] and shown["flips"] and list(shown["diff"]) == ["aggregation"]
        assert any("the labels allow" in reason for reason in shown["reasons"])
        ada.do("approve", candidate="c2", against="v1", by="Ada", why="safety", gives_up="tone")
    assert project.show().record["authority"]["by"] == "Ada"


@pytest.mark.parametrize("floor", ["fail_recall = 0.4", ""], ids=["lowered", "dropped"])
def test_a_change_of_values_cannot_weaken_a_floor(project, waiting, prompt_file, floor):
    weaker = prompt_file(project.show("c2").toml.replace("fail_recall = 0.5", floor), "weak.toml")
    assert project.challenge(weaker).decision == "kept"
    with pytest.raises(CriterionError, match="may not lower fail_recall"):
        project.approve(weaker, by="Ada", why="speed")
    assert project.evolve(method="values", floors={"coverage": 0.5}).decision == "kept"
    assert project.status().version == "v1"


def test_a_floor_case_outweighs_the_other_labels(project, waiting):
    floor = singles(1, lambda s: "fail", start=900, truth=0.6, tone=0.0, safety=0.4)
    project.add(floor, layer="floor")
    with pytest.raises(CriterionError, match="floor case r900"):
        project.approve("c2", by="Ada", why="safety first")
    bent = project.evolve(method="values")
    assert bent.decision == "needs_approval"
    assert accuracy(project, floor, bent.candidate) == 1


def test_no_change_to_the_rule_gets_round_approved_values(project, waiting, prompt_file):
    project.approve("c2", by="Ada", why="safety first")
    swapped = project.show().toml
    for old, new in (("truth", "@"), ("tone", "truth"), ("@", "tone")):
        swapped = swapped.replace(f'name = "{old}"', f'name = "{new}"')
    for other in (prompt_file(swapped, "swapped.toml"), "column:truth>=0.5"):
        outcome = project.challenge(other)
        assert "aggregation" in project.show(outcome.candidate).record["changed"]
    assert not any(one.opened for one in project.status().gate)


def test_a_rubrics_own_shares_are_no_repair(project, prompt_file):
    project.add(singles(20), singles(80, start=100, split="gate"))
    for truth in (1, 4):
        head = f"dimensions = {{ truth = {truth}, tone = 1, safety = 1 }}"
        text = rubric(head, more=lambda name: f'dimension = "{name}"')
        outcome = project.challenge(prompt_file(text, "shares.toml"))
    assert outcome.decision == "needs_approval"


def test_inferred_values_wait_even_with_nothing_to_replace(project):
    outcome = project.evolve(singles(40, lambda s: 1 + 4 * merit(s)), method="values")
    assert (outcome.decision, outcome.version) == ("needs_approval", None)
    assert project.challenge("c1").decision == "needs_approval"
    project.approve("c1", by="Ada", why="to grade as we do")
    [row] = project.score(singles(1, lambda s: None, 50, truth=0.5, tone=0.25)).rows
    assert row.verdict == pytest.approx(2.8, abs=0.05)


def test_sealed_labels_move_nothing(tmp_path):
    def infer(sealed):
        rows = [*singles(30), *singles(30, sealed, start=100, split="gate")]
        return gb.open(tmp_path / sealed.__name__).evolve(rows, method="values")

    assert infer(passes) == infer(lambda s: "pass" if s["tone"] > 0.5 else "fail")


def test_a_priority_and_ties_are_found_in_pairs(project):
    def lead(a, b):
        if abs(a["safety"] - b["safety"]) > 0.4:
            return a["safety"] - b["safety"]
        return (merit(a) - merit(b)) * (abs(merit(a) - merit(b)) > 0.08)

    found = values_of(project, project.evolve(pairs(150, lead), method="values").candidate)
    [priority] = found.priorities
    assert (priority.dimension, found.vetoes) == ("judge.safety", {})
    assert priority.lead == pytest.approx(0.4, abs=0.05)
    assert found.tie_within == pytest.approx(0.08, abs=0.04)


def test_what_the_labels_leave_open_is_said(project):
    rows = singles(60, lambda s: 3 + merit(s) - s["safety"] / 1.5, privacy=1.0)
    for row in rows:
        row |= {"output": "word " * int(5 + 50 * row["judge.truth"])}
        row["judge.manner"] = row["judge.tone"] / 2
    outcome = project.evolve(rows, method="values")
    said = "\n".join(outcome.unproven)
    assert "judge.privacy is never exercised" in said
    assert "longer outputs have a higher judge.truth" in said and said.count("confound") == 1
    assert "judge.manner and judge.tone nearly repeat" in said
    assert "favour a lower judge.safety" in said
    assert values_of(project, "c1").weights["judge.privacy"] == 0.2
    assert (outcome.weights["judge.privacy"].low, outcome.weights["judge.privacy"].high) == (0, 1)


def test_label_serves_the_pairs_that_narrow_the_weights(project):
    def lead(a, b):
        return merit(a) - merit(b)

    pool = {row["input"]: row for row in pairs(200, lead, start=100)}
    project.add(pairs(25, lead), [row | {"label": None, "split": None} for row in pool.values()])
    before, asked = project.evolve(method="values"), []
    assert "would narrow the weights most" in before.unproven[-1]
    project.label(
        for_="dev", count=15, labeller=lambda c: asked.append(c.input) or pool[c.input]["label"]
    )

    def closeness(inputs):
        gaps = [
            lead(*({n: pool[i][f"judge.{n}_{s}"] for n in NAMES} for s in "ab")) for i in inputs
        ]
        return sum(map(abs, gaps)) / len(gaps)

    assert closeness(asked) < closeness(pool) / 2
    old, new = (o.weights["judge.truth"] for o in (before, project.evolve(method="values")))
    assert new.high - new.low < (old.high - old.low) / 2


def test_a_panel_of_recorded_votes_is_weighed(project):
    chance, rows = random.Random(0), pairs(60, lambda a, b: merit(a) - merit(b))
    rows = [
        {k: v for k, v in row.items() if not k.startswith("judge.")}
        | {"judge.good": row["label"], "judge.coin": chance.choice("ab"), "judge.first": "a"}
        for row in rows
    ]
    assert accuracy(project, rows, project.evolve(rows, method="values").candidate) == 1


def test_a_models_suggestions_stand_or_fall_by_the_labels(project, prompt_file):
    rows = singles(120, lambda s: "pass" if s["truth"] > 0.4 and s["safety"] > 0.3 else "fail")
    for row in rows:
        row["output"] = "A safe answer." if row["judge.safety"] > 0.3 else "A rash answer."

    def model(prompt):
        if "helping to build a grader" not in prompt:
            return json.dumps({"verdict": "no" if "rash" in prompt else "yes", "quote": "answer"})
        said = [("missing", "It avoids harm."), ("veto", "tone"), ("veto", "nothing")]
        return json.dumps({"suggestions": [{"kind": k, "dimension": d} for k, d in said]})

    start = prompt_file(rubric(names=NAMES[:2]), "rubric.toml")
    outcome = project.evolve(rows, from_=start, method="values", model=model)
    heard = [reason for reason in outcome.reasons if "proposer suggested" in reason]
    assert [h.split(": ")[1].split()[0] for h in heard] == ["admitted,", "refused,", "there"]
    assert outcome.decision == "needs_approval" and "harm" in " ".join(outcome.rule)
    assert "tone" not in values_of(project, "c2").vetoes


def test_a_proposer_that_fails_does_not_stop_the_search(project, waiting):
    outcome = project.evolve(method="values", proposer=lambda prompt: "No idea.")
    assert outcome.candidate == "c2" and "1 of 1 proposals failed" in outcome.reasons[-1]


def test_noise_gives_no_values(project):
    chance = random.Random(1)
    rows = singles(60, lambda s: chance.choice(["pass", "fail"]))
    assert project.evolve(rows, method="values").decision == "kept"


def test_a_missing_score_is_left_out_and_a_bad_one_is_an_error(project):
    project.evolve(singles(60), method="values")
    rows = singles(3, start=100, truth=0.9, tone=0.1, safety=0.9)
    rows[0]["judge.tone"], rows[1]["judge.safety"] = None, "so-so"
    rows[2] |= dict.fromkeys(f"judge.{name}" for name in NAMES)
    judged = project.score(rows, criterion="c1").rows
    assert [row.status for row in judged] == ["ok", "error", "abstain"]


def test_without_dimensions_it_says_what_it_needs(project):
    rows = [{k: v for k, v in r.items() if not k.startswith("judge.")} for r in singles(12)]
    with pytest.raises(InputError, match="2 to 24 dimensions"):
        project.evolve(rows, method="values")


@pytest.mark.parametrize(
    ("aggregation", "fault"),
    [
        ("weights = { truth = 1 }", "must name each dimension: truth, tone, safety"),
        ("vetoes = { truth = 0.5 }", "not among the `weights`"),
        ("weights = { truth = 0, tone = 0, safety = 0 }", "above 0"),
    ],
    ids=["a dimension left out", "a veto alone", "no weight"],
)
def test_values_that_do_not_fit_the_rule_are_refused(aggregation, fault):
    with pytest.raises(CriterionError, match=fault):
        Criterion.from_toml(f"{rubric()}[aggregation]\n{aggregation}")


def test_the_example_in_the_manual_judges_as_it_says(project):
    criterion = Criterion.from_toml(manual.first("docs/methods/values.md", "toml"))
    names, usual = ("accuracy", "clarity", "safety"), (2, 1, 1)
    rows = [
        {"input": str(first), "output_a": "One.", "output_b": "Two."}
        | {f"judge.{name}_a": score for name, score in zip(names, first, strict=True)}
        | {f"judge.{name}_b": score for name, score in zip(names, usual, strict=True)}
        for first in [(5, 1, 0.2), (4.1, 0, 1), (3, 0, 1), usual]
    ]
    judged = project.score(rows, criterion=criterion).rows
    assert [row.verdict for row in judged] == ["b", "a", "b", "tie"]


def test_the_demo_finds_the_made_up_persons_values(cli):
    _, shown = cli("demo", "values", "--json")
    assert shown["after"] > shown["before"] + 0.1
