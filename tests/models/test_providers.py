"""Naming models, reaching them, and keeping their keys secret."""

import base64
import subprocess
import sys
import traceback

import pytest
from mock_server import KEY, Failure, MockServer, Says

from gaugeblock.core.errors import GaugeblockError, ModelError
from gaugeblock.models import providers
from gaugeblock.models.hosted import connection


def test_naming_a_model_loads_nothing_heavy(server):
    script = (
        "import sys; from gaugeblock.models import Models;"
        "from gaugeblock.store.replies import ReplyStore;"
        "Models(ReplyStore('unopened'), print).allow('openai/mock');"
        "print({'pycurl', 'asyncio', 'numpy', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["gpt-4o", "acme/model", "openai/", "http://host/model"])
def test_an_unknown_provider_lists_the_known_ones(command, name):
    with pytest.raises(ModelError, match="openai, anthropic, azure"):
        command(name)


@pytest.mark.parametrize(
    ("prefix", "path", "header", "limit_name"),
    [
        ("openai", "/v1/chat/completions", "Authorization", "max_tokens"),
        ("anthropic", "/v1/messages", "x-api-key", "max_tokens"),
        ("azure", "/openai/v1/chat/completions", "api-key", "max_completion_tokens"),
        ("gemini", "/chat/completions", "Authorization", "max_tokens"),
        ("openrouter", "/chat/completions", "Authorization", "max_tokens"),
        ("ollama", "/v1/chat/completions", "Authorization", "max_tokens"),
        ("vllm", "/v1/chat/completions", "Authorization", "max_tokens"),
        ("llamacpp", "/v1/chat/completions", "Authorization", "max_tokens"),
    ],
)
def test_each_provider_gets_its_own_key(
    command, server, monkeypatch, prefix, path, header, limit_name
):
    monkeypatch.setenv(providers.PROVIDERS[prefix].key_variables[0], " own-key\n")
    assert command(f"{prefix}/maker/model:7b").texts(["hello"], max_tokens=9) == ["hello"]
    assert server.paths == [path]
    assert server.headers[0][header].removeprefix("Bearer ") == "own-key"
    assert KEY not in str(server.headers[0])
    assert (server.bodies[0]["model"], server.bodies[0][limit_name]) == ("maker/model:7b", 9)


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        (":8000", "http://127.0.0.1:8000/v1"),
        ('"0.0.0.0:8000" ', "http://127.0.0.1:8000/v1"),
        ("box", "http://box:11434/v1"),
        ("box:81/ollama/", "http://box:81/ollama/v1"),
        ("https://Box", "https://box/v1"),
        ("http://box:81/v1", "http://box:81/v1"),
        ("::1", "http://[::1]:11434/v1"),
        ("[::]:81", "http://[::1]:81/v1"),
        ("https://me:secret@box?key=secret", "https://box/v1"),
    ],
)
def test_spellings_of_ollama_host(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert providers.address("ollama/model") == address


@pytest.mark.parametrize("given", ["box/v1", "ftp://box", "http://me:secret/x@box", "http://[box"])
def test_a_bad_address_is_named_and_not_quoted(command, monkeypatch, given):
    monkeypatch.setenv("OPENAI_BASE_URL", given)
    with pytest.raises(ModelError, match="OPENAI_BASE_URL is not an HTTP address") as caught:
        command()
    assert "secret" not in str(caught.value)


def test_only_a_sellers_own_server_needs_a_key(command, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert command().texts(["a"]) == ["a"]
    assert "Authorization" not in server.headers[0]
    assert command("azure/mine", dry_run=True).ask(["a"])[0].ending == "unasked"
    with pytest.raises(ModelError, match="Set AZURE_OPENAI_API_KEY"):
        command("azure/mine").ask(["a"])


def test_a_key_broken_by_a_newline_is_explained(command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-first\nsecond")
    with pytest.raises(ModelError, match="OPENAI_API_KEY holds a line break") as caught:
        command().ask(["a"])
    assert "sk-first" not in str(caught.value)


@pytest.mark.parametrize("status", [400, 401, 402, 404, 500])
def test_no_error_shows_a_secret(command, server, monkeypatch, impatient, status):
    url = server.url.replace("//", "//me:pass%40word@")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{url}?token=in-the-query")
    login = base64.b64encode(b"me:pass@word").decode()
    # The key straddles the point at which a quotation is cut.
    echo = f"pass@word in-the-query {login} {'x' * 265}{KEY}"
    server.answer = lambda *_: Failure(status, echo)
    models = command("anthropic/mock")
    with pytest.raises(GaugeblockError) as caught:
        models.ask(["a"])
    shown = "".join(traceback.format_exception(caught.value)) + repr(models.shown)
    assert "[hidden]" in shown
    assert not [secret for secret in ("word", "in-the-query", login, KEY[:5]) if secret in shown]
    assert server.paths[0] == "/v1/messages?token=in-the-query"
    assert server.headers[0]["Authorization"] == f"Basic {login}"


def test_a_key_in_a_reply_reaches_no_file(command, server, store_path):
    server.answer = lambda *_: Says(["Your key: ", {KEY: 0.6, "none": 0.4}])
    assert command().texts(["a"], probabilities=True) == ["Your key: [hidden]"]
    files = [path for path in store_path.parent.rglob("*") if path.is_file()]
    assert not [file for file in files if KEY.encode() in file.read_bytes()]


def test_a_stand_in_key_does_not_spoil_replies(command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert command().texts(["none of them"]) == ["none of them"]


def test_a_redirect_is_not_followed(command, server):
    with MockServer() as elsewhere:
        server.answer = lambda *_: Failure(307, headers={"Location": elsewhere.url})
        with pytest.raises(ModelError, match="redirects"):
            command().ask(["a"])
    assert not elsewhere.connections


def test_a_proxy_serves_remote_hosts_only(command, server, monkeypatch):
    with MockServer(lambda *_: "by proxy") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert command().texts(["a"]) == ["a"]
        monkeypatch.setattr(providers, "_is_loopback", lambda host: False)
        assert command().texts(["b"]) == ["by proxy"]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert connection._proxy(providers.locate("openai/mock")) is None
    assert proxy.paths == [f"{server.url}/v1/chat/completions"]
