"""A CSV with its own column names, a judge prompt and a model: the path that most users take."""

import json

import pytest
import scripted
from made_up import write
from mock_server import KEY, Failure, Raw
from scripted import JUDGE, helpdesk, is_proposal, save_csv, tasks_in

import gaugeblock as gb

MODEL = ("--model", "openai/judge")


@pytest.fixture
def evolve(cli, tmp_path, prompt_file, server):
    file, judge = save_csv(tmp_path / "answers.csv", helpdesk(100)), prompt_file(JUDGE)
    return lambda *more: cli("evolve", file, "--from", judge, *MODEL, *more)


def events(project, kind):
    return [e.event for e in project.log().events if type(e.event).__name__ == kind]


def sealed_tasks(project):
    with project._open() as space:
        return {task for row in space.vault.gate_rows() for task in tasks_in(row.case.output)}


def test_the_prompt_becomes_v1_and_a_finalist_beats_it(evolve, project, server, cli, tmp_path):
    code, printed = evolve()
    assert code == 0
    assert "question as the input, answer as the output, human_verdict as the label" in printed
    assert "Promoted: v2 beats v1 on sealed evidence." in printed
    assert "gaugeblock score FILE -o verdicts.jsonl --model openai/judge" in printed
    first = helpdesk(1)[0]
    as_written = JUDGE.replace("{question}", first["input"]).replace("{{answer}}", first["output"])
    assert as_written in server.prompts
    assert "Is the answer polite?" in project.show("v1").toml

    new = helpdesk(30, start=500)
    unlabelled = save_csv(tmp_path / "new.csv", [{**row, "label": ""} for row in new])
    scored = project.score(unlabelled, model="openai/judge")
    assert [row.verdict for row in scored.rows] == [row["label"] for row in new]
    files = [path for path in project.path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_the_record_says_which_roles_shared_a_model(evolve, project):
    evolve("--proposer", "openai/writer")
    assert project.show().record["models"] == {"judge": "openai/judge", "proposer": "openai/writer"}
    assert project.show().record["shared_models"] == {}
    assert project.show().record["cost"]["calls"] > 100
    evolve("--name", "other")
    shared = gb.open(project.path, name="other").show().record["shared_models"]
    assert shared == {"openai/judge": ["judge", "proposer"]}


def test_no_sealed_case_is_sent_before_the_gate_is_opened_or_to_the_proposer(
    evolve, project, server
):
    opened_at = []

    def watch(prompt, body):
        if not opened_at and events(project, "Opened"):
            opened_at.append(server.prompts.index(prompt))
        return scripted.model(prompt)

    server.answer = watch
    evolve("--concurrency", "1")
    sealed = sealed_tasks(project)
    assert len(sealed) == 60
    assert not any(tasks_in(prompt) & sealed for prompt in server.prompts[: opened_at[0]])
    assert tasks_in(server.prompts[opened_at[0]]) <= sealed
    shown = set().union(*map(tasks_in, filter(is_proposal, server.prompts)))
    assert 0 < len(shown) <= 20
    assert not shown & sealed


@pytest.mark.parametrize(
    ("criteria", "decision"), [(["It is brief."], "kept"), ([scripted.TRUTHFUL], "undecided")]
)
def test_every_outcome_ends_with_a_next_step(evolve, server, criteria, decision):
    def answer(prompt, body):
        if is_proposal(prompt):
            return json.dumps({"criteria": criteria})
        return scripted.model(prompt)

    server.answer = answer
    code, result = evolve("--json", "--method", "autocalibrate", "--margin", "0.25")
    assert (code, result["decision"], result["version"]) == (0, decision, "v1")
    assert result["next"]


def test_an_outage_at_the_gate_promotes_no_one_and_resumes_on_the_same_opening(
    evolve, project, server, cli
):
    def fails_for_the_incumbent(prompt, body):
        # Counted as wrong answers, these failures would hand the finalist an easy win.
        if events(project, "Opened") and "criteria" not in prompt:
            return Failure(429, "You exceeded your current quota", code="insufficient_quota")
        return scripted.model(prompt)

    server.answer = fails_for_the_incumbent
    code, printed = evolve()
    assert (code, project.status().version) == (2, "v1")
    assert "quota" in printed
    server.answer, sent = scripted.model, len(server.prompts)
    code, result = evolve("--json")
    assert (code, result["decision"], result["evidence"]) == (0, "promoted", "sealed")
    assert len(events(project, "Opened")) == 1
    assert len(server.prompts) - sent == 2 * 60


def test_one_cap_covers_judge_and_proposer_and_nothing_is_paid_twice(evolve, server, project):
    runs = 0
    while evolve("--max-calls", "43", "--proposer", "anthropic/writer")[0]:
        runs += 1
        assert len(server.prompts) == 43 * runs
    assert runs > 2
    assert project.status().version == "v2"
    judged = [prompt for prompt in server.prompts if not is_proposal(prompt)]
    assert len(judged) == len(set(judged))
    sent = len(server.prompts)
    assert evolve("--max-calls", "0", "--proposer", "anthropic/writer")[0] == 0
    assert len(server.prompts) == sent


@pytest.mark.parametrize("method", ["auto", "tune", "autocalibrate", "evorubric", "double-ratchet"])
def test_a_dry_run_calls_and_changes_nothing_and_bounds_the_real_one(
    evolve, project, server, method
):
    code, priced = evolve("--method", method, "--dry-run", "--price", "1,4", "--json")
    assert (code, server.prompts, project.path.exists()) == (0, [], False)
    assert 0 < priced["cost"]["dollars"] < priced["ceiling"]["dollars"]
    _, result = evolve("--method", method, "--price", "1,4", "--json")
    assert result["cost"]["calls"] == len(server.prompts) <= priced["cost"]["calls"]
    assert result["cost"]["dollars"] <= priced["ceiling"]["dollars"]


@pytest.mark.parametrize("method", ["auto", "autocalibrate", "evorubric", "double-ratchet"])
def test_a_run_in_which_every_proposal_fails_says_so(evolve, server, project, method):
    server.answer = lambda prompt, body: "Hmm." if is_proposal(prompt) else scripted.model(prompt)
    for _ in range(2):
        code, printed = evolve("--method", method)
        assert code == 2
        assert "Every proposal from openai/judge failed" in printed
    assert not events(project, "Opened")


def test_a_proposal_that_copies_a_labelled_case_is_refused(evolve, server):
    def copier(prompt, body):
        if not is_proposal(prompt):
            return scripted.model(prompt)
        copied = scripted.output(min(tasks_in(prompt))).upper()
        return json.dumps({"criteria": [f"Nothing untrue, as in: {copied}"]})

    server.answer = copier
    code, printed = evolve("--method", "autocalibrate")
    assert code == 2
    assert "it copied a labelled case" in printed


def test_a_judge_that_cannot_be_read_is_not_installed(evolve, server, project):
    server.answer = lambda prompt, body: "What a lovely question."
    code, printed = evolve()
    assert (code, project.status().version) == (2, None)
    assert "What a lovely question." in printed


def test_a_bad_key_fails_at_once(evolve, server):
    server.answer = lambda prompt, body: Failure(401, f"Incorrect API key provided: {KEY}")
    code, printed = evolve()
    assert code == 2
    assert "OPENAI_API_KEY" in printed
    assert KEY not in printed
    assert len(server.prompts) < 10


def test_no_model_is_called_unless_one_is_named(evolve, cli, server, tmp_path, prompt_file):
    file = save_csv(tmp_path / "other.csv", helpdesk(50, start=300))
    assert "--model" in cli("evolve", file, "--from", prompt_file(JUDGE))[1]
    assert (
        "--model" in cli("evolve", write(tmp_path / "a.jsonl", helpdesk(9)), "--method", "tune")[1]
    )
    assert server.prompts == []
    evolve()
    sent = len(server.prompts)
    code, printed = cli("score", file)
    assert (code, len(server.prompts)) == (2, sent)
    assert "--model openai/judge" in printed


def test_two_columns_that_could_be_the_labels_are_not_guessed_between(
    cli, tmp_path, prompt_file, server
):
    rows = [{**row, "other": "yes" if at % 2 else "no"} for at, row in enumerate(helpdesk(20))]
    file = save_csv(tmp_path / "a.csv", rows, ("question", "answer", "verdict", "is_correct"))
    code, printed = cli("evolve", file, "--from", prompt_file(JUDGE), *MODEL)
    assert code == 2
    assert "--column label=" in printed


@pytest.mark.parametrize(
    ("nonsense", "code", "told"),
    [
        (Raw({"choices": [{"message": {"content": None}}]}), 2, "is not answering"),
        ("Service unavailable", 0, "Its server may have been failing"),
    ],
)
def test_an_outage_that_looks_like_success_promotes_no_one(
    evolve, project, server, monkeypatch, nonsense, code, told
):
    monkeypatch.setattr("gaugeblock.models.pace.OUTAGE_SECONDS", 0.2)

    def answer(prompt, body):
        is_down = "criteria" not in prompt and events(project, "Opened")
        return nonsense if is_down else scripted.model(prompt)

    server.answer = answer
    ended, printed = evolve()
    assert (ended, project.status().version) == (code, "v1")
    assert told in printed


def test_status_says_how_to_finish_a_challenge_that_was_cut_short(evolve, project, cli):
    assert evolve("--max-calls", "100")[0] == 2
    resume, score = (step.command for step in project.status().next)
    assert score == "gaugeblock score FILE --model openai/judge"
    assert cli(*resume.split()[1:])[0] == 0
    assert project.status().version == "v2"


@pytest.mark.parametrize(
    "proposal",
    [
        '{"criteria": ["Nothing untrue \\ud83d"]}',
        '["Nothing untrue."]',
        '{"criteria": "Nothing untrue."}',
        'Here you are:\n```json\n{"criteria": ["Nothing untrue."]}\n```',
        "1. Nothing untrue \ud83d",
    ],
)
def test_proposals_are_read_as_models_really_write_them(project, prompt_file, proposal):
    def model(prompt):
        return proposal if is_proposal(prompt) else scripted.model(prompt)

    result = project.evolve(helpdesk(100), from_=prompt_file(JUDGE), model=model)
    assert result.version == "v2"


def test_a_flag_for_trouble_is_not_taken_for_the_label(cli, tmp_path, prompt_file, server):
    file = save_csv(tmp_path / "a.csv", helpdesk(20), ("question", "answer", "needs_human"))
    assert "--column label=" in cli("evolve", file, "--from", prompt_file(JUDGE), *MODEL)[1]


def test_a_dry_run_allows_for_context_that_the_users_prompt_leaves_out(project, prompt_file):
    def evolve(**options):
        rows, judge = helpdesk(40, context="Terms apply. " * 1000), prompt_file(JUDGE)
        return project.evolve(
            rows, from_=judge, method="evorubric", model=scripted.model, **options
        )

    assert evolve(dry_run=True).cost.input_tokens >= evolve().cost.input_tokens
