"""A loopback server that speaks OpenAI's and Anthropic's protocols, and answers from a script.

`answer(prompt, body)` runs on a thread for each connection, so it may sleep. It returns one of:

- a string: the reply's text;
- a dict of token to probability: the likeliest token, with logprobs if they were asked for;
- `Says`, `Failure`, `Raw` or `Hangup`.
"""

import json
import math
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-mock-0123456789abcdef"
_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}


@dataclass
class Says:
    """A reply in pieces, each a string or a dict of token to probability."""

    pieces: str | list
    finish: str = "stop"
    usage: tuple[int, int] | None = None
    """Input and output tokens. By default, one for every four characters."""
    extra: dict = field(default_factory=dict)
    """Replaces fields of the response."""


@dataclass
class Failure:
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass
class Raw:
    body: bytes | dict | list
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hangup:
    """Closes the connection without a response."""


class MockServer:
    def __init__(self, answer=lambda prompt, body: "pass"):
        self.answer = answer
        self.bodies, self.prompts, self.raw_bodies, self.paths, self.headers = [], [], [], [], []
        self.pages = {}
        """JSON to serve for GET, by path."""
        self.connections = []
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.environ = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _respond(self, path, headers, raw):
        body = json.loads(raw)
        prompt = body["messages"][-1]["content"]
        with self._lock:
            self.bodies.append(body)
            self.prompts.append(prompt)
            self.raw_bodies.append(raw)
            self.paths.append(path)
            self.headers.append(headers)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.answer(prompt, body)
        finally:
            with self._lock:
                self.in_flight -= 1
        if isinstance(answer, str | dict):
            answer = Says([answer])
        if isinstance(answer, Says):
            return Raw(_completion(answer, prompt, body, path.endswith("/messages")))
        if isinstance(answer, Failure):
            error = {"message": answer.message, "code": answer.code}
            return Raw({"error": error}, answer.status, answer.headers)
        return answer


def _completion(says, prompt, body, is_anthropic):
    pieces = [says.pieces] if isinstance(says.pieces, str) else says.pieces
    choices = [piece if isinstance(piece, dict) else {piece: 1.0} for piece in pieces]
    text = "".join(max(choice, key=choice.get) for choice in choices)
    read, written = says.usage or (len(prompt) // 4 + 1, len(text) // 4 + 1)
    if is_anthropic:
        return {
            "content": [{"type": "text", "text": text}],
            "stop_reason": _STOP_REASONS[says.finish],
            "usage": {"input_tokens": read, "output_tokens": written},
        } | says.extra
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": says.finish}
    if body.get("logprobs"):
        choice["logprobs"] = {"content": [_logprobs(choice) for choice in choices]}
    usage = {"prompt_tokens": read, "completion_tokens": written}
    return {"choices": [choice], "usage": usage} | says.extra


def _logprobs(probabilities):
    ranked = [
        {"token": token, "logprob": math.log(p) if p else -9999.0, "bytes": list(token.encode())}
        for token, p in sorted(probabilities.items(), key=lambda item: -item[1])
    ]
    return ranked[0] | {"top_logprobs": ranked}


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.mock.connections.append(self.connection)
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        page = self.server.mock.pages.get(self.path)
        self._send(Raw(page) if page else Raw(b"not found", 404))

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        raw = self.rfile.read(size)
        if len(raw) < size:
            raise ConnectionError
        response = self.server.mock._respond(self.path, self.headers, raw)
        if isinstance(response, Hangup):
            raise ConnectionError
        self._send(response)

    def _send(self, response):
        body = response.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
