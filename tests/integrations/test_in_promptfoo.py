import json
import shutil
import subprocess
import sys

import pytest
from rulers import DOUBTFUL, GARBLED, GOOD, MODEL, OUTAGE, REFUSAL

import gaugeblock as gb

pytestmark = pytest.mark.skipif(not shutil.which("promptfoo"), reason="promptfoo is not installed")


def test_what_has_no_verdict_is_an_error_even_if_negated(criterion, judge, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTFOO_PYTHON", sys.executable)
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path))
    for name, option in {"prompt": f"model={MODEL!r}", "grades": "pass_at=4"}.items():
        (tmp_path / f"{name}.py").write_text(
            "from gaugeblock.integrations.promptfoo import Assertion\n"
            f"get_transform = Assertion({criterion(name).name!r}, {option})\n"
        )

    def case(text, name="prompt", type="javascript"):
        check = {"type": type, "transform": f"file://{name}.py", "value": "output"}
        return {"vars": {"text": text}, "assert": [check]}

    tests = [case(GOOD), case(REFUSAL), case(REFUSAL, "grades"), case(GARBLED), case(OUTAGE)]
    tests.append(case(DOUBTFUL, type="not-javascript"))
    config = {"prompts": ["Say: {{text}}"], "providers": ["echo"], "tests": tests}
    (tmp_path / "promptfooconfig.json").write_text(json.dumps(config))
    assert subprocess.run(["promptfoo", "eval", "-o", "out.json"], cwd=tmp_path).returncode == 100

    results = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [results["stats"][n] for n in ("successes", "failures", "errors")] == [1, 2, 3]
    rows = sorted(results["results"], key=lambda row: row["testIdx"])
    prompt, grades = gb.load(criterion("prompt"), model=MODEL), gb.load(criterion("grades"))
    assert [(row["success"], row["score"], row["namedScores"]) for row in rows[:3]] == [
        (True, 1, {f"prompt-{prompt.hash[:8]}": 1}),
        (False, 0, {f"prompt-{prompt.hash[:8]}": 0}),
        (False, 0, {f"grades-{grades.hash[:8]}": 1}),
    ]
    assert "text.refusal" in rows[2]["gradingResult"]["reason"]
    assert "quota" in rows[4]["error"]
    assert f"Say: {GOOD} <Say: {GOOD}>" in "".join(judge.prompts)
