"""The examples, as shipped, against a scripted model. This shows plumbing, never quality."""

import json
import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
CAREFULLY = "Check every step."


def anchors(example):
    return list(map(json.loads, (EXAMPLES / example / "anchors.jsonl").read_bytes().splitlines()))


def scripted(example):
    """Its evaluator accepts everything, and knows the labels once an edit tells it to take care."""
    labels = {row["output"]: row["label"] for row in anchors(example)}

    def model(prompt):
        if "You are improving a workspace" in prompt:
            path, text = re.findall(r"FILE: (\w+er\.md)\n```\n(.*?)\n```", prompt, re.S)[-1]
            return f"FILE: {path}\n```\n{CAREFULLY}\n{text}\n```"
        if not (judged := re.search(r"<(code|abstract|proof)>\n(.*)\n</\1>", prompt, re.S)):
            return "```python\ndef median(numbers):\n    return 2 if len(numbers) % 2 else 2.5\n```"
        label = labels.get(judged[2]) if CAREFULLY in prompt else None
        if example == "prover":
            return str(7 if label is None else label)
        return "NO" if label == "fail" else "YES"

    return model


def run(project, example):
    result = project.coevolve(EXAMPLES / example / "coevolve.toml", model=scripted(example))
    [versions] = result.evaluators.values()
    assert [(v.version, v.evidence) for v in versions] == [("v1", None), ("v2", "sealed")]
    assert versions[0].anchor_score < versions[1].anchor_score == 1
    assert result.work.erased > 0 == result.work.unjudged
    return result


@pytest.mark.sandbox
def test_the_coder_is_reported_on_its_hidden_tests(project):
    tested = run(project, "coder").generalist.test["coder"]
    assert (tested.evidence, tested.rate.estimate) == ("outcome", 1 / 4)


def test_the_writers_reviewer_gets_an_adversarial_pool(project):
    assert any(one.pooled.get("reviewer") for one in run(project, "writer").checkpoints)


def test_the_prover_is_graded_out_of_seven(project):
    assert run(project, "prover").generalist.test["prover"].evidence == "internal"


def test_the_coders_anchors_are_labelled_by_their_tests():
    passes = runpy.run_path(str(EXAMPLES / "coder/hidden_tests.py"))["passes"]
    for row in anchors("coder"):
        try:
            is_right = passes(row, row["output"])
        except IndexError:
            is_right = False
        assert is_right == (row["label"] == "pass"), row["input"]


@pytest.mark.sandbox
def test_the_demo_replaces_its_reviewer_and_improves_its_coder(cli):
    code, result = cli("demo", "coevolve", "--json")
    assert (code, result["before"]) == (0, pytest.approx(8 / 33))
    assert result["after"] > result["before"]
    assert "python.fails_examples" in " ".join(result["rule"])
