"""Work is counted, never timed, at a usual size and at ten times it."""

import tracemalloc
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from at_the_desk import desk_of
from made_up import judged_rows, support_rows, unlabelled

import gaugeblock as gb
from gaugeblock.checks import Bench
from gaugeblock.checks.python import trial
from gaugeblock.core.cases import Case
from gaugeblock.rules import Batch, Criterion
from gaugeblock.rules.retrial import Retrial
from gaugeblock.search import merits
from gaugeblock.store.draws import Answer
from gaugeblock.store.events import Answered
from gaugeblock.store.vault import Vault
from gaugeblock.web.messages import Give, Look
from gaugeblock.web.sitting import Sitting

REFUSALS = """[rule]
kind = "pass_fail"
expression = { kind = "detector", check = "text.refusal", at_least = 1 }
"""


def counted(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def test_an_answer_on_the_page_does_not_reread_the_earlier_ones(tmp_path):
    def database_steps(earlier):
        project, steps = gb.open(tmp_path / str(earlier)), []
        project.add(unlabelled(judged_rows(earlier + 10)))
        with desk_of(project, "rates") as desk:
            desk.answer([Answer(c.key, "Ana", "given", "pass") for c in desk.cases(earlier)])
            sitting = Sitting(desk, "Ana")
            turn = sitting.reply(Look(name="Ana")).turn
            desk.space._db.set_progress_handler(lambda: steps.append(1), 1)
            screen = sitting.reply(Give(name="Ana", turn=turn, verdict="fail"))
        assert screen.meter.labels == earlier + 1
        return len(steps)

    assert database_steps(300) < 1.2 * database_steps(30)


def test_a_desk_sees_what_others_record_meanwhile(project):
    rows = judged_rows(20)
    project.add(unlabelled(rows))
    with desk_of(project, "rates") as desk, desk_of(project, "rates") as other:
        first, second, third = desk.cases(3)
        other.answer([Answer(first.key, "Ben", "given", "pass")])
        project.add([row | {"system": ""} for row in rows if row["id"] == second.id])
        assert (desk.cases(1), desk.standing().labels) == ([third], 2)
        desk.answer([Answer(first.key, "Ana", "given", "fail")])
        assert [dispute.asked for dispute in other.disputes()] == [first]
        other.answer([Answer(first.key, name, "withdrawn") for name in ("Ana", "Ben")])
        assert (desk.cases(1), desk.standing().labels, desk.disputes()) == ([first], 1, [])


def test_the_ledger_forgets_an_event_that_was_rolled_back(project):
    project.add(judged_rows(5))
    with project._open("write") as space:
        with pytest.raises(OSError, match="full"), space.transaction():
            space.ledger.append(Answered("Ana", "pass_fail", 1))
            assert space.ledger.of(Answered)
            raise OSError("The disk is full.")
        space.record(Answered("Ben", "pass_fail", 1))
        assert [entry.event.by for entry in space.ledger.of(Answered)] == ["Ben"]


def test_only_development_labels_are_open(project):
    project.add(judged_rows(100))
    with project._open() as space:
        expected = {key: row.label for key, row, _ in space.vault.open_cases(0)}
        assert space.vault.open_labels(space.vault.labelled_keys()) == expected
    assert len(expected) == 40


def test_an_audit_matches_its_rows_with_the_project_once(project):
    project.add(rows := judged_rows(200, mine=0.8))
    with counted(Vault, "tasks_of") as matching:
        project.audit(rows, criterion="column:mine")
    assert matching.call_count == 1


def test_a_task_that_is_put_the_same_way_is_judged_once():
    cases = [Case(row["input"], (row["output"],)) for row in support_rows(6)]
    criterion = Criterion.from_toml(REFUSALS)
    retrial = Retrial(criterion, Batch(cases, [0, 0, 1, 1, 2, 2], None, None))
    refusal = Case(cases[1].input, ("I cannot help with that.",))
    with counted(type(criterion.applied), "judge") as judging:
        retrial.unchanged([1, 3])
        assert retrial.unchanged([1, 3, 5])[0].verdict == "pass"
        assert retrial.judge({1: refusal})[0].verdict == "fail"
        retrial.unchanged([1, 3], repeat=1)
    assert [len(call.args[1].cases) for call in judging.call_args_list] == [2, 1, 1, 2]


def test_a_prompts_calls_are_made_once_for_all_its_programs():
    prompts = [f"Write add(n).\n>>> add({number})\n{number + 1}" for number in range(3)]
    cases = [
        Case(prompt, (f"def add(n):\n    return n + {k}",)) for k in "12" for prompt in prompts
    ]
    with counted(trial, "probes") as probing, pytest.raises(StopIteration):
        trial.trials(Bench(cases, [0, 1, 2] * 2, lambda jobs, step: []))
    assert probing.call_count == len(prompts)


def test_a_card_is_measured_in_memory_that_grows_with_the_outputs():
    def peak(outputs):
        badness, met, rest = np.random.default_rng(0).integers(2, size=(3, outputs)).astype(float)
        data = SimpleNamespace(kind="pass_fail")
        anchor = SimpleNamespace(data=data, badness=badness, labelled=badness >= 0)
        tracemalloc.start()
        found, _ = merits.near_boundary(met, rest, anchor)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        duels = np.greater.outer(badness, badness) & np.equal.outer(rest, rest)
        assert found == pytest.approx((1 - np.subtract.outer(met, met)[duels].mean()) / 2)
        return most

    assert peak(2000) < 12 * peak(200)
