"""Past a limit comes a quick refusal; at it, the command works. Both under a memory cap."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

import gaugeblock as gb
from gaugeblock.rules import Criterion, Detector, Not, PassFail

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

LEAF = '{kind = "detector", check = "text.empty", at_least = 1}'
COLUMN = '{kind = "column", name = "judge.x", holds = "pass_fail"}'
ROLE = '[roles.a]\nrun = "a.md"\ntasks = "t.csv"\noutcome = "a.py:b"\n'
CAPPED = """
import json, resource, sys, time
import gaugeblock as gb
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
project, rows = gb.open("project"), [{"input": "Why?", "output": "", "judge.x": 0}]
uses = {
    "criterion": lambda name: project.score(rows, criterion=name).rows[0].verdict,
    "config": project.coevolve,
    "detector": lambda name: project.evolve(rows, detectors=[name]),
}
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        outcome = uses[name.partition("-")[0]](name)
    except gb.GaugeblockError as error:
        outcome = error.cause
    print(json.dumps([name, [outcome, time.process_time() - start]]))
"""


def metric(expression):
    return f'rule = {{kind = "pass_fail", expression = {expression}}}'


def nested(depth, inside=LEAF, kind="any"):
    return f'{{kind = "{kind}", of = [' * depth + inside + "]}" * depth


def wide(count, part=LEAF, kind="any"):
    return nested(1, ", ".join([part] * count), kind)


def rubric(count):
    cards = (f'{{name = "c{n}", text = "t", detector = {LEAF}}}' for n in range(count))
    return f'rule = {{kind = "rubric", cards = [{", ".join(cards)}]}}'


FILES = {
    "criterion-large.toml": ("#" * 16_000_001, "larger than 16 MB"),
    "criterion-large.py": ("a;" * 500_001, "larger than 1 MB"),
    "criterion-endless.md": (None, "larger than 1 MB"),
    "criterion-long.md": ("word " * 40_001, "200,000 characters"),
    "criterion-repeats.md": ("{output}" * 201, "200 placeholders"),
    "criterion-tables.toml": ("".join(f"[t{n}]\n" for n in range(200_001)), "200,000 keys"),
    "criterion-key.toml": ("a." * 100_000 + "a = 1", "100 deep"),
    "criterion-lists.toml": ("a = " + "[" * 100_000, "100 deep"),
    "criterion-quotes.toml": ('a = """' + '\\"""' * 100_000, "Unterminated"),
    "criterion-deep.toml": (metric(nested(31)), "32 deep"),
    "criterion-deepest.toml": (metric(nested(30)), "fail"),
    "criterion-panels.toml": (f"rule = {nested(32, COLUMN, 'panel')}", "32 deep"),
    "criterion-most-panels.toml": (f"rule = {nested(31, COLUMN, 'panel')}", "fail"),
    "criterion-wide.toml": (metric(wide(2000)), "2,000 parts"),
    "criterion-widest.toml": (metric(wide(1999)), "fail"),
    "criterion-members.toml": (f"rule = {wide(100, COLUMN, 'panel')}", "100 rules"),
    "criterion-most-members.toml": (f"rule = {wide(99, COLUMN, 'panel')}", "fail"),
    "criterion-cards.toml": (rubric(501), "500 cards"),
    "criterion-most-cards.toml": (rubric(500), "fail"),
    "criterion-calls.toml": (
        "rule = " + wide(11, '{kind = "prompt", text = "?", samples = 100}', "panel"),
        "1,000 model calls",
    ),
    "criterion-patient.toml": (f"scope.time_budget = 61\n{metric(LEAF)}", "<= 60"),
    "criterion-sum.py": ("CHECKS = {'a': ['x']}\nx = 1" + "+1" * 500, "100 deep"),
    "detector-large.py": ("a;" * 500_001, "larger than 1 MB"),
    "config-key.toml": ("a." * 100_000 + "a = 1", "100 deep"),
    "config-budget.toml": (f"budget = {10**400}\n{ROLE}", "<= 10000000"),
    "config-batch.toml": (f"search.batch = 10001\n{ROLE}", "<= 10000"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (text, _) in FILES.items():
        if text is None:
            (folder / name).symlink_to("/dev/zero")
        else:
            (folder / name).write_text(text)
    command = [sys.executable, "-c", CAPPED, *FILES]
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=one_thread, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_refused_past_a_limit_and_judges_at_it(outcomes, name):
    (outcome, seconds), expected = outcomes[name], FILES[name][1]
    assert outcome == "fail" if expected == "fail" else expected in outcome
    assert seconds < 5


def test_a_criterion_that_could_not_be_read_back_is_never_stored(project):
    rule = PassFail(expression=Detector("text.empty", 1.0))
    for _ in range(40):
        rule = replace(rule, expression=Not(rule.expression))
    project.add([{"input": "Why?", "output": text, "label": bool(text)} for text in ("", "So.")])
    with pytest.raises(gb.CriterionError, match="32 deep"):
        project.challenge(Criterion(rule=rule))
    assert project.status().version is None
