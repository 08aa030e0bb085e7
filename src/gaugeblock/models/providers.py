"""The providers, and where the environment says that each one is."""

import ipaddress
import os
import re
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from msgspec import Struct

from gaugeblock.core.errors import ModelError


class Provider(Struct, frozen=True):
    url_variable: str
    default_url: str | None
    key_variables: tuple[str, ...]
    seller: str | None = None
    """Its id in genai-prices. A server that users run themselves has none."""
    root: str = ""
    """The path of its API, added to a base URL that lacks it."""
    protocol: Literal["chat", "messages"] = "chat"
    key_header: str = "Authorization"


PROVIDERS = {
    "openai": Provider(
        "OPENAI_BASE_URL", "https://api.openai.com/v1", ("OPENAI_API_KEY",), "openai"
    ),
    "anthropic": Provider(
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        "anthropic",
        root="/v1",
        protocol="messages",
        key_header="x-api-key",
    ),
    "azure": Provider(
        "AZURE_OPENAI_ENDPOINT",
        None,
        ("AZURE_OPENAI_API_KEY",),
        "azure",
        root="/openai/v1",
        key_header="api-key",
    ),
    "gemini": Provider(
        "GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "openrouter": Provider(
        "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), "openrouter"
    ),
    "ollama": Provider("OLLAMA_HOST", "127.0.0.1", ("OLLAMA_API_KEY",), root="/v1"),
    "vllm": Provider("VLLM_BASE_URL", "http://127.0.0.1:8000", ("VLLM_API_KEY",), root="/v1"),
    "llamacpp": Provider(
        "LLAMACPP_BASE_URL", "http://127.0.0.1:8080", ("LLAMA_API_KEY",), root="/v1"
    ),
}
_OLLAMA_PORT = 11434


class Endpoint:
    """Not a dataclass, since its URL may carry credentials that no repr should show."""

    def __init__(self, name: str, provider: Provider, url: SplitResult) -> None:
        self.name, self.provider, self.url = name, provider, url
        self.model = name.partition("/")[2]
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}{url.path}"
        """The base URL without credentials or query: safe to show and to store."""
        self.is_loopback = _is_loopback(url.hostname or "")
        self.is_sellers_own = bool(provider.seller) and (
            not provider.default_url or url.hostname == urlsplit(provider.default_url).hostname
        )


def locate(name: str) -> Endpoint:
    prefix, _, model = name.partition("/")
    if prefix not in PROVIDERS or not model.strip():
        raise ModelError(
            f"{name!r} does not name a provider and a model.",
            f"Write PROVIDER/NAME, with one of {', '.join(PROVIDERS)}, shell or unconfined.",
        )
    provider = PROVIDERS[prefix]
    given = os.environ.get(provider.url_variable, "").strip("\"' \t\r\n") or provider.default_url
    if not given:
        raise ModelError(f"{name} has no address.", f"Set {provider.url_variable}.")
    url = _parsed(_ollama_url(given) if prefix == "ollama" else given)
    if not url:
        raise ModelError(
            f"{provider.url_variable} is not an HTTP address.",
            "Set it to a URL such as https://HOST/v1, with any password percent-encoded.",
        )
    return Endpoint(name, provider, url._replace(path=_rooted(url.path, provider.root)))


def is_hosted(name: str) -> bool:
    return name.partition("/")[0] in PROVIDERS


def as_argument(name: str) -> str:
    """What to print after --model, for a name that anyone's file may have given.

    A function or a command is known only by its hash, and no name may add to a command line.
    """
    return name if is_hosted(name) and re.fullmatch(r"[\w./:@+=-]+", name) else "MODEL"


def address(name: str) -> str:
    """What tells one server's replies from another's. A local model's name says it all."""
    return locate(name).address if is_hosted(name) else ""


def _parsed(text: str) -> SplitResult | None:
    try:
        url = urlsplit(text)
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return None
    return url if is_usable and not re.search(r"\s", text) else None


def _rooted(path: str, root: str) -> str:
    path = path.rstrip("/").removesuffix("/chat/completions")
    return path.removesuffix("/v1").removesuffix("/openai") + root if root else path


def _ollama_url(given: str) -> str:
    """Ollama's server reads the same variable, so it is often only an address to listen on."""
    scheme, _, rest = given.rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and not re.search(r"[\[@]", place):
        place = f"[{place}]"
    place = re.sub(r"^(0\.0\.0\.0)?(?=:|$)", "127.0.0.1", place, count=1).replace("[::]", "[::1]")
    if not scheme and not re.search(r":\d+$", place):
        place += f":{_OLLAMA_PORT}"
    return f"{scheme or 'http'}://{place}{slash}{path}"


def _is_loopback(host: str) -> bool:
    try:
        found = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return found.is_loopback or found.is_unspecified
