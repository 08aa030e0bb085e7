"""HTTP to one endpoint, over connections that are kept between batches.

libcurl takes under half of aiohttp's CPU for each call, and far less to load.
"""

import ssl
from collections.abc import Mapping
from string import punctuation
from typing import cast
from urllib.parse import quote

import pycurl
from msgspec import Struct

from gaugeblock.core.errors import ModelError
from gaugeblock.models.hosted.credentials import Credentials
from gaugeblock.models.providers import Endpoint

_CONNECT_MS = 5000
# A local server with a full backlog ignores a connection, and the system waits a second or more to
# try again. Trying again ourselves is far quicker.
_LOOPBACK_CONNECT_MS = 50
_CONNECTIONS_KEPT = 1024
_MOST_REPLY_BYTES = 64 * 2**20
_UNTRUSTED = (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE)
_MISADDRESSED = (pycurl.E_URL_MALFORMAT, pycurl.E_UNSUPPORTED_PROTOCOL)


class Response(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    """By their names in lower case."""
    body: bytes


class NoResponse(Struct, frozen=True):
    cause: str
    was_sent: bool


class Connection:
    def __init__(self, endpoint: Endpoint, path: str, headers: Mapping[str, str]) -> None:
        self._endpoint, self._address = endpoint, endpoint.address + path
        self._query = quote(endpoint.url.query, safe=punctuation)
        try:
            proxy = _proxy(endpoint)
            self.credentials = Credentials(endpoint, proxy)
        except ValueError:
            raise self._misaddressed() from None
        is_plain = endpoint.url.scheme == "http"
        patience = _LOOPBACK_CONNECT_MS if is_plain and endpoint.is_loopback else _CONNECT_MS
        self._connect_tries = _CONNECT_MS // patience
        sent = {"Content-Type": "application/json", **headers, **self.credentials.headers}
        trusted = ssl.get_default_verify_paths()
        # No overall timeout: a server may queue a request for long, and the scheduler notices one
        # that falls silent. Redirects are not followed, so a key goes to this endpoint alone.
        self._options = {
            pycurl.HTTPHEADER: [*(f"{name}: {value}" for name, value in sent.items()), "Expect:"],
            pycurl.USERAGENT: "gaugeblock",
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.ACCEPT_ENCODING: "",
            pycurl.MAXFILESIZE_LARGE: _MOST_REPLY_BYTES,
            pycurl.CONNECTTIMEOUT_MS: patience,
            pycurl.PROXY: (proxy or "").encode(),
            pycurl.NOPROXY: "",
            pycurl.CAINFO: trusted.cafile and trusted.cafile.encode(),
            pycurl.CAPATH: trusted.capath and trusted.capath.encode(),
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NATIVE_CA,
            pycurl.NOSIGNAL: True,
        }
        self._transfers = pycurl.AsyncCurlMulti()
        self._transfers.setopt(pycurl.M_MAXCONNECTS, _CONNECTIONS_KEPT)
        self._idle: list[_Transfer] = []

    async def post(self, body: bytes) -> Response | NoResponse:
        return await self._exchange(self._address, body)

    async def get(self, address: str) -> Response | NoResponse:
        return await self._exchange(address, None)

    async def close(self) -> None:
        await self._transfers.aclose()

    async def _exchange(self, address: str, body: bytes | None) -> Response | NoResponse:
        url = f"{address}?{self._query}" if self._query else address
        for _ in range(self._connect_tries):
            transfer = self._idle.pop() if self._idle else _Transfer(self._options)
            try:
                await self._transfers.perform(transfer.begin(url, body))
            except pycurl.error as error:
                code, cause = cast("tuple[int, str]", error.args)
                if code != pycurl.E_OPERATION_TIMEDOUT or transfer.was_sent:
                    return self._failure(code, cause, transfer.was_sent)
            else:
                self._idle.append(transfer)
                return transfer.response()
        return NoResponse("the connection timed out", was_sent=False)

    def _failure(self, code: int, cause: str, was_sent: bool) -> NoResponse:
        if code in _MISADDRESSED and not was_sent:
            raise self._misaddressed() from None
        if code in _UNTRUSTED:
            raise ModelError(
                f"The certificate of {self._endpoint.address} cannot be verified.",
                "If a private authority signed it, set SSL_CERT_FILE to that authority's file.",
            ) from None
        is_dropped = code == pycurl.E_ABORTED_BY_CALLBACK
        return NoResponse("the server closed the connection" if is_dropped else cause, was_sent)

    def _misaddressed(self) -> ModelError:
        return ModelError(
            f"The address of {self._endpoint.name}, or of its proxy, cannot be used.",
            f"Check {self._endpoint.provider.url_variable}, HTTPS_PROXY and HTTP_PROXY.",
        )


class _Transfer:
    """A handle for one request at a time."""

    def __init__(self, options: Mapping[int, object]) -> None:
        self._curl, self.was_sent = pycurl.Curl(), False
        self._head: list[bytes] = []
        self._body: list[bytes] = []
        callbacks = {
            pycurl.HEADERFUNCTION: self._head.append,
            pycurl.WRITEFUNCTION: self._body.append,
            pycurl.PREREQFUNCTION: self._send_once,
        }
        for option, value in {**options, **callbacks}.items():
            self._curl.setopt(option, value)

    def begin(self, url: str, body: bytes | None) -> pycurl.Curl:
        self.was_sent = False
        self._head.clear()
        self._body.clear()
        self._curl.setopt(pycurl.URL, url.encode())
        self._curl.setopt(*((pycurl.HTTPGET, True) if body is None else (pycurl.POSTFIELDS, body)))
        return self._curl

    def response(self) -> Response:
        # A proxy's answer, and any interim one, come first.
        last = b"".join(self._head).rpartition(b"\nHTTP/")[2]
        fields = (line.decode("latin-1").partition(":") for line in last.splitlines())
        headers = {name.lower(): value.strip() for name, colon, value in fields if colon}
        return Response(self._curl.getinfo(pycurl.RESPONSE_CODE), headers, b"".join(self._body))

    def _send_once(self, *addresses: object) -> int:
        """libcurl would repeat a request whose kept connection dropped, and no cap would know."""
        is_repeat, self.was_sent = self.was_sent, True
        return pycurl.PREREQFUNC_ABORT if is_repeat else pycurl.PREREQFUNC_OK


def _proxy(endpoint: Endpoint) -> str | None:
    if endpoint.is_loopback:
        return None
    import urllib.request

    if urllib.request.proxy_bypass(endpoint.url.netloc.rpartition("@")[2]):
        return None
    proxies = urllib.request.getproxies()
    if not (proxy := proxies.get(endpoint.url.scheme) or proxies.get("all")):
        return None
    scheme, _, rest = (proxy if "://" in proxy else f"http://{proxy}").partition("://")
    # libcurl would refuse a bare `#` or `@` in a password, and quote it in its complaint.
    login, at, place = rest.rpartition("@")
    return f"{scheme}://{quote(login, safe=':%')}{at}{place}"
