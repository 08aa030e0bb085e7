import pytest
from rulers import DOUBTFUL, GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

mlflow = pytest.importorskip("mlflow")
from gaugeblock.integrations.mlflow import scorer  # noqa: E402


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    mlflow.set_tracking_uri(tmp_path / "runs")
    mlflow.set_experiment("replies")


def evaluate(scorers, *outputs):
    data = [{"inputs": {"question": "Where?"}, "outputs": output} for output in outputs]
    return mlflow.genai.evaluate(data=data, scorers=scorers)


def test_rows_without_a_verdict_are_errors_that_are_counted(criterion, judge):
    by = scorer(criterion("prompt"), model=MODEL)
    result = evaluate([by], GOOD, REFUSAL, GARBLED, DOUBTFUL)
    assert result.metrics == {f"{by.name}/mean": 0.5, f"{by.name}/error_count": 2}
    assert evaluate([by], OUTAGE).metrics == {f"{by.name}/error_count": 1}


def test_two_rulers_share_neither_a_mean_nor_a_digest(criterion, judge):
    path = criterion("prompt")
    scorers = [scorer(path, model=model) for model in (MODEL, "openai/other")]
    result = evaluate(scorers, GOOD)
    assert len(result.metrics) == 2
    [trace] = mlflow.search_traces(run_id=result.run_id, return_type="list")
    recorded = [assessment.metadata for assessment in trace.info.assessments]
    assert {one["gaugeblock.criterion"] for one in recorded} == {by.criterion for by in scorers}
    assert len({one["mlflow.assessment.scorerDigest"] for one in recorded}) == 2


def test_a_grade_passes_only_against_a_bar(criterion):
    grade, flag = scorer(criterion("grades")), scorer(criterion("grades"), pass_at=4)
    metrics = evaluate([grade, flag], GOOD, REFUSAL).metrics
    assert metrics == {f"{grade.name}/mean": 3, f"{flag.name}/mean": 0.5}
    assert evaluate([flag], GOOD).passed
    assert not evaluate([grade], REFUSAL).passed


def test_expectations_and_retrieved_passages_are_columns(criterion, judge):
    @mlflow.trace(span_type="RETRIEVER")
    def retrieve():
        return [{"page_content": "One."}]

    @mlflow.trace
    def answer(question):
        retrieve()
        return {"choices": [{"message": {"role": "assistant", "content": GOOD}}]}

    expected = {"expected_response": "Soon", "tone": "warm"}
    data = [{"inputs": {"question": "Where?"}, "expectations": expected}]
    mlflow.genai.evaluate(data, [scorer(criterion("sourced"), model=MODEL)], answer)
    assert f"<Where?> given <One.> wanting <Soon> in <warm> said <{GOOD}>" in judge.prompts[0]
