"""Disturb a command, run it again, and compare the project with one that was left in peace.

python benchmarks/faults.py {kill,disk,ctrl-c,storm,pairs} [--count N] [--seed N] [--jobs NAME ...]

Linux only. It exits 1 if a label, paid reply or decision was lost or doubled, if `verify` fails,
or if a command left a traceback, a process or half a file. The model is a mock.
"""

import argparse
import gc
import itertools
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, nullcontext, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import coevolving
import scripted
from faults_jobs import COMPANY, IN_FLIGHT, JOBS, PAIRS, Job, write_inputs
from faults_running import FILLER, Running, adopt_orphans, answers, perform, state
from mock_server import Failure, Hangup, MockServer, Raw

import gaugeblock as gb
import gaugeblock.web
from gaugeblock.models import lane, pace
from gaugeblock.store import database

MISHAPS = [
    Failure(429),
    Failure(429, headers={"retry-after-ms": 20}),
    Failure(500),
    Failure(503),
    Hangup(),
    Raw(b'{"choices": [{"mess'),
    Raw(b'{"choi', headers={"Content-Length": 99, "Connection": "close"}),
]
PAGE_BYTES = 4096
IN_A_NAMESPACE = ["unshare", "--map-root-user", "--mount"]

Strike = Callable[[int], object]
"""Disturbs the process that has this id."""


class Model:
    """Counts the requests that it answers, since those are the ones that are paid for."""

    def __init__(self) -> None:
        self.paid: Counter[str] = Counter()
        self.on_request: Callable[[], object] = lambda: None
        """What it returns, if anything, is sent in place of the answer."""
        self._lock = threading.Lock()

    def __call__(self, prompt: str, body: dict) -> object:
        if mishap := self.on_request():
            return mishap
        with self._lock:
            self.paid[json.dumps(body)] += 1
        time.sleep(0.002)
        if prompt.startswith("question "):
            return f"Answer {random.Random(prompt).choice(['', *coevolving.FLAWS])}"
        return scripted.model(prompt, body)


class Stage:
    """A job's starting folder, and what the job comes to when it is left in peace."""

    def __init__(self, job: Job, model: Model, saved: Path, tally: Counter[str]) -> None:
        self.job, self.model, self._saved, self.tally = job, model, saved, tally
        _empty_the_folder()
        write_inputs()
        job.prepare()
        shutil.copytree(".", saved)
        if "--no-browser" not in str(job.command):
            with Path(os.devnull).open("w") as null, redirect_stdout(null), redirect_stderr(null):
                perform(job)  # Loads what it needs, so that no fork has to.
        gc.collect()  # Or a fork would, and Python ignores a Ctrl-C that comes in a `__del__`.
        self.reset()
        started = time.monotonic()
        running = Running(job, lambda _: os.write(1, b"\0"))
        assert running.wait() == 0, running.printed
        self.seconds, self.writes = time.monotonic() - started, running.printed.count("\0")
        self.once, self.paid = state(job), model.paid.copy()
        assert Running(job).wait() == 0
        self.twice = state(job)

    def reset(self) -> None:
        _empty_the_folder()
        shutil.copytree(self._saved, ".", dirs_exist_ok=True)
        self.model.paid.clear()

    def struck(self, chance: random.Random, strike: Strike, moments: list[str]) -> Running:
        """Starts the job, and strikes at a write, a request or a time that is drawn at random."""
        self.reset()
        moment = chance.choice([one for one in moments if one != "request" or self.paid])
        if moment == "write":
            at = chance.randrange(self.writes)
            return Running(self.job, lambda number: number == at and strike(os.getpid()))
        if moment == "time":
            running = Running(self.job)
            time.sleep(chance.uniform(0.005, self.seconds))
            strike(running.pid)
            return running
        at, numbers, started = chance.randrange(self.paid.total()), itertools.count(), []

        def on_request() -> None:
            if next(numbers) == at:
                while not started:
                    time.sleep(0.001)
                strike(started[0].pid)

        self.model.on_request = on_request
        started.append(Running(self.job))
        return started[0]

    def recover(self, running: Running, spare: int = 0) -> Iterator[str]:
        """What is amiss, now and after the job is run again. `spare` replies may be paid twice."""
        self.model.on_request = lambda: None
        yield from _untidiness(running)
        left = state(self.job)
        if left.get("output") not in (None, self.once.get("output")):
            yield "half an output file"
        again = Running(self.job)
        if code := again.wait():
            yield f"run again, it exits {code}: {again.printed}"
        yield from _untidiness(again)
        # A job that had nothing left to do has now simply been run twice.
        yield from _differences(state(self.job), self.twice if left == self.once else self.once)
        repeats = (self.model.paid - self.paid).total()
        self.tally["replies paid for twice"] += repeats
        self.tally["replies paid for"] += self.model.paid.total()
        self.tally["labels acknowledged by the page"] += len(running.acknowledged)
        if repeats > spare:
            yield f"{repeats} replies paid for twice"


def _empty_the_folder() -> None:
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _untidiness(running: Running) -> Iterator[str]:
    if "Traceback" in running.printed or "Warning" in running.printed:
        yield running.printed
    if strays := running.strays():
        yield f"stray processes: {strays}"
    yield from gb.open().verify().problems
    stored = Counter(answers() if running.acknowledged else ())
    yield from (
        f"{one} is not there once" for one in running.acknowledged.items() if stored[one] != 1
    )


def _differences(found: dict, wanted: dict) -> Iterator[str]:
    for part in found.keys() | wanted.keys():
        pairs = itertools.zip_longest(found.get(part, ()), wanted.get(part, ()))
        if pair := next((pair for pair in pairs if pair[0] != pair[1]), None):
            yield f"{part} differ: {str(pair[0])[:300]}, for {str(pair[1])[:300]}"


def kill(stage: Stage, chance: random.Random) -> Iterator[str]:
    while True:
        running = stage.struck(chance, partial(_send, signal.SIGKILL), ["write", "time", "request"])
        if running.wait() == -signal.SIGKILL:  # Or else it had finished, which does not count.
            return stage.recover(running, spare=IN_FLIGHT)


def ctrl_c(stage: Stage, chance: random.Random) -> Iterator[str]:
    """A signal that came inside SQLite's trace would be swallowed there, so none is at a write."""
    sent = chance.choice([signal.SIGINT, signal.SIGTERM])
    running = stage.struck(chance, partial(_send, sent), ["time", "request"])
    if (code := running.wait()) not in (0, 130):
        yield f"it exits {code}: {running.printed}"
    stage.tally["stopped"] += code == 130
    stage.tally["waited for calls in flight"] += "in flight" in running.printed
    yield from stage.recover(running)


def _send(number: int, pid: int) -> None:
    os.kill(pid, number)


def disk(stage: Stage, chance: random.Random) -> Iterator[str]:
    pages, is_real = chance.choice([0, chance.randrange(40)]), FILLER.resolve().parent.is_mount()

    def fill(pid: int) -> None:
        if not is_real:
            resource.prlimit(
                pid, resource.RLIMIT_FSIZE, (pages * PAGE_BYTES, resource.RLIM_INFINITY)
            )
            return
        with FILLER.open("wb", buffering=0) as file:
            with suppress(OSError):
                while file.write(bytes(2**20)):
                    pass
            file.truncate(max(0, file.tell() - pages * PAGE_BYTES))

    running = stage.struck(chance, fill, ["write", "request"])
    code = running.wait()
    FILLER.unlink(missing_ok=True)
    if code not in (0, 2) or (code == 2 and "room" not in running.printed):
        yield f"it exits {code}: {running.printed}"
    stage.tally["stopped by ENOSPC" if is_real else "stopped by RLIMIT_FSIZE"] += code == 2
    # Room that was set aside is of no use against a limit on the size of each file.
    yield from stage.recover(running, spare=0 if is_real else IN_FLIGHT)


def storm(stage: Stage, chance: random.Random) -> Iterator[str]:
    """Two requests in five fail, one stalls, and half the storms end in an outage."""
    stalled, numbers, over = (
        chance.randrange(stage.paid.total()),
        itertools.count(),
        threading.Event(),
    )
    outage = chance.choice([chance.randrange(stage.paid.total()), sys.maxsize])
    weather = random.Random(chance.random())

    def on_request() -> object:
        if (number := next(numbers)) == stalled:
            over.wait()
        if number != stalled and number < outage and weather.random() > 0.4:
            return None
        stage.tally["failed requests"] += 1
        return weather.choice(MISHAPS)

    stage.reset()
    stage.model.on_request = on_request
    running = Running(stage.job)
    code = running.wait()
    over.set()
    if code and (code != 2 or "is not answering" not in running.printed):
        yield f"it exits {code}: {running.printed}"
    stage.tally["suspended"] += code == 2
    yield from stage.recover(running)


def pair(stage: Stage, chance: random.Random, other: Job) -> Iterator[str]:
    """They must come to what they would one after the other, in either order."""
    jobs = [stage.job, other]
    seen = stage.job._replace(is_paced=stage.job.is_paced or other.is_paced)
    serial, paid = [], Counter()
    for order in (jobs, jobs[::-1]):
        stage.reset()
        assert all(Running(job).wait() in (0, 1) for job in order)
        serial.append(state(seen))
        paid |= stage.model.paid
    stage.reset()
    first, second = chance.sample(jobs, 2)
    both = [Running(first)]
    time.sleep(chance.choice([0, chance.uniform(0, stage.seconds / 2)]))
    both.append(Running(second))
    for code, running in [(running.wait(), running) for running in both]:
        if code not in (0, 1):
            yield f"it exits {code}: {running.printed}"
        yield from _untidiness(running)
    found = state(seen)
    if other is COMPANY["label-too"]:
        yield from _shared_test(found, serial[0], stage.tally)
    elif found not in serial:
        yield from (difference for one in serial for difference in _differences(found, one))
    stage.tally["replies paid for"] += stage.model.paid.total()
    if repeats := (stage.model.paid - paid).total():
        yield f"{repeats} replies paid for twice"


def _shared_test(found: dict, alone: dict, tally: Counter[str]) -> Iterator[str]:
    """One labeller may take up a case just as the other settles the test, so labels may be more."""

    def course(held: dict) -> list[object]:
        events = (event for event, _ in held["events"])
        return [(e["event"], e.get("level"), e.get("outcome", {}).get("decision")) for e in events]

    if course(found) != course(alone):
        yield f"events differ: {course(found)}"
    for table in ("labels", "answers"):
        keys = [key for key, *_ in found[table]]
        if len(keys) != len(set(keys)) or not set(alone[table]) <= set(found[table]):
            yield f"{table} were lost or doubled"
    tally["labels past the end of a test"] += len(found["labels"]) - len(alone["labels"])


def trials(fault: str, names: list[str]) -> dict[str, tuple[Job, Callable[..., Iterator[str]]]]:
    if fault == "pairs":
        every = {f"{a}+{b}": (COMPANY[a], partial(pair, other=COMPANY[b])) for a, b in PAIRS}
    else:
        trial = {"kill": kill, "disk": disk, "ctrl-c": ctrl_c, "storm": storm}[fault]
        every = {n: (j, trial) for n, j in JOBS.items() if fault != "storm" or "model" in n}
    return {name: every[name] for name in names or every}


def run(asked: argparse.Namespace) -> int:
    chosen, model, tally = trials(asked.fault, asked.jobs), Model(), Counter[str]()
    shares = Counter(itertools.islice(itertools.cycle(chosen), asked.count))
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (small := root / "disk").mkdir()
        if asked.mount:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", small], check=True)
            stack.callback(subprocess.run, ["umount", small], check=True)
        (small / "work").mkdir()
        stack.enter_context(chdir(small / "work"))
        os.environ |= stack.enter_context(MockServer(model)).environ
        for name, count in shares.items():
            job, trial = chosen[name]
            stage, failed = Stage(job, model, root / name, tally), 0
            for number in range(count):
                try:
                    found = list(trial(stage, random.Random(f"{asked.seed} {name} {number}")))
                except gb.ProjectError as error:
                    found = [str(error)]
                failed += bool(found)
                for one in found:
                    print(f"  {name}, trial {number}: {one}")
            print(f"{name:30}{count:4} trials,{failed:3} failed")
            tally.update(trials=count, failed=failed)
    print(json.dumps(tally))
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fault", choices=["kill", "disk", "ctrl-c", "storm", "pairs"])
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", nargs="+", default=[])
    parser.add_argument("--no-transactions", action="store_true", help="show that it can fail")
    parser.add_argument("--no-mount", action="store_true", help="limit files' size, not the disk")
    parser.add_argument("--mount", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    may_mount = arguments.fault == "disk" and not (arguments.mount or arguments.no_mount)
    probe = [*IN_A_NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
    if may_mount and not subprocess.run(probe, capture_output=True, check=False).returncode:
        os.execvp("unshare", [*IN_A_NAMESPACE, sys.executable, *sys.argv, "--mount"])
    if arguments.no_transactions:
        database.transaction = nullcontext
    if arguments.fault == "storm":
        # The same patience as ever, on a quicker clock.
        pace.FIRST_BACKOFF_SECONDS, pace.OUTAGE_SECONDS, pace.RATE_LIMIT_SECONDS = 0.002, 0.5, 1.0
        lane.SILENCE_SECONDS = lane.SHORTEST_SILENCE_SECONDS = 1.5
    adopt_orphans()
    sys.exit(run(arguments))
