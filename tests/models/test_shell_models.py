import asyncio
import os
import socket
import sys
import time
import venv
from pathlib import Path

import pytest

from gaugeblock.core.asking import Request
from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models.local import confine
from gaugeblock.models.local.process import OUTPUT_BYTES
from gaugeblock.models.local.shell import ShellModel

confined = pytest.mark.skipif(bool(confine.unavailable_reason()), reason="needs Landlock")


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    write(tmp_path / "home/work/.gaugeblock/vault", "sealed")
    write(tmp_path / "home/work/reviews.csv", "sealed")
    write(tmp_path / "home/Documents/more.csv", "sealed")
    for variable in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin")
    monkeypatch.chdir(tmp_path / "home/work")


def write(path, text):
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def model(spec, *private):
    return ShellModel(spec, [Path(".gaugeblock"), Path("reviews.csv"), *private])


def complete(shell, prompt="", **files):
    return asyncio.run(shell.complete(Request(shell.name, prompt, files=files)))


def ask(spec, prompt="", **files):
    return complete(model(spec), prompt, **files).text


def ends(pid):
    for _ in range(200):
        try:
            os.kill(pid, 0)
            if sys.platform == "linux" and ") Z" in Path(f"/proc/{pid}/stat").read_text():
                return True
        except (ProcessLookupError, FileNotFoundError):
            return True
        time.sleep(0.01)
    return False


def test_the_prompt_is_only_ever_data():
    prompt = "$(exit 1) 'é' `x`\n" * 20_000 + "end"
    assert ask("shell/cat | cat", prompt) == prompt
    assert ask("shell/echo unread", prompt) == "unread"


def test_each_call_has_a_fresh_folder_with_the_files():
    command = 'shell/ls; cat dev/a; touch left "$TMPDIR/x"; pwd'
    listing, content, folder = ask(command, **{"dev/a": "data\n"}).splitlines()
    assert (listing, content) == ("dev", "data")
    assert not Path(folder).exists()


def test_a_request_cannot_write_outside_the_folder():
    write("notes", "mine")
    assert ask("shell/cat notes", notes="given") == "given"
    assert Path("notes").read_text() == "mine"
    with pytest.raises(ModelError, match="outside"):
        ask("shell/cat", **{str(Path("notes").absolute()): ""})


@pytest.mark.parametrize("kind", ["shell", "unconfined"])
@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("judge.sh", "./judge.sh"),
        ("my tools/judge.sh", "sh 'my tools/judge.sh'"),
        ("../judge.sh", "MODE=x sh ../judge.sh"),
        ("~/judge.sh", 'sh -c "$(cat $HOME/judge.sh)"'),
    ],
)
def test_named_files_work_and_are_in_the_name(kind, file, command):
    write(file, "#!/bin/sh\necho first")
    before = model(f"{kind}/{command}")
    assert complete(before).text == "first"
    write(file, "#!/bin/sh\necho second")
    assert model(f"{kind}/{command}").name != before.name


def test_the_name_ignores_the_folder_and_logs(tmp_path, monkeypatch):
    command = "API_KEY=hidden sh judge.sh run.log 2> errors.txt"
    names = set()
    for place in "ab":
        monkeypatch.chdir(write(tmp_path / place / "judge.sh", "cat").parent)
        write("run.log", place), write("errors.txt", place)
        names |= {model(f"{kind}/{command}").name for kind in ("shell", "unconfined")}
    (name,) = names
    assert name.startswith("shell/sh@")
    assert model(f"shell/{command} -v").name != name


@pytest.mark.parametrize("spec", ["shell/", "shell/echo 'open", "shell/no-such-program"])
def test_a_command_that_cannot_run(spec):
    with pytest.raises(ModelError):
        ask(spec)


def test_a_failure_suspends_and_secrets_are_removed(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Somebody Else")
    assert ask("shell/echo $SOME_API_KEY $GIT_AUTHOR_NAME") == "[hidden] Somebody Else"
    with pytest.raises(SuspendedError, match=r"(?s)status 3: .*bad \[hidden\]") as caught:
        ask("shell/seq 50000 >&2; echo bad $SOME_API_KEY >&2; exit 3")
    assert len(str(caught.value)) < 1000
    assert "unconfined/" not in str(caught.value)


def test_endless_output_is_cut():
    reply = complete(model("shell/yes"))
    assert (reply.ending, len(reply.text)) == ("truncated", OUTPUT_BYTES)


def test_children_end_with_the_command():
    assert ends(int(ask("shell/sleep 30 & echo $!")))


def test_children_end_on_a_timeout(monkeypatch, tmp_path):
    monkeypatch.setenv("GAUGEBLOCK_SHELL_TIMEOUT", "0.5")
    with pytest.raises(SuspendedError, match="did not finish"):
        ask(f"unconfined/sleep 30 & echo $! > {tmp_path}/pid; wait")
    assert ends(int((tmp_path / "pid").read_text()))


def test_children_end_on_cancellation(tmp_path):
    pid = write(tmp_path / "pid", "")
    shell = model(f"unconfined/sleep 30 & echo $! > {pid}; wait")

    async def abandon():
        call = asyncio.create_task(shell.complete(Request(shell.name, "")))
        while not (pid.read_text() or call.done()):
            await asyncio.sleep(0.01)
        # asyncio hangs if every task is cancelled while it still connects a process's pipes.
        for _ in range(20):
            await asyncio.sleep(0)

    asyncio.run(abandon())
    assert ends(int(pid.read_text()))


def test_exposure_says_why(monkeypatch):
    assert "unconfined/" in model("unconfined/cat").exposure
    monkeypatch.setattr(confine, "unavailable_reason", lambda: "no Landlock")
    assert "no Landlock" in model("shell/cat").exposure


@confined
def test_naming_a_private_file_is_an_exposure():
    write("judge.sh", "cat")
    Path("alias").symlink_to(".gaugeblock/vault")
    assert model("shell/sh judge.sh").exposure is None
    assert "reviews.csv" in model("shell/sh judge.sh --data=reviews.csv").exposure
    assert "alias" in model("shell/sh judge.sh alias").exposure


@confined
@pytest.mark.parametrize(
    "script",
    [
        "cat ~/work/.gaugeblock/vault",
        "cat ~/work/reviews.csv",
        "cat ~/Documents/more.csv",
        "cat /proc/$PPID/cwd/reviews.csv",
        "cat /proc/self/root$HOME/work/reviews.csv",
        "ln -s ~/work/reviews.csv link; cat link",
        "cat ~/.shortcut/reviews.csv",
    ],
)
def test_labels_are_out_of_reach(script, monkeypatch):
    Path("~/.shortcut").expanduser().symlink_to(Path.cwd())
    write("~/bin/tool", script)
    monkeypatch.setenv("PATH", f"{Path.home()}/bin:{Path.cwd()}:{os.environ['PATH']}")
    assert ask("unconfined/. ~/bin/tool") == "sealed"
    with pytest.raises(SuspendedError, match=r"Permission denied.*unconfined/"):
        ask("shell/. ~/bin/tool")


@confined
def test_a_grant_above_a_private_path_is_narrowed():
    data = write("~/.local/share/data/labels.csv", "sealed")
    write("~/.local/share/login", "token")
    (data.parent / "link").symlink_to(data)
    shell = model("shell/sh", data)
    assert complete(shell, "cat ~/.local/share/login").text == "token"
    with pytest.raises(SuspendedError, match="Permission denied"):
        complete(shell, f"cat {data}")


@confined
def test_only_an_agents_own_state_is_writable():
    state = [".claude/a", ".claude.json", ".config/io.datasette.llm/a", ".cache/a"]
    others = [".bashrc", ".config/git/config", ".local/bin/tool", "work/judge.sh"]
    for file in (*state, *others, ".ssh/id"):
        write(f"~/{file}", "old")
    ask("shell/sh -s judge.sh", "".join(f"echo new > ~/{f}\n" for f in state + others) + "true")
    assert [f for f in state + others if (Path.home() / f).read_text() != "old"] == state
    assert ask("shell/sh", "cat ~/.bashrc ~/.ssh/id; true") == "old"


@confined
def test_a_link_left_by_one_call_opens_nothing_to_the_next(monkeypatch):
    write("~/.cache/tools/x", "")
    monkeypatch.setenv("PATH", f"{Path.home()}/.cache/tools:{os.environ['PATH']}")
    shell = model("shell/sh")
    complete(shell, "rm -r ~/.cache/tools && ln -s ~/work ~/.cache/tools")
    with pytest.raises(SuspendedError, match="Permission denied"):
        complete(shell, "cat ~/work/reviews.csv")


@confined
def test_a_local_virtual_environment_and_the_network_work():
    venv.create("env", symlinks=True)
    write(next(Path("env/lib").glob("*/site-packages")) / "installed.py", "WORD = b'hello'")
    write(
        "judge.py",
        "import installed, socket\n"
        "socket.create_connection(('127.0.0.1', int(input()))).sendall(installed.WORD)",
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        ask("shell/env/bin/python judge.py", str(server.getsockname()[1]))
        with server.accept()[0] as connection:
            assert connection.recv(5) == b"hello"


@confined
def test_even_root_cannot_read_the_environment_of_another_process():
    assert ask("shell/head -c 1 /proc/self/environ")
    with pytest.raises(SuspendedError, match="Permission denied"):
        ask(f"shell/sh -c 'head -c 1 /proc/$1/environ' sh {os.getpid()}")
