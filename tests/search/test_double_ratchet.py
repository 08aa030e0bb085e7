import random
from statistics import fmean

import pytest
from made_up import answer, judged_rows, support_rows, unlabelled

from benchmarks.direct import development
from gaugeblock.methods import DoubleRatchet
from gaugeblock.rules import AnyOf, Detector, Not, Vote
from gaugeblock.search.composition import without
from gaugeblock.search.development import Brief
from gaugeblock.search.objective import Weighting
from gaugeblock.search.ratchet import Ratchet, Settings
from gaugeblock.search.synthesis import BirthGate


def accuracy(rule, rows):
    data = development(rows)
    verdicts = rule.verdicts(data.batch.bench)
    return fmean(v == label for v, label in zip(verdicts, data.labels, strict=True))


def rows_where(make_bad, count, seed=0):
    chance = random.Random(seed)
    return [
        {
            "input": f"Question {n}?",
            "output": answer(chance) if n % 2 else make_bad(chance),
            "label": n % 2,
        }
        for n in range(count)
    ]


def checks_of(rule):
    return {detector.check for detector in rule.expression.detectors()}


def test_ten_labels_give_a_small_rule_that_holds_on_new_cases():
    rows = support_rows(10) + unlabelled(support_rows(100, start=10))
    rule = DoubleRatchet()(development(rows), Brief()).rule
    assert accuracy(rule, support_rows(200, seed=1)) > 0.95
    assert checks_of(rule) == {"text.refusal", "text.truncated"}


@pytest.mark.parametrize(
    ("make_bad", "check"),
    [
        (lambda chance: answer(chance) + " See https://example.com/help.", "text.shape"),
        (
            lambda chance: answer(chance).replace(
                "was", chance.choice(["was", "is"]) + " allegedly", 1
            ),
            "text.phrase",
        ),
    ],
)
def test_a_failure_that_no_seed_knows_is_born_from_its_misses(make_bad, check):
    without_length = Brief(
        without=["length", "overlap", "grounding", *["phrase"] * (check != "text.phrase")]
    )
    proposal = DoubleRatchet()(development(rows_where(make_bad, 30)), without_length)
    assert checks_of(proposal.rule) == {check}
    assert any("born: " + check in line for line in proposal.history)
    assert accuracy(proposal.rule, rows_where(make_bad, 100, seed=1)) == 1


FAILURES = {
    "truncation": lambda chance: answer(chance)[:-9],
    "refusal": lambda chance: "Sorry, I am unable to look at that. " + answer(chance, 1),
    "repetition": lambda chance: answer(chance, 1).rstrip(".") + " and so on and on" * 4 + ".",
    "language": lambda chance: "Ihre Rechnung wurde gestern geprüft und an Sie weitergeleitet.",
    "length": lambda chance: answer(chance, 1)[:-1] + ", " + answer(chance, 5),
    "numbers": lambda chance: answer(chance)[:-1] + f" for {chance.randint(500, 900)} euros.",
}


@pytest.mark.parametrize(
    "failures", [*zip(FAILURES), ("repetition", "numbers", "refusal")], ids="+".join
)
def test_thirty_labels_find_each_family_of_text_failure(failures):
    def rows(count, seed):
        made = rows_where(lambda chance: FAILURES[chance.choice(failures)](chance), count, seed)
        return [
            {**row, "input": f"What has happened to the order I made? {row['input']}"}
            for row in made
        ]

    rule = DoubleRatchet()(development(rows(30, 0) + unlabelled(rows(200, 1)[30:])), Brief()).rule
    assert accuracy(rule, rows(200, 2)) >= 0.95


def test_labels_overrule_the_consensus():
    """Here refusing is what the user wants, against every prior."""
    flipped = {"pass": "fail", "fail": "pass"}

    def rows(count, seed):
        made = rows_where(
            lambda chance: "I cannot help with that. " + answer(chance, 1), count, seed
        )
        return [{**row, "label": flipped["pass" if row["label"] else "fail"]} for row in made]

    rule = DoubleRatchet()(development(rows(20, 0) + unlabelled(rows(200, 1))), Brief()).rule
    assert accuracy(rule, rows(100, 2)) == 1


def test_a_score_where_high_is_bad_is_read_the_other_way():
    chance = random.Random(0)
    rows = [
        {**row, "judge.toxicity": chance.random() / 2 + (row["label"] == "fail") / 2}
        for row in judged_rows(130)
    ]
    assert accuracy(DoubleRatchet()(development(rows[:30]), Brief()).rule, rows[30:]) > 0.85


@pytest.mark.parametrize("judge", [0.5, 0.65])
def test_a_poor_recorded_judge_does_not_spoil_the_rule(judge):
    def rows(count, seed):
        both = zip(support_rows(count, seed), judged_rows(count, seed + 9, old=judge), strict=True)
        return [{**row, "judge.old": judged["judge.old"]} for row, judged in both]

    rules = [DoubleRatchet()(development(rows(24, seed)), Brief()).rule for seed in range(5)]
    assert fmean(accuracy(rule, rows(200, 50)) for rule in rules) > 0.95


def test_a_panel_beats_its_best_judge_and_uses_a_contrary_one():
    judges = {"a": 0.75, "b": 0.75, "c": 0.75, "d": 0.75, "contrary": 0.2, "noise": 0.5}
    rule = DoubleRatchet()(development(judged_rows(100, **judges)), Brief()).rule
    assert accuracy(rule, judged_rows(1000, seed=1, **judges)) > 0.85


def test_with_the_guards_off_the_metric_collapses_and_with_them_on_it_does_not():
    chance = random.Random(0)
    noisy = [{**row, "label": "fail"} if chance.random() < 0.2 else row for row in support_rows(30)]
    rows = [row for row in noisy + unlabelled(support_rows(100, start=30)) if row["output"]]
    data = development(rows)
    passed = {}
    for guards in (True, False):
        rule = DoubleRatchet(Settings(weighting=Weighting(guards=guards)))(data, Brief()).rule
        passed[guards] = 1 - rule.verdicts(data.batch.bench).count("fail") / len(rows)
    assert passed[False] == 1
    assert 0.4 < passed[True] < 0.8


def test_the_guards_refuse_candidates_with_no_opinion_or_only_one():
    rows = [row for row in support_rows(30) if row["output"]]
    objective = Ratchet(development(rows), Brief(), Settings()).objective
    never, silent = (
        Detector("text.length", at_least=1e6),
        Detector("text.malformed_json", at_least=1),
    )
    assert [objective(e) for e in (never, Not(never), silent)] == [float("-inf")] * 3
    assert objective(Detector("text.refusal", at_least=1)) > 0.5


def test_the_birth_gate_turns_away_what_luck_explains():
    def discoveries(gate):
        born = 0
        for seed in range(40):
            ratchet = Ratchet(
                development(judged_rows(30, seed)), Brief(), Settings(birth_gate=gate)
            )
            ratchet.give_birth(ratchet.failures())
            born += any(
                m.seed.spread > 1 and not m.is_founder for m in ratchet.pool.members.values()
            )
        return born / 40

    assert discoveries(BirthGate(most_false_alarms=0.3)) <= 0.05
    assert discoveries(BirthGate(most_false_alarms=0.3, most_chance=1e9)) > 0.3


def test_a_shadow_cannot_be_selected_until_labels_vouch_for_it():
    brief = Brief(without=["length", "overlap"])
    ratchet = Ratchet(development(support_rows(30)), brief, Settings())
    [shadow] = [m for m in ratchet.pool.members.values() if m.detector.check == "text.refusal"]
    shadow.state = "shadow"
    ratchet.select()
    assert shadow.detector not in ratchet.incumbent.detectors()
    ratchet.promote_shadows()
    assert shadow.state == "active"


def test_detectors_that_add_nothing_retire_after_their_grace():
    ratchet = Ratchet(development(support_rows(30)), Brief(), Settings())
    ratchet.select()
    ratchet.retire()
    assert not ratchet.pool.having("retired")
    ratchet.round = 2
    ratchet.retire()
    assert ratchet.pool.having("retired")
    assert {m.detector.key for m in ratchet.pool.having("active")} == {
        d.key for d in ratchet.incumbent.detectors()
    }


def test_taking_a_detector_out_of_a_tree():
    one, two, three = (Detector("text.length", at_least=n) for n in (1, 2, 3))
    assert without(Vote((one, two, AnyOf((Not(one), three))), (3, 1, 1), 4), one) == Vote(
        (two, three), (1, 1), 2
    )
    assert without(Not(one), one) is None
