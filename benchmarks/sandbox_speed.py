"""Compare the sandbox with a fresh interpreter under bubblewrap, and with an unconfined fork.

Every method runs the same jobs at the same parallelism and must give the same values. The methods
take turns, so that a change in the machine's load falls on all of them. Needs Linux and `bwrap`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import spending

from gaugeblock.sandbox import Job, Sandbox, unavailable_reason

OUTPUTS_PER_TASK = 8
SOURCE = """
import re
from collections import Counter

def common_words(text, count):
    words = []
    for word in re.findall("[a-z]+", text.lower()):
        if len(word) > {shortest} % 3:
            words.append(word)
    if not words:
        return []
    tally = Counter(words)
    ranked = sorted(tally.items(), key=lambda item: (-item[1], item[0]))
    return [word for word, _ in ranked[:count]]
"""

# The baselines count no steps and set no limits, which can only favour them.
RUN_ONE = """
import json, sys

def run(source, calls):
    namespace = {}
    exec(source, namespace)
    print(json.dumps([repr(eval(call, namespace)) for call in calls]), flush=True)
"""
FRESH_INTERPRETER = RUN_ONE + "run(*json.load(sys.stdin))"
FORK_SERVER = (
    RUN_ONE
    + """
import gc, os
gc.freeze()
for line in sys.stdin:
    if os.fork() == 0:
        run(*json.loads(line))
        os._exit(0)
    os.wait()
"""
)

Values = list[list[str]]
Method = Callable[[list[Job], int], Values]


def make_jobs(count: int, calls: int) -> list[Job]:
    """Every job has its own source. The outputs for one task get the same calls."""
    return [
        Job(SOURCE.format(shortest=n), make_calls(n // OUTPUTS_PER_TASK, calls))
        for n in range(count)
    ]


def make_calls(task: int, count: int) -> tuple[str, ...]:
    texts = (f"{'The cat saw a dog. ' * (n % 4)}Dog {task} ran {n} miles" for n in range(count))
    return tuple(f"common_words({text!r}, {n % 5})" for n, text in enumerate(texts))


def in_sandbox(jobs: list[Job], workers: int) -> Values:
    with Sandbox(workers) as sandbox:
        return [[call.value for call in run.calls] for run in sandbox.run(jobs)]


def under_bubblewrap(jobs: list[Job], workers: int, flags: tuple[str, ...] = ()) -> Values:
    # Without --as-pid-1, the CPU time of the interpreter is never credited to this process.
    command = ["bwrap", "--unshare-all", "--as-pid-1", "--clearenv", "--tmpfs", "/tmp"]
    for folder in ("/usr", "/lib", "/lib64", sys.base_prefix, sys.prefix):
        command += ["--ro-bind-try", folder, folder]
    command += [sys.executable, "-I", *flags, "-c", FRESH_INTERPRETER]
    with ThreadPoolExecutor(workers) as threads:
        return [values for [values] in threads.map(lambda job: feed(command, [job]), jobs)]


def in_bare_forks(jobs: list[Job], workers: int) -> Values:
    share = -(-len(jobs) // workers)
    shares = [jobs[start : start + share] for start in range(0, len(jobs), share)]
    command = [sys.executable, "-I", "-S", "-c", FORK_SERVER]
    with ThreadPoolExecutor(workers) as threads:
        return [values for part in threads.map(partial(feed, command), shares) for values in part]


def feed(command: list[str], jobs: list[Job]) -> Values:
    lines = "".join(json.dumps([job.source, job.calls]) + "\n" for job in jobs)
    output = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in output.stdout.splitlines()]


def compare(jobs: list[Job], workers: int, rounds: int) -> None:
    # The slow methods get fewer jobs. Start-up is charged to every method.
    few = jobs[: max(len(jobs) // 8, workers)]
    methods: dict[str, tuple[Method, list[Job]]] = {
        "bubblewrap, python -I": (under_bubblewrap, few),
        "bubblewrap, python -I -S": (partial(under_bubblewrap, flags=("-S",)), few),
        "gaugeblock sandbox": (in_sandbox, jobs),
        "unconfined fork": (in_bare_forks, jobs),
    }
    expected = in_bare_forks(jobs, workers)
    wall: dict[str, list[float]] = {name: [] for name in methods}
    cpu: dict[str, list[float]] = {name: [] for name in methods}
    for _ in range(rounds):
        for name, (method, batch) in methods.items():
            wall_start, cpu_start = time.perf_counter(), spending.so_far().cpu
            values = method(batch, workers)
            wall[name].append((time.perf_counter() - wall_start) / len(batch))
            cpu[name].append((spending.so_far().cpu - cpu_start) / len(batch))
            if values != expected[: len(batch)]:
                sys.exit(f"{name} gave different values.")

    baseline = next(iter(methods))
    print(f"{'':26}{'jobs/s':>8}{'ratio':>8}{'CPU ms/job':>12}{'ratio':>8}")
    for name in methods:
        seconds, cost = median(wall[name]), median(cpu[name])
        print(
            f"{name:26}{1 / seconds:8.0f}{median(wall[baseline]) / seconds:8.1f}"
            f"{cost * 1000:12.2f}{median(cpu[baseline]) / cost:8.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--calls", type=int, nargs="+", default=[1, 50], help="calls per job")
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3, help="the median round is shown")
    options = parser.parse_args()
    if reason := unavailable_reason():
        sys.exit(reason)
    if not shutil.which("bwrap"):
        sys.exit("The baseline needs bubblewrap. Install it with the system's package manager.")
    for calls in options.calls:
        print(f"\nCalls per job: {calls}. Workers: {options.workers}.")
        compare(make_jobs(options.jobs, calls), options.workers, options.rounds)


if __name__ == "__main__":
    main()
