"""Sealed labels are changed behind the product's back, and nothing that should not may change."""

import random

import msgspec
import pytest
from made_up import judged_rows, write

import gaugeblock as gb
from gaugeblock.methods import PROPOSERS

JUDGES = {"weak": 0.6, "fair": 0.8, "good": 0.85, "other": 0.8}


def tiered(shuffled=None):
    rows = []
    for start, tier in enumerate(("dev", "gate", "final")):
        part = judged_rows(60, start, 100 * start, tier, **JUDGES)
        if tier == shuffled:
            labels = random.Random(0).sample([row["label"] for row in part], len(part))
            part = [{**row, "label": label} for row, label in zip(part, labels, strict=True)]
        rows += part
    return rows


@pytest.fixture
def searches(monkeypatch):
    """All that the proposer is given and gives back, search by search."""
    seen, method = [], PROPOSERS["auto"]

    def spy(data, brief):
        proposal = method(data, brief)
        seen.append(msgspec.json.encode([data.batch.cases, data.labels, brief.start, proposal]))
        return proposal

    monkeypatch.setitem(PROPOSERS, "auto", spy)
    return seen


def campaign(folder, rows):
    project = gb.open(folder)
    return [
        project.evolve(rows, from_="column:weak"),
        project.evolve(seed=1),
        project.challenge("column:good"),
    ]


def test_shuffling_final_labels_changes_no_proposal_or_decision(tmp_path, searches):
    assert campaign(tmp_path / "a", tiered()) == campaign(tmp_path / "b", tiered("final"))
    assert searches[:2] == searches[2:]


def test_shuffling_gate_labels_reaches_a_proposer_only_through_decisions(tmp_path, searches):
    true, shuffled = campaign(tmp_path / "a", tiered()), campaign(tmp_path / "b", tiered("gate"))
    assert (true[0].decision, shuffled[0].version) == ("promoted", "v1")
    assert searches[0] == searches[2]
    assert searches[1] != searches[3]
    # Once a person levels the decision, the next search cannot tell the two projects apart.
    gb.open(tmp_path / "b").approve(shuffled[0].candidate, by="Ada", why="to match")
    gb.open(tmp_path / "a").rollback("v2")
    for folder in "ab":
        gb.open(tmp_path / folder).evolve(seed=2)
    assert searches[4] == searches[5]


def test_a_proposer_never_meets_a_sealed_task(tmp_path, searches):
    campaign(
        tmp_path, [*tiered(), {"input": "Question 100?", "output": "Unlabelled, of a sealed task."}]
    )
    assert all(b"Question 1?" in given and b"Question 100?" not in given for given in searches)


@pytest.mark.parametrize("tier", ["gate", "final"])
def test_no_command_on_the_original_file_reveals_a_sealed_label_unrecorded(
    tmp_path, capsys, monkeypatch, tier
):
    def transcript(folder, rows):
        folder.mkdir()
        monkeypatch.chdir(folder)
        write(folder / "data.jsonl", rows)
        # The same file as people pass it around: without the columns that mark it as known.
        write(
            folder / "bare.jsonl",
            [{**row, "split": None, "id": None, "task": f"t{row['id']}"} for row in rows],
        )
        commands = [
            "add data.jsonl",
            "challenge column:weak",
            "add data.jsonl",
            "add bare.jsonl",
            "status",
            "show",
            "verify",
            "score data.jsonl -o out.jsonl",
            "score bare.jsonl --criterion column:good",
            "show v1 column:good",
            "approve column:good --by Ada --why trial",
            "show v2",
            "rollback v1",
        ]
        for command in commands:
            assert gb.cli.main([*command.split(), "--json"]) == 0
        log = [entry.summary for entry in gb.open().log().events]
        return capsys.readouterr(), log, (folder / "out.jsonl").read_text()

    assert transcript(tmp_path / "a", tiered()) == transcript(tmp_path / "b", tiered(tier))


def test_probing_a_sealed_label_with_a_conflict_is_recorded(project):
    rows = tiered()
    project.add(rows)
    [conflict] = project.add([{**rows[60], "label": "pass"}]).conflicts
    assert "fail" not in conflict.detail
    assert project.log().events[-1].event.cases == ("r100",)


def test_a_revealed_case_becomes_a_regression_case_for_good(project):
    project.add(tiered())
    assert project.reveal("r100", by="Ada", why="to repair the rule").cases[0].label == "fail"
    project.add(tiered())
    status, last = project.status(), project.log().events[-1]
    assert (status.tiers, status.layers) == (
        {"dev": 61, "gate": 59, "final": 60},
        {"regression": 1},
    )
    assert (last.event.by, last.event.unsealed) == ("Ada", True)


def test_declaring_a_sealed_case_a_bridge_unseals_it_on_the_record(project):
    project.add(tiered())
    project.add([tiered()[60]], layer="bridge")
    assert project.status().tiers["gate"] == 59
    assert "unsealed 1 sealed cases" in project.log().events[-1].summary


@pytest.mark.parametrize(
    "retouch",
    [
        lambda row: {"input": row["input"] + "\n"},
        lambda row: {"input": " " + row["input"].upper(), "task": row["id"]},
        lambda row: {"context": "Now with context.", "task": row["id"], "system": "again"},
    ],
)
def test_a_retouched_copy_stays_in_its_tier(project, retouch):
    before = project.add(tiered()).tiers
    copy = [{**row, "split": None, **retouch(row)} for row in tiered()]
    assert project.score(copy, criterion="column:good").labels_used == before["dev"]
    assert project.add(copy).tiers == before


def test_the_labels_are_no_judge_under_any_name(project):
    rows = [{**row, "label": None, "Human": row["label"]} for row in tiered()]
    project.add(rows)
    project.add(rows, columns={"label": "Human"})
    for attempt in (
        lambda: project.challenge("column:human"),
        lambda: project.score(rows, criterion="column:human"),
        lambda: project.evolve(use=["human"]),
        lambda: project.add(rows, columns={"judge.copy": "human"}),
    ):
        with pytest.raises(gb.GaugeblockError, match="labels"):
            attempt()


def test_rewritten_sealed_labels_leave_a_caveat_on_later_decisions(project):
    project.add(tiered())
    project.challenge("column:weak")
    project.add([{**row, "label": row["judge.fair"]} for row in tiered()], replace=True)
    assert "disclosed or replaced" in project.challenge("column:fair").unproven[-1]


def test_an_id_that_two_files_use_unseals_only_the_one_that_is_named(project, tmp_path):
    for name, start in (("one.jsonl", 0), ("two.jsonl", 50)):
        project.add(
            write(tmp_path / name, [{**r, "id": None} for r in judged_rows(5, 0, start, "gate")])
        )
    with pytest.raises(gb.InputError, match="--file"):
        project.reveal("2", why="look")
    assert project.reveal("2", why="look", file="two.jsonl").cases[0].case.input == "Question 51?"
    assert project.status().tiers["dev"] == 1


@pytest.mark.parametrize("template", ["Q: {input} A:", 'Answer "{input}"'])
def test_labels_stay_sealed_when_the_inputs_are_put_in_another_template(project, template):
    rows = judged_rows(100, good=0.9)
    project.add(rows)
    reworded = [{**row, "input": template.format(**row)} for row in rows]
    assert project.score(reworded, criterion="column:good").labels_used == 40
    new = judged_rows(100, seed=1, start=100, good=0.9)
    assert project.score(new, criterion="column:good").labels_used == 100
