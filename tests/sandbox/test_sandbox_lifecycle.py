import asyncio
import glob
import itertools
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from waiting import eventually

from gaugeblock.core.errors import SandboxUnavailableError
from gaugeblock.sandbox import Job, Sandbox, availability, process, unavailable_reason

# Runs a job that leaves its process id in the scratch folder, and then computes for minutes.
BUSY_PARENT = """
import signal
from gaugeblock.sandbox import Job, Limits, Sandbox

signal.signal(signal.SIGINT, signal.default_int_handler)
source = "import os; open(f'{os.getpid()}.pid', 'w')"
with Sandbox() as sandbox:
    list(sandbox.run([Job(source, ("sum(range(10**12))",), limits=Limits(cpu_seconds=100))]))
"""


def doubling(numbers):
    return (Job(f"n = {n}", ("2 * n",)) for n in numbers)


def values(runs):
    return [int(run.calls[0].value) for run in runs]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def start_workers_with(confinement, monkeypatch):
    """Run the self-check afresh, on workers that first run some code of the test's."""
    monkeypatch.setattr(availability, "_self_check", availability._self_check.__wrapped__)

    def patch(code):
        monkeypatch.setattr(process, "_START", process._START.replace("serve(", f"{code}; serve("))

    return patch


def test_runs_come_in_the_order_of_their_jobs(sandbox):
    slow = Job("sum(range(10**6))", ("-1",))
    assert values(sandbox.run([slow, *doubling(range(20))])) == [-1, *range(0, 40, 2)]


def test_a_job_leaves_nothing_behind_for_the_next(confinement):
    job = Job("import math\nmath.pi += 1", ("int(math.pi)",))
    with Sandbox(workers=1) as sandbox:
        assert values(sandbox.run([job] * 3)) == [4, 4, 4]


def test_an_endless_stream_of_jobs_can_be_abandoned(sandbox):
    assert values(itertools.islice(sandbox.run(doubling(itertools.count())), 2)) == [0, 2]
    assert values(sandbox.run(doubling([7]))) == [14]


def test_threads_can_share_a_sandbox(sandbox):
    with ThreadPoolExecutor(4) as threads:
        results = threads.map(lambda n: values(sandbox.run(doubling([n] * 5))), range(4))
        assert list(results) == [[2 * n] * 5 for n in range(4)]


def test_it_works_inside_an_event_loop(confinement):
    async def main():
        with Sandbox() as sandbox:
            return values(sandbox.run(doubling([1])))

    assert asyncio.run(main()) == [2]


def test_a_lost_worker_is_replaced(confinement, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Sandbox(workers=1) as sandbox:
        assert values(sandbox.run(doubling([1]))) == [2]
        sandbox._pool._idle.queue[0]._connection._process.kill()
        assert values(sandbox.run(doubling([2]))) == [4]


def test_closing_clears_up_and_allows_reuse(confinement, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    deep_tree = "import os\nfor _ in range(1100): os.mkdir('a'); os.chdir('a')"
    sandbox = Sandbox()
    for source in (deep_tree, "import os; os.mkdir('locked', 0)"):
        list(sandbox.run([Job(source, ())]))
        assert list(tmp_path.iterdir())
        sandbox.close()
        assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_nothing_outlives_the_parent(confinement, tmp_path, stop):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", BUSY_PARENT]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as parent:
        marker = eventually(lambda: glob.glob("*/*.pid", root_dir=tmp_path))  # noqa: PTH207
        parent.send_signal(stop)
    fork = int(Path(marker[0]).stem)
    assert eventually(lambda: not is_running(fork) and not list(tmp_path.iterdir()))


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("GAUGEBLOCK_SANDBOX", "off")
    assert "GAUGEBLOCK_SANDBOX" in unavailable_reason()
    with pytest.raises(SandboxUnavailableError, match="GAUGEBLOCK_SANDBOX"):
        Sandbox().run([])


def test_the_self_check_catches_confinement_that_does_not_hold(start_workers_with):
    start_workers_with("sys.modules['worker.server'].NativeConfinement.enter = lambda *_: None")
    reason = unavailable_reason()
    for act in ("read a file", "write a file", "signal a process", "start a process", "use UDP"):
        assert act in reason
    with pytest.raises(SandboxUnavailableError):
        Sandbox().run([])


def test_a_failure_to_confine_is_reported(start_workers_with):
    start_workers_with("sys.modules['worker.server'].NativeConfinement.enter = lambda *_: 1 / 0")
    assert "ZeroDivisionError" in unavailable_reason()


@pytest.mark.skipif(sys.platform != "linux", reason="a Linux interface")
def test_a_kernel_without_landlock_is_reported(start_workers_with):
    start_workers_with("sys.modules['worker.landlock']._CREATE_RULESET = 9999")
    assert "does not offer Landlock" in unavailable_reason()
