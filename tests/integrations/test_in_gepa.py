import pytest
from rulers import GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

import gaugeblock as gb

gepa = pytest.importorskip("gepa")
from gaugeblock.integrations.gepa import Evaluator  # noqa: E402


def optimise(evaluator, inputs):
    """The task model echoes its input until reflection has been told why that failed."""

    def task(messages):
        return GOOD if "Never refuse." in messages[0]["content"] else messages[1]["content"]

    return gepa.optimize(
        {"system": "Answer."},
        trainset=[{"input": text} for text in inputs],
        task_lm=task,
        evaluator=evaluator,
        reflection_lm=lambda prompt: "Never refuse." if "scripted to fail" in prompt else "Go on.",
        max_metric_calls=12,
    )


def test_it_learns_from_the_feedback_and_records_what_was_scored_by_which_ruler(criterion, judge):
    evaluator = Evaluator(criterion("prompt"), model=MODEL)
    result = optimise(evaluator, [GOOD, REFUSAL, GARBLED])
    assert result.best_candidate == {"system": "Never refuse."}
    assert result.val_aggregate_scores == pytest.approx([1 / 3, 1])
    scored = f"scored by prompt-{evaluator.scorer.hash[:8]}"
    assert result.val_aggregate_subscores == [{scored: pytest.approx(2 / 3)}, {scored: 1}]


def test_an_outage_stops_it(criterion, judge):
    with pytest.raises(gb.SuspendedError):
        optimise(Evaluator(criterion("prompt"), model=MODEL), [GOOD, OUTAGE])


def test_the_answer_and_additional_context_are_columns(criterion, judge):
    others = {"context": "One.", "tone": "warm"}
    data = {"input": "Where?", "answer": "Soon", "additional_context": others}
    assert Evaluator(criterion("sourced"), model=MODEL)(data, GOOD).score == 1
    assert "<Where?> given <One.> wanting <Soon> in <warm>" in judge.prompts[0]
