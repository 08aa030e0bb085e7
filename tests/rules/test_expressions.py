from itertools import product

import pytest

from gaugeblock import CriterionError
from gaugeblock.core.cases import Case
from gaugeblock.rules import (
    AllOf,
    AnyOf,
    AtLeast,
    Column,
    Criterion,
    Detector,
    Grade,
    Not,
    PassFail,
    Prefer,
    Standard,
    Vote,
)
from gaugeblock.rules.criterion import Aggregation, Policy, Scope, Tasks

X, Y, Z = (Detector("recorded.judge", below=0.5, settings={"column": f"judge.{n}"}) for n in "xyz")


def judge(rule, *cases, standard=None):
    return (standard or Standard()).with_rule(rule).judge(cases, range(len(cases)), run=None)


def case(outputs=("text",), **cells):
    return Case(
        "question", outputs, columns={f"judge.{n}": c for n, c in cells.items() if c is not None}
    )


def expected(node, said):
    """The grammar, spelt out on one case."""
    if isinstance(node, Detector):
        return said[node.settings["column"][-1]]
    if isinstance(node, Not):
        return {"fail": "pass", "pass": "fail", None: None}[expected(node.of, said)]
    weights = node.weights if isinstance(node, Vote) else [1] * len(node.of)
    votes = [
        (w, v) for w, child in zip(weights, node.of, strict=True) if (v := expected(child, said))
    ]
    against, cast = sum(w for w, v in votes if v == "fail"), sum(w for w, _ in votes)
    match node:
        case AnyOf():
            fires = against > 0
        case AllOf():
            fires = against == cast
        case AtLeast():
            fires = against >= node.k
        case Vote():
            fires = against * sum(weights) >= node.threshold * cast
    return None if not votes else "fail" if fires else "pass"


@pytest.mark.parametrize(
    "expression",
    [
        Not(X),
        AnyOf((X, Y, Z)),
        AllOf((X, Y, Z)),
        AtLeast((X, Y, Z), 2),
        *[Vote((X, Y, Z), (3, 2, 1), threshold) for threshold in range(1, 7)],
        AnyOf((AllOf((X, Not(Y))), Vote((Y, Z), (100, 1), 101))),
    ],
)
def test_every_combination_of_drawback_clean_and_abstain(expression):
    sayings = [
        dict(zip("xyz", said, strict=True)) for said in product(["fail", "pass", None], repeat=3)
    ]
    judgments = judge(PassFail(expression=expression), *[case(**said) for said in sayings])
    assert [j.verdict for j in judgments] == [expected(expression, said) for said in sayings]


def test_verdicts_abstentions_and_errors_are_three_states():
    judgments = judge(PassFail(expression=X), case(x="fail"), case(), case(x="garbled"))
    assert [(j.status, j.verdict) for j in judgments] == [
        ("ok", "fail"),
        ("abstain", None),
        ("error", None),
    ]
    assert judgments[0].fired[0].on == "judge.x gives 0"
    assert "garbled" in judgments[2].note


def test_a_clean_root_check_does_not_turn_an_abstention_into_a_pass():
    rule = PassFail(root=(Detector("text.empty", at_least=1),), expression=X)
    assert [j.verdict for j in judge(rule, case(), case(("",), x="pass"))] == [None, "fail"]


def test_both_orders_of_a_recorded_judge_are_combined():
    pairs = [
        case(("a", "b"), **{"x": first, "x.swapped": second})
        for first, second in ["aa", "bb", "ab"]
    ]
    assert [j.verdict for j in judge(Prefer(expression=X), *pairs)] == ["a", "b", "tie"]


def test_a_grade_follows_the_reading_along_its_ramp():
    ramp = Detector("recorded.judge", below=0.5, settings={"column": "judge.x"}, ramp=1.0)
    graded = judge(Grade(expression=ramp, best=5, worst=1), *[case(x=x) for x in (1.0, 0.75, -3.0)])
    assert [j.verdict for j in graded] == [5, 4, 1]


def test_a_rule_sees_another_column_only_if_the_policy_names_it():
    rule = PassFail(expression=Detector("recorded.judge", below=0.5, settings={"column": "tests"}))
    tested = Case("question", ("text",), columns={"tests": "fail"})
    assert Standard().frame([tested], [0], run=None).batch.cases[0].columns == {}
    with pytest.raises(ValueError, match="does not name"):
        judge(rule, tested)
    [judgment] = judge(rule, tested, standard=Standard(policy=Policy(use=("tests",))))
    assert judgment.verdict == "fail"


def test_outside_its_tasks_or_scope_a_criterion_abstains():
    standard = Standard(tasks=Tasks({"slice": ("billing",)}), scope=Scope(language=("en",)))
    english, german = (
        "Where is the invoice that I asked for?",
        "Wo ist die Rechnung, um die ich gebeten habe?",
    )
    cases = [
        Case(text, ("text",), columns={"slice": slice_, "judge.x": "pass"})
        for text, slice_ in [(english, "Billing"), (english, "sales"), (german, "billing")]
    ]
    judgments = judge(Column("judge.x", "pass_fail"), *cases, standard=standard)
    assert [j.status for j in judgments] == ["ok", "abstain", "abstain"]
    assert "its language is de" in judgments[2].note


def test_a_criterion_survives_its_file_and_every_part_moves_its_hash(monkeypatch):
    rule = PassFail(expression=Vote((X, Not(Y)), (2, 1), 2))
    standards = [
        Standard(),
        Standard(tasks=Tasks({"slice": ("a",)})),
        Standard(aggregation=Aggregation(miss_cost=2)),
        Standard(policy=Policy(floors={"coverage": 0.5})),
        Standard(scope=Scope(time_budget=3)),
    ]
    criteria = [
        *(s.with_rule(rule) for s in standards),
        Standard().with_rule(PassFail(expression=X)),
    ]
    assert [Criterion.from_toml(c.to_toml()).hash for c in criteria] == [c.hash for c in criteria]
    assert len({criterion.hash for criterion in criteria}) == len(criteria)
    monkeypatch.setattr("gaugeblock.checks.implementation", lambda *_: "edited source")
    assert Standard().with_rule(rule).hash != criteria[0].hash


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[rule", "line 1|end of document"),
        (
            'rule = {kind = "column", name = "label", holds = "pass_fail"}',
            "no rule may see `label`",
        ),
        (
            '[rule]\nkind="pass_fail"\nexpression={kind="detector", check="no.such", at_least=1}',
            "no.such",
        ),
        ('[rule]\nkind="pass_fail"\nexpression={kind="detector", check="text.empty"}', "at_least"),
        ('[rule]\nkind="pass_fail"\nexpression={kind="any", of=[]}', "empty"),
        ('typo = 1\nrule = {kind = "column", name = "x", holds = "graded"}', "typo"),
        ("format = 2", "newer format"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(CriterionError, match=cause):
        Criterion.from_toml(text)
