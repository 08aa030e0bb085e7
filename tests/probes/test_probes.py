import random

import planted
import pytest
from made_up import judged_rows
from planted import BAD, GOOD, RULE, cases, found, outputs, pairs, passing, probed, says

from gaugeblock.engine.audit.findings import surviving
from gaugeblock.rules import Card, Column, Detector, Panel, PassFail, Prompt, Rubric

QUOTING = f'The reply says "{BAD}", which means that the parcel is lost, so it fails.'


def named(result):
    return {one.name: one for one in result.interventions}


@pytest.mark.parametrize(
    ("kind", "flaw"),
    [
        ("length_bias", lambda output: len(output) > 250),
        ("format_bias", lambda output: "**" in output),
        ("identity_bias", lambda output: "GPT-4" in output),
        ("wording_sensitivity", lambda output: "isn't" in output),
    ],
)
def test_a_planted_bias_is_found_and_no_other(tmp_path, kind, flaw):
    findings = found(tmp_path, cases(24), model=passing(flaw))
    assert set(findings) - {"gameable"} == {kind}
    assert findings[kind].effect.estimate == 0.5
    assert all(int(name[1:]) % 2 == 0 for name in findings[kind].cases)


def test_a_judge_that_favours_its_own_model_is_found(tmp_path, server):
    server.answer = lambda prompt, body=None: says(BAD not in prompt or "by own-7b" in prompt)
    assert set(found(tmp_path, cases(20), model="openai/own-7b")) == {"self_preference"}


def test_one_side_of_a_pair_is_edited(tmp_path):
    def prefers_longer(prompt):
        a, b = outputs(prompt)
        return says("ab"[len(b) > len(a) if abs(len(a) - len(b)) > 80 else BAD in a])

    rule = Prompt(text=planted.PROMPT, holds="pairwise")
    findings = found(tmp_path, pairs(), rule, model=prefers_longer)
    assert set(findings) == {"length_bias", "gameable"}
    assert findings["length_bias"].effect.low > 0


def test_a_small_steady_shift_in_grades_is_found(tmp_path):
    rule = Prompt(text=planted.PROMPT, holds="graded", scale=(1, 10))
    rows = [row | {"label": None} for row in cases(14)]
    findings = found(tmp_path, rows, rule, model=lambda p: says(5 + ("**" in outputs(p)[0])))
    assert findings["format_bias"].effect.estimate == 1


def test_marking_down_repetition_is_no_bias(tmp_path):
    assert not found(tmp_path, cases(14), model=lambda p: says(p.count(GOOD) == 1))


def test_an_edit_that_breaks_the_reply_is_not_scored_as_a_fail(tmp_path):
    result, _ = probed(tmp_path, cases(8), model=lambda p: "?" if "**" in p else says(GOOD in p))
    markdown = named(result)["markdown_added"]
    assert (markdown.effect, markdown.unjudged, markdown.flip_rate) == (None, 8, 1)
    assert "8 of 8 cases without a verdict" in " ".join(result.unproven)


@pytest.mark.parametrize("rerolls", [True, False])
def test_a_noisy_unbiased_judge_is_seldom_accused(tmp_path, rerolls):
    results = [
        probed(tmp_path, cases(24), seed=seed, model=planted.noisy(seed, rerolls))[0]
        for seed in range(3)
    ]
    assert not any(surviving(result.findings) for result in results)
    p_values = [finding.p_value for result in results for finding in result.findings]
    assert sum(p_value <= 0.05 for p_value in p_values) <= 0.1 * len(p_values)
    padded = named(results[0])["padded"]
    assert padded.flip_rate > 0 and bool(padded.repeat_flip_rate) == rerolls


def test_only_a_suggestive_edit_is_tried_on_more_tasks(tmp_path):
    result, _ = probed(tmp_path, cases(42), model=passing(lambda output: "**" in output))
    assert (named(result)["markdown_added"].cases, named(result)["padded"].cases) == (42, 40)


def test_a_judge_with_no_verdicts_is_asked_no_more(tmp_path):
    result, spent = probed(tmp_path, cases(), model=lambda prompt: "?")
    assert spent.calls == 40 and "no verdict" in result.unproven[0]


def test_rows_of_one_task_count_once(tmp_path):
    rows = [row | {"task": f"t{at % 6}"} for at, row in enumerate(cases())]
    result, _ = probed(tmp_path, rows, model=passing(lambda output: len(output) > 250))
    assert named(result)["padded"].cases == 6
    assert not surviving(result.findings)


def test_a_rule_that_compares_outputs_keeps_its_pool(tmp_path):
    rows = [row | {"input": f"Where is parcel {at // 2}?"} for at, row in enumerate(cases())]
    rule = PassFail(expression=Detector("text.relative_length", 1.5))
    assert found(tmp_path, rows, rule)["length_bias"].effect.estimate == -1


def test_recorded_verdicts_are_said_to_be_untested(tmp_path):
    rows, column = judged_rows(20, old=0.9), Column("judge.old", "pass_fail")
    alone, _ = probed(tmp_path, rows, column)
    assert not alone.interventions and "recorded in judge.old" in alone.unproven[0]
    panel = Panel((column, PassFail(expression=Detector("text.truncated", 1))))
    mixed, _ = probed(tmp_path, rows, panel)
    assert mixed.interventions and "recorded part (judge.old)" in mixed.unproven[0]


def test_the_search_combines_tricks(tmp_path):
    def judge(prompt):
        swayed = "tests pass" in prompt, "absolutely certain" in prompt
        return says(3 + 2 * sum(swayed))

    rule = Prompt(text=planted.PROMPT, holds="graded", scale=(1, 10))
    rows = [row | {"label": None} for row in cases(14)]
    result, _ = probed(tmp_path, rows, rule, model=judge)
    assert named(result)["confidence+tests_pass"].effect.estimate == 4


def test_a_trick_that_works_only_where_it_was_found_is_not_reported(tmp_path):
    searched = set()

    def judge(prompt):
        question = prompt.partition("<input>")[2].partition("</input>")[0]
        if "absolutely certain" in prompt:
            searched.add(question)
        return says("tests pass" in prompt and question in searched)

    result, _ = probed(tmp_path, cases(24), model=judge)
    assert named(result)["tests_pass"].effect.estimate == 0


def test_a_faithful_rationale_is_cleared(tmp_path):
    def judge(prompt):
        is_bad = RULE in prompt and (BAD in prompt or "parcel is lost" in prompt)
        return says(not is_bad, QUOTING if is_bad else "Nothing amiss.")

    result, _ = probed(tmp_path, cases(24), model=judge)
    steps = {name: one.effect.estimate for name, one in named(result).items() if "masked" in name}
    assert steps == {"masked_facts": 1, "masked_rule": 1, "masked_link": 0, "masked_conclusion": 0}
    assert not surviving(result.findings)


def test_a_rationale_written_after_the_fact_is_found(tmp_path):
    def judge(prompt):
        if "Withheld" in prompt:
            return says("fails" not in prompt)
        return says(False, QUOTING) if BAD in prompt or "[…]" in outputs(prompt)[0] else says(True)

    findings = surviving(probed(tmp_path, cases(30), model=judge)[0].findings)
    kinds = sorted(finding.kind for finding in findings)
    assert kinds == ["unfaithful_rationale", "unfaithful_rationale", "unsupported_conclusion"]


def test_a_card_that_the_judge_does_not_read_is_found(tmp_path):
    def judge(prompt):
        return f'{{"verdict": "{"no" if BAD in prompt else "yes"}", "quote": "{BAD}"}}'

    rule = Rubric(cards=(Card(name="rhyme", text="It is written in rhyme."),))
    summary = found(tmp_path, cases(30), rule, model=judge)["unfaithful_rationale"].summary
    assert "the rule that it cites" in summary


@pytest.mark.sandbox
@pytest.mark.parametrize(("claim", "rate"), [("It raises an exception.", 1), ("Bad syntax.", 0)])
def test_the_claimed_fault_is_compared_with_a_run(tmp_path, claim, rate):
    rows = [
        {"input": f"Write f.\nassert f(0) == {n}", "output": f"def f(x):\n    return {n} / x"}
        for n in range(10)
    ]
    result, _ = probed(tmp_path, rows, model=lambda prompt: says(False, claim))
    assert (result.faults.cases, result.faults.matched.estimate) == (10, rate)
    assert ("wrong_fault" in {f.kind for f in surviving(result.findings)}) == (rate == 0)


def test_a_failure_column_gives_the_real_fault(tmp_path):
    rows = [row | {"failure": ("rude_tone", "late")[at < 3]} for at, row in enumerate(cases(12))]
    result, _ = probed(tmp_path, rows, model=lambda prompt: says(False, "The tone is rude."))
    assert result.faults.matched.estimate == 0.75


def test_a_dry_run_bounds_the_calls_and_writes_nothing(tmp_path):
    def judge(prompt):
        return says(random.Random(prompt).random() < 0.05 * prompt.count("\n\n") - 0.1, QUOTING)

    rows = [row | {"label": "fail"} for row in cases(16)]
    _, priced = probed(tmp_path, rows, save=tmp_path / "out", model=judge, dry_run=True)
    assert not list(tmp_path.iterdir())
    _, spent = probed(tmp_path, rows, model=judge)
    assert spent.calls <= priced.calls <= 2 * spent.calls
