"""What earlier releases stored must go on opening. Add files here; never regenerate one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from made_up import support_rows
from scripted import helpdesk

HERE = Path(__file__).parent
NEW_ROWS = support_rows(40, seed=1, start=200)


def restore(project, dump):
    project.path.mkdir()
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        db.executescript(dump.read_text("utf-8"))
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
