import itertools
import json
import random

import pytest

from gaugeblock.core.asking import Reply
from gaugeblock.core.cases import Case
from gaugeblock.core.judgments import Edge
from gaugeblock.judges.answers import Answers
from gaugeblock.rules import (
    AllOf,
    AnyOf,
    Batch,
    Card,
    Criterion,
    Detector,
    Not,
    Panel,
    PassFail,
    Prefer,
    Prompt,
    Rubric,
    Standard,
    Vote,
)
from gaugeblock.rules.binding import with_models
from gaugeblock.rules.buffer import Buffer

EMPTY = Detector("text.empty", at_least=1)


class Reader:
    """Reads its answers off the output: `x+` meets the card x, `x-` breaks it, `x?` garbles it."""

    def __init__(self):
        self.prompts = []

    def __call__(self, requests, step):
        self.prompts += [request.prompt for request in requests]
        return [Reply(self.reply(request.prompt)) for request in requests]

    def reply(self, prompt):
        if "new rubric items" in prompt:
            return json.dumps({"merits": ["x", "y", "z"], "faults": []})
        output = prompt.partition("<output>\n")[2].partition("\n</output>")[0]
        card = prompt.partition("Requirement: ")[2][0]
        sign = output.partition(card)[2][:1]
        verdict = {"+": "yes", "-": "no", "!": "no", "/": "partly", "": "inapplicable"}.get(sign)
        quote = "words that it never said" if sign == "!" or "unquoted" in output else card + sign
        return json.dumps({"verdict": verdict, "quote": quote})


def card(name, **traits):
    return Card(name=name, text=name, when="it is named", **traits)


def judge(rule, *outputs, reader=None, tasks=None):
    cases = [Case("q", o if isinstance(o, tuple) else (o,)) for o in outputs]
    return rule.judge(Batch(cases, tasks or range(len(cases)), None, reader or Reader()))


def verdicts(*arguments, **options):
    return [j.status if j.verdict is None else j.verdict for j in judge(*arguments, **options)]


def rubric(*cards, **settings):
    return Rubric(cards=cards, model="m", **settings)


def test_without_a_bar_every_card_that_applies_must_be_met():
    rule = rubric(card("x"), card("y"))
    assert verdicts(rule, "x+ y+", "x+ y-", "x+", "none") == ["pass", "fail", "pass", "abstain"]


def test_weights_count_towards_the_bar_and_a_veto_overrides_them():
    rule = rubric(card("x", weight=3), card("y"), card("v", veto=True, weight=0.01), pass_at=0.7)
    assert verdicts(rule, "x+ y-", "x- y+", "x+ y+ v-") == ["pass", "fail", "fail"]


def test_grades_and_preferences_come_from_the_same_score():
    cards = card("x", weight=3), card("y")
    graded = rubric(*cards, holds="graded", scale=(1, 5), partial=True)
    assert verdicts(graded, "x+ y-", "x/ y/", "x- y-") == [4, 3, 1]
    pairs = [("x+ y-", "x- y+"), ("x-", "x+"), ("x+", "y+"), ("x+", "none")]
    assert verdicts(rubric(*cards, holds="pairwise"), *pairs) == ["a", "b", "tie", "abstain"]


def test_a_dimension_keeps_its_share_however_many_cards_it_has():
    cards = [card("x", dimension="big"), *(card(name, dimension="small") for name in "yz")]
    rule = rubric(*cards, holds="graded", dimensions={"big": 0.8, "small": 0.2})
    assert verdicts(rule, "x+ y- z-", "x- y+ z-") == [0.8, 0.1]


def test_priority_resolves_a_conflict_and_the_trace_shows_it():
    privacy = card("x", priority=2, priority_source="the privacy policy", conflicts=("y",))
    overruled, alone = judge(rubric(privacy, card("y")), "x+ y-", "y-")
    assert (overruled.verdict, alone.verdict) == ("pass", "fail")
    assert [(v.card, v.state) for v in overruled.trace.cards] == [("x", "met"), ("y", "overruled")]
    assert overruled.trace.conflicts == (Edge("x", "y", "priority 2 over 0 (the privacy policy)"),)


def test_a_failure_is_traced_to_the_output_the_judge_or_a_conflict():
    rule = rubric(card("x", conflicts=("y",)), card("y"), card("z"))
    judged = judge(rule, "z-", "z!", "x+ y-", "z+")
    assert [j.trace.cause for j in judged] == ["output", "judge", "conflict", None]
    assert [j.status for j in judged] == ["ok", "ok", "abstain", "ok"]


def test_credit_can_be_made_to_need_a_real_quotation():
    assert verdicts(rubric(card("x"), evidence=True), "x+", "x+ unquoted") == ["pass", "fail"]


def test_an_unreadable_card_is_an_error_only_if_it_could_matter():
    rule = rubric(card("x", weight=3), card("y"), pass_at=0.7)
    assert verdicts(rule, "x+ y?", "x- y?", "x? y+") == ["pass", "fail", "error"]


def test_detectors_and_vetoes_go_first_and_spare_the_other_calls():
    cards = card("x"), card("y"), card("v", veto=True), card("e", veto=True, detector=EMPTY)
    for output, verdict, calls in [("", "fail", 0), ("v-", "fail", 1), ("v+ x+ y+", "pass", 3)]:
        reader = Reader()
        assert verdicts(rubric(*cards), output, reader=reader) == [verdict]
        assert len(reader.prompts) == calls


def test_editing_one_card_asks_only_that_card_again():
    before, after = Reader(), Reader()
    judge(rubric(card("x"), card("y")), "x+ y+", reader=before)
    judge(rubric(card("x", weight=2), card("y", breaks=("no",))), "x+ y+", reader=after)
    assert len(set(after.prompts) - set(before.prompts)) == 1


def test_the_judge_can_be_instructed_in_the_users_language():
    reader = Reader()
    judge(rubric(card("x"), instructions="请逐条核对。"), "x+ 你好", reader=reader)
    assert reader.prompts[0].startswith("请逐条核对。")
    assert "你好" in reader.prompts[0]


def test_a_buffer_keeps_only_the_items_that_spread_a_questions_outputs():
    rule = rubric(holds="graded", buffer=Buffer(most=1))
    outputs = ["x+ y+ z+", "x+ y- z+", "x+ y- z+", "x+ y+ z-"]
    judged = judge(rule, *outputs, "x+ y+ z+", tasks=[0, 0, 0, 0, 1])
    assert [j.verdict for j in judged] == [1, 0, 0, 1, None]
    assert {v.card for j in judged for v in j.trace.cards} == {"y"}


@pytest.mark.parametrize(
    ("cards", "cause"),
    [((), "needs cards"), ((card("x"), card("x")), "own"), ((card("x", conflicts=("y",)),), "y")],
)
def test_a_malformed_rubric_is_refused(cards, cause):
    with pytest.raises(ValueError, match=cause):
        rubric(*cards)


def question(name, at_least=0.5):
    return Detector("model.question", at_least, settings={"requirement": name, "model": "m"})


def test_an_expression_skips_the_call_where_cheap_detectors_settle_it():
    reader = Reader()
    rule = PassFail(expression=AnyOf((question("x"), EMPTY, question("y"))))
    assert verdicts(rule, "", "x- y+", "x+ y+", reader=reader) == ["fail", "fail", "pass"]
    assert len(reader.prompts) == 0 + 1 + 2


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("metric", [PassFail, Prefer])
def test_skipping_calls_never_changes_a_verdict(metric, seed):
    chance = random.Random(seed)
    leaves = [question("x"), question("y"), Detector("text.length", below=3)]

    def tree(depth):
        if not depth:
            return chance.choice(leaves)
        both = tree(depth - 1), tree(chance.randrange(depth))
        return chance.choice([AnyOf(both), AllOf(both), Not(both[0]), Vote(both, (2, 1), 2)])

    outputs = [f"x{x} y{y}{pad}" for x in "+-" for y in "+-" for pad in ("", " and then more")]
    outputs = list(itertools.product(outputs, repeat=1 + (metric is Prefer)))
    rule = metric(expression=tree(3))
    whole = Batch([Case("q", o) for o in outputs], range(len(outputs)), None, Reader()).bench
    assert [j.verdict for j in judge(rule, *outputs)] == rule.verdicts(whole)


def member(name):
    return rubric(card(name))


def test_a_panel_takes_the_weighted_majority_of_those_who_speak():
    panel = Panel((member("x"), member("y"), member("z")))
    outputs = ["x+ y+ z-", "x+ y- z-", "x+", "x+ y-", "none", "x+ y+ z?", "x+ y- z?"]
    expected = ["pass", "fail", "pass", "abstain", "abstain", "pass", "error"]
    assert verdicts(panel, *outputs) == expected
    assert verdicts(Panel(panel.of, (3, 1, 1)), "x+ y- z-") == ["pass"]


def test_a_panel_asks_its_free_members_first_and_stops_at_a_majority():
    reader = Reader()
    panel = Panel((member("x"), member("y"), PassFail(expression=EMPTY)))
    assert verdicts(panel, "x+ y+", reader=reader) == ["pass"]
    assert len(reader.prompts) == 1


def test_panels_grade_and_compare():
    def panel(holds):
        return Panel(tuple(rubric(card(name), holds=holds) for name in "xyz"), (2, 1, 1))

    assert verdicts(panel("graded"), "x+ y- z+") == [0.75]
    pairs = [("x+ y- z+", "x- y+ z+"), ("x+ y- z-", "x- y+ z+")]
    assert verdicts(panel("pairwise"), *pairs) == ["a", "tie"]


def test_nested_rules_survive_their_file_and_take_a_model_throughout():
    prompt = Prompt(text="{output}?", answers=Answers({"OK": "pass", "BAD": "fail"}), model="m")
    inner = rubric(card("x", meets=("a",)), card("e", detector=question("y")), buffer=Buffer())
    rule = Panel((prompt, Panel((inner, PassFail(expression=question("z"))))))
    criterion = Standard().with_rule(rule)
    assert Criterion.from_toml(criterion.to_toml()).hash == criterion.hash
    assert with_models(rule, {"m": "other"}).needs.models == ("other",)
