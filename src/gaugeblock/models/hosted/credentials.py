"""Keys: reading them, sending them, and keeping them out of everything else."""

import base64
import os
import re
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from gaugeblock.core.errors import ModelError
from gaugeblock.models.providers import Endpoint

# Local servers are given stand-ins such as "none", which a reply may hold by chance.
_SHORTEST_IN_REPLIES = 7
_SHORTEST_IN_ERRORS = 3


class Credentials:
    def __init__(self, endpoint: Endpoint, proxy: str | None) -> None:
        self.headers: dict[str, str] = {}
        header = endpoint.provider.key_header
        if key := _key(endpoint):
            self.headers[header] = f"Bearer {key}" if header == "Authorization" else key
        if login := _login(endpoint.url):
            self.headers["Authorization"] = f"Basic {login}"
        secrets = {key, *_secrets(endpoint.url), *_secrets(urlsplit(proxy or ""))}
        secrets |= {quote(secret, safe="") for secret in secrets}
        self._secrets = sorted(secrets, key=len, reverse=True)

    def hide_in_reply(self, text: str) -> str:
        return self._hide(text, _SHORTEST_IN_REPLIES)

    def hide_in_error(self, text: str) -> str:
        return self._hide(text, _SHORTEST_IN_ERRORS)

    def _hide(self, text: str, shortest: int) -> str:
        for secret in self._secrets:
            if len(secret) >= shortest:
                text = text.replace(secret, "[hidden]")
        return text


def _key(endpoint: Endpoint) -> str:
    variables = endpoint.provider.key_variables
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[ -~]+", key):
                raise ModelError(
                    f"{variable} holds a line break or another character that no key has.",
                    "Set it again.",
                )
            return key
    if endpoint.is_sellers_own:
        raise ModelError(f"{endpoint.name} needs a key.", f"Set {variables[0]}.")
    return ""


def _login(url: SplitResult) -> str:
    if not url.username and not url.password:
        return ""
    return base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()


def _secrets(url: SplitResult) -> list[str]:
    password = url.password or url.username or ""
    in_query = (value for name, value in parse_qsl(url.query) if name != "api-version")
    return [password, unquote(password), _login(url), *in_query]
