"""What earlier releases stored must go on opening. Add files here; never regenerate one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest
from made_up import support_rows
from scripted import JUDGE, helpdesk

import gaugeblock as gb
from gaugeblock.rules import Rule
from gaugeblock.rules.criterion import FORMAT
from gaugeblock.store.database import MIGRATIONS
from gaugeblock.store.events import Event
from gaugeblock.store.journal import Journal

HERE = Path(__file__).parent
NEW_ROWS = support_rows(40, seed=1, start=200)


def restore(project, dump):
    """From the SQL of its one database, or from a whole folder with SQL for each of them."""
    if dump.is_dir():
        shutil.copytree(dump, project.path)
    else:
        project.path.mkdir()
        shutil.copy(dump, project.path / "project.sql")
    for script in project.path.rglob("*.sql"):
        with closing(sqlite3.connect(script.with_suffix(".sqlite"))) as db:
            db.executescript(script.read_text("utf-8"))
    assert project.verify().ok


@pytest.mark.parametrize("dump", sorted(HERE.glob("models_*.sql")), ids=lambda path: path.stem)
def test_a_stored_project_with_a_prompt_a_rubric_and_audits_opens_whole(project, dump, server):
    restore(project, dump)
    events = [type(entry.event).__name__ for entry in project.log().events]
    assert events[-2:] == ["FinalOpened", "FinalAudited"]
    assert project.show().record["models"]["proposer"] == "openai/judge"
    rows = helpdesk(20, start=500)
    assert project.score(rows, criterion="v1", model="openai/judge").counts.ok == 20
    judged = project.score(rows, model="openai/judge").rows
    assert [row.verdict for row in judged] == [row["label"] for row in rows]


@pytest.mark.parametrize("dump", sorted(HERE.glob("schema_*.sql")), ids=lambda path: path.stem)
def test_a_stored_project_opens_whole(project, dump):
    restore(project, dump)
    status = project.status()
    assert (status.version, status.cases, status.labels) == ("v2", 62, 62)
    assert status.next_level == pytest.approx(0.018)
    assert project.show().record["gate"]["labels"] == 36
    assert project.add(support_rows(60)).known == 60
    assert project.score(NEW_ROWS).rate.estimate == 0.5
    assert [project.rollback(version).version for version in ("v1", "v2")] == ["v1", "v2"]


@pytest.mark.parametrize("dump", sorted(HERE.glob("labels_*.sql")), ids=lambda path: path.stem)
def test_a_stored_project_that_is_being_labelled_can_be_finished(project, dump):
    def truth(case):
        return int(case.id.removeprefix("r")) % 2 == 1

    restore(project, dump)
    status = project.status()
    assert (status.version, status.labels, status.waiting) == ("v1", 14, {"c2": "undecided"})
    assert project.challenge("c2").reasons[0].startswith("On 5 sealed cases where the two disagree")
    result = project.label(labeller=truth)
    assert (result.decision, result.version) == ("promoted", "v2")
    assert "disagree on 1 case" in result.notes[0]
    project.add([{"id": "r49", "label": "pass"}], replace=True)
    result = project.label(for_="dev", labeller=truth, count=2)
    assert (result.labels, result.notes) == (5, [])
    openings = [entry.summary for entry in project.log().events if hasattr(entry.event, "level")]
    assert len(openings) == 1
    assert project.verify().ok


@pytest.mark.parametrize("file", sorted(HERE.glob("criterion_*.toml")), ids=lambda path: path.stem)
def test_a_stored_criterion_judges_as_it_did(project, file):
    verdicts = [row.verdict for row in project.score(NEW_ROWS, criterion=file).rows]
    assert verdicts == [row["label"] for row in NEW_ROWS]


@pytest.mark.parametrize("folder", sorted(HERE.glob("folder_*")), ids=lambda path: path.name)
def test_a_stored_folder_keeps_its_run_and_its_paid_replies(
    project, folder, prompt_file, tmp_path, monkeypatch
):
    restore(project, folder)
    reviewer = gb.open(project.path, name="reviewer")
    assert (reviewer.status().version, reviewer.status().layers) == ("v3", {"regression": 1})
    reviewer.report(output=tmp_path / "report.html")
    assert "it goes easy on the coder" in str(reviewer.log())
    assert "reviewer was replaced 2 times" in (tmp_path / "report.html").read_text("utf-8")
    [steps] = project.path.glob("runs/*/journal.sqlite")
    with closing(Journal(steps)) as journal:
        assert journal.count("") == steps.with_suffix(".sql").read_text().count("INSERT INTO")
    # With no call allowed, every verdict has to come from a stored reply.
    monkeypatch.setenv("VLLM_BASE_URL", "http://127.0.0.1:8000")
    score = project.score(
        helpdesk(8), criterion=prompt_file(JUDGE), model="vllm/judge", max_calls=0
    )
    assert (score.rate.estimate, score.cost.calls, score.cost.reused) == (0.75, 0, 8)


def helpful(prompt, body):
    word = "no" if "sorry" in prompt else "yes"
    return word if "YES or NO" in prompt else json.dumps({"verdict": word, "quote": ""})


def exports():
    for file in sorted(HERE.glob("exported_*/*.toml")):
        marks = [pytest.mark.sandbox] if file.stem in ("checker", "reward") else []
        yield pytest.param(file, id=f"{file.parent.name}-{file.stem}", marks=marks)


# The hash covers the checks' code, so a later release says that its scores are another ruler's.
@pytest.mark.filterwarnings("ignore:.*is not the ruler that was exported")
@pytest.mark.parametrize("file", list(exports()))
def test_an_exported_criterion_loads_and_judges_as_it_did(file, server):
    server.answer = helpful
    rows = list(map(json.loads, file.with_suffix(".jsonl").read_text().splitlines()))
    verdicts = [row.pop("verdict") for row in rows]
    with gb.load(file, model="openai/judge") as scorer:
        assert [judgment.verdict for judgment in scorer.batch(rows)] == verdicts


def test_every_format_version_kind_of_rule_and_kind_of_event_has_a_fixture(tmp_path):
    dumps = [*HERE.glob("*.sql"), *HERE.glob("folder_*")]
    assert {int(dump.stem[-1]) for dump in dumps} == set(range(1, len(MIGRATIONS) + 1))
    assert all((HERE / f"exported_{version}").is_dir() for version in range(1, FORMAT + 1))
    kinds = {rule.__struct_config__.tag for rule in get_args(Rule)}
    assert kinds <= {file.stem for file in HERE.glob("exported_*/*.toml")}
    events = set()
    for dump in dumps:
        restore(project := gb.open(tmp_path / dump.stem), dump)
        events |= {type(entry.event) for entry in project.log().events}
    assert events == set(get_args(Event))
