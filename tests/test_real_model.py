"""End to end against a real server, which `scripts/with-model` starts.

The smallest model judges no better than a coin, so nothing here is about a verdict being right.
"""

import os

import pytest
from scripted import save_csv

import gaugeblock as gb

MODEL = os.environ.get("GAUGEBLOCK_TEST_MODEL")
pytestmark = pytest.mark.skipif(not MODEL, reason="GAUGEBLOCK_TEST_MODEL names no model")


def sums(count):
    return [
        {"input": f"What is {n} + 1?", "output": f"It is {n + 1 + n % 2 * 7}.", "label": n % 2 == 0}
        for n in range(count)
    ]


def test_a_prompt_is_installed_evolved_and_never_paid_for_twice(
    cli, tmp_path, prompt_file, project
):
    file = save_csv(tmp_path / "sums.csv", sums(8))
    judge = prompt_file("Question: {question}\nAnswer: {answer}\nIs the answer right?")
    evolve = ("evolve", file, "--from", judge, "--method", "autocalibrate", "--model", MODEL)
    code, first = cli(*evolve, "--json")
    assert code == 0, first
    assert first["version"] == "v1"
    assert first["cost"]["calls"] > 8 + 6
    assert first["cost"]["input_tokens"] > first["cost"]["calls"] * 50
    assert any(line.startswith("draft") for line in project.show(first["candidate"]).search)
    code, again = cli(*evolve, "--json", "--max-calls", "0")
    assert (code, again["candidate"]) == (0, first["candidate"])


def test_a_rubric_is_marked_on_token_probabilities(project, prompt_file):
    text = (
        '[rule]\nkind = "rubric"\nholds = "graded"\ncards = [{name = "a", text = "It is right."}]'
    )
    scored = project.score(sums(4), criterion=prompt_file(text, "rubric.toml"), model=MODEL)
    assert scored.counts.ok == 4
    assert all(0 < row.verdict < 1 for row in scored.rows)


def test_a_model_that_the_server_lacks_fails_at_once(project, prompt_file):
    with pytest.raises(gb.ModelError, match="absent"):
        project.score(sums(4), criterion=prompt_file("Is it right?"), model="ollama/absent")
