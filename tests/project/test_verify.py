"""`verify` against edits of every table and column."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from made_up import judged_rows, unlabelled

import gaugeblock as gb
from gaugeblock.store import database

COVERED = ("cases", "labels", "tiers", "draws", "answers")
ENDS = ("min", "max")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Every table has rows from several events."""
    project = gb.open(tmp_path_factory.mktemp("original"))
    project.add(judged_rows(10, old=0.7), unlabelled(judged_rows(12, 1, 10, old=0.7)))
    project.challenge("column:old")
    for need in ("rates", "final"):
        project.label(for_=need, labeller=lambda case: case.id[-1] in "135", count=3)
    return project.path / database.FILE_NAME


@pytest.fixture
def edited(original, project):
    def edit(script):
        project.path.mkdir(exist_ok=True)
        with closing(sqlite3.connect(shutil.copy(original, project.path))) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {script}")
        return project

    return edit


def edits_of(table):
    with closing(database.connect(None)) as db:
        columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
    for end in ENDS:
        row = f"WHERE rowid = (SELECT {end}(rowid) FROM {table})"
        for column in columns:
            changed = "seq + 100" if column == "seq" else f"coalesce({column}, '') || '0'"
            yield f"UPDATE {table} SET {column} = {changed} {row}"
        copied = ", ".join("NULL" if column == "seq" else column for column in columns)
        yield f"INSERT INTO {table} SELECT {copied} FROM {table} {row}"
        yield f"DELETE FROM {table} {row}"
    yield f"DELETE FROM {table}"
    yield f"DROP TABLE {table}"
    yield f"ALTER TABLE {table} ADD COLUMN more"
    yield f"UPDATE {table} SET {columns[1]} = CAST(x'ff' AS TEXT)"
    yield f"UPDATE {table} SET {columns[1]} = CAST({columns[1]} AS BLOB)"
    if table != "chain":
        yield f"UPDATE {table} SET rowid = 1000 WHERE rowid = 1"
        yield f"UPDATE {table} SET rowid = -1 WHERE rowid = 2"
    if table in COVERED:
        first = f"WHERE event = (SELECT min(event) FROM {table})"
        yield f"UPDATE {table} SET rowid = rowid + 1000 {first}"
        yield f"UPDATE {table} SET event = event + 1 WHERE rowid = 1"


@pytest.mark.parametrize("table", ["events", "chain", *COVERED])
def test_verify_finds_every_edit_of_a_table(edited, table):
    assert [edit for edit in edits_of(table) if edited(edit).verify().ok] == []


def test_no_table_is_left_out():
    with closing(database.connect(None)) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        assert {name for (name,) in tables} == {"events", "chain", *COVERED}


def without_the_last_event():
    last = "(SELECT max(seq) FROM events)"
    rows = "".join(f"DELETE FROM {table} WHERE event = {last};" for table in COVERED)
    return f"{rows} DELETE FROM events WHERE seq = {last};"


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (without_the_last_event(), "The end of the ledger is missing"),
        ("CREATE TRIGGER t AFTER INSERT ON labels BEGIN DELETE FROM tiers; END", "The trigger t "),
        ("UPDATE events SET body = 'garbage' WHERE seq = 2", "Event 2"),
    ],
    ids=["tail", "trigger", "garbage"],
)
def test_the_command_names_the_problem_and_exits_1(edited, cli, edit, problem):
    edited(edit)
    code, printed = cli("verify")
    assert (code, problem in printed) == (1, True)


def test_upkeep_is_no_edit(edited):
    assert edited("ANALYZE; VACUUM; REINDEX").verify().ok


def test_only_the_count_of_events_shows_a_project_put_back_to_an_earlier_state(edited):
    events = edited("").verify().events
    head = "UPDATE chain SET head = (SELECT hash FROM events ORDER BY seq DESC)"
    result = edited(without_the_last_event() + head).verify()
    assert (result.ok, result.events) == (True, events - 1)


def test_a_damaged_byte_is_found_or_changes_nothing(original, project):
    def contents():
        with closing(sqlite3.connect(project.path / database.FILE_NAME)) as db:
            return [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("events", *COVERED)]

    project.path.mkdir()
    file, whole, chance = project.path / database.FILE_NAME, original.read_bytes(), random.Random(0)
    file.write_bytes(whole)
    before, found = contents(), 0
    for at in chance.sample([at for at, byte in enumerate(whole) if byte], 100):
        file.write_bytes(
            whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]
        )
        try:
            is_intact = project.verify().ok
        except gb.ProjectError:
            is_intact = False
        assert not is_intact or contents() == before
        found += not is_intact
    assert found > 50
