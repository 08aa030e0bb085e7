"""Running a job in a fork, where it can be disturbed, and reading what it left behind."""

import ctypes
import itertools
import json
import os
import re
import signal
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

from faults_jobs import Job, truth
from served import Client, Person

import gaugeblock as gb
from gaugeblock.cli import main

_LONGEST_SECONDS = 120
_STRAY_AFTER_SECONDS = 5
_PR_SET_CHILD_SUBREAPER = 36
_EVENT_NUMBERS = ("gate_sets", "opening", "openings")
FILLER = Path("../filler")


def perform(job: Job) -> int:
    """The exit code."""
    if isinstance(job.command, str):
        return main(job.command.split())
    try:
        job.command()
    except gb.GaugeblockError as error:
        print(error)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


class Running:
    """A fork has its imports behind it, so all of its life is work."""

    def __init__(self, job: Job, on_write: Callable[[int], object] | None = None) -> None:
        """`on_write` runs in the fork before each write to SQLite, and is given its number."""
        self.printed, self.acknowledged = "", {}
        self._others = _children()
        reading, writing = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            _in_the_fork(job, writing, on_write)
        os.close(writing)
        self._listener = threading.Thread(target=self._listen, args=[reading], daemon=True)
        self._listener.start()

    def _listen(self, pipe: int) -> None:
        with os.fdopen(pipe) as lines:
            for line in lines:
                self.printed += line
                if address := re.search(r"Label at http://(\S+)/#(\S+)", line):
                    with suppress(OSError, HTTPException, ValueError):
                        self._label_on(Client(*address.groups()))

    def _label_on(self, page: Client) -> None:
        person = Person(page, "Ana")
        for _ in range(200):
            if person.screen.get("card"):
                question, reply = person.input, person.give(truth(person.input))
                if "cause" not in reply:
                    self.acknowledged[question] = truth(question)
            elif (reply := person.do("look")).get("ruling"):
                break
            if "cause" in reply or reply["problem"]:
                FILLER.unlink(missing_ok=True)  # Told that the disk is full, she makes room.
        page.post({"do": "finish"})

    def wait(self) -> int:
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self._listener.join(_STRAY_AFTER_SECONDS)
        return code

    def strays(self) -> set[int]:
        due = time.monotonic() + _STRAY_AFTER_SECONDS
        while (found := _children() - self._others) and time.monotonic() < due:
            time.sleep(0.05)
        return found


def _in_the_fork(job: Job, pipe: int, on_write: Callable[[int], object] | None) -> None:
    code, connect, numbers = 70, sqlite3.connect, itertools.count()

    def traced(*arguments, **options):
        last = [""]

        def trace(statement):
            # One point for each run of like statements, and none for reads.
            before, last[0] = last[0], statement[:20]
            if before != last[0] and not statement.lstrip().startswith("SELECT"):
                on_write(next(numbers))

        connection = connect(*arguments, **options)
        connection.set_trace_callback(trace)
        return connection

    try:
        os.dup2(pipe, 1), os.dup2(pipe, 2)
        signal.alarm(_LONGEST_SECONDS)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if on_write:
            sqlite3.connect = traced
        code = perform(job)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    except KeyboardInterrupt:
        code = 130  # It came just before or after the job.
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(code)


def adopt_orphans() -> None:
    """So that a process that outlives its command shows as a child of this one."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> set[int]:
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            status, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if status != "Z" and int(parent) == os.getpid():
                found.add(int(folder.name))
    return found


def state(job: Job) -> dict[str, object]:
    """All that a project holds, but for times and what each command spent."""
    found: dict[str, object] = {}
    if job.output and Path(job.output).exists():
        found["output"] = Path(job.output).read_bytes()
    gb.open().status()  # Brings the schema up to date.
    if not (path := Path(".gaugeblock/project.sqlite")).exists():
        return found
    with closing(sqlite3.connect(path)) as db:
        for table in ("cases", "labels", "answers", "tiers", "draws"):
            rows = db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            found[table] = sorted((row[1:] for row in rows), key=str) if job.is_paced else rows
        timeless = partial(_without, {"at", "cost", *_EVENT_NUMBERS * job.is_paced})
        events = [
            [json.loads(text, object_hook=timeless) for text in texts]
            for texts in db.execute("SELECT body, detail FROM events ORDER BY seq")
        ]
    if job.is_paced:
        labelled = {key for key, *_ in found["labels"]}
        tasks = {task for key, task, *_ in found["cases"] if key in labelled}
        found["tiers"] = [row for row in found["tiers"] if row[0] in tasks]
        found["draws"] = [row for row in found["draws"] if row[2] in labelled]
        events = [event for event in events if not _is_on_the_way(event[0])]
    return found | {"events": events}


def _without(names: set[str], fields: dict) -> dict:
    return {name: value for name, value in fields.items() if name not in names}


def _is_on_the_way(event: dict) -> bool:
    """Or after the end: a command that starts late finds its finalist already current."""
    if outcome := event.get("outcome"):
        return outcome["decision"] == "undecided" or "already current" in outcome["reasons"][0]
    return event["event"] in ("drew", "answered")


def answers() -> list[tuple[str, str]]:
    """Each stored answer, with its case's input."""
    query = "SELECT row, verdict FROM answers JOIN cases USING (key)"
    with closing(sqlite3.connect(".gaugeblock/project.sqlite")) as db:
        return [(json.loads(row)["case"]["input"], json.loads(v)) for row, v in db.execute(query)]
