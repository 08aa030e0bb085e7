"""A real Dask cluster of two worker processes, on the loopback interface."""

import asyncio
import os
import re
import signal
import socket
import struct
import time
from contextlib import closing

import coevolving
import distributed
import msgspec
import pytest
from dask import config
from made_up import support_rows
from spread_out import (
    Calls,
    loopback_cluster,
    scored,
    trained,
)

import gaugeblock as gb
from gaugeblock.engine.workers import Workers, errands
from gaugeblock.engine.workers import cluster as ours
from gaugeblock.search.rewards.training import Trainer


@pytest.fixture(scope="module")
def client():
    # By default, the scheduler tries for 30 s to fetch a result from a dead worker.
    with (
        config.set({"distributed.comm.timeouts.connect": "3s"}),
        loopback_cluster(2) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        yield own


@pytest.fixture
def address(client):
    client.wait_for_workers(2)
    return client.scheduler.address


@pytest.fixture
def wire(monkeypatch):
    """Every byte that our client and the scheduler, which is in this process too, send."""
    sent, to_frames = bytearray(), distributed.comm.tcp.to_frames

    async def recorded(*arguments, **options):
        frames = await to_frames(*arguments, **options)
        sent.extend(b"".join(map(bytes, frames)))
        return frames

    monkeypatch.setattr(distributed.comm.tcp, "to_frames", recorded)
    return sent


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("job", "work"),
    [("text", b"Shard"), ("static sql", b"Shard"), ("code", b"Bundle"), ("sql", b"Bundle")],
    ids=["text", "static sql", "code", "sql"],
)
def test_a_cluster_scores_as_one_process_does(tmp_path, address, wire, job, work):
    assert scored(tmp_path, job, 30, scheduler=address) == scored(tmp_path, job, 30, workers=1)
    assert work in wire


def test_it_works_inside_an_event_loop(tmp_path, address):
    async def cell():
        return scored(tmp_path, "text", 30, scheduler=address)

    assert asyncio.run(cell()) == scored(tmp_path, "text", 30, workers=1)


@pytest.mark.sandbox
def test_code_on_a_worker_is_confined_and_the_coordinator_keeps_its_runs(project, address, wire):
    def reads_a_file(output):
        return open("/etc/passwd").read()  # noqa: PTH123

    project.add(support_rows(10))
    for is_cached in (False, True):
        wire.clear()
        with pytest.raises(gb.InputError, match="PermissionError"):
            project.evolve(detectors=[reads_a_file], scheduler=address)
        assert (b"Bundle" not in wire) == is_cached


def test_no_label_key_or_project_path_is_sent(tmp_path, address, wire, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted-key")
    rows = [
        {
            "id": f"planted-id-{at}",
            "input": row["input"],
            "output": row["output"],
            "label": (4 if row["label"] == "pass" else 1) + 0.7310001 + at / 1000,
            "label.ann": "planted-label",
            "note": "planted-note",
            "split": ("dev", "gate", "final")[at % 3],
        }
        for at, row in enumerate(support_rows(120))
    ]
    rival = tmp_path / "rival.toml"
    rival.write_text(
        '[rule]\nkind = "graded"\nbest = 5\nworst = 1\n'
        'expression = { kind = "detector", check = "text.empty", at_least = 1 }'
    )

    def results(name, **where):
        project = gb.open(tmp_path / name)
        project.add(rows)
        project.challenge(rival, **where)
        evolved = project.evolve(**where)
        assert (evolved.decision, evolved.evidence) == ("promoted", "sealed")
        audit = project.audit(rows, **where)
        comparison = project.compare(rows, rows, criteria=["v1", "v2"], **where)
        found = [evolved.reasons, project.show().toml, audit, comparison]
        return re.sub(rb'"at":"[^"]*"|' + name.encode(), b"", msgspec.json.encode(found))

    assert results("planted-project", scheduler=address) == results("one-process", workers=1)
    assert all(row["input"].encode() in wire for row in rows), "the recording misses cases"
    assert b"planted-" not in wire
    for row in rows:
        label = row["label"]
        forms = [str(label).encode(), struct.pack(">d", label), struct.pack("<d", label)]
        assert not any(form in wire for form in forms)


@pytest.mark.sandbox
@pytest.mark.parametrize("column", ["answer", "label"])
def test_red_queen_runs_alike_and_keeps_rows_with_labels_here(tmp_path, address, wire, column):
    (check := tmp_path / "check.py").write_text("def f(task, output): return 'flaw' not in output")
    tasks = [task | {column: "planted-cell"} for task in coevolving.tasks(20)]
    role, slot = {"tasks": tasks, "outcome": f"{check}:f"}, {"anchors": coevolving.anchors(40)}
    asked = coevolving.config(role, slot, budget=20)

    def result(name, **where):
        found = gb.open(tmp_path / name).coevolve(asked, **where)
        return msgspec.json.encode(found).replace(name.encode(), b"")

    assert result("on-dask", scheduler=address) == result("one-process", workers=1)
    assert b"Answer to question" in wire
    assert (b"planted-cell" in wire) == (column != "label")


@pytest.mark.sandbox
def test_a_cluster_trains_what_one_process_does(tmp_path, address, monkeypatch):
    alone = trained(tmp_path, workers=1)
    monkeypatch.setattr(Trainer, "train", lambda *_: pytest.fail("the coordinator trained"))
    assert trained(tmp_path, scheduler=address) == alone


@pytest.mark.sandbox
def test_a_worker_with_no_sandbox_runs_no_code(tmp_path, client, address):
    client.run(lambda: os.environ.update(GAUGEBLOCK_SANDBOX="off"))
    try:
        with pytest.raises(gb.SandboxUnavailableError, match=r"A worker on .* has no sandbox"):
            scored(tmp_path, "code", 5, scheduler=address)
    finally:
        client.run(lambda: os.environ.pop("GAUGEBLOCK_SANDBOX"))


def test_a_worker_with_other_checks_refuses(tmp_path, address, monkeypatch):
    monkeypatch.setattr(errands, "_software", errands._software.__wrapped__)
    monkeypatch.setattr(errands.checks, "implementation", lambda *_, **__: "edited")
    with pytest.raises(gb.InputError, match=r"A worker on .* checks .* this command has edited"):
        scored(tmp_path, "text", 5, scheduler=address)


@pytest.mark.sandbox
@pytest.mark.parametrize("job", ["static sql", "sql"])
@pytest.mark.parametrize("said", ["cannot read", "has other contents in"])
def test_a_worker_without_the_same_database_refuses(tmp_path, address, monkeypatch, job, said):
    submit, database = ours.Cluster.submit, tmp_path / "pets.sqlite"

    def after_the_file_changes(cluster, message):
        database.unlink() if said == "cannot read" else database.write_text("other")
        return submit(cluster, message)

    monkeypatch.setattr(ours.Cluster, "submit", after_the_file_changes)
    with pytest.raises(gb.InputError, match=f"A worker on .* {said} .*pets.sqlite"):
        scored(tmp_path, job, 4, scheduler=address)


@pytest.mark.sandbox
def test_a_worker_killed_mid_run_changes_nothing(tmp_path, client, address):
    victim, killed_at = next(iter(client.run(os.getpid).values())), []

    def kill(step, done=0, total=0):
        if step == "Running code" and not killed_at:
            os.kill(victim, signal.SIGKILL)
            killed_at.append(done / total)

    survived = scored(tmp_path, "code", 40, kill, scheduler=address)
    assert killed_at[0] < 0.5 and survived == scored(tmp_path, "code", 40, workers=1)


def test_an_unreachable_scheduler_is_reported_before_anything_is_stored(project, monkeypatch):
    monkeypatch.setattr(ours, "_SECONDS_TO_ANSWER", 0.3)
    with socket.socket() as deaf, pytest.raises(gb.SuspendedError, match="No Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        project.evolve(support_rows(10), scheduler="tcp://{}:{}".format(*deaf.getsockname()))
    assert not project.path.exists()


def test_a_cluster_that_has_no_workers_or_loses_all_is_reported(monkeypatch):
    monkeypatch.setattr(ours, "_SECONDS_TO_ANSWER", 1)
    monkeypatch.setattr(ours, "_SECONDS_TO_RETURN", 0)
    with loopback_cluster(1) as cluster, closing(Workers(None, cluster.scheduler_address)) as on:
        cluster.scale(0)
        with pytest.raises(gb.SuspendedError, match="has no workers"):
            list(on.spread([Calls(time.sleep, 0.5)] * 100))
        with pytest.raises(gb.SuspendedError, match="has no workers"):
            Workers(None, cluster.scheduler_address)
        cluster.close()
        with pytest.raises(gb.SuspendedError, match=r"The Dask cluster at .* failed"):
            list(on.spread([Calls(abs, 1)]))
