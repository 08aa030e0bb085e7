"""The HTTP server and its guards. It has a thread of its own, and knows nothing of labels."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from importlib.resources import files
from queue import SimpleQueue
from threading import Thread
from typing import Self

import msgspec
from aiohttp import web

from gaugeblock.core.errors import InputError
from gaugeblock.web.messages import Problem, Request

LARGEST_BODY = 64_000
_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/parts.js": ("parts.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_USE_THE_ADDRESS = "Open the whole address that `gaugeblock label` printed."


class Server:
    """Requests that pass the guards wait in `requests`, each with a future for its reply.

    The token follows the address's `#`, which a browser puts in no request and no Referer. The
    page sends it in a header, since a cookie would go to every other port of this machine too.
    """

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise InputError(
                f"The page cannot use port {port}: {error}.", "Choose another, or leave out --port."
            ) from error
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token, ticket = secrets.token_hex(16), secrets.token_hex(16)
        self._tickets = [ticket]
        self.address = f"http://{self._hosts[0]}/#{self._token}"
        self.address_for_one_use = f"http://{self._hosts[0]}/#{ticket}"
        """Other users of the machine can read a browser's command line."""
        self.requests: SimpleQueue[tuple[Request, Future[object]]] = SimpleQueue()
        self._closing: Future[None] = Future()
        self._thread = Thread(target=lambda: asyncio.run(self._run()), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set_result(None)
        self._thread.join()

    async def _run(self) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=LARGEST_BODY)
        app.add_routes([web.post("/act", self._act), *(web.get(path, _file) for path in _FILES)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.wrap_future(self._closing)
        await runner.cleanup()

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        is_ours = origin == f"http://{host}" or (origin is None and request.method == "GET")
        if host not in self._hosts or not is_ours:
            return _json(Problem("This request came from elsewhere.", _USE_THE_ADDRESS), 403)
        try:
            return await handler(request)
        except web.HTTPException as refusal:
            return _json(Problem(f"{refusal.reason}.", "Reload the page."), refusal.status)

    async def _act(self, request: web.Request) -> web.Response:
        offered = request.headers.get("Authorization", "").removeprefix("Bearer ")
        known = (self._token, *self._tickets)
        if not offered.isascii() or not any(secrets.compare_digest(offered, k) for k in known):
            return _json(Problem("This page's token is missing or old.", _USE_THE_ADDRESS), 401)
        if offered != self._token:
            self._tickets.clear()
        try:
            asked = msgspec.json.decode(await request.read(), type=Request)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            return _json(Problem(f"The request cannot be read: {error}.", "Reload the page."), 400)
        future: Future[object] = Future()
        self.requests.put((asked, future))
        reply = await asyncio.shield(asyncio.wrap_future(future))
        response = _json(reply, 409 if isinstance(reply, Problem) else 200)
        response.headers["Token"] = self._token
        return response


async def _file(request: web.Request) -> web.Response:
    """These hold nothing of the project, so they need no token."""
    name, kind = _FILES[request.path]
    text = (files(__package__) / "static" / name).read_text("utf-8")
    return web.Response(text=text, content_type=kind, headers=_HEADERS)


def _json(value: object, status: int) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json", headers=_HEADERS)
