"""A small seeded sample of each fault in benchmarks/faults.py."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pytest
import scripted
from made_up import write
from task_sets.test_level_runs import CONFIG as LEVELS

from gaugeblock.engine.workspace import Workspace

BENCHMARK = Path(__file__).parents[2] / "benchmarks/faults.py"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, /proc and prlimit")


def disturbed(options):
    command = [sys.executable, BENCHMARK, *options.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stdout


@pytest.mark.parametrize(
    ("options", "signs"),
    [
        ("kill --count 9 --jobs return page accel", ["labels acknowledged by the page"]),
        (
            "disk --count 6 --jobs return score-model",
            ["stopped by ENOSPC", "stopped by RLIMIT_FSIZE"],
        ),
        ("ctrl-c --count 3 --jobs score-model", ["waited for calls in flight"]),
        ("storm --count 1 --jobs score-model", ["failed requests"]),
        ("pairs --count 2 --jobs score-model+score-model add-old+add-more", ["replies paid for"]),
    ],
    ids=["kill", "disk", "ctrl-c", "storm", "pairs"],
)
def test_nothing_is_lost_or_doubled(options, signs):
    tally, printed = disturbed(options)
    assert not tally["failed"], printed
    assert any(map(tally.get, signs)), "The fault never struck."


def test_the_harness_finds_a_missing_transaction():
    tally, printed = disturbed("kill --count 6 --jobs return --no-transactions")
    assert tally["failed"] and "belong to no event" in printed


def test_a_command_that_is_terminated_keeps_its_call_in_flight(
    project, server, prompt_file, tmp_path
):
    asked, over = threading.Event(), threading.Event()
    server.answer = lambda *_: asked.set() or (over.wait(30) and "YES")
    file = write(tmp_path / "rows.jsonl", scripted.helpdesk(3))
    judge = prompt_file("{input} {output} Is it polite? Reply YES or NO.")
    command = [sys.executable, "-m", "gaugeblock", "score", file, "--criterion", judge]
    command += ["--model", "openai/mock", "--concurrency", "1", "--project", project.path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(30)
        process.send_signal(signal.SIGTERM)
        assert any("Stopping after the 1 call in flight" in line for line in process.stderr)
        over.set()
        assert process.wait(30) == 130
    cost = project.score(file, criterion=judge, model="openai/mock").cost
    assert (cost.reused, len(server.prompts)) == (1, 3)


@pytest.mark.parametrize("stopped_after", ["Proposed", "Decided"])
def test_a_run_that_is_stopped_before_its_result_records_nothing_twice(project, stopped_after):
    record, seen = Workspace.record, []

    def stopping(space, event, detail=None):
        record(space, event, detail)
        seen.append(type(event).__name__)
        if seen[2:] and seen[-1] == stopped_after:
            raise KeyboardInterrupt

    with patch.object(Workspace, "record", stopping), pytest.raises(KeyboardInterrupt):
        project.coevolve(LEVELS)
    assert project.coevolve(LEVELS).decision.decision == "needs_approval"
    events = [type(entry.event).__name__ for entry in project.log().events]
    assert events == ["Proposed", "Decided", "Proposed", "Decided", "Coevolved"]
