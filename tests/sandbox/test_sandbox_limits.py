import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import islice

import pytest

from gaugeblock.sandbox import Job, Limits, Outcome, Sandbox
from gaugeblock.sandbox.worker.macos import watch_with_ps

ONE = Outcome("returned", "1")
SKIPPED = Outcome("skipped")


def exhausted(limit):
    return Outcome("exhausted", limit)


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "for _ in count(): pass",
        "[n for n in count() if False]",
        "sum(n for n in count())",
        "max(map(lambda n: n, count()))",
        "return count()",
        "while True:\n  try:\n   while True: pass\n  except: pass",
        "while True:\n  try: f()\n  finally: continue",
        "try: f()\n except: f()",
        "try:\n  while True: pass\n except: return 1",
        "x = []\n for _ in range(90): x = [x, x]\n return x",
    ],
)
def test_endless_work_runs_out_of_steps(run, body):
    result = run(f"from itertools import count\ndef f():\n {body}", "f()", "1", steps=3000)
    assert result.calls == (exhausted("steps"), ONE)


def test_each_call_has_exactly_its_budget(run):
    source = "def f(n):\n for _ in range(n): pass\n return 1"
    assert run(source, "f(99)", "f(100)", "f(99)", steps=100).calls == (
        ONE,
        exhausted("steps"),
        ONE,
    )


def test_counting_steps_does_not_change_a_program(run):
    source = """
from dataclasses import dataclass

@dataclass
class Box:
    size: int
    evens = [n for n in range(4) if n % 2 == 0]

    def fits(self, test=lambda n: 0):
        "Say if it fits."
        return test(self.size)
"""
    [outcome] = run(source, "Box(2).fits(), Box.fits.__doc__, Box.evens").calls
    assert outcome.value == "(0, 'Say if it fits.', [0, 2])"


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        ("10**10**10", "cpu"),
        ("re.match('(a+)+$', 'a' * 60 + 'b')", "cpu"),
        ("exec('while True: pass')", "cpu"),
        ("b'x' * 2**33", "memory"),
        ("time.sleep(1e9)", "blocked"),
        ("[time.sleep(1) for _ in range(10**5)]", "blocked"),
        ("(lock := threading.Lock()).acquire() and lock.acquire()", "blocked"),
        ("select.select([], [], [])", "blocked"),
        ("signal.pause()", "blocked"),
        ("open('big', 'w').truncate(2**30)", "output"),
        ("os._exit(0)", "died"),
        ("ctypes.string_at(0)", "died"),
    ],
)
def test_a_call_that_hits_a_limit_leaves_the_next_unharmed(run, call, limit):
    source = "import ctypes, os, re, select, signal, threading, time\none = 1"
    result = run(source, "one", call, "one", cpu_seconds=0.2)
    assert result.calls == (ONE, exhausted(limit), ONE)


def test_a_short_sleep_is_allowed(run):
    assert run("from time import sleep", "sleep(30) or 1").calls == (ONE,)


def test_importing_a_library_is_not_charged_to_the_call(run):
    result = run("import numpy", "numpy.linalg.det(numpy.eye(99))", cpu_seconds=0.04)
    assert (result.load, *result.calls) == (Outcome("returned"), ONE)


@pytest.mark.parametrize("size", [0, 2**20])
def test_overfilling_the_scratch_folder_voids_the_job(run, size):
    result = run("", "1", f"[open(str(n), 'w').truncate({size}) for n in range(5000)]")
    assert (result.load, *result.calls) == (exhausted("output"), SKIPPED, SKIPPED)


def test_exhausted_calls_are_counted_across_forks(run):
    spin, die = "[0 for _ in range(99)]", "os._exit(0)"
    result = run("import os", spin, die, "1", spin, "1", die, steps=10)
    steps, died = exhausted("steps"), exhausted("died")
    assert result.calls == (steps, died, ONE, steps, SKIPPED, SKIPPED)


@pytest.mark.parametrize(
    ("ending", "load"),
    [
        ("assert f() == 2", Outcome("raised", "AssertionError")),
        ("input('n? ')", Outcome("raised", "EOFError: EOF when reading a line", "n? ")),
        ("exit(3)", Outcome("raised", "SystemExit: 3")),
        ("while True: pass", exhausted("steps")),
        ("if __name__ == '__main__': input()", Outcome("returned")),
    ],
)
def test_calls_use_what_was_defined_before_loading_stopped(run, ending, load):
    result = run(f"def f(): return 1\n{ending}", "f()")
    assert (result.load, *result.calls) == (load, ONE)


def test_nothing_is_called_if_loading_ends_the_process(run):
    result = run("import os; os._exit(0)", "1")
    assert (result.load, *result.calls) == (exhausted("died"), SKIPPED)


@pytest.mark.parametrize(
    "garbage",
    [
        "b'\\xff\\n'",
        "b'[' * 10**6 + b'\\n'",
        "b'[\"won\"]\\n'",
        'b\'["returned","\\xff"]\\n\'',
        "b'[\"returned\",\"' + b'x' * 9000 + b'\"]\\n'",
    ],
)
def test_garbage_among_the_results_costs_one_call(run, garbage):
    assert run("import os", "1", f"os.write(3, {garbage})", "1").calls == (
        ONE,
        exhausted("died"),
        ONE,
    )


def test_surplus_results_are_ignored(run):
    assert len(run("import os", "os.write(3, b'[\"returned\"]\\n' * 1000)").calls) == 1


def test_limits_must_be_positive():
    with pytest.raises(ValueError, match="cpu_seconds"):
        Limits(cpu_seconds=0)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_results_are_the_same_on_a_starved_core(sandbox):
    source = "import random\ndef spin(n):\n for _ in range(n): pass"
    calls = ("spin(999)", "spin(1000)", "sum(range(3 * 10**6))", "random.random(), hash('a')")
    job = Job(source, calls, limits=Limits(steps=1000, cpu_seconds=0.4))
    [quiet] = sandbox.run([job])
    assert [call.status for call in quiet.calls] == ["returned", "exhausted", *["returned"] * 2]

    with Sandbox(workers=1) as starved, ExitStack() as rivals:
        list(starved.run([Job("", ())]))
        core = {min(os.sched_getaffinity(0))}
        os.sched_setaffinity(starved._pool._idle.queue[0]._connection._process.pid, core)
        spin = ["sh", "-c", "ulimit -t 10; while :; do :; done"]
        # With a sixteenth of a core, the sum takes longer on the clock than its CPU limit.
        for _ in range(15):
            rival = rivals.enter_context(subprocess.Popen(spin, start_new_session=True))
            rivals.callback(rival.kill)
            os.sched_setaffinity(rival.pid, core)
        assert list(starved.run([job])) == [quiet]


@pytest.mark.parametrize(
    ("code", "memory_mb", "expected"),
    [("input()", 512, "blocked"), ("input()", 1, "memory"), ("while True: pass", 512, None)],
)
def test_the_macos_watch_tells_blocked_from_busy(code, memory_mb, expected):
    if not shutil.which("ps"):
        pytest.skip("needs ps")
    command = [sys.executable, "-S", "-c", f"print(flush=True)\n{code}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        reports = islice(watch_with_ps(process.pid, memory_mb), 30)
        report = next(filter(None, reports), None)
        process.kill()
    assert report == expected
