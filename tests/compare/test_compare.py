"""`compare` on outputs whose verdicts are known by construction."""

import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import scripted
from made_up import judged_rows, write
from msgspec.structs import replace

import gaugeblock as gb
from gaugeblock.engine.compare.report import compare
from gaugeblock.tables import Recorded, read_table

BOTH = ["column:a", "column:b"]
CELLS = {"1": "pass", "0": "fail", ".": None, "!": "timed out"}


def outputs(system, start=0, **judges):
    """One row for each character of the judges' strings, or each of their grades."""
    return [
        {"id": f"{system}{n}", "input": f"Q{n}", "output": f"{system} on {n}", "system": system}
        | {f"judge.{name}": CELLS.get(cell, cell) for name, cell in zip(judges, cells, strict=True)}
        for n, cells in enumerate(zip(*judges.values(), strict=True), start)
    ]


def passes(count, of=40):
    return "1" * count + "0" * (of - count)


def cells(result):
    return msgspec.structs.astuple(result.cells)


def without(rows, *columns):
    return [{k: v for k, v in row.items() if k not in columns} for row in rows]


def criterion(tmp_path, name, extra="", column="a"):
    rule = f'rule = {{kind = "column", name = "judge.{column}", holds = "pass_fail"}}\n'
    (tmp_path / f"{name}.toml").write_text(rule + extra)
    return tmp_path / f"{name}.toml"


OLD = outputs("old", a=passes(20), b=passes(16))
NEW = outputs("new", a=passes(30), b=passes(4))


@pytest.mark.parametrize("sources", [(OLD, NEW[::-1]), (NEW + OLD,)], ids=["two files", "one"])
def test_the_change_splits_exactly(project, sources):
    result = project.compare(*sources, criteria=BOTH)
    assert cells(result) == (20 / 40, 16 / 40, 30 / 40, 4 / 40)
    assert (result.system.estimate, result.ruler.estimate) == (10 / 40, -26 / 40)
    assert result.observed.estimate == result.system.estimate + result.ruler.estimate
    assert result.system_new.estimate == -12 / 40
    assert result.summary.startswith("The ruler moved, and the system got better")
    assert (result.changed, result.disagreements, len(result.rows)) == (["rule"], 30, 30)
    assert not project.path.exists()


@pytest.mark.parametrize("names", [("zeta", "alpha"), ("v9", "v10"), ("baseline", "a")])
def test_the_old_system_of_one_file_is_the_first_unless_the_names_say(project, names):
    old, new = (outputs(name, a="10") for name in names)
    rows = old + new if names[0] == "zeta" else new + old
    assert project.compare(rows).systems == list(names)


def test_tasks_weigh_the_same_and_the_unshared_are_counted(project):
    old = outputs("old", a="101") + 3 * outputs("old", a="0")
    result = project.compare(old, outputs("new", a="11") + outputs("new", 7, a="00"))
    assert cells(result) == (0.125, 0.125, 1, 1)
    assert (result.tasks.used, result.tasks.only_old, result.tasks.only_new) == (2, 1, 2)
    assert (result.unjoined.old, result.unjoined.new) == (pytest.approx(1.25 / 3), 0.5)
    assert msgspec.structs.astuple(result.ruler) == (0, 0, 0)


def test_a_file_that_names_its_tasks_joins_one_that_does_not(project):
    named = [row | {"task": row["id"]} for row in OLD]
    assert project.compare(named, NEW, criteria=BOTH).tasks.used == 40


def test_errors_and_abstentions_leave_every_cell_and_bound_the_change(project):
    old, new = outputs("old", a="0011", b="0011"), outputs("new", a="1!11", b="110.")
    result = project.compare(old, new, criteria=BOTH)
    assert (cells(result), result.tasks.unjudged) == ((0.5, 0.5, 1, 0.5), 2)
    assert [(u.ruler, u.why, u.cases) for u in result.unjudged] == [
        ("old", "error", 1),
        ("new", "abstain", 1),
    ]
    assert msgspec.structs.astuple(result.extremes["system"]) == (0.25, 0.5)


def test_a_gain_that_errors_could_undo_says_so(project):
    old, new = outputs("old", a="0" * 10 + "1" * 30), outputs("new", a="1" * 10 + "!" * 30)
    assert any("could undo the system" in line for line in project.compare(old, new).unproven)


def test_two_logs_leave_the_table_empty_and_use_identical_outputs(project):
    old, new = without(OLD, "judge.b"), without(NEW, "judge.a")
    for n in range(10, 20):
        new[n] = new[n] | {"output": old[n]["output"], "reason.b": "too curt"}
    result = project.compare(old, new, fail_on=["system<0", "observed>0", "flips"])
    assert cells(result) == (0.5, None, None, 0.1)
    assert (result.system, result.ruler, result.system_new) == (None, None, None)
    assert (result.bridge.judged, result.bridge.ruler.estimate) == (10, -1)
    assert {(row.old, row.new, row.new_reason) for row in result.rows} == {
        ("pass", "fail", "too curt")
    }
    assert result.failed == ["system<0", "flips"]
    assert "cannot be credited" in result.summary


def test_one_column_from_two_judges_is_two_rulers(project):
    judges = Recorded("openai:/a", "Be kind.", "1"), Recorded("openai:/a", "Be strict.", "2")
    tables = [
        replace(read_table(without(rows, "judge.b")), judges={"judge.a": judge})
        for rows, judge in zip((OLD, NEW), judges, strict=True)
    ]
    with project._open() as space:
        result = compare(space, tables, ["column:a"], [], None)
    assert (cells(result), result.changed) == ((0.5, None, None, 0.75), ["rule"])
    assert result.differences == ["prompt: -Be kind.", "prompt: +Be strict."]
    assert result.rulers[0].hash != result.rulers[1].hash
    assert result.next[0].command.endswith("--model openai/a")


@pytest.mark.parametrize("criteria", [[], ["column:a"], ["column:a", "column:a"]])
@pytest.mark.parametrize(("verdicts", "differing"), [(passes(32), 12), (passes(21)[::-1], 39)])
def test_the_same_outputs_never_credit_the_system(project, criteria, verdicts, differing):
    old, new = outputs("bot", a=passes(20)), outputs("bot", a=verdicts)
    result = project.compare(old, new[::-1], criteria=criteria, fail_on=["system"])
    after = verdicts.count("1") / 40
    assert (cells(result), result.failed) == ((0.5, after, 0.5, after), [])
    assert msgspec.structs.astuple(result.system) == (0, 0, 0)
    assert result.ruler == result.observed
    assert result.identical.differing == result.disagreements == differing
    assert f"{differing} of 40 got different verdicts" in result.summary


def test_two_judges_of_the_same_outputs_fill_the_table(project):
    result = project.compare(outputs("bot", a=passes(20)), outputs("bot", b=passes(32)))
    assert (cells(result), result.system.high) == ((0.5, 0.8, 0.5, 0.8), 0)
    assert (result.ruler, result.identical.differing) == (result.observed, 12)
    assert "never judged" not in str(result.unproven) and not result.unjudged


def test_files_that_store_no_outputs_are_not_taken_for_twins(project):
    old, new = ([r | {"output": ""} for r in outputs("bot", a=passes(n))] for n in (32, 20))
    assert project.compare(old, new, criteria=["column:a"], fail_on=["system<0"]).failed


def test_some_identical_outputs_are_counted_and_can_show_two_judges(project, cli, tmp_path):
    old, new = (outputs("bot", a=passes(count)) for count in (20, 32))
    new[0]["output"] = "Another."
    assert project.compare(old, new).system is None
    assert "judge may be the cause" in project.compare(old, new, criteria=["column:a"]).summary
    new[22:] = old[22:]
    printed = cli("compare", write(tmp_path / "a.jsonl", old), write(tmp_path / "b.jsonl", new))[1]
    assert "Of 39 identical outputs in the two files, 2 got different verdicts" in printed


def test_a_judge_taken_on_trust_is_in_the_summary(project):
    said = "if column:a was the same judge in both"
    assert said in project.compare(OLD, NEW, criteria=["column:a"]).summary
    assert said not in project.compare(OLD + NEW, criteria=["column:a"]).summary


@pytest.mark.parametrize("size", [40, 6000])
def test_a_stray_number_is_one_error(project, size):
    old, new = outputs("old", a=[7, *"1" * size]), outputs("new", a="1" + "0" * size)
    result = project.compare(old, new)
    assert (result.rulers[0].kind, cells(result)) == ("pass_fail", (1, 1, 0, 0))
    assert [(u.why, u.cases) for u in result.unjudged] == [("error", 1)]


GATES = ["system<0", "system.low<-0.05", "observed"]


@pytest.mark.parametrize(
    ("name", "lost"), [("new", "!"), ("new", "."), ("new", ""), ("old", "")]
)  # The last are twins.
def test_lost_tasks_fail_a_gate_only_if_they_could_decide_it(project, name, lost):
    def result(count):
        new = outputs(name, a="1" * (200 - count) + lost * count)
        return project.compare(outputs("old", a="1" * 200), new, fail_on=GATES)

    many, few = result(100), result(2)
    assert (many.failed, few.failed) == (GATES, [])
    assert all(c.holds is None and c.why.startswith("undetermined") for c in many.checks)
    assert many.summary.startswith("The new system lacks verdicts on 100 of 200 tasks")
    assert "lacks" not in few.summary and "the other 2." in str(few.unproven)


def test_missing_tasks_that_the_old_system_failed_hide_no_loss(project):
    old, new = outputs("old", a=passes(100, 200)), outputs("new", a="1" * 100)
    assert not project.compare(old, new, fail_on=GATES[:2]).failed


def test_lost_verdicts_could_hide_a_flip_or_a_moved_ruler(project):
    def failed(count):
        rows = outputs("x", a=passes(38), b="1" * (40 - count) + "!" * count)
        rows += outputs("y", a=passes(20), b=passes(20)) + outputs("z", a="0" * 40, b="0" * 40)
        return project.compare(rows, criteria=BOTH, fail_on=["flips", "ruler<0"]).failed

    assert (failed(35), failed(1)) == (["flips", "ruler<0"], [])


def test_the_usual_judge_is_the_logs_verdict_or_the_shared_one(project):
    logs = Path(__file__).parents[1] / "tables" / "logs"
    result = project.compare(logs / "deepeval_same.json", logs / "deepeval_model.json")
    assert result.rulers[0].name.startswith("column:success")
    old, new = outputs("old", a="10", b="11"), outputs("new", c="00", b="10")
    assert [ruler.name for ruler in project.compare(old, new).rulers] == ["column:b"]
    spaced = [row | {"judge.exact match": "pass"} for row in old]
    with pytest.raises(gb.CriterionError, match="column:b, 'column:exact match'"):
        project.compare(spaced, spaced)


def test_files_that_the_current_criterion_cannot_judge_are_offered_their_own(project):
    project.add(OLD)
    project.challenge("column:a")
    with pytest.raises(gb.CriterionError, match=r"pass --criteria column:b\."):
        project.compare(without(OLD, "judge.a"), without(NEW, "judge.a"))


def test_the_next_command_keeps_the_columns(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [row | {"qq": row["input"]} for row in OLD + NEW]
    write(Path("all.jsonl"), without(rows, "input"))
    options = "--column", "input=qq", "--column", "task=", "--criteria", *BOTH, "--json"
    command = cli("compare", "all.jsonl", *options)[1]["next"][0]["command"]
    assert "--column task= " in command
    assert cli(*shlex.split(command)[1:])[0] == 0 and Path("disagreements.csv").exists()


def test_a_ranking_says_that_the_ruler_moved(project):
    rows = [r for n in (30, 25, 20) for r in outputs(f"s{n}", a=passes(n), b=passes(n - 15))]
    summary = project.compare(rows, criteria=BOTH).summary
    assert summary.startswith("The ruler moved, and reverses none of 3") and "-0.375" in summary


def test_the_printed_command_fills_the_table(cli, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, variant in (("old", 0), ("new", 1)):
        rows = without(scripted.helpdesk(12, variants=2)[variant::2], "label")
        write(Path(f"{name}.jsonl"), [row | {f"judge.{name}": "pass"} for row in rows])
    judge = "{input}\n{output}\nIs it polite? Reply YES or NO."
    Path("old-judge.md").write_text(judge)
    Path("new-judge.md").write_text(f"{scripted.TRUTHFUL}\n{judge}")
    command, purpose = cli("compare", "old.jsonl", "new.jsonl", "--json")[1]["next"][0].values()
    assert "once you have saved" in purpose and "old-judge.md and new-judge.md" in purpose
    words = shlex.split(command.replace("PROVIDER/NAME", "openai/judge"))[1:]
    priced = cli(*words, "--dry-run", "--json", "-o", "out.csv")[1]
    assert not Path("out.csv").exists()
    result = cli(*words, "--json")[1]
    assert priced["cost"]["calls"] == result["cost"]["calls"] == 48
    untrue = sum(scripted.fault(task, 1) == "untrue" for task in range(12))
    assert result["ruler"]["estimate"] == -untrue / 12 < 0


def test_a_model_judges_only_the_shared_tasks(project, prompt_file):
    judge = prompt_file("{input}\n{output}\nIs it polite? Reply YES or NO.")
    old, new = scripted.helpdesk(10), scripted.helpdesk(10, start=7)
    assert project.compare(old, new, criteria=[judge], model=scripted.model).cost.calls == 3


def test_a_change_of_tasks_is_the_rulers(project, tmp_path):
    old, new = (
        [row | {"slice": "hard" if n >= 20 else "easy"} for n, row in enumerate(rows)]
        for rows in (OLD, NEW)
    )
    hard = criterion(tmp_path, "hard", 'tasks = {where = {slice = ["hard"]}}')
    result = project.compare(old, new, criteria=[criterion(tmp_path, "all"), hard])
    assert (cells(result), result.changed) == ((0.5, 0, 0.75, 0.5), ["tasks"])
    assert result.ruler.estimate == result.task_set == -0.25
    assert (result.tasks.old_ruler, result.tasks.new_ruler, result.rows) == (40, 20, [])
    easy = criterion(tmp_path, "easy", 'tasks = {where = {slice = ["easy"]}}')
    assert project.compare(old, new, criteria=[easy, hard]).ruler.estimate == -0.5
    assert project.compare(old, new, criteria=["column:b", hard]).task_set == pytest.approx(-0.1)


def test_cases_out_of_scope_are_refused_in_every_cell(project, tmp_path):
    new = [row | {"risk": "high" if n >= 20 else "low"} for n, row in enumerate(NEW)]
    narrow = criterion(tmp_path, "narrow", 'scope = {risk = ["low"]}')
    result = project.compare(OLD, new, criteria=["column:a", narrow])
    assert (cells(result), result.changed, result.tasks.used) == ((1, 1, 1, 1), ["scope"], 20)
    assert [(u.why, u.cases) for u in result.unjudged] == [("out_of_scope", 20)]
    # Only a task that one system alone took out of scope is lost.
    old = [row | {"risk": twin["risk"]} for row, twin in zip(OLD, new, strict=True)]
    assert result.extremes
    assert not project.compare(old, new, criteria=["column:a", narrow]).extremes


def test_a_change_of_aggregation_shows_against_the_labels(project, tmp_path):
    rows = [row | {"label": row["judge.b"]} for row in OLD]
    costly = criterion(tmp_path, "costly", "aggregation = {miss_cost = 3}")
    result = project.compare(rows, criteria=["column:a", costly])
    assert (result.changed, result.ruler.estimate) == (["aggregation"], 0)
    assert [ruler.objective for ruler in result.rulers] == pytest.approx([1 - 2 / 24, 1 - 4 / 40])


def test_both_systems_meet_one_pool(project, tmp_path):
    def answers(*numbers):
        return [{"input": "How many?", "output": f"The answer is {n}."} for n in numbers]

    path = tmp_path / "dissent.toml"
    path.write_text(
        'rule = {kind = "pass_fail", expression = '
        '{kind = "detector", check = "answer.dissent", at_least = 0.6}}'
    )
    assert project.score(answers(9, 9), criterion=path).rate.estimate == 1
    result = project.compare(answers(4, 4, 4, 4), answers(9, 9), criteria=[path])
    assert (result.cells.old_old, result.cells.new_new) == (1, 0)


@pytest.mark.parametrize(
    ("other", "subtracts"),
    [
        ([2, 10, 7], False),
        ([0.1, 0.9, 0.4], False),
        ([0.2, 1.9, 1], False),
        ("101", False),
        ([2, 6, 4], True),
    ],
)
def test_other_scales_are_not_subtracted(project, other, subtracts):
    old, new = (outputs(name, a=[1, 5, 3], b=other) for name in ("old", "new"))
    result = project.compare(old, new, criteria=BOTH, fail_on=["ruler"])
    assert None not in (*cells(result), result.system, result.system_new)
    assert (bool(result.ruler), bool(result.observed), bool(result.rows)) == 3 * (subtracts,)
    assert bool(result.failed) == bool(result.incomparable) != subtracts


def test_a_bar_puts_grades_beside_verdicts(project):
    rows = outputs("bot", a=[1, 5, 3, None], b="0101")
    result = project.compare(rows, criteria=["column:a>=3", "column:b"])
    assert (result.ruler.estimate, [row.id for row in result.rows]) == (-1 / 3, ["bot2"])


def test_a_tie_and_a_loss_disagree_though_neither_is_a_win(project):
    pair = {"input": "Q", "output_a": "x", "output_b": "y", "judge.a": "tie", "judge.b": "b"}
    result = project.compare([pair], criteria=BOTH)
    assert (result.ruler.estimate, result.rows[0].output_b, result.rows[0].old) == (0, "y", "tie")


MANY = OLD + NEW + outputs("third", a=passes(19), b=passes(17))


@pytest.mark.parametrize(
    "sources",
    [(MANY,), (without(MANY, "judge.b"), without(MANY, "judge.a"))],
    ids=["one file", "a log for each judge"],
)
def test_many_systems_give_leaderboards_and_tell_flips_from_ties(project, sources):
    result = project.compare(*sources, criteria=BOTH, fail_on=["flips"])
    assert [one.system for one in result.leaderboards.old] == ["new", "old", "third"]
    assert [one.system for one in result.leaderboards.new] == ["third", "old", "new"]
    assert {(flip.fell, flip.rose): flip.significant for flip in result.flips} == {
        ("new", "old"): True,
        ("new", "third"): True,
        ("old", "third"): False,
    }
    assert (result.pairs, result.failed, len(result.rows)) == (3, ["flips"], 32)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("system<0", False),
        ("system > 0", True),
        ("system>0.2", False),
        ("system.estimate>0.2", True),
        ("system.low<0.2", True),
        ("system_new<-0.02", True),
        ("ruler", True),
        ("ruler>0", False),
    ],
)
def test_a_condition_holds_when_the_interval_shows_it(project, condition, holds):
    assert (
        project.compare(OLD, NEW, criteria=BOTH, fail_on=[condition]).failed == [condition] * holds
    )


def test_a_gate_on_the_system_fails_if_there_is_only_one(project):
    assert project.compare(OLD, criteria=BOTH, fail_on=["system<0"]).failed == ["system<0"]


def test_a_bad_condition_is_refused_before_any_judging(project, prompt_file):
    asked = []
    with pytest.raises(gb.InputError, match="not a condition"):
        project.compare(
            OLD, NEW, criteria=[prompt_file("Good?")], fail_on=["system<="], model=asked.append
        )
    assert not asked


@pytest.mark.parametrize(
    ("sources", "criteria", "cause"),
    [
        ((OLD, outputs("new", 99, a="1")), ["column:a"], "no task in common"),
        ((OLD,), ["column:a"], "holds one system"),
        ((OLD, NEW), [], "has 2 recorded judges"),
        ((OLD, NEW), [*BOTH, "column:a"], "3 criteria"),
        ((OLD, NEW), ["column:c"], "no column judge.c"),
        ((OLD, NEW), ["column:label"], "No row has a label"),
        ((OLD, [{"input": "Q1", "output_a": "x", "output_b": "y"}]), BOTH, "holds pairs"),
    ],
)
def test_what_cannot_be_compared_is_refused(project, sources, criteria, cause):
    with pytest.raises(gb.GaugeblockError, match=cause):
        project.compare(*sources, criteria=criteria)


def test_the_command_gates_and_writes_the_disagreements(cli, tmp_path):
    files = write(tmp_path / "old.jsonl", OLD), write(tmp_path / "new.jsonl", NEW)
    command = "compare", *files, "--criteria", *BOTH, "--fail-on"
    code, result = cli(*command, "ruler", "--json", "-o", tmp_path / "out.jsonl")
    assert (code, result["failed"], result["cells"]["new_old"]) == (1, ["ruler"], 0.75)
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert (len(written), written[0]["output"], "rows" in result) == (30, "old on 16", False)
    code, printed = cli(*command, "system<0")
    assert (code, "passed  system<0" in printed) == (0, True)


@pytest.mark.parametrize("criteria", [BOTH, ["column:a", "column:label"]])
@pytest.mark.parametrize("in_project", [True, False])
def test_sealed_labels_change_nothing(project, criteria, in_project):
    rows = judged_rows(20, split="dev", a=0.7, b=0.7)
    rows += judged_rows(10, start=20, split="gate", a=0.7, b=0.7)
    rows += judged_rows(10, start=30, split="final", a=0.7, b=0.7)
    if in_project:
        project.add(rows)
    # The second file does not say which of its tasks are sealed.
    new = [row | {"output": "Another."} for row in without(rows, "split")]
    old = without(rows, "split") if in_project else rows

    def result(changed):
        files = (
            [r | {"label": "pass"} if r["id"] in changed else r for r in f] for f in (old, new)
        )
        return project.compare(*files, criteria=criteria)

    assert result({row["id"] for row in rows[20:]}) == result(()) != result({r["id"] for r in rows})


def test_declared_cases_are_reported_apart_and_bridge_two_logs(project):
    project.add(outputs("bridge", 100, a="1111", b="1000"), layer="bridge")
    project.add([r | {"label": "pass"} for r in outputs("floor", 200, a="1", b="0")], layer="floor")
    result = project.compare(without(OLD, "judge.b"), without(NEW, "judge.a"))
    assert cells(result) == (0.5, None, None, 0.1)
    assert "on 4 bridge cases the ruler moved -0.750" in result.summary
    assert msgspec.structs.astuple(result.layers["floor"].accuracy) == (1, 0)
    assert [row.layer for row in result.rows] == ["floor", "bridge", "bridge", "bridge"]


def test_a_promotion_record_holds_the_same_table_and_breaks_the_history(project, cli, tmp_path):
    project.add(OLD + NEW)
    project.add(outputs("new", 100, a="0000", b="1111"), layer="challenge")
    project.challenge("column:a")
    project.approve("column:b", by="Ada", why="stricter")
    table = project.show().record["table"]
    result = project.compare(OLD, NEW, criteria=["v1", "v2"])
    assert table == {k: v for k, v in json.loads(msgspec.json.encode(result)).items() if k in table}
    assert "old: v1  new: v2" in cli("show")[1]

    project.rollback("v1")
    first, second, third = project.compare(OLD, NEW).history
    assert (first.opened_by, first.start) == (None, {"old": 0.5, "new": 0.75})
    assert (second.start, second.end, third.end) == (*2 * [{"old": 0.4, "new": 0.1}], {})
    assert second.opened_by.ruler.estimate == -third.opened_by.ruler.estimate == -0.65
    assert cli("compare", write(tmp_path / "all.jsonl", OLD + NEW))[1].count("-- break") == 2


def test_records_from_before_the_table_still_show(project, cli):
    project.path.mkdir()
    with closing(sqlite3.connect(project.path / "project.sqlite")) as db:
        db.executescript((Path(__file__).parents[1] / "stored/schema_1.sql").read_text("utf-8"))
    assert "Score of all" in cli("show")[1]
    first, second, *_ = project.compare(OLD, NEW).history
    assert (first.version, second.opened_by.previous, second.opened_by.ruler) == ("v1", "v1", None)


def test_one_grade_throughout_is_not_certainty(project):
    change = project.compare(outputs("old", a=[3, 3]), outputs("new", a=[3, 3])).system
    assert change.low < 0 < change.high


@pytest.mark.parametrize("grade", [3, -3])
def test_equal_grades_leave_room_on_both_sides_as_in_score(project, grade):
    old, *others = (outputs(system, a=[grade] * 8) for system in ("old", "new", "newer"))
    [first, *_] = project.compare(sum(others, old), criteria=["column:a"]).leaderboards.new
    assert first.score.low < grade < first.score.high
    assert first.score == project.score(old).rate
