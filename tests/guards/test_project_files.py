"""A project's own files: out of a data file's reach, and of use where they cannot be written."""

import os
import shutil
import sqlite3
import subprocess
import sys

import coevolving
import pytest
from made_up import support_rows
from spread_out import code_rows, criterion

import gaugeblock as gb
from gaugeblock.models.seen import Seen

READER = """
import sys, gaugeblock as gb
from spread_out import code_rows

def model(prompt):
    return '{"reason": "so", "verdict": "pass"}'

project, rule, count = gb.open("project"), sys.argv[1], int(sys.argv[2])
print(project.score(code_rows(count), criterion=rule, model=model).counts.error)
"""


@pytest.mark.parametrize("way", ["path", "link", "hard link", "journal"])
def test_a_database_may_not_be_the_projects_own(project, tmp_path, way):
    project.add(support_rows(40))
    own, named = project.path / "project.sqlite", tmp_path / "shop.db"
    if way == "path":
        named = own
    elif way == "journal":
        (named := project.path / "runs" / "one" / "journal.sqlite").parent.mkdir(parents=True)
        named.touch()
    else:
        named.symlink_to(own) if way == "link" else named.hardlink_to(own)
    row = {"input": "q", "output": "SELECT * FROM labels", "database": str(named), "judge.a": 1}
    for command in (project.score, project.add):
        with pytest.raises(gb.InputError, match="one of the project's own files"):
            command([row])


def test_an_agents_task_may_not_name_it_either(project):
    project.add(support_rows(10))
    own = {"database": str(project.path / "project.sqlite")}
    role = {"tasks": [task | own for task in coevolving.tasks(20)]}
    with pytest.raises(gb.InputError, match="one of the project's own files"):
        project.coevolve(coevolving.config(role, {"anchors": coevolving.anchors(40)}, budget=5))


def test_a_users_database_may_lie_in_the_projects_folder(project):
    project.add(support_rows(10))
    (shop := project.path / "shop.sqlite").touch()
    row = {"input": "q", "output": "SELECT 1", "database": str(shop), "judge.a": "pass"}
    assert project.score([row], criterion="column:judge.a").counts.ok == 1


@pytest.mark.sandbox
@pytest.mark.parametrize("need", ["new runs", "stored replies"])
def test_a_read_only_project_still_scores(tmp_path, prompt_file, need):
    # Root may write anywhere, unless it gives that up.
    humbled = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if humbled and not shutil.which("setpriv"):
        pytest.skip("root cannot be kept from writing")

    def errors(count, *prefix):
        command = [*prefix, sys.executable, "-c", READER, rule, str(count)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment).strip()

    rule = criterion(tmp_path, "code") if need == "new runs" else prompt_file("Is it right?")
    gb.open(folder := tmp_path / "project").add(code_rows(2))
    assert errors(2) == b"0"
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        assert errors(4 if need == "new runs" else 2, *humbled) == b"0"
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def test_a_full_temporary_folder_is_not_blamed_on_the_project(monkeypatch):
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 3")
        return db

    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(gb.InputError, match="TMPDIR"):
        Seen().add(map(str, range(20_000)))
