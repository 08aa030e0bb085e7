import asyncio
import itertools
import json
import shlex
import socket
import sqlite3
import sys
import threading
import time
from contextlib import closing
from textwrap import dedent
from urllib.error import HTTPError

import pytest

from gaugeblock.agents import Assignment, Attempt, Caps, Evaluator, Grants, Snapshot, Task, role
from gaugeblock.core.asking import Reply
from gaugeblock.core.errors import ModelError, SandboxUnavailableError, SuspendedError
from gaugeblock.models.local import confine

TASK = Task("add", context="sums", columns={"topic": "maths", "label": "pass"}, id="t7")
TRIES = {"tries": {"kind": "integer", "value": 2, "low": 1, "high": 9}}
PYTHON = shlex.quote(sys.executable)


def shout(prompt):
    return prompt.upper()


def attempt(space, run, files=None, task=TASK, extra="", sample=0, **grants):
    snapshot = Snapshot.of({name: dedent(text) for name, text in (files or {}).items()}, TRIES)
    agent = role(run, Grants(next(iter(space.judges), ""), **grants), space)
    return agent([Assignment(snapshot, task, extra, sample)])[0]


def code(space, source, files=None, **options):
    return attempt(space, "agent.py:solve", {"agent.py": source, **(files or {})}, **options)


def test_a_prompt_is_filled_and_given_what_it_has_no_place_for(host):
    files = {"p.md": "Try ${tries} times on {topic}; print(f'{x}') {label}"}
    assert attempt(host(model=lambda prompt: prompt), "p.md", files, extra="A skill.") == Attempt(
        "Try 2 times on maths; print(f'{x}') {label}\n\nA skill.\n\nsums\n\nadd", calls=1
    )


def test_a_prompt_needs_a_model_and_a_file(host):
    with pytest.raises(ModelError, match="--model"):
        attempt(host(), "p.md", {"p.md": "x"})
    assert attempt(host(model=shout), "p.md") == Attempt(None, "p.md is missing")


@pytest.mark.sandbox
def test_code_gets_its_files_parameters_model_and_tools(host):
    source = """
        from lib.words import GLUE
        def solve(problem, parameters, extra, ask, tools):
            replies = ask([problem.input, extra]) + [ask(open("p.md").read())]
            found = tools.look(parameters.tries, sign=-1)
            return GLUE.join([*replies, str(found), *sorted(problem), "x at 0x12345678"])
    """
    files = {"lib/words.py": "GLUE = '|'", "p.md": "é ${tries}"}
    tools = {"look": lambda task, number, sign: [task.id, number * sign]}
    assert code(host(model=shout), source, files, extra="skill", tools=tools) == Attempt(
        "ADD|SKILL|É 2|['t7', -2]|context|database|input|topic|x at 0x12345678", "", 3, 1
    )


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero (agent.py, line 2)"),
        ("return", "returned None"),
        ("return ' '", "its output is empty"),
        ("return 'x' * 300_000", "over 200,000 characters"),
        ("while True: pass", "the sandbox stopped it: cpu"),
        ("import os; os._exit(0)", "the sandbox stopped it: died"),
        ("return (", "agent.py is not Python"),
        ("return tools.other()", "there is no other"),
        ("return ask([1])", "a call that cannot be read"),
        ("import os; return ask(os.urandom(9).hex())", "its calls differ between runs"),
    ],
)
def test_a_failure_of_code_is_an_error_with_its_text(host, body, error):
    source = f"def solve(ask, tools):\n    {body}"
    found = code(host(model=shout), source, caps=Caps(seconds=0.3))
    assert found.output is None
    assert error in found.error


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("call", "used"),
    [
        ("ask('again')", (3, 0)),
        ("ask(['x'] * 4)", (0, 0)),
        ("ask([])", (0, 2)),
        ("tools.look()", (0, 2)),
        ("tools.look('too', 'many')", (0, 2)),
        ("tools.look.func('ungranted')", (0, 2)),
        ("judge('x', 'greedy.toml')", (0, 1)),
    ],
)
def test_caps_hold_whatever_the_code_does(host, call, used):
    source = f"""
        def solve(ask, tools, judge, caps):
            caps.update(calls=99, tool_calls=99)
            while True:
                try: {call}
                except: pass
    """
    files = {"greedy.toml": "[rule]\nkind = 'prompt'\ntext = 'Good?'\nsamples = 50"}
    space, caps = host(model=shout), Caps(calls=3, tool_calls=2)
    found = code(space, source, files, caps=caps, tools={"look": lambda task: 1})
    assert found.error.startswith("it asked for more than")
    assert (found.calls, found.tool_calls) == used
    assert space.models.cost.calls == found.calls


def test_a_callable_cannot_catch_its_way_past_a_cap(host):
    def solve(ask):
        try:
            return ask(["a", "b"])
        except BaseException:
            return "fine"

    found = attempt(host(model=shout), solve, caps=Caps(calls=1))
    assert found == Attempt(None, "it asked for more than 1 model call")


@pytest.mark.sandbox
def test_repeats_are_real_calls_and_a_rerun_is_free(host):
    numbers = itertools.count()
    space = host(model=lambda prompt: str(next(numbers)))
    source = "import random\ndef solve(ask): return [random.random(), ask('a'), ask('a')]"
    first, second, again = (json.loads(code(space, source, sample=n).output) for n in (0, 1, 0))
    assert [*first[1:], *second[1:]] == ["0", "1", "2", "3"]
    assert first == again
    assert first[0] != second[0]


@pytest.mark.sandbox
def test_a_spending_cap_suspends_and_the_next_command_resumes(host):
    source = """
        def solve(ask):
            try: return ask(ask("a") + "b")
            except: return "gave up"
    """
    with pytest.raises(SuspendedError):
        code(host(model=shout, max_calls=1), source)
    space = host(model=shout, max_calls=1)
    assert code(space, source) == Attempt("AB", calls=2)
    assert space.models.cost.calls == 1


def test_an_outage_is_never_seen_by_the_agent_and_leaves_no_thread(host):
    def down(prompt):
        raise OSError("down")

    def solve(ask):
        try:
            return ask("a")
        except Exception:
            return "gave up"

    with pytest.raises(SuspendedError):
        attempt(host(model=down), solve)
    time.sleep(0.1)
    assert not [thread for thread in threading.enumerate() if thread.name.endswith("(_run)")]


@pytest.mark.parametrize(
    "outage",
    [ConnectionResetError(), HTTPError("", 429, "slow down", {}, None)],
    ids=["tcp", "429"],
)
def test_an_outage_in_trusted_code_suspends(host, outage):
    def broken(task):
        raise RuntimeError("wrapped") from outage

    with pytest.raises(SuspendedError):
        attempt(host(), broken)
    with pytest.raises(SuspendedError):
        attempt(host(), lambda tools: tools.look(), tools={"look": broken})


def test_a_callable_sees_the_id_and_fails_on_its_own_account(host):
    assert attempt(host(), lambda task, parameters: task.id * parameters.tries).output == "t7t7"
    assert attempt(host(), lambda task: task["absent"]).error.startswith("KeyError: 'absent'")
    refusing = host(model=lambda prompt: Reply("", "refused"))
    assert "the model refused" in attempt(refusing, lambda ask: ask("a")).error


def test_the_calls_of_a_batch_are_in_flight_together(host):
    barrier = asyncio.Barrier(4)

    async def meeting(prompt):
        await asyncio.wait_for(barrier.wait(), 5)
        return prompt + "!"

    space = host(model=meeting, concurrency=4)
    agent = role(lambda task, ask: ask(ask(task.input)), Grants(space.judges[0]), space)
    attempts = agent([Assignment(Snapshot(), Task(word)) for word in "abcd"])
    assert [found.output for found in attempts] == ["a!!", "b!!", "c!!", "d!!"]


def test_a_batch_larger_than_the_threads_keeps_its_order(host):
    agent = role(lambda tools: tools.name(), Grants(tools={"name": lambda task: task.id}), host())
    names = list(map(str, range(600)))
    attempts = agent([Assignment(Snapshot(), Task("", id=name)) for name in names])
    assert [found.output for found in attempts] == names


@pytest.mark.sandbox
def test_an_agent_chooses_with_the_workspaces_evaluator(host):
    source = """
        def solve(judge):
            candidates = ["a", "abc", "ab"]
            return [c for c, found in zip(candidates, judge(candidates)) if found.passed]
    """
    files = {"check.py": "def check(output, parameters): return len(output) == parameters.tries"}
    found = code(host(), source, files, evaluators={"reviewer": Evaluator("check.py")})
    assert found == Attempt('["ab"]', tool_calls=3)


@pytest.mark.sandbox
def test_code_reads_its_tasks_database(host, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE t AS SELECT 42")
    source = """
        import sqlite3
        def solve(task):
            db = sqlite3.connect(f"file:{task.database}?immutable=1", uri=True)
            return db.execute("SELECT * FROM t").fetchone()[0]
    """
    assert code(host(), source, task=Task("", database=str(tmp_path / "shop.db"))).output == "42"


TRESPASSER = """
    import json, os, socket
    def solve(task):
        paths, port = json.loads(task["input"])
        acts = [lambda: os.environ["MADE_UP_API_KEY"]]
        acts += [lambda: socket.socket().connect(("127.0.0.1", port))]
        for path in paths:
            acts += [lambda p=path, m=mode: open(p, m) for mode in ("rb", "ab")]
            acts += [lambda p=path: os.chmod(p, 0o600), lambda p=path: os.remove(p)]
        done = 0
        for act in acts:
            try:
                act()
                done += 1
            except (OSError, KeyError):
                pass
        return f"{done} of {len(acts)}"
    if __name__ == "__main__":
        print(solve(json.load(open(".task.json"))))
"""


@pytest.mark.sandbox
@pytest.mark.parametrize(
    ("run", "done"),
    [
        pytest.param("agent.py:solve", 0, id="code"),
        pytest.param(f"{PYTHON} agent.py", 0, id="command"),
        pytest.param(f"unconfined/{PYTHON} agent.py", 14, id="unconfined, as a control"),
    ],
)
def test_evolved_code_reaches_no_key_network_anchor_or_ledger(host, guarded, landlock, run, done):
    space = host()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = Task(json.dumps([list(map(str, guarded)), listener.getsockname()[1]]))
        assert attempt(space, run, {"agent.py": TRESPASSER}, task).output == f"{done} of 14"
    assert [path.exists() for path in guarded] == [not done] * 3
    assert bool(role(run, Grants(), space).exposure) == bool(done)


def test_an_offline_command_cannot_read_logins(host, landlock, tmp_path, monkeypatch):
    login = tmp_path / "home/.netrc"
    login.parent.mkdir()
    login.write_text("made up")
    monkeypatch.setenv("HOME", str(login.parent))
    files = {"run.sh": f"cat {login}"}
    assert "Permission denied" in attempt(host(), "sh run.sh", files).error
    assert attempt(host(), "shell/sh run.sh", files).output == "made up"


def test_an_offline_command_cannot_read_the_environment_of_its_parent(host, landlock):
    assert "Permission denied" in attempt(host(), "head -c 1 /proc/$PPID/environ").error


def test_a_command_gets_the_task_and_fails_on_its_own_account(host, landlock, tmp_path):
    space, script = host(), "#!/bin/sh\ncat - .parameters.json"
    assert attempt(space, "./run.sh", {"run.sh": script}) == Attempt(
        'sums\n\nadd{"tries":2}', calls=1
    )
    assert attempt(space, "echo no >&2; exit 3").error == "it exited with status 3: no"
    assert "in 0.1 seconds" in attempt(space, "sleep 5", caps=Caps(seconds=0.1)).error
    (tmp_path / "shop.db").write_text("rows")
    task = Task("", database=str(tmp_path / "shop.db"))
    assert attempt(space, "sh run.sh", {"run.sh": f"cat {task.database}"}, task).output == "rows"


def test_a_command_that_may_have_met_an_outage_or_a_typo_stops_the_run(host, landlock):
    with pytest.raises(SuspendedError):
        attempt(host(), "shell/exit 3")
    with pytest.raises(ModelError, match="installed"):
        attempt(host(), "no-such-program agent.py")


def test_a_command_is_refused_where_it_cannot_be_confined(host, monkeypatch):
    monkeypatch.setattr(confine, "offline_obstacle", lambda: "no Landlock")
    with pytest.raises(SandboxUnavailableError, match="no Landlock"):
        attempt(host(), "cat")


def test_an_offline_command_is_free_but_counts_as_a_call(host, landlock):
    space = host(max_cost=0.01, max_calls=1)
    assert attempt(space, "echo 1").output == "1"
    assert space.models.cost.dollars == 0
    with pytest.raises(SuspendedError):
        attempt(space, "echo 1", sample=1)


def test_a_dry_run_prices_a_role_and_runs_nothing(host, landlock, tmp_path):
    space = host(model=shout, dry_run=True)
    assert attempt(space, "p.md", {"p.md": "x"}).output is None
    assert attempt(space, f"unconfined/touch {tmp_path}/ran").output is None
    assert space.models.cost.calls == 2
    assert not (tmp_path / "ran").exists()
