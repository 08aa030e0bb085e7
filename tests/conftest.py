import json
import os

import pytest
import scripted
from mock_server import MockServer

import gaugeblock as gb
from gaugeblock.cli import main
from gaugeblock.sandbox import unavailable_reason


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox") and (reason := unavailable_reason()):
        pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def project(tmp_path):
    return gb.open(tmp_path / "project")


@pytest.fixture
def cli(project, capsys):
    """Runs a command on the project; gives its exit code, and its JSON or all that it printed."""

    def run(*arguments):
        code = main([*map(str, arguments), "--project", str(project.path)])
        printed = capsys.readouterr()
        return code, json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


@pytest.fixture
def server(monkeypatch):
    """The scripted model, as `openai/NAME` or `anthropic/NAME`."""
    with MockServer(scripted.model) as running:
        for name, value in running.environ.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def prompt_file(tmp_path):
    def write(text, name="judge.md"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write
