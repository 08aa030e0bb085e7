import json

import pytest
from rulers import DOUBTFUL, GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

import gaugeblock as gb

dspy = pytest.importorskip("dspy")
from dspy.utils import DummyLM  # noqa: E402

from gaugeblock.integrations.dspy import Metric  # noqa: E402


def examples(*questions, **fields):
    return [dspy.Example(question=q, **fields).with_inputs("question") for q in questions]


def echo(question):
    return dspy.Prediction(reasoning=REFUSAL, answer=question)


def test_evaluate_scores_and_announces_what_had_no_verdict(criterion, judge, caplog):
    metric = Metric(criterion("prompt"), model=MODEL)
    devset = examples(GOOD, REFUSAL, GARBLED, DOUBTFUL)
    result = dspy.Evaluate(devset=devset, metric=metric, num_threads=4)(echo)
    scores = [score for *_, score in result.results]
    assert [(s.score, s.status) for s in scores] == [
        (1, "ok"),
        (0, "ok"),
        (0, "error"),
        (0, "abstain"),
    ]
    assert {score.criterion for score in scores} == {metric.scorer.hash}
    assert "could not score" in scores[2].feedback
    assert "no verdict on 2 of" in caplog.text


@pytest.mark.parametrize("threads", [1, 4])
def test_an_outage_stops_evaluate_rather_than_score_zero(criterion, judge, threads):
    metric = Metric(criterion("prompt"), model=MODEL)
    with pytest.raises(gb.Halt, match="quota"):
        dspy.Evaluate(devset=examples(GOOD, OUTAGE), metric=metric, num_threads=threads)(echo)


def test_fields_are_found_or_named_and_never_guessed(criterion, judge):
    [example] = examples("Where?", reference="Soon", tone="warm")
    made = dspy.Prediction(context=["One."], title="Hello", answer=GOOD, reference="Forged")
    with pytest.raises(gb.Halt, match="`output=`"):
        Metric(criterion("sourced"), model=MODEL)(example, made)
    assert Metric(criterion("sourced"), model=MODEL, output="answer")(example, made).score == 1
    assert f"<Where?> given <One.> wanting <Soon> in <warm> said <{GOOD}>" in judge.prompts[0]


def test_bootstrapping_keeps_only_what_passed(criterion):
    optimiser = dspy.BootstrapFewShot(metric=Metric(criterion("grades")), max_labeled_demos=0)
    with dspy.context(lm=DummyLM({"first": {"answer": REFUSAL}, "second": {"answer": GOOD}})):
        best = optimiser.compile(
            dspy.Predict("question -> answer"), trainset=examples("first", "second")
        )
    assert [demo.answer for demo in best.demos] == [GOOD]


def optimise(metric, server, before=REFUSAL):
    """The task model improves only if reflection was told what fired."""
    judging = server.answer

    def answer(prompt, body):
        if body["model"] == "reflector":
            advice = "Never refuse." if "text.refusal" in prompt else "Go on."
            return json.dumps({"new_instruction": advice})
        if body["model"] == "judge":
            return judging(prompt)
        reply = GOOD if "Never refuse." in str(body["messages"]) else before
        return json.dumps({"answer": reply})

    server.answer = answer
    reach = {"api_base": f"{server.url}/v1", "model_type": "chat", "cache": False}
    task, reflector = (dspy.LM(f"openai/{name}", **reach) for name in ("task", "reflector"))
    optimiser = dspy.GEPA(metric, max_metric_calls=12, reflection_lm=reflector, track_stats=True)
    with dspy.context(lm=task, adapter=dspy.JSONAdapter()):
        return optimiser.compile(dspy.Predict("question -> answer"), trainset=examples(*"ABC"))


def test_gepa_learns_from_the_feedback(criterion, judge):
    best = optimise(Metric(criterion("refusals")), judge)
    assert best.signature.instructions == "Never refuse."
    assert best.detailed_results.val_aggregate_scores == [0, 1]


def test_an_outage_stops_gepa(criterion, judge):
    with pytest.raises(gb.Halt, match="quota"):
        optimise(Metric(criterion("prompt"), model=MODEL), judge, before=OUTAGE)
