"""GEPA's own package as the proposer, with a scripted model. This shows plumbing, never quality."""

import json
import sys

import pytest
import scripted
from scripted import JUDGE, TRUTHFUL, helpdesk, helpdesk_pairs, is_proposal, tasks_in

import gaugeblock as gb

pytest.importorskip("gepa")


def writing(rewrite, judging=scripted.model):
    def model(prompt, body=None):
        return json.dumps({"prompt": rewrite(prompt)}) if is_proposal(prompt) else judging(prompt)

    return model


MENDS = writing(lambda prompt: f"{TRUTHFUL}\n{JUDGE}")
ROWS = helpdesk(40, split="dev") + helpdesk(80, start=40, split="gate")


@pytest.fixture
def evolve(project, prompt_file, server):
    def run(answer, into=project, **options):
        server.answer = answer
        start = prompt_file(JUDGE)
        return into.evolve(ROWS, from_=start, method="gepa", model="openai/judge", **options)

    return run


def test_its_rewrite_is_promoted_by_the_gate_which_it_never_saw(
    evolve, server, capsys, tmp_path, monkeypatch
):
    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    priced = evolve(MENDS, dry_run=True)
    result = evolve(MENDS)
    assert (result.decision, result.evidence, result.version) == ("promoted", "sealed", "v2")
    assert result.cost.calls == len(server.prompts) <= priced.cost.calls
    reflections = list(filter(is_proposal, server.prompts))
    assert all("<grader_on_case_1>\nVerdict: " in prompt for prompt in reflections)
    assert 0 < max(task for prompt in reflections for task in tasks_in(prompt)) < 40
    assert (capsys.readouterr().out, list(folder.iterdir())) == ("", [])


def test_a_cap_stops_it_anywhere_and_it_resumes_without_paying_twice(evolve, server, tmp_path):
    evolve(MENDS, into=gb.open(tmp_path / "unbroken"))
    unbroken = sorted(server.prompts)
    before_reflection = [*map(is_proposal, server.prompts)].index(True)
    server.prompts.clear()
    for cap in (before_reflection, 0, 1, 7):
        with pytest.raises(gb.SuspendedError):
            evolve(MENDS, max_calls=cap)
    assert evolve(MENDS).decision == "promoted"
    assert sorted(server.prompts) == unbroken


@pytest.mark.parametrize(
    ("rewrite", "why"),
    [
        (lambda prompt: f"{TRUTHFUL} Reply YES or NO.", "changed the placeholders"),
        (lambda prompt: JUDGE + "It should be {label}.", "changed the placeholders"),
        (lambda prompt: JUDGE.replace("YES or NO", "GOOD or BAD"), "changed the reply format"),
        (lambda prompt: JUDGE + scripted.output(min(tasks_in(prompt))), "copied a labelled case"),
    ],
    ids=["dropped", "added", "format", "copied"],
)
def test_a_run_of_unusable_rewrites_says_so(evolve, rewrite, why):
    with pytest.raises(gb.ModelError, match=f"Every proposal .* failed: 12 × it {why}"):
        evolve(writing(rewrite))


def test_a_rewrite_that_is_better_only_on_the_development_cases_is_not_promoted(evolve, project):
    def judging(prompt):
        is_new = max(tasks_in(prompt)) >= 40
        return scripted.model(prompt.replace(TRUTHFUL, "") if is_new else prompt)

    result = evolve(writing(lambda prompt: f"{TRUTHFUL}\n{JUDGE}", judging))
    assert (result.evidence, result.version) == ("sealed", "v1")


@pytest.mark.parametrize("kind", ["pairwise", "graded"])
def test_it_works_from_nothing_on_pairs_and_grades(project, kind):
    def judging(prompt):
        is_bad = "Take care" in prompt and scripted.faults_in(prompt)[0]
        verdict = ("b" if is_bad else "a") if kind == "pairwise" else (2 if is_bad else 5)
        return json.dumps({"reason": "", "verdict": verdict})

    graded = [{**row, "label": 5 if row["label"] == "pass" else 2} for row in helpdesk(60)]
    rows = helpdesk_pairs(60) if kind == "pairwise" else graded
    result = project.evolve(rows, method="gepa", model=writing(lambda _: "Take care.", judging))
    assert (result.decision, result.evidence) == ("promoted", "sealed")


def test_without_the_package_nothing_is_stored(evolve, project, monkeypatch):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(gb.InputError, match=r"pip install 'gaugeblock\[gepa\]'"):
        evolve(MENDS)
    assert not project.path.exists()
