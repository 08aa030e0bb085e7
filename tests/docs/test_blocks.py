"""Each page's examples, run in order in a folder of its own, against a scripted model."""

import ast
import asyncio
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import pytest
import scripted
from made_up import write
from manual import PAGES, ROOT, blocks

from benchmarks.trajectories import trajectories
from gaugeblock.cli import main
from gaugeblock.demo import desk, values
from gaugeblock.engine.coevolve import config
from gaugeblock.rules import Criterion
from gaugeblock.web.sitting import Sitting

MOST_NOT_RUN = 5
"""Raise this only for an install, a real provider or cluster, or a run of minutes."""

MADE_UP = {
    "pairs.jsonl": lambda: [values._pair(number) | {"split": "dev"} for number in range(40)],
    "runs.jsonl": lambda: desk.runs(Path.cwd() / "states", each=2, seed=1)[:6],
    "trajectories.jsonl": lambda: trajectories(12),
    "results.jsonl": lambda: [
        {"input": f"Task {task}", "output": name, "system": name, "passed": task % 4 <= skill}
        for task in range(20)
        for skill, name in enumerate(["small", "medium", "large"])
    ],
    "answers.jsonl": lambda: scripted.helpdesk(8, variants=3),
}
"""Files that stand for the reader's own, beside those of examples/support."""


def model(prompt, body):
    if "You are improving a workspace" in prompt:
        path, text = re.findall(r"FILE: (\w+\.md)\n```\n(.*?)\n```", prompt, re.S)[-1]
        return f"FILE: {path}\n```\nTake care.\n{text}\n```"
    if current := re.search(r"<current_prompt>(.*)</current_prompt>", prompt, re.S):
        return json.dumps({"prompt": f"Take care.{current[1]}"})
    if "<output_a>" in prompt and not scripted.is_proposal(prompt):
        return '{"reason": "They are alike.", "verdict": "tie"}'
    if "YES or NO" in prompt and not scripted.is_proposal(prompt):
        return "NO" if "I cannot help" in prompt else "YES"
    return scripted.model(prompt)


def press_ctrl_c(_sitting):
    raise KeyboardInterrupt


@pytest.fixture
def folder(page, tmp_path, monkeypatch, server):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(tmp_path / "examples/support", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    monkeypatch.setattr(Sitting, "prepare", press_ctrl_c)
    server.answer = model
    for name, rows in MADE_UP.items():
        if any(name in block.text for block in blocks(page)):
            write(Path(name), rows())


def run_command(line):
    match shlex.split(line, comments=True):
        case ["cd", folder]:
            os.chdir(folder)
        case ["gaugeblock", *arguments, ">", name]:
            with Path(name).open("w", encoding="utf-8") as file, redirect_stdout(file):
                assert main(arguments) == 0, line
        case ["gaugeblock", *arguments]:
            may_say_no = arguments[0] == "challenge" or "--fail-on" in arguments
            assert main(arguments) in ({0, 1} if may_say_no else {0}), line
        case [_, *_]:
            subprocess.run(line, shell=True, check=True)


def run_python(text, names):
    # Compiled from a file, since detectors and labellers are known by their source.
    source = Path(f"block_{len(list(Path().glob('block_*')))}.py").absolute()
    source.write_text(text, "utf-8")
    if waiting := eval(compile(text, source, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(waiting)


def load(text):
    fields = tomllib.loads(text)
    return Criterion.from_toml(text) if "rule" in fields else config.load(fields)


def is_tested(block):
    return block.mark != "not run" and bool(
        block.mark or block.language in ("sh", "python", "toml")
    )


@pytest.mark.sandbox
@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_tested, blocks(page)))])
def test_the_examples_run(page, folder, capsys):
    names, printed = {"__name__": "__main__"}, ""
    for mark, detail, language, text in filter(is_tested, blocks(page)):
        assert mark in ("", "file", "prints", "needs"), mark
        if language == "toml":
            load(text)
        if mark == "file":
            Path(detail).parent.mkdir(parents=True, exist_ok=True)
            Path(detail).write_text(text, "utf-8")
        elif mark == "prints":
            assert [line for line in text.splitlines() if line not in printed] == [], printed
        elif mark != "needs" or find_spec(detail):
            if language == "sh":
                for line in text.replace("\\\n", " ").splitlines():
                    run_command(line)
            elif language == "python":
                run_python(text, names)
            printed = "".join(capsys.readouterr())


def test_few_blocks_are_left_unrun_and_each_says_why():
    unrun = [(page, b.detail) for page in PAGES for b in blocks(page) if b.mark == "not run"]
    assert all(reason for _, reason in unrun)
    assert len(unrun) <= MOST_NOT_RUN, unrun
