"""The example workflow's own shell steps, on a repository that stands for a pull request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from rulers import GOOD, REFUSAL
from scripted import save_csv

EXAMPLE = Path(__file__).parents[2] / "examples/github-actions/evals.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_it_is_a_valid_workflow():
    subprocess.run(["actionlint", EXAMPLE], check=True)


@pytest.mark.parametrize(
    ("refusals", "is_laxer", "code"),
    [(5, False, 0), (25, False, 1), (10, True, 1)],
    ids=["better", "worse", "laxer"],
)
def test_it_stops_a_worse_system_and_a_moved_ruler(
    project, criterion, tmp_path, refusals, is_laxer, code
):
    workflow, repository = yaml.safe_load(EXAMPLE.read_bytes()), tmp_path / "repository"
    ruler, outputs = (repository / workflow["env"][name] for name in ("CRITERION", "OUTPUTS"))
    ruler.parent.mkdir(parents=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environ = workflow["env"] | {"PATH": path, "RUNNER_TEMP": str(tmp_path)}

    def shell(script):
        command = ["bash", "-ec", script]
        return subprocess.run(command, cwd=repository, env=environ, capture_output=True, text=True)

    rule = criterion("refusals")
    for count, is_lax in ((10, False), (refusals, is_laxer)):
        if is_lax:
            rule.write_text(rule.read_text().replace("text.refusal", "text.empty"))
        project.export(rule, output=ruler)
        rows = [{"input": f"Q{n}", "output": REFUSAL if n < count else GOOD} for n in range(40)]
        save_csv(outputs, rows, ("input", "output"))
        commit = "git -c user.name=test -c user.email=test@example.com commit -m change"
        shell(f"git init; git add .; {commit}").check_returncode()

    _install, score, compare = (s["run"] for s in workflow["jobs"]["gate"]["steps"] if "run" in s)
    shell(score).check_returncode()
    assert len((tmp_path / "scores.jsonl").read_bytes().splitlines()) == 40
    compared = shell(compare)
    assert (compared.returncode, "Traceback" in compared.stderr) == (code, False), compared.stdout
