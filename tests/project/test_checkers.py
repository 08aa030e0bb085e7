"""Checker repair, on real files and through the public interface."""

import itertools
import json
import re
from pathlib import Path

import pytest

import gaugeblock as gb
from gaugeblock.core.errors import CriterionError, InputError
from gaugeblock.engine.workspace import Workspace
from gaugeblock.rules import Checker, Criterion

pytestmark = pytest.mark.sandbox

ENDPOINT = """import json


def setting(state, key):
    return json.loads((state / "settings.json").read_text()).get(key)  # as saved
"""
DARK, FONT = 'Set the theme to "dark".', "Pick a monospaced font."
IS_DARK = "setting(state, 'theme') == 'dark'"


@pytest.fixture
def run(tmp_path):
    count = iter(range(1, 1000))

    def made(label, task=DARK, file="settings.json", **settings):
        folder = tmp_path / f"run-{next(count)}"
        folder.mkdir()
        (folder / file).write_text(json.dumps(settings))
        output = f"I opened the settings, as {folder.name}."
        row = {"id": folder.name, "input": task, "output": output, "label": label}
        return row | {"final_state": str(folder)}

    return made


@pytest.fixture
def checker(tmp_path):
    def written(checks=None, program=ENDPOINT, name="checker.py"):
        (tmp_path / name).write_text(f"{program}\nCHECKS = {checks or {DARK: [IS_DARK]}!r}\n")
        return tmp_path / name

    return written


@pytest.fixture
def rows(run):
    return [run("pass", theme="dark"), run("fail", theme="light"), run("pass", theme="Dark")]


def rule(project, name="current"):
    return Criterion.from_toml(project.show(name).toml).rule


def test_a_faulty_check_is_repaired_and_recorded_as_a_repair(project, run, rows, checker):
    outcome = project.evolve(rows, from_=checker(), method="opencomputer")
    assert (outcome.decision, outcome.evidence) == ("promoted", "development")
    assert "1 checker wrong" in " ".join(outcome.reasons)
    assert project.show().record["change"] == "repair"
    assert "# as saved" in rule(project).program
    fresh = [run("", theme=theme) for theme in ("DARK", "darker")]
    assert [row.verdict for row in project.score(fresh).rows] == ["pass", "fail"]
    project.rollback("v1", by="Ada", why="to see")
    assert project.evolve(from_=checker()).decision == "needs_approval"


def test_runs_with_one_trajectory_and_different_states_are_different_cases(project, rows):
    added = project.add([row | {"output": "Done."} for row in rows])
    assert (added.cases, added.labels, added.conflicts) == (3, 3, [])


def test_a_false_success_gains_a_check_on_what_the_task_states(project, run, checker):
    task = 'Set the theme to "dark", and turn auto save on.'
    rows = [
        run("pass", task, theme="dark", autoSave=True, width=1),
        run("fail", task, theme="dark", autoSave=False, width=2),
    ]
    outcome = project.evolve(rows, from_=checker({task: [IS_DARK]}))
    assert "1 endpoint missing" in " ".join(outcome.reasons)
    added = "json_value(state, 'settings.json', 'autoSave') == True"
    assert rule(project).checks_for(task) == (IS_DARK, added)


def test_a_difference_that_the_task_never_mentions_goes_to_a_person(project, run, checker):
    rows = [run("pass", theme="dark", width=1), run("fail", theme="dark", width=2)]
    outcome = project.evolve(rows, from_=checker())
    assert (outcome.decision, outcome.version) == ("kept", "v1")
    assert outcome.unproven[-1].startswith("For a person: run-2 (false success)")
    assert project.evolve(from_=checker()).unproven == outcome.unproven


def test_a_patch_that_breaks_a_right_case_is_refused(project, run, rows, checker):
    outcome = project.evolve([*rows, run("fail", theme="DARK")], from_=checker())
    assert outcome.decision == "kept"
    assert "it breaks run-4, which was right" in outcome.unproven[-1]


def test_turning_crashes_into_failures_is_no_repair(project, run, checker):
    rows = [run("fail", view={"theme": "light"}), run("pass", view={"theme": "dark"})]
    start = checker(program=ENDPOINT.replace(".get(key)", "[key]"))
    project.add(rows)
    project.challenge(start)
    assert project.challenge(checker(name="lazy.py")).decision == "kept"
    project.evolve()
    assert [row.verdict for row in project.score(rows).rows] == ["fail", "pass"]


def test_a_wrong_judge_is_only_logged(project, run, checker):
    rows = [run("pass", theme="dark"), run("fail", theme="Dark"), run("pass", theme="Dark")]
    outcome = project.evolve(rows, from_=checker())
    assert outcome.decision == "kept"
    assert "run-3 (judge wrong): run-2 left the same" in outcome.unproven[-1]


@pytest.mark.parametrize("stopped_at", [None, 3, 4, 5, 6])
def test_tighter_wording_is_a_revision_apart_from_the_repair(
    project, run, rows, checker, monkeypatch, stopped_at
):
    fonts = [run("pass", FONT, font="Menlo"), run("pass", FONT, font="Consolas")]
    checks = {DARK: [IS_DARK], FONT: ["setting(state, 'font') == 'Menlo'"]}
    record, calls = Workspace.record, itertools.count(1)

    def stopping(*arguments):
        if next(calls) == stopped_at:
            raise KeyboardInterrupt
        record(*arguments)

    monkeypatch.setattr(Workspace, "record", stopping)
    if stopped_at:
        with pytest.raises(KeyboardInterrupt):
            project.evolve([*rows, *fonts], from_=checker(checks))
    outcome = project.evolve([*rows, *fonts], from_=checker(checks))
    assert (outcome.version, outcome.next[0].command) == ("v2", "gaugeblock show c2")
    assert project.show("c2").record["change"] == "revision"
    project.approve("c2", by="Ada", why="Only Menlo is installed.")
    wording = Criterion.from_toml(project.show().toml).tasks.wording[FONT]
    scored = project.score([fonts[0], run("", wording, font="Menlo")]).rows
    assert [(row.status, row.verdict) for row in scored] == [("abstain", None), ("ok", "pass")]


def test_a_changed_state_is_noticed(project, rows, checker, tmp_path):
    project.add(rows)
    (tmp_path / "run-2" / "settings.json").write_text('{"theme": "dark"}')
    with pytest.raises(InputError, match="run-2 has changed since it was added"):
        project.evolve(from_=checker())
    assert [conflict.id for conflict in project.add(rows).conflicts] == ["run-2"]


def test_states_lie_relative_to_the_file_and_no_check_can_alter_them(cli, rows, checker, tmp_path):
    lines = [json.dumps(row | {"final_state": row["id"]}) for row in rows[:2]]
    (tmp_path / "runs.jsonl").write_text("\n".join(lines))
    spoiler = checker({DARK: ["(state / 'settings.json').write_text('{}')", IS_DARK]})
    code, scored = cli("score", tmp_path / "runs.jsonl", "--criterion", spoiler, "--json")
    assert (code, scored["rate"]["estimate"]) == (0, 0.5)
    assert "dark" in (tmp_path / "run-1" / "settings.json").read_text()


def test_a_persons_edit_is_replayed_too(project, rows, checker):
    project.add(rows)
    project.challenge(checker({DARK: [IS_DARK, "(state / 'settings.json').exists()"]}))
    assert project.challenge(checker({DARK: ["state.exists()", "state"]})).decision == "kept"
    fewer = project.challenge(checker({DARK: ["setting(state, 'theme').lower() == 'dark'"]}))
    assert fewer.decision == "needs_approval"
    assert "drops a check" in fewer.reasons[0]


@pytest.mark.parametrize(
    ("sealed", "decision", "evidence"),
    [
        (["pass"] * 11, "promoted", "sealed"),
        (["pass"] * 7 + ["fail"], "kept", "sealed"),
        (["pass"], "needs_approval", "development"),
    ],
    ids=["all mended", "one broken", "too few"],
)
def test_sealed_runs_test_a_shared_endpoint(project, run, checker, sealed, decision, evidence):
    tasks = [f'Set the theme to "dark" in profile {number}.' for number in range(len(sealed) + 1)]
    rows = [
        run(label, task, "setting.json", theme="dark") | {"split": "gate"}
        for label, task in zip(sealed, tasks[1:], strict=True)
    ]
    rows += [run("fail", task, "other.json") | {"split": "gate"} for task in tasks[1:]]
    rows += [run("pass", tasks[0], "setting.json", theme="dark") | {"split": "dev"}]
    outcome = project.evolve(rows, from_=checker(dict.fromkeys(tasks, (IS_DARK,))))
    assert (outcome.decision, outcome.evidence) == (decision, evidence)
    said = " ".join([*outcome.reasons, *outcome.unproven, *project.show("c2").search])
    assert set(re.findall(r"run-\d+", said)) == {rows[-1]["id"]}


def test_sealed_runs_that_an_opening_leaves_out_are_not_taken_as_unbroken(project, run, checker):
    tasks = [f'Set the theme to "dark" in profile {number}.' for number in range(60)]

    def add(label, these):
        rows = [run(label, task, theme="Dark") for task in these]
        rows += [run("fail", task, theme="light") for task in these]
        project.add([row | {"split": "gate"} for row in rows])

    add("fail", tasks[:6])
    project.challenge(checker(dict.fromkeys(tasks, (IS_DARK,))))
    loose = checker(dict.fromkeys(tasks, ("setting(state, 'theme').lower() == 'dark'",)))
    assert "breaks 6" in " ".join(project.challenge(loose).reasons)
    add("pass", tasks[6:])
    outcome = project.challenge(loose)
    assert outcome.decision == "needs_approval" and "6 sealed verdicts" in outcome.reasons[0]


def replying(prompts, **fields):
    def model(prompt):
        prompts.append(prompt)
        return json.dumps({"cause": "checker wrong", "lesson": "Themes vary in case."} | fields)

    return model


def test_a_models_patch_is_taken_and_its_lesson_reaches_later_searches(project, run, rows, checker):
    prompts, mended = [], "setting(state, 'theme').lower() == 'dark'"
    project.evolve(rows, from_=checker(), proposer=replying(prompts, checks=[mended]))
    assert rule(project).checks_for(DARK) == (mended,)
    assert "Themes vary" not in prompts[0]
    project.evolve([run("pass", theme=" dark")], proposer=replying(prompts, checks=[mended]))
    assert "Themes vary in case." in prompts[-1]


def test_a_kind_of_edit_that_worked_is_tried_first_next_time(project, run, rows, checker):
    size = "Set the tab size to 4."
    start = checker({DARK: [IS_DARK], size: ["setting(state, 'tabSize') == 4"]})
    later = [run("pass", size, tabSize="4"), run("fail", size, tabSize=2)]
    naive = type(project)(project.path.with_name("naive"))
    naive.evolve(later, from_=start)
    project.evolve(rows, from_=start)
    project.evolve(later)
    taught, untaught = (int(p.show().search[-1].split()[1]) for p in (project, naive))
    assert taught < untaught


SECOND = "setting(state, 'saved') is None"
REFUSED = {
    "drops a check": {"checks": [SECOND]},
    "drops a check of": {"checks": ["True", SECOND]},
    "no longer fail": {"checks": [f"{IS_DARK} or state.exists()", SECOND]},
    "no longer asks for “dark”": {"checks": ["setting(state, 'theme') != ''", SECOND]},
    "keys on “1234”": {"checks": [f"{IS_DARK} or setting(state, 'pid') == 1234", SECOND]},
    "names a run": {"checks": [f"{IS_DARK} or 'run-3' in str(state)", SECOND]},
    "uses `stat`": {"checks": [f"{IS_DARK} or state.stat().st_mtime", SECOND]},
    "uses `reference`": {"checks": [f"{IS_DARK} or reference", SECOND]},
    "uses `hashlib`": {"endpoints": "import hashlib"},
    "no new endpoint": {"endpoints": "def other(state):\n    return 1"},
    "no change to the endpoints": {
        "cause": "endpoint missing",
        "endpoints": "def setting(state, key):\n    return 'dark'",
    },
    "quotes nothing": {"cause": "judge wrong", "quote": "The agent gave up."},
    "did not pass the run": {"cause": "false success"},
    "do not parse": {"endpoints": "def ("},
}


@pytest.mark.parametrize("why", REFUSED)
def test_the_edit_limits_hold_against_a_model(project, run, checker, why):
    rows = [
        run("fail", theme="", saved=0),
        run("pass", theme="dark"),
        run("pass", theme="x", pid=1234),
    ]
    start = checker({DARK: [IS_DARK, SECOND]})
    outcome = project.evolve(rows, from_=start, proposer=replying([], **REFUSED[why]))
    assert (outcome.decision, outcome.version) == ("kept", "v1")
    assert why in project.show().search[0]


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("x = 1", "no `CHECKS`"),
        ("CHECKS = {'a': []}", "has no checks"),
        ("CHECKS = {'a': 'import os'}", "not one expression"),
        ("CHECKS = {'a': [f()]}", "not a checker"),
        ("CHECKS = {'another task': ['state']}", "none of the tasks"),
    ],
)
def test_a_bad_checker_is_refused_before_anything_is_stored(project, rows, tmp_path, source, fault):
    (tmp_path / "bad.py").write_text(source)
    with pytest.raises(CriterionError, match=fault):
        project.evolve(rows, from_=tmp_path / "bad.py", method="opencomputer")
    assert not project.log().events


def test_the_method_needs_a_checker_and_a_state_needs_a_folder(project, rows):
    with pytest.raises(InputError, match="none to start from"):
        project.evolve(rows, method="opencomputer")
    with pytest.raises(InputError, match="not a folder"):
        project.add([rows[0] | {"final_state": "nowhere"}])
    with pytest.raises(InputError, match="labels no check may read"):
        project.add([rows[0] | {"final_state": "."}])


LARGEST = "Return the largest number in a list."
REFERENCE = "def largest(items):\n    return max(items)"
FIRST_OR_LAST = "def largest(items):\n    return max(items[0], items[-1])"
SORTING = "def largest(items):\n    return sorted(items)[-1]"
SUITE = {LARGEST: "assert largest([1, 2, 3]) == 3\nassert largest([9, 4, 5, 4]) == 9"}


def solutions(*codes):
    return [{"input": LARGEST, "output": code, "reference": REFERENCE} for code in codes]


def test_a_weak_suite_is_strengthened_with_no_labels(project, checker):
    outcome = project.evolve(solutions(FIRST_OR_LAST, SORTING), from_=checker(SUITE, ""))
    assert (outcome.decision, outcome.evidence) == ("promoted", "outcome")
    checks = rule(project).checks_for(LARGEST)
    assert checks[:2] == rule(project, "v1").checks_for(LARGEST)
    assert 2 < len(checks) <= 12
    unseen = "def largest(items):\n    return max(items[0], *items[2:])"
    right = "def largest(items):\n    assert items\n    return -min(-item for item in items)"
    rows = [{"input": LARGEST, "output": code} for code in (unseen, right)]
    assert [row.verdict for row in project.score(rows, criterion="v1").rows] == ["pass", "pass"]
    assert [row.verdict for row in project.score(rows).rows] == ["fail", "pass"]


def test_no_added_test_fails_a_solution_that_is_labelled_right(project, checker):
    rows = [row | {"label": "pass"} for row in solutions(FIRST_OR_LAST)]
    project.evolve(rows, from_=checker(SUITE, ""))
    assert (
        project.score(
            rows, criterion=project.log().events[-1].event.outcome.candidate
        ).rate.estimate
        == 1
    )


def test_inputs_that_differ_only_in_spacing_are_one_task(project, checker):
    right = {"input": LARGEST.replace(" ", "  "), "output": FIRST_OR_LAST, "label": "pass"}
    wrong = "def largest(items):\n    return items[0] if len(items) == 4 else 3"
    rows = [*solutions(wrong, f"{FIRST_OR_LAST}  # unlabelled"), right]
    assert project.evolve(rows, from_=checker(SUITE, "")).decision == "promoted"
    assert [row.verdict for row in project.score(rows).rows] == ["fail", "pass", "pass"]


def test_runs_that_are_left_are_named_in_the_order_of_their_ids(project, checker):
    rows = solutions(*(f"{SORTING}  # {number}" for number in range(11)))
    outcome = project.evolve([row | {"label": "fail"} for row in rows], from_=checker(SUITE, ""))
    assert ", ".join(map(str, range(1, 12))) in outcome.unproven[-1]


def test_a_wrong_solution_that_no_test_catches_goes_to_a_person(project, checker):
    rows = [row | {"label": "fail"} for row in solutions(SORTING)]
    outcome = project.evolve(rows, from_=checker(SUITE, ""))
    assert "1 (false success): no test was found" in outcome.unproven[-1]


def test_a_model_offers_arguments_and_the_reference_gives_the_results(project, checker):
    rare = "def largest(items):\n    return 0 if items == [31, 47, 5] else max(items)"
    calls = json.dumps({"calls": ["largest([31, 47, 5])", "open('x')"]})
    project.evolve(
        solutions(rare, SORTING), from_=checker(SUITE, ""), proposer=lambda prompt: calls
    )
    assert "largest([31, 47, 5]) == 47" in rule(project).checks_for(LARGEST)


def test_the_manuals_checkers_load():
    page = (Path(__file__).parents[2] / "docs" / "methods" / "opencomputer.md").read_text("utf-8")
    sources = re.findall(r"```python\n(.*?)```", page, re.S)
    assert [Checker.from_python(source, "it").reads for source in sources] == ["state", "code"]


def test_only_a_reference_that_passes_them_vouches_for_added_tests(project, checker):
    task, code = "Add one.", "def inc(x):\n    return x + 1"
    project.add([*solutions(SORTING), {"input": task, "output": code}])
    project.challenge(checker(SUITE | {task: ["inc(1) == 2"]}, ""))
    wrong = checker(SUITE | {task: ["inc(1) == 2", "inc(2) == 99"]}, "")
    assert project.challenge(wrong).decision == "kept"


def test_a_state_may_not_hold_the_project(tmp_path, rows, checker):
    project = gb.open(tmp_path / "work" / "project")
    project.add(rows)
    with pytest.raises(InputError, match="no check may read"):
        project.score([rows[0] | {"final_state": str(tmp_path / "work")}], criterion=checker())


def test_the_remedy_for_a_right_solution_that_is_rejected_works(project, checker):
    rows, suite = solutions(FIRST_OR_LAST, SORTING), checker(SUITE, "")
    doubt = project.evolve(rows, from_=suite).unproven[0]
    assert "reject some right solutions" in doubt and "Begin by reading 1," in doubt
    project.add([rows[0] | {"label": "pass"}])
    outcome = project.evolve(from_=suite)
    assert outcome.version == "v3" and project.score(rows).rate.estimate == 1
