from contextlib import ExitStack

import pytest

from gaugeblock.engine.workspace import workspace
from gaugeblock.models.local import confine


@pytest.fixture
def host(tmp_path):
    """Opens the test's project, as another command each time."""
    with ExitStack() as stack:

        def open_project(private=(), **calling):
            stack.close()
            opened = workspace(
                tmp_path / "project", "main", lambda *_: None, "write", calling, private
            )
            return stack.enter_context(opened)

        yield open_project


@pytest.fixture
def landlock():
    if reason := confine.offline_obstacle():
        pytest.skip(reason)


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """What evolved code must not reach: made-up anchors, scoring, a ledger and a key."""
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up-key-123")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "anchors.csv").write_text("output,label\nx,SEALED\n")
    (tmp_path / "scoring.py").write_text("SEALED = 1\n")
    return [tmp_path / name for name in ("anchors.csv", "scoring.py", "project/project.sqlite")]
