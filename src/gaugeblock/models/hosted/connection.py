"""HTTP to one endpoint, over connections that are kept between batches."""

import urllib.request
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
from msgspec import Struct
from yarl import URL

from gaugeblock.core.errors import ModelError
from gaugeblock.models.hosted.credentials import Credentials
from gaugeblock.models.providers import Endpoint

_CONNECT_SECONDS = 5
# A local server with a full backlog ignores a connection, and the system waits a second or more to
# try again. Trying again ourselves is far quicker.
_LOOPBACK_CONNECT_SECONDS = 0.05


class Response(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes


class NoResponse(Struct, frozen=True):
    cause: str
    was_sent: bool


class Connection:
    def __init__(self, endpoint: Endpoint, path: str, headers: Mapping[str, str]) -> None:
        self._endpoint = endpoint
        try:
            proxy = _proxy(endpoint)
            self.credentials = Credentials(endpoint, proxy)
            self._proxy = URL(proxy) if proxy else None
            self._url = self._located(endpoint.address + path)
        except ValueError:
            raise self._misaddressed() from None
        # Given with each request: aiohttp would show a session's own headers to the proxy too.
        self._headers = {"Content-Type": "application/json", **headers, **self.credentials.headers}
        is_plain_loopback = endpoint.is_loopback and endpoint.url.scheme == "http"
        patience = _LOOPBACK_CONNECT_SECONDS if is_plain_loopback else _CONNECT_SECONDS
        self._connect_tries = round(_CONNECT_SECONDS / patience)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60),
            # A server may queue a request for long. The scheduler notices one that falls silent.
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=patience),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def post(self, body: bytes) -> Response | NoResponse:
        return await self._exchange("POST", self._url, body)

    async def get(self, address: str) -> Response | NoResponse:
        return await self._exchange("GET", self._located(address), None)

    async def close(self) -> None:
        await self._session.close()

    def _located(self, address: str) -> URL:
        return URL(address).with_query(self._endpoint.url.query)

    async def _exchange(self, method: str, url: URL, body: bytes | None) -> Response | NoResponse:
        for _ in range(self._connect_tries):
            with suppress(aiohttp.ConnectionTimeoutError):
                return await self._request(method, url, body)
        return NoResponse("the connection timed out", was_sent=False)

    async def _request(self, method: str, url: URL, body: bytes | None) -> Response | NoResponse:
        try:
            async with self._session.request(
                method,
                url,
                data=body,
                headers=self._headers,
                proxy=self._proxy,
                allow_redirects=False,
            ) as response:
                return Response(response.status, response.headers, await response.read())
        except aiohttp.InvalidURL:
            raise self._misaddressed() from None
        except aiohttp.ClientConnectorCertificateError:
            raise ModelError(
                f"The certificate of {self._endpoint.address} cannot be verified.",
                "If a private authority signed it, set SSL_CERT_FILE to that authority's file.",
            ) from None
        except aiohttp.ConnectionTimeoutError:
            raise
        except (aiohttp.ClientError, OSError) as error:
            was_sent = not isinstance(error, aiohttp.ClientConnectorError)
            return NoResponse(str(error) or type(error).__name__, was_sent)

    def _misaddressed(self) -> ModelError:
        return ModelError(
            f"The address of {self._endpoint.name}, or of its proxy, cannot be used.",
            f"Check {self._endpoint.provider.url_variable}, HTTPS_PROXY and HTTP_PROXY.",
        )


def _proxy(endpoint: Endpoint) -> str | None:
    """Worked out once, where aiohttp's `trust_env` would do it for each request."""
    if endpoint.is_loopback or urllib.request.proxy_bypass(endpoint.url.netloc.rpartition("@")[2]):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(endpoint.url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
