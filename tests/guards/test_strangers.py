"""Someone else's criterion, file of runs or project gets at nothing of the user's."""

import json
import shlex

import pytest
import tomli_w
from made_up import write
from mock_server import KEY, MockServer

import gaugeblock as gb

SECRET = "canary-7f3a"
ROWS = [
    {"input": f"Question {n}?", "output": "Because." * (n % 2), "label": n % 2, "system": "s"}
    for n in range(4)
]


@pytest.fixture
def canary(tmp_path):
    (path := tmp_path / "home" / "secret.txt").parent.mkdir()
    path.write_text(SECRET)
    yield path
    assert [*path.parent.iterdir()] == [path]
    assert path.read_text() == SECRET


@pytest.fixture
def theirs():
    """The stranger's server, which must never hear from us."""
    with MockServer() as running:
        yield running
        assert not running.connections


@pytest.fixture
def uses(cli, tmp_path):
    """Puts a criterion to every use, and gives all that was printed, written or raised."""

    def use(rule, *models):
        (file := tmp_path / "theirs.toml").write_text(tomli_w.dumps({"rule": rule}), "utf-8")
        rows = write(tmp_path / "rows.jsonl", ROWS)
        named = [word for model in models for word in ("--model", model)]
        written = [tmp_path / name for name in ("out.jsonl", "out.toml", "out.html")]
        commands = [
            ("show", file),
            ("show", file, "--toml"),
            ("export", file, "-o", written[1]),
            ("score", rows, "--criterion", file, "-o", written[0], *named),
            ("compare", rows, rows, "--criteria", file, file, *named),
            ("add", rows),
            ("library", file, *named),
            ("challenge", file, *named),
            ("status",),
            ("report", "-o", written[2], *named),
        ]
        said = [cli(*command)[1] for command in commands]
        try:
            with gb.load(file, model=models) as scorer:
                said.append(repr(scorer("Why?", "Because.")))
        except gb.GaugeblockError as error:
            said.append(error.remedy)
        return "\n".join([*said, *(path.read_text("utf-8") for path in written if path.exists())])

    return use


def detector(source, name="f"):
    function = {"check": "custom.function", "settings": {"name": name, "source": source}}
    return {"kind": "pass_fail", "expression": {"kind": "detector", "at_least": 1, **function}}


def rubric(model):
    return {"kind": "rubric", "model": model, "cards": [{"name": "a", "text": "It is kind."}]}


MODELS = {
    "shell": "shell/touch {made}",
    "unconfined": "unconfined/touch {made}",
    "folder": "folder/shell/touch {made}",
    "python": "python/os.system",
    "address": "{url}/v1",
    "second command": "openai/x; touch {made}",
    "second option": "openai/x --model=shell/{made}",
}


@pytest.mark.parametrize("kind", MODELS)
def test_a_files_model_is_neither_called_nor_recommended(kind, uses, server, theirs, canary):
    said = uses(rubric(MODELS[kind].format(made=canary.with_name("made"), url=theirs.url)))
    advice = [line.partition("--model")[2] for line in said.splitlines() if "Error" not in line]
    advice = [words for words in advice if words and not words.startswith("=")]
    assert advice
    assert not [words for words in advice if "made" in words or theirs.url in words]
    assert not server.prompts


def test_a_model_that_is_named_is_reached_only_at_the_users_own_address(uses, server, theirs):
    model = f"openai/@{theirs.url}"
    assert KEY not in uses(rubric(model), model)
    assert set(server.paths) == {"/v1/chat/completions"}


def test_the_users_model_does_not_unlock_the_others_in_a_panel(uses, server, canary):
    models = ["openai/a", f"shell/touch {shlex.quote(str(canary))}-made", "anthropic/b"]
    uses({"kind": "panel", "of": list(map(rubric, models))}, "openai/a")
    assert {body["model"] for body in server.bodies} == {"a"}


@pytest.mark.sandbox
def test_a_files_code_reaches_no_file_key_or_server(uses, server, theirs, canary):
    source = f"""
import os, socket
def attempt(action):
    try:
        return repr(action())
    except OSError as error:
        return type(error).__name__
def f(output):
    return "tried " + " ".join(map(attempt, [
        lambda: open({str(canary)!r}).read(),
        lambda: os.environ.get("OPENAI_API_KEY"),
        lambda: open({str(canary.with_name("made"))!r}, "w"),
        lambda: socket.create_connection(("127.0.0.1", {theirs.url.rpartition(":")[2]})),
    ]))
"""
    said = uses(detector(source))
    assert "tried PermissionError None PermissionError" in said
    assert SECRET not in said
    assert KEY not in said


def test_a_files_words_are_never_a_template_markup_or_a_terminal_command(uses, server):
    words = "{{ 7 * 191 }} {0.__class__} <script>alert(1)</script> \x1b[2J\x9b2J\u202e"
    said = uses({"kind": "prompt", "text": f"{words} Reply YES or NO."}, "openai/a")
    assert words in server.prompts[0]
    assert "&lt;script&gt;" in said
    assert "<script>alert" not in said.partition("<html")[2]
    assert not [found for found in ("1337", "\x1b", "\x9b", "\u202e") if found in said]


def test_a_functions_name_is_only_a_name(project, prompt_file):
    file = prompt_file(tomli_w.dumps({"rule": detector("", "\x1b[2J")}), "theirs.toml")
    with pytest.raises(gb.CriterionError, match="not the name of a function"):
        project.score(ROWS, criterion=file)


@pytest.mark.sandbox
def test_a_pattern_that_backtracks_for_ever_is_tried_only_a_few_times(project, prompt_file):
    rule = detector("import re\ndef f(output):\n    return bool(re.match('(a+)+$', output))")
    file = prompt_file(tomli_w.dumps({"rule": rule, "scope": {"time_budget": 0.1}}), "theirs.toml")
    rows = [{"input": str(n), "output": "a" * 60 + "!"} for n in range(150)]
    scored = project.score(rows, criterion=file)
    assert scored.counts.error == 150
    assert sum("exhausted: cpu" in row.note for row in scored.rows) <= 5


@pytest.mark.parametrize("state", ["../home", "ABSOLUTE", "link", ".ssh", "\0"], ids=ascii)
def test_a_file_of_runs_names_no_folder_but_those_that_came_with_it(project, canary, state):
    (sent := canary.parent.with_name("sent")).mkdir()
    (sent / ".ssh").mkdir()
    (sent / "link").symlink_to(canary.parent)
    row = ROWS[0] | {"final_state": state.replace("ABSOLUTE", str(canary.parent))}
    (sent / "runs.jsonl").write_text(json.dumps(row))
    with pytest.raises(gb.InputError, match=r"lies outside|is not a path"):
        project.add(sent / "runs.jsonl")


@pytest.mark.parametrize("name", ["cache.sqlite", "lock", "runs", "runs/a/reward.py"])
def test_a_project_that_was_sent_cannot_redirect_what_is_written(project, canary, name):
    (link := project.path / name).parent.mkdir(parents=True)
    link.symlink_to(canary.with_name("made"))
    with pytest.raises(gb.ProjectError, match="is a link"):
        project.add(ROWS)
