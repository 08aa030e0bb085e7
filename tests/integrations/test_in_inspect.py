import subprocess
import sys

import pytest
from rulers import DOUBTFUL, GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

import gaugeblock as gb

inspect_ai = pytest.importorskip("inspect_ai")
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput  # noqa: E402
from inspect_ai.solver import solver  # noqa: E402

from gaugeblock.integrations.inspect import scorer  # noqa: E402


@solver
def echo():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("mockllm/model", state.input_text)
        return state

    return solve


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path / "logs"))
    monkeypatch.setenv("INSPECT_DISPLAY", "none")


def task(by, *inputs, **fields):
    samples = [Sample(text, id=at, **fields) for at, text in enumerate(inputs, 1)]
    return inspect_ai.Task(samples, solver=echo(), scorer=by, model="mockllm/model")


def rescore(log, *arguments):
    command = ["score", log.location, "--action", "overwrite", "--overwrite", *arguments]
    main = [sys.executable, "-m", "inspect_ai._cli.main"]
    return subprocess.run([*main, *command], capture_output=True, text=True)


def test_samples_without_a_verdict_are_unscored_in_the_log_and_when_read_back(criterion, judge):
    loaded = gb.load(criterion("prompt"), model=MODEL)
    [log] = inspect_ai.eval(task(scorer(loaded), GOOD, REFUSAL, GARBLED, DOUBTFUL))
    log = read_eval_log(log.location)
    result, scores = log.results.scores[0], [sample.scores["gaugeblock"] for sample in log.samples]
    assert (result.metrics["mean"].value, result.unscored_samples) == (0.5, 2)
    assert [score.reason for score in scores] == [None, None, "grader_failed", "abstained"]
    assert {score.metadata["criterion"] for score in scores} == {loaded.hash}
    counts = gb.open("none").score(log.location, criterion="column:gaugeblock").counts
    assert counts.ok == 2


def test_an_outage_is_a_samples_error_and_a_retry_cannot_mix_two_rulers(criterion, judge, tmp_path):
    path = criterion("prompt")

    def run():
        tasks = task(scorer(path, model=MODEL), GOOD, OUTAGE)
        options = {"retry_attempts": 1, "retry_wait": 0.01, "max_samples": 1}
        return read_eval_log(
            inspect_ai.eval_set(tasks, str(tmp_path / "set"), **options)[1][0].location
        )

    stopped = run()
    assert stopped.status == "error"
    assert "quota" in stopped.samples[1].error.message
    assert not stopped.samples[1].scores
    judge.answer = lambda prompt, body: '{"verdict": "fail"}'
    path.write_text(path.read_text().replace("helpful", "polite"))
    assert "different criteria" in run().error.message


def test_the_target_and_metadata_are_columns(criterion, judge):
    metadata = {"context": "One.", "tone": "warm", "reference": "Not the target"}
    fields = {"target": "Soon", "metadata": metadata}
    inspect_ai.eval(task(scorer(criterion("sourced"), model=MODEL), GOOD, **fields))
    assert f"<{GOOD}> given <One.> wanting <Soon> in <warm> said <{GOOD}>" in judge.prompts[0]


def test_inspect_score_rebuilds_the_same_ruler_or_refuses(criterion, judge):
    path = criterion("prompt")
    [log] = inspect_ai.eval(task(scorer(path, model=MODEL), GOOD, REFUSAL), score=False)
    assert not judge.prompts
    run = rescore(log)
    assert run.returncode == 0, run.stdout + run.stderr
    assert read_eval_log(log.location).results.scores[0].metrics["mean"].value == 0.5

    path.write_text(criterion("grades").read_text())
    refused = rescore(log)
    assert refused.returncode != 0
    assert "no longer the criterion" in " ".join((refused.stdout + refused.stderr).split())
    assert rescore(log, "--scorer", "gaugeblock", "-S", f"path={path}").returncode == 0
    assert read_eval_log(log.location).results.scores[0].metrics["mean"].value == 3
