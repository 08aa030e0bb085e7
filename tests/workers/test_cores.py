import asyncio
import itertools
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import corridor
import gymnasium
import psutil
import pytest
from made_up import support_rows, write
from spread_out import Calls, code_rows, criterion, scored, sql_rows, text_rows, trained
from waiting import eventually

import gaugeblock as gb
from gaugeblock.checks import CHECKS, Bench, ahead
from gaugeblock.core.cases import Case, Row
from gaugeblock.core.progress import silent
from gaugeblock.core.work import one_by_one
from gaugeblock.engine.judging import judge_chunks
from gaugeblock.engine.workers import Workers, errands, processes
from gaugeblock.engine.workspace import workspace
from gaugeblock.rules import Criterion, Detector
from gaugeblock.search.rewards.training import Trainer

# It has no `__main__` guard. Its two workers each leave their process id, and then stay busy.
SCRIPT = """
import signal, sys
from contextlib import closing
from gaugeblock.engine import workers
from spread_out import Calls

signal.signal(signal.SIGINT, signal.default_int_handler)
open("starts", "a").write("once")
workers._workers_worth = lambda *_: 2
busy = "import os; open(f'{os.getpid()}.pid', 'w')\\nwhile True: pass"
with closing(workers.Workers(2)) as two:
    list(two.spread([Calls(exec, busy)] * 4))
"""


@pytest.fixture
def started(monkeypatch):
    """The worker processes."""
    found, start = [], processes._start
    monkeypatch.setattr(processes, "_start", lambda: found.append(start()) or found[-1])
    return found


@pytest.fixture
def two():
    with closing(Workers(2)) as workers:
        yield workers


@pytest.mark.parametrize("sides", [[""], ["a", "b"]], ids=["single", "pairs"])
def test_every_check_that_travels_reads_a_shard_as_it_reads_the_whole(sides, tmp_path):
    sums = [{"input": f"Add {n // 3} and 2.", "output": f"{n // 3} + 2 = {n}"} for n in range(30)]
    rows = [*text_rows(45), *code_rows(25), *sql_rows(tmp_path, 24), *sums]
    cases = [
        Case(row["input"], (row["output"],), "A cat is 3.", row.get("database", ""), side=side)
        for side in sides
        for row in rows
    ]
    tasks = [*range(len(rows))] * 2 if sides[0] else [case.input for case in cases]
    detectors = [
        Detector(name, at_least=1)
        for name, check in CHECKS.items()
        if not check.settings and "execution" not in check.needs
    ]
    whole, sharded = Bench(cases, tasks, None), Bench(cases, tasks, None)
    ahead.prepare(sharded, detectors, one_by_one)
    assert all(sharded.knows(detector.gauge) for detector in detectors)
    assert [d.results(sharded) for d in detectors] == [d.results(whole) for d in detectors]


def test_two_workers_score_as_one_does_and_end_with_the_command(tmp_path, started):
    alone = scored(tmp_path, "text", 300, workers=1)
    assert not started and b'"pass"' in alone and b"text.dissent" in alone
    assert scored(tmp_path, "text", 300, workers=2) == alone
    assert [process.returncode for process in started] == [-signal.SIGKILL] * 2


def test_two_workers_evolve_what_one_does(tmp_path, started):
    def evolved(workers):
        project = gb.open(tmp_path / str(workers))
        project.evolve(support_rows(30), workers=workers)
        return project.show().toml

    assert evolved(1) == evolved(2) and started


@pytest.mark.sandbox
def test_two_workers_train_what_one_does(tmp_path, started, monkeypatch):
    alone = trained(tmp_path, workers=1)
    monkeypatch.setattr(Trainer, "train", lambda *_: pytest.fail("the coordinator trained"))
    assert trained(tmp_path, workers=2) == alone and started


@pytest.mark.sandbox
def test_an_environment_that_only_the_script_knows_is_trained_there(tmp_path, started, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("CartPole-v1", corridor.Corridor)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    alone = trained(tmp_path, spec.id, workers=1)
    assert trained(tmp_path, spec.id, workers=2) == alone and started


def test_a_small_job_starts_no_process_and_imports_nothing_for_one(tmp_path):
    file, by = write(tmp_path / "rows.jsonl", text_rows(450)), criterion(tmp_path, "text")
    script = f"""
import sys, gaugeblock as gb
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and sys.exit("a process started"))
gb.open("none").score({str(file)!r}, criterion={str(by)!r}, workers=2)
assert not [m for m in sys.modules if m.startswith(("gaugeblock.engine.workers.", "distributed"))]
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_it_works_from_a_thread_that_runs_an_event_loop(tmp_path, started):
    async def cell():
        return scored(tmp_path, "text", 30, workers=2)

    with ThreadPoolExecutor(1) as host:
        assert host.submit(asyncio.run, cell()).result() == scored(tmp_path, "text", 30, workers=1)
    assert started


def test_chunks_are_taken_only_a_few_ahead(tmp_path):
    taken, by = itertools.count(), Criterion.from_toml(criterion(tmp_path, "text").read_text())
    chunks = ([Row(Case("Hi", (f"Reply {n}.",)), "1", "task")] for n in taken)
    with workspace(tmp_path / "none", "default", silent, "read", {"workers": 2}) as space:
        assert len(list(itertools.islice(judge_chunks(space, by, chunks, 10**6), 30))) == 30
    assert next(taken) <= 30 + 8


def test_a_killed_workers_work_is_done_again_once(two, started, tmp_path):
    marker, log = tmp_path / "killed", tmp_path / "log"
    dies_once = f"""
import os
if {{0}} == 3 and not os.path.exists({str(marker)!r}):
    open({str(marker)!r}, "w"); os.kill(os.getpid(), 9)
open({str(log)!r}, "a").write("{{0}}")
"""
    assert list(two.spread(Calls(exec, dies_once.format(n)) for n in range(8))) == [None] * 8
    assert marker.exists() and sorted(log.read_text()) == list("01234567")


def test_work_that_kills_every_worker_is_an_error(two):
    with pytest.raises(gb.SuspendedError, match="lost 3 times"):
        list(two.spread([Calls(os._exit, 1)]))


def test_a_worker_has_no_key_and_may_print_or_raise(two, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-key")
    monkeypatch.setenv("HEADERS", "Bearer sk-planted-key")
    monkeypatch.setenv("LEVEL", "hard")
    works = [Calls(print, "noise"), *(Calls(os.getenv, name) for name in os.environ)]
    seen = list(two.spread(works))
    assert "hard" in seen and "sk-planted-key" not in str(seen)
    with pytest.raises(ValueError, match="invalid literal"):
        list(two.spread([Calls(int, "x")]))


def test_a_worker_with_other_checks_refuses(two, monkeypatch):
    other = errands._software() | {"gaugeblock's checks at": "other"}
    monkeypatch.setattr(errands, "_software", lambda: other)
    with pytest.raises(gb.InputError, match="this command has other"):
        list(two.spread([Calls(abs, 1)]))


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_no_worker_outlives_a_script(tmp_path, stop):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    options = {"cwd": tmp_path, "env": environment, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "script.py"], **options) as parent:
        eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        workers = [psutil.Process(int(file.stem)) for file in tmp_path.glob("*.pid")]
        parent.send_signal(stop)
        parent.wait(5)
    assert len(workers) == 2 and (tmp_path / "starts").read_text() == "once"
    assert eventually(lambda: not any(map(_is_at_work, workers)))


def _is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("option", "said"),
    [(["--workers", "0"], "1 or more"), (["--scheduler", " "], "tcp://HOST:8786")],
    ids=["workers", "scheduler"],
)
def test_a_senseless_option_is_refused(cli, tmp_path, option, said):
    code, printed = cli("evolve", write(tmp_path / "rows.jsonl", support_rows(10)), *option)
    assert code == 2 and said in printed


def test_without_dask_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(gb.GaugeblockError, match=r"gaugeblock\[dask\]"):
        scored(tmp_path, "text", 3, scheduler="tcp://127.0.0.1:1")
