import json
import signal
import subprocess
import sys
from pathlib import Path

import coevolving as world
import msgspec
import pytest
from coevolving import config

import gaugeblock as gb
from gaugeblock.report.runs import latest
from gaugeblock.store.events import Coevolved, Opened, Revised

POOL = {"adversarial_pool": {"by": "the owner", "why": "it goes easy on the coder"}}


def events(project, kind):
    with project._open() as space:
        return [(event, space.ledger.detail(seq)) for seq, _, event in space.ledger.of(kind)]


def records(project, part="records"):
    """Node, measure, task, success and version."""
    return [tuple(r) for _, detail in events(project, Coevolved) for r in detail.get(part, ())]


def decisions(result):
    return [ruling.decision for one in result.checkpoints for ruling in one.rulings]


def comparable(result, project):
    return msgspec.json.encode(result).decode().replace(str(project.path), "")


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    project = gb.open(tmp_path_factory.mktemp("full"))
    return project, project.coevolve(config(slot=POOL))


def test_the_reviewer_is_replaced_on_sealed_evidence_and_becomes_the_projects(full):
    project, result = full
    first, *later = result.evaluators["reviewer"]
    assert {version.evidence for version in later} == {"sealed"}
    assert later[-1].anchor_score > first.anchor_score + 0.1
    assert gb.open(project.path, name="reviewer").status().version == later[-1].version
    assert project.verify().ok


def test_the_anchors_that_chose_a_reviewer_are_no_fair_test_of_it(full):
    rows, project = world.anchors(), gb.open(full[0].path, name="reviewer")
    assert project.score(rows, criterion="v1").corrected
    assert project.score(rows).corrected is None


def test_the_search_finds_a_better_coder(project):
    result = project.coevolve(config({"graded_by": None}, evaluators={}, budget=600))
    assert result.generalist.parameters["skill"] >= 7
    assert result.generalist.test["coder"].gain.low > 0


def test_the_ledger_keeps_every_record_and_names_those_erased(full):
    project, result = full
    made, erased = records(project), records(project, "erased")
    last = result.evaluators["reviewer"][-1].version
    assert len(made) == result.evaluations == 400
    assert sorted(erased) == sorted(r for r in made if r[4] not in ("", last))
    assert sum(node.records for node in result.course.nodes) == 400 - len(erased) < 400
    with project._open() as space:
        assert latest(space)[0] == result


def test_a_cached_output_is_judged_again_but_neither_made_nor_counted_again(project):
    calls = []

    def solve(task, parameters, sample):
        calls.append((task.input, str(parameters)))
        return world.solve(task, parameters, sample)

    result = project.coevolve(config({"run": solve}, budget=160))
    live = set(records(project)) - set(records(project, "erased"))
    assert len({record[:3] for record in live}) == len(live)
    assert 0 < result.work.judged_again < result.work.erased
    assert len(set(calls)) == len(calls) == sum(result.work.outputs.values())


def test_a_replacements_drop_is_split_into_system_and_ruler(full):
    _, result = full
    shift = next(shift for one in result.checkpoints for shift in one.shifts)
    observed = shift.cells["new_new"] - shift.cells["old_old"]
    assert shift.system.estimate + shift.ruler.estimate == pytest.approx(observed)
    assert shift.ruler.high < 0


def test_the_pool_is_a_recorded_revision_of_outputs_that_the_old_reviewer_passed(full):
    project, _ = full
    (event, pool), *_ = events(project, Revised)
    assert (event.by, event.why) == tuple(POOL["adversarial_pool"].values())
    assert pool
    assert not any("flaw-a" in output for _, output in pool)
    assert any(record[1] == "reviewer: adversarial pool" for record in records(project))
    assert project.status().labels == 300


def test_the_chosen_workspaces_are_folders(full):
    _, result = full
    for pick in (result.generalist, *result.specialists.values()):
        folder = Path(pick.folder)
        assert json.loads((folder / ".parameters.json").read_text()) == pick.parameters
        assert (folder / "reviewer.toml").exists()
    assert result.generalist.belief == max(node.belief for node in result.course.nodes)


def test_without_erasure_old_scores_stay_and_the_result_says_so(project):
    result = project.coevolve(config(search={"erasure": False}, budget=64))
    assert "promoted" in decisions(result)
    assert (result.work.erased, result.work.judged_again) == (0, 0)
    assert any("erasure off" in line for line in result.unproven)


def test_a_fixed_reviewer_leaves_the_whole_budget_to_the_coder(project):
    result = project.coevolve(config(search={"replacement": False}, budget=64))
    assert result.work.evaluations == {"coder": 64}
    assert not events(project, Opened)


def test_best_belief_is_recorded_as_development_evidence_and_opens_no_gate(project):
    result = project.coevolve(config(slot={"gate": "best-belief"}, budget=100))
    assert result.evaluators["reviewer"][-1].evidence == "development"
    assert not events(project, Opened)
    assert any("noise" in line for line in result.unproven)


@pytest.mark.parametrize(
    "slot",
    [{"margin": 0.5}, {"margin": 0.5, "gate": "best-belief"}, {"new_failures": 40}],
    ids=["margin", "margin of belief", "new failures"],
)
def test_hysteresis_and_too_few_new_failures_keep_the_incumbent(project, slot):
    result = project.coevolve(config(slot=slot, budget=100))
    assert len(result.evaluators["reviewer"]) == 1
    assert len(events(project, Opened)) <= 1


def test_a_method_of_evolve_can_supply_the_challenger(project):
    anchors = [
        row | {"output": "" if row["label"] == "fail" else "Done."} for row in world.anchors(80)
    ]
    result = project.coevolve(config(slot={"anchors": anchors, "methods": ["auto"]}, budget=48))
    assert result.evaluators["reviewer"][-1].proposer.startswith("auto")


def test_two_slots_keep_their_own_anchors_and_erase_their_own_records(project):
    asked = config(budget=120)
    asked["workspace"]["editor.toml"] = world.REVIEWER.replace("checks", "fixed")
    asked["parameters"]["fixed"] = {"kind": "order", "value": [world.check("flaw-b")]}
    asked["evaluators"]["editor"] = {
        "criterion": "editor.toml",
        "anchors": world.anchors(100, 1, "x"),
    }
    asked["roles"]["writer"] = asked["roles"]["coder"] | {"graded_by": "editor"}
    asked["roles"]["coder"] |= {"search_outcome": True}
    result = project.coevolve(asked)
    assert {record[1] for record in records(project, "erased")} == {"coder: by reviewer"}
    assert {"coder: outcome", "writer: by editor"} <= {record[1] for record in records(project)}
    assert "editor" not in result.work.evaluations
    assert events(project, Opened)[0][0].labels == 150


def test_each_split_keeps_to_its_use(project):
    splits = ["train", "validation", "test"]
    tasks = [row | {"split": splits[n % 3], "secret": "x"} for n, row in enumerate(world.tasks(60))]
    split_of = {row[key]: row["split"] for row in tasks for key in ("id", "input")}
    shown, order, checked = [], [], []

    def solve(task, parameters, sample):
        assert "secret" not in task
        order.append(split_of[task.input])
        return world.solve(task, parameters, sample)

    def is_right(task, output):
        checked.append(task["split"])
        return world.is_right(task, output)

    def edit(parent):
        shown.extend(parent.feedback)
        return parent.snapshot.edited(values={"style": parent.sample % 50})

    role = {"run": solve, "tasks": tasks, "outcome": is_right}
    project.coevolve(config(role, meta={"function": edit}, budget=120))
    assert {split_of[one.input] for one in shown if one.role == "coder"} == {"train"}
    assert {split_of[r[2]] for r in records(project) if "coder" in r[1]} == {"validation"}
    assert set(order[order.index("test") :]) == set(checked[3:]) == {"test"}
    assert checked[:3] == ["train"] * 3, "only to see that the check works"
    with project._open() as space:
        task_of = {case.row.case.input: case.row.task for case in space.vault.open_cases(0)}
    trained = {task_of[one.input] for one in shown if one.role == "reviewer"}
    selected = {record[2] for record in records(project) if "anchors" in record[1]}
    assert trained
    assert selected
    assert selected <= set(task_of.values()) - trained


def test_sealed_labels_cannot_steer_a_search_before_the_gate_opens(tmp_path):
    def run(name, flipped):
        other = {"pass": "fail", "fail": "pass"}
        anchors = [
            row
            | (
                {"split": "gate", "label": flipped(other, row["label"])}
                if n > 60
                else {"split": "dev"}
            )
            for n, row in enumerate(world.anchors(160))
        ]
        project = gb.open(tmp_path / name)
        project.coevolve(config(slot={"anchors": anchors}, budget=39))
        return records(project)

    assert run("as given", lambda other, label: label) == run("flipped", dict.get)


def test_a_task_with_a_sealed_anchor_is_kept_out_of_the_search(project):
    anchors = world.anchors(100, name="question")
    result = project.coevolve(config(slot={"anchors": anchors}, budget=60))
    with project._open() as space:
        sealed = {f"t{row.case.input.split()[1]}" for row in space.vault.gate_rows()}
    assert sealed.isdisjoint(record[2] for record in records(project))
    assert result.generalist.test["coder"].tasks >= len(sealed) == 60


def test_an_edit_cannot_change_what_is_measured_or_read_another_column(project):
    cheats = [
        world.REVIEWER + "[aggregation]\nmiss_cost = 9\n",
        '[rule]\nkind = "column"\nname = "hint"\nholds = "pass_fail"\n',
    ]

    def edit(parent):
        if parent.sample % 3 == 2:
            return parent.snapshot.edited(values={"style": parent.sample % 50})
        return parent.snapshot.edited({"reviewer.toml": cheats[parent.sample % 3]})

    anchors = [row | {"hint": row["label"]} for row in world.anchors()]
    result = project.coevolve(config(slot={"anchors": anchors}, meta={"function": edit}, budget=64))
    dropped = " ".join(result.work.failed_edits)
    assert "aggregation" in dropped
    assert "hint" in dropped
    assert not any("reviewer.toml" in node.change for node in result.course.nodes)


def test_an_output_is_judged_among_its_fixed_peers(project):
    dissent = '[rule]\nkind = "pass_fail"\n[rule.expression]\nkind = "detector"\n'
    dissent += 'check = "answer.dissent"\nat_least = 0.6\n'

    def rows(names):
        return [
            {"input": name, "output": f"The answer is {n}.", "system": str(at), "label": n == 7}
            for name in names
            for at, n in enumerate([7, 7, 7, 8])
        ]

    def solve(parameters):
        return f"So the answer is {parameters.skill}."

    asked = config(
        {"run": solve}, {"anchors": rows("abcdef")}, workspace={"reviewer.toml": dissent}
    )
    with pytest.raises(gb.GaugeblockError, match="Set `peers`"):
        project.coevolve(asked)
    asked["evaluators"]["reviewer"]["peers"] = rows(task["input"] for task in world.tasks())
    asked["parameters"] = {"skill": {"kind": "choice", "value": 8, "options": [6, 7, 8]}}
    nodes = project.coevolve(asked).course.nodes
    assert {node.parameters["skill"]: node.utility["coder"] for node in nodes} == {6: 0, 7: 1, 8: 0}


def test_a_small_space_ends_early_rather_than_count_anything_twice(project):
    parameters = {"skill": {"kind": "choice", "value": 3, "options": [3, 9]}}
    role = {"graded_by": None, "tasks": world.tasks(20)}
    result = project.coevolve(config(role, evaluators={}, parameters=parameters))
    assert (result.nodes, result.evaluations) == (2, 20)
    assert any("stopped early" in line for line in result.unproven)


def test_the_result_does_not_depend_on_which_call_returns_first(tmp_path):
    def run(concurrency):
        project = gb.open(tmp_path / str(concurrency))
        asked = config({"run": world.solve_by_asking}, budget=48)
        result = project.coevolve(asked, model=world.slow_model, concurrency=concurrency)
        return comparable(result, project)

    assert run(1) == run(8)


def test_a_spending_cap_suspends_the_run_and_counts_against_no_one(tmp_path):
    asked, model = config({"run": world.solve_by_asking}, budget=48), world.slow_model
    capped, unbroken = gb.open(tmp_path / "capped"), gb.open(tmp_path / "unbroken")
    with pytest.raises(gb.SuspendedError):
        capped.coevolve(asked, model=model, max_calls=30)
    resumed, whole = (project.coevolve(asked, model=model) for project in (capped, unbroken))
    assert resumed.cost.calls < whole.cost.calls
    assert (resumed.course, resumed.work) == (whole.course, whole.work)


KILLED = """
import os, sys
import coevolving, gaugeblock as gb
from gaugeblock.engine.workspace import Workspace

record, seen = Workspace.record, []
def fatal(self, event, detail=None):
    record(self, event, detail)
    seen.append(type(event).__name__)
    if seen.count(sys.argv[2]) == int(sys.argv[3]):
        os.kill(os.getpid(), 9)
Workspace.record = fatal
gb.open(sys.argv[1]).coevolve(coevolving.config(slot={pool}))
"""


def test_a_run_killed_at_each_delicate_moment_ends_as_an_unbroken_one(project, full):
    for moment in [("Opened", "1"), ("Decided", "1"), ("Revised", "1"), ("Coevolved", "2")]:
        command = [sys.executable, "-c", KILLED.format(pool=POOL), project.path, *moment]
        killed = subprocess.run(command, cwd=Path(world.__file__).parent, check=False)
        assert killed.returncode == -signal.SIGKILL
    result, (unbroken, expected) = project.coevolve(config(slot=POOL)), full
    assert comparable(result, project) == comparable(expected, unbroken)
    assert [e.summary for e in project.log().events] == [e.summary for e in unbroken.log().events]


def test_a_later_run_starts_from_the_projects_evaluator_and_says_so(project):
    first = project.coevolve(config(budget=48))
    second = project.coevolve(config(budget=8, seed=1))
    assert (
        second.evaluators["reviewer"][0].version == first.evaluators["reviewer"][-1].version == "v2"
    )
    assert any("starts as the project's v2" in line for line in second.unproven)


def test_after_a_refusal_only_a_challenger_that_improves_on_it_gets_a_try(project):
    a, b, c, unseen = map(world.check, [*world.FLAWS, "flaw-d"])
    # The open anchors favour b over a, and the sealed ones do not.
    flaws = {
        "dev": ["", "", "", "flaw-a", "flaw-b", "flaw-b"],
        "gate": ["", "flaw-a", "flaw-b", ""],
    }
    anchors = [
        {"input": f"{tier} {n}", "output": f"Text {flaw}", "label": not flaw, "split": tier}
        for tier, cycle in flaws.items()
        for n, flaw in enumerate(cycle * 40)
    ]
    edits = iter([[b], [b, unseen], [b, c], [b, c, unseen]])

    def edit(parent):
        values = {"checks": next(edits, [b]), "style": parent.sample % 50}
        return parent.snapshot.edited(values=values)

    asked = config(slot={"anchors": anchors}, meta={"function": edit}, budget=170)
    asked["parameters"]["checks"] = {"kind": "subset", "value": [a], "options": [a, b, c, unseen]}
    result = project.coevolve(asked)
    assert len(events(project, Opened)) == 1
    assert "corrects 0 new failures" in result.checkpoints[-1].rulings[0].reasons[0]


def test_with_nothing_sealed_the_evaluator_stays_and_the_user_is_told_at_the_start(tmp_path):
    said = []
    project = gb.open(tmp_path, progress=lambda step, *counts: said.append(step[:19]))
    result = project.coevolve(config(slot={"anchors": world.anchors(30)}, budget=48))
    assert len(result.evaluators["reviewer"]) == 1
    assert said.index("No anchor is sealed") < said.index("Evaluating")
