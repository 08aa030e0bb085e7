"""What the HTTP client must not do behind the scheduler's back."""

import base64
import gzip
import json
import ssl
import subprocess
import sys

import pytest
from mock_server import Failure, Hangup, MockServer, Raw

from gaugeblock.core.errors import ModelError, SuspendedError
from gaugeblock.models import prices, providers
from gaugeblock.models.hosted import connection


def test_a_call_on_a_kept_connection_that_drops_counts_against_the_cap(command, server):
    server.answer = lambda prompt, body: prompt if prompt == "first" else Hangup()
    models = command(max_calls=2)
    models.ask(["first"])
    with pytest.raises(SuspendedError):
        models.ask(["second"])
    assert server.prompts == ["first", "second"]


def test_a_wait_that_outlasts_its_batch_suspends_the_next_too(command, server):
    server.answer = lambda prompt, body: Failure(429, headers={"Retry-After": 3600})
    models = command()
    for prompt in "ab":
        with pytest.raises(SuspendedError, match="not answering"):
            models.ask([prompt])
    assert server.prompts == ["a"]


def test_connections_are_kept_between_batches(command, server):
    models = command()
    assert [models.texts([word]) for word in "abc"] == [["a"], ["b"], ["c"]]
    assert len(server.connections) == 1


def test_a_compressed_reply_and_a_long_prompt_arrive_whole(command, server):
    def answer(prompt, body):
        reply = {"choices": [{"message": {"content": str(len(prompt))}, "finish_reason": "stop"}]}
        return Raw(gzip.compress(json.dumps(reply).encode()), headers={"Content-Encoding": "gzip"})

    server.answer = answer
    assert command().texts(["é" * 2_000_000]) == ["2000000"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "compressed"])
def test_a_reply_past_the_limit_is_dropped(command, server, impatient, monkeypatch, pack):
    monkeypatch.setattr(connection, "_MOST_REPLY_BYTES", 10_000, raising=False)
    reply = {"choices": [{"message": {"content": "a" * 20_000}, "finish_reason": "stop"}]}
    headers = {} if pack is bytes else {"Content-Encoding": "gzip"}
    server.answer = lambda prompt, body: Raw(pack(json.dumps(reply).encode()), headers=headers)
    with pytest.raises(SuspendedError, match="size"):
        command().ask(["a"])


def test_a_query_is_sent_in_ascii(command, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1?team=büro&path=a%2Fb")
    command().ask(["a"])
    assert server.paths == ["/v1/chat/completions?team=b%C3%BCro&path=a%2Fb"]


@pytest.mark.parametrize("written", ["hun#ter", "hun/ter", "hun@ter", "hun%40ter"])
def test_a_proxys_password_may_hold_any_character(command, server, impatient, monkeypatch, written):
    monkeypatch.setattr(providers, "_is_loopback", lambda host: False)
    with MockServer(lambda *_: "by proxy") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", f"//me:{written}@"))
        assert command().texts(["a"]) == ["by proxy"]
    login = base64.b64decode(proxy.headers[0]["Proxy-Authorization"].split()[1])
    assert login.decode() == f"me:{written.replace('%40', '@')}"


def test_https_needs_a_certificate_that_is_trusted(command, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=mock -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure = MockServer(lambda prompt, body: prompt)
    secure._server.socket = context.wrap_socket(secure._server.socket, server_side=True)
    with secure:
        monkeypatch.setenv("OPENAI_BASE_URL", secure.url.replace("http:", "https:"))
        with pytest.raises(ModelError, match="cannot be verified"):
            command().ask(["a"])
        assert not secure.headers
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert command().texts(["a"]) == ["a"]


def test_a_lasting_price_is_looked_up_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = (
        "import sys; from gaugeblock.models.prices import listed_price;"
        "print(listed_price('gpt-4o-mini', 'https://host.invalid', 'openai').tiers[0].input,"
        "'genai_prices' in sys.modules)"
    )

    def look_up():
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert [look_up(), look_up()] == [["0.15", "True"], ["0.15", "False"]]
    [note] = (tmp_path / "gaugeblock" / "prices").iterdir()
    note.write_text('{"tiers": [')
    assert look_up() == ["0.15", "True"]


def test_prices_that_another_library_installed_are_not_noted(tmp_path, monkeypatch):
    from genai_prices import data_snapshot

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(data_snapshot, "_custom_snapshot", data_snapshot.DataSnapshot([], True))
    assert prices.listed_price("gpt-4o-mini", "https://host.invalid", "openai")
