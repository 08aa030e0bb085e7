import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from made_up import judged_rows, write

import gaugeblock as gb
from gaugeblock.engine.promotion.opening import Gate
from gaugeblock.store import database, locks

ROWS = judged_rows(120, weak=0.6, good=0.9, other=0.85)

# Forks once for each statement that evolve sends to SQLite, and kills the fork just before it.
KILLER = """
import itertools, os, signal, sqlite3, sys
import gaugeblock as gb

file, folder = sys.argv[1:]
gb.open(f"{folder}/clean").evolve(file, from_="column:weak")
connect = sqlite3.connect
for fatal in itertools.count():
    if os.fork() == 0:
        seen, last = itertools.count(), [""]

        def trace(statement):
            # One point for each run of like statements, and none for reads.
            kind, last[0] = last[0], statement[:20]
            if kind != last[0] and not statement.startswith("SELECT") and next(seen) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(trace)
            return connection

        sqlite3.connect = traced
        gb.open(f"{folder}/{fatal}").evolve(file, from_="column:weak")
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


def story(project):
    return [
        entry.summary for entry in project.log().events if "challenge: kept" not in entry.summary
    ]


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and kill -9")
def test_after_kill_9_at_any_write_the_run_resumes_and_spends_the_gate_once(tmp_path):
    file = write(tmp_path / "rows.jsonl", ROWS)
    subprocess.run([sys.executable, "-c", KILLER, file, tmp_path / "runs"], check=True)
    clean = gb.open(tmp_path / "runs" / "clean")
    assert clean.status().version == "v2"
    killed = [gb.open(folder) for folder in (tmp_path / "runs").iterdir()]
    assert {len(project.log().events) for project in killed} == set(range(7))
    for project in killed:
        assert project.verify().ok
        project.evolve(file, from_="column:weak")
        assert (story(project), project.show().hash) == (story(clean), clean.show().hash)
        assert project.verify().ok


def test_an_interrupted_challenge_resumes_on_the_labels_that_it_opened(project, monkeypatch):
    project.add(ROWS)
    project.challenge("column:weak")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Gate, "rule", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        project.challenge("column:good")
    assert project.status().gate[0].opened == 1
    project.add(judged_rows(50, 1, 500, "gate", weak=0.6, good=0.9))
    assert "On 72 sealed labels" in project.challenge("column:good").reasons[0]
    assert [gate_set.opened for gate_set in project.status().gate] == [1, 0]


def test_commands_at_once_take_turns_at_the_gate(project):
    project.add(ROWS)
    project.challenge("column:good")
    command = [sys.executable, "-m", "gaugeblock", "challenge", "--project", project.path]
    running = [subprocess.Popen([*command, f"column:{name}"]) for name in ("weak", "other")]
    assert [process.wait() for process in running] == [1, 1]
    levels = [entry.event.level for entry in project.log().events if "opened" in entry.summary]
    assert levels == pytest.approx([0.03, 0.006])
    assert project.verify().ok


def test_a_command_that_waits_its_turn_says_so_and_can_be_stopped(project, monkeypatch):
    def progress(line, *_):
        assert "Waiting for another command" in line
        raise KeyboardInterrupt

    monkeypatch.setattr(locks, "_WAIT_WORTH_A_WORD_SECONDS", 0)
    project.add(ROWS)
    with locks.sole_writer(project.path), pytest.raises(KeyboardInterrupt):
        gb.open(project.path, progress=progress).challenge("column:weak")
    assert len(project.log().events) == 1


def test_migrations_run_in_order_and_a_failed_one_changes_nothing(project):
    project.add(ROWS)
    path = project.path / database.FILE_NAME
    with pytest.raises(sqlite3.OperationalError):
        database.connect(path, [*database.MIGRATIONS, ["CREATE TABLE notes (text)", "BROKEN"]])
    assert project.verify().ok
    with closing(
        database.connect(path, [*database.MIGRATIONS, ["CREATE TABLE notes (text)"]])
    ) as db:
        assert db.execute("SELECT count(*) FROM cases").fetchone() == (120,)
    with pytest.raises(gb.ProjectError, match="Upgrade gaugeblock"):
        project.status()


def test_a_file_that_is_no_database_gets_a_remedy(project):
    project.path.mkdir()
    (project.path / database.FILE_NAME).write_text("not a database" * 100)
    with pytest.raises(gb.ProjectError, match="restore a copy"):
        project.status()
