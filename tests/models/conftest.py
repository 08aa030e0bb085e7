import os

import pytest
from mock_server import MockServer

from gaugeblock.core.asking import Request
from gaugeblock.models import Models, Terms, pace
from gaugeblock.models.providers import PROVIDERS
from gaugeblock.store.replies import ReplyStore


class Command(Models):
    """One command's use of one model."""

    def __init__(self, store, model, terms):
        self.shown = []
        super().__init__(store, lambda *shown: self.shown.append(shown), terms)
        self.model = self.allow(model)

    def ask(self, prompts, **settings):
        return self([Request(self.model, str(prompt), **settings) for prompt in prompts], "judging")

    def texts(self, prompts, **settings):
        return [reply.text for reply in self.ask(prompts, **settings)]


@pytest.fixture
def server(monkeypatch):
    """Echoes each prompt. Every provider points at it, so no test can reach a real one."""
    monkeypatch.setattr(pace, "FIRST_BACKOFF_SECONDS", 0.001)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with MockServer(lambda prompt, body: prompt) as mock:
        for provider in PROVIDERS.values():
            monkeypatch.setenv(provider.url_variable, mock.url)
            for variable in provider.key_variables:
                monkeypatch.delenv(variable, raising=False)
        for name, value in mock.environ.items():
            monkeypatch.setenv(name, value)
        yield mock


@pytest.fixture
def store_path(tmp_path):
    return tmp_path / "project" / "replies.sqlite"


@pytest.fixture
def command(server, store_path):
    """Starts a command. All of a test's commands share one store."""
    started = []

    def start(model="openai/mock", **terms):
        started.append(Command(ReplyStore(store_path), model, Terms(**terms)))
        return started[-1]

    yield start
    for models in started:
        models.close()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(pace, "OUTAGE_SECONDS", 0.2)
    monkeypatch.setattr(pace, "RATE_LIMIT_SECONDS", 0.3)


@pytest.fixture
def first_goes_alone(monkeypatch):
    """However slow the test machine is."""
    monkeypatch.setitem(pace.REFUSAL_SECONDS, "loopback", 60)
